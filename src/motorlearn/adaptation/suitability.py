"""What a design can speak to: many targets, or errors of many sizes.

The thresholds are judgements. A wrong one adds or omits a contender, and changes no estimate.
"""

import numpy as np
import pandas as pd

BY_TARGET = "generalisation"
MAX_TARGETS = 72
"""One every five degrees."""

_FEWEST_TARGETS = 4
_WIDE_ENOUGH = 90
"""Degrees between two targets. Closer ones cannot show where generalisation ends."""
_FEWEST_SIZES = 3
_RANGE_OF_SIZES = 4
"""The largest error must be so many times the smallest."""
_SMALLEST_JUMP = 1
"""Degrees. The steps of a ramp are smaller, and are lost in the noise."""
_SMALL_ROTATION = 10
_DEGREES = ("degrees", "degree", "deg", "°")


def is_in_degrees(table: pd.DataFrame, unit: str) -> bool:
    """Return whether trials may be in degrees. With no unit, perturbations up to 1 are not."""
    return unit.casefold() in _DEGREES if unit else bool(table["perturbation"].abs().max() > 1)


def is_restless(table: pd.DataFrame) -> bool:
    """Return whether the perturbation changes on most trials, and stays small."""
    perturbation = table["perturbation"]
    changes = perturbation.diff().abs() >= _SMALLEST_JUMP
    return bool(changes.mean() > 0.5 and perturbation.abs().max() <= _SMALL_ROTATION)


def suited_models(table: pd.DataFrame, unit: str) -> dict[str, str]:
    """Return the models that such trials can tell from the usual ones, each with the reason."""
    suited = {}
    if count := _spread_targets(table):
        suited[BY_TARGET] = f"people reached to {count} targets"
    if is_in_degrees(table, unit):
        if _meets_many_sizes(table):
            suited |= dict.fromkeys(
                ("relevance", "pea", "premo"), "people met errors of many sizes"
            )
        if is_restless(table):
            suited["piece"] = "small rotations change from trial to trial"
    return suited


def _spread_targets(table: pd.DataFrame) -> int:
    """Return how many targets there are, if most people have enough that lie far apart; or 0."""
    if "target" not in table or not pd.api.types.is_numeric_dtype(table["target"]):
        return 0
    angles = table["target"] % 360
    count = angles.nunique()
    if angles.hasnans or count > MAX_TARGETS:
        return 0

    def is_spread(own: pd.Series) -> bool:
        distinct = own.unique()
        apart = np.abs((distinct - distinct[:, None] + 180) % 360 - 180)
        return len(distinct) >= _FEWEST_TARGETS and apart.max() >= _WIDE_ENOUGH

    by_person = angles.groupby(table["participant"], observed=True)
    return count if by_person.apply(is_spread).mean() > 0.5 else 0


def _meets_many_sizes(table: pd.DataFrame) -> bool:
    """Look at the sizes of clamped errors, and of the jumps in a rotation, within each person."""
    people = table["participant"]
    felt = table["perturbation"].where(table["feedback"] == "normal")
    jumps = felt.groupby(people, observed=True).diff()
    sizes = jumps.mask(table["feedback"] == "clamp", table["perturbation"]).abs().round()
    by_person = sizes.where(sizes >= _SMALLEST_JUMP).groupby(people, observed=True)
    is_wide = by_person.max() >= _RANGE_OF_SIZES * by_person.min()
    return bool((is_wide & (by_person.nunique() >= _FEWEST_SIZES)).mean() > 0.5)
