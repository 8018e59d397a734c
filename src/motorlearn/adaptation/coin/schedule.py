"""A table of trials as the COIN learner meets it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.coin.constants import MAX_CUES
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.io.labels import EMPTY, labels_of

NO_CUE = -1


class Schedule(NamedTuple):
    """One person's trials.

    Attributes:
        scale: The largest perturbation that is felt, in the data's unit. It is the learner's unit.
        perturbations: Each trial's, as a share of that, or NaN without feedback.
        cues: Each trial's, numbered in order of first appearance, or `NO_CUE` throughout.
    """

    scale: float
    perturbations: Floats
    cues: Integers

    @classmethod
    def of(cls, table: pd.DataFrame, cue: str | None) -> "Schedule":
        """Take one person's rows. A clamp at zero counts as a trial without feedback."""
        perturbations = table["perturbation"].to_numpy(float)
        is_clamped = (table["feedback"] == "clamp").to_numpy() & (perturbations != 0)
        if is_clamped.any():
            row = is_clamped.argmax()
            raise InputError(
                f"The coin model takes only clamps at zero, but trial {table['trial'].iloc[row]} "
                f"is clamped at {perturbations[row]:g}. Choose another model."
            )
        felt = np.where(table["feedback"] == "normal", perturbations, np.nan)
        scale = float(np.abs(np.nan_to_num(felt)).max())
        if not scale:
            raise InputError(
                "The coin model measures everything by the largest perturbation, so it needs a "
                "perturbed trial with normal feedback."
            )
        cues = cue_numbers(table, cue) if cue else np.full(len(table), NO_CUE)
        return cls(scale, felt / scale, cues.astype(np.int64))


def cue_numbers(table: pd.DataFrame, cue: str) -> Integers:
    """Number one person's cues in order of first appearance."""
    positions, labels = labels_of(table[cue])
    cues = np.array(labels)[positions]
    is_empty = cues == EMPTY
    if is_empty.all() or (cues == str(NO_CUE)).all():  # They may have been numbered before.
        return np.full(len(table), NO_CUE)
    if is_empty.any():
        raise InputError(
            f"Either every trial has a cue or none has, but {cue!r} is empty on trial "
            f"{table['trial'].iloc[is_empty.argmax()]}. Give such trials a cue of their own."
        )
    numbers, distinct = pd.factorize(cues)
    if len(distinct) > MAX_CUES:
        raise InputError(
            f"The coin model takes at most {MAX_CUES} different cues, but {cue!r} has "
            f"{len(distinct):,}."
        )
    return numbers
