"""Perturbations that a file gives as something other than the response that cancels them."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.feedback import CLAMP, NORMAL
from motorlearn.adaptation.reading.notes import LINE, Notes
from motorlearn.core.errors import InputError


def with_converted_perturbations(
    table: pd.DataFrame, options: ReadOptions, notes: Notes
) -> pd.DataFrame:
    """Apply `clamp_error`, `perturbation_scale` and `gain_of`, in that order."""
    if options.get("clamp_error") == "zero":
        table = table.assign(perturbation=table["perturbation"].mask(table["feedback"] == CLAMP, 0))
        notes.reading["clamps"] = "an error of 0, whatever the perturbation"
    if scale := options.get("perturbation_scale"):
        table = table.assign(perturbation=scale * table["perturbation"])
        notes.reading["perturbation scale"] = f"multiplied by {scale:g}"
    if distance := options.get("gain_of"):
        table = _from_gains(table, distance)
        notes.reading["gain"] = (
            f"a gain asks for a movement of {distance:g} / gain; perturbations and responses are "
            f"counted from {distance:g}"
        )
    return table


def _from_gains(table: pd.DataFrame, distance: float) -> pd.DataFrame:
    """Turn each gain into the change of extent that puts the cursor back on the target.

    The cursor goes `gain` times as far as the hand, so the hand must go `distance / gain`. Errors
    are then in the hand's unit, as the responses are.
    """
    gains = table["perturbation"]
    is_wrong = (gains <= 0) & (table["feedback"] == NORMAL)
    if is_wrong.any():
        raise InputError(
            f"`gain_of` needs gains above 0, with 1 for no change, but line "
            f"{table.loc[is_wrong, LINE].iloc[0]} has {gains[is_wrong].iloc[0]:g}."
        )
    # Where the cursor was clamped or hidden, the gain may have been left empty.
    perturbation = distance / gains.where(gains > 0, 1) - distance
    # Some labs keep the whole extent, and others its difference from the target's distance.
    first = table["response"].groupby(table["participant"], observed=True).first().median()
    rest = np.copysign(distance, first) if abs(first) > distance / 2 else 0
    return table.assign(perturbation=perturbation, response=table["response"] - rest)
