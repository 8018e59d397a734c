"""Whether the positions are the hand's or the cursor's.

A cursor jumps with the rotation on the very trial that this begins, before anyone could have
learned, and a hand does not. But someone who was told to aim jumps too, so a jump is never taken as
proof of a cursor: it raises the question.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.questions import Answer
from motorlearn.io.columns import normal_name
from motorlearn.io.labels import labels_of
from motorlearn.reaching.landmarks import wrapped
from motorlearn.reaching.options import SENSES, ReadOptions
from motorlearn.reaching.reading.columns import HAND, recognised
from motorlearn.reaching.reading.notes import Notes

_STANDARD_ERRORS = 3
"""A jump is known to within this many."""
_FEWEST_BASELINE_REACHES = 4
_SD_OVER_MEDIAN_DEVIATION = 1.4826
"""For normal scatter. The median deviation is used so that a wild reach does not count."""
_SMALLEST_ROTATION = 3
"""Degrees. A smaller first step belongs to a ramp, or is the strength of a field."""
_EARLY_REACHES = 8
"""How many of a person's first reaches count as before learning, if the schedule is unknown."""


class _Jump(NamedTuple):
    """How far directions move when the rotation begins, as a share of it, with a margin."""

    share: float
    margin: float

    @property
    def is_absent(self) -> bool:
        return abs(self.share) < 0.5 and abs(self.share) + self.margin < 1

    @property
    def is_present(self) -> bool:
        return abs(self.share) > max(0.5, self.margin)


def before_learning(people: pd.Series, rotation: Floats | None, is_measured: Booleans) -> Booleans:
    """Mark each person's reaches before their first perturbation, or else their first few."""
    order: Integers = pd.Series(is_measured).groupby(people).cumsum().to_numpy()
    if rotation is None or not np.nan_to_num(rotation).any():
        return is_measured & (order <= _EARLY_REACHES)
    is_early: Booleans = (_perturbed_so_far(people, rotation) == 0) | (order == 1)
    return is_measured & is_early


def _perturbed_so_far(people: pd.Series, rotation: Floats) -> np.ndarray:
    return pd.Series(np.nan_to_num(rotation) != 0).groupby(people).cumsum().to_numpy()


def turn_of_cursor(
    trials: pd.DataFrame,
    errors: Floats,
    rotation: Floats | None,
    x_column: str,
    options: ReadOptions,
    notes: Notes,
) -> Floats | None:
    """Return the degrees by which each trial's positions were turned, or None for the hand's.

    Args:
        trials: The table of trials.
        errors: Each path's direction from its target, counter-clockwise.
        rotation: Each trial's perturbation, if a column has it.
        x_column: The name of the positions' column, which may say whose they are.
        options: The reading options.
        notes: They gain the decision with its reason, or the question.
    """
    jump = _jump(trials["participant"], errors, rotation)
    if options.get("positions") == "cursor":
        return _turn(trials, rotation, jump, options, notes)
    if "rotation_sense" in options:
        raise InputError("`rotation_sense` is for `positions='cursor'`. Give both, or neither.")
    name = normal_name(x_column)
    has_clamps = any(_speaks_of_clamps(column) for _, column in trials.iloc[:, 2:].items())
    is_unperturbed = rotation is not None and not np.nan_to_num(rotation).any() and not has_clamps
    reasons = {
        "as given": "positions" in options,
        "since no trial is perturbed": is_unperturbed,
        "since a force field moves hand and cursor alike": rotation is None
        and bool(recognised(trials.columns, "field")),
        "since they do not jump when the perturbation begins": jump.is_absent
        and "cursor" not in name,
        "by their name": not jump.is_present
        and "cursor" not in name
        and bool(re.search(HAND, name)),
    }
    if reason := next((reason for reason, applies in reasons.items() if applies), None):
        notes.reading["positions"] = f"the hand's, {reason}"
    else:
        evidence = (
            f"Neither the name {x_column!r} nor the first perturbed reaches rule out a cursor."
        )
        if jump.is_present:
            evidence = (
                f"They jump by {abs(jump.share):.0%} of the perturbation as soon as it begins."
            )
        answers = [
            Answer("they are the hand's", {"positions": "hand"}),
            Answer("they are those of a rotated cursor", {"positions": "cursor"}),
        ]
        notes.ask("Are the positions the hand's or the cursor's?", evidence, answers)
    return None


def _jump(people: pd.Series, errors: Floats, rotation: Floats | None) -> _Jump:
    """Regress each person's first perturbed reach, less their baseline, on its rotation."""
    unknown = _Jump(0, np.inf)
    if rotation is None:
        return unknown
    so_far = _perturbed_so_far(people, rotation)
    baselines = pd.Series(np.where(so_far == 0, errors, np.nan)).groupby(people)
    departures = wrapped(errors - baselines.transform("median").to_numpy())
    scatter = np.abs(departures[(so_far == 0) & np.isfinite(departures)])
    is_first = (so_far == 1) & (np.abs(rotation) >= _SMALLEST_ROTATION) & np.isfinite(departures)
    if len(scatter) < _FEWEST_BASELINE_REACHES or not is_first.any():
        return unknown
    sizes = wrapped(rotation[is_first])
    if not sizes.any():  # A full turn is a code.
        return unknown
    power = np.sum(sizes**2)
    noise = _SD_OVER_MEDIAN_DEVIATION * np.median(scatter)
    # A wild reach counts for no more than a jump of half as much again as the rotation.
    moves = np.clip(departures[is_first], -1.5 * np.abs(sizes), 1.5 * np.abs(sizes))
    return _Jump(float(moves @ sizes / power), float(_STANDARD_ERRORS * noise / np.sqrt(power)))


def _turn(
    trials: pd.DataFrame, rotation: Floats | None, jump: _Jump, options: ReadOptions, notes: Notes
) -> Floats:
    if rotation is None:
        raise InputError(
            "the cursor's positions give the hand's only with each trial's rotation. Name its "
            "column with `perturbation`, or add it with `join`."
        )
    if clamps := [name for name in trials.columns[2:] if _speaks_of_clamps(trials[name])]:
        raise InputError(
            f"{clamps[0]!r} speaks of clamps, in which a cursor says nothing of the hand. Name the "
            "hand's columns with `x` and `y`."
        )
    sense = options.get("rotation_sense", SENSES[jump.share < 0])
    notes.reading["positions"] = f"the cursor's, which a positive perturbation turned {sense}"
    if "rotation_sense" not in options and jump.is_present:
        notes.reading["positions"] += ", going by the first perturbed reaches"
        notes.cautions.append(
            f"A positive perturbation was taken to turn the cursor {sense}, which holds only if "
            "nobody aimed on its first trial. `rotation_sense` states it."
        )
    elif "rotation_sense" not in options:
        answers = [
            Answer(f"a positive one turned it {one}", {"rotation_sense": one}) for one in SENSES
        ]
        notes.ask(
            "Which way did the perturbation turn the cursor?", "No clear jump shows it.", answers
        )
    return rotation if sense == SENSES[0] else -rotation


def _speaks_of_clamps(column: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return "clamp" in normal_name(column.name) and bool(column.any())
    return any("clamp" in label for label in labels_of(column)[1])
