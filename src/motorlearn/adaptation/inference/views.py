"""The ways in which the fit check looks at trials: by time, by change, by target and by step."""

import numpy as np
import pandas as pd

from motorlearn.analysis.checks import View, trial_span
from motorlearn.core.arrays import Booleans, Integers

OVER_TARGETS = "curve over targets"

_MOST_PERTURBATIONS = 9
"""With more different values than this, as in a ramp, only their signs are told apart."""
_SIGNS = {-1: "below 0", 0: "at 0", 1: "above 0"}


class Classes:
    """Each trial's *class*: its feedback and perturbation, which is all that the learner meets.

    Args:
        person: Whose trial each is.
        schedule: Their `feedback` and `perturbation`, with mirrored people flipped.

    Attributes:
        number: Each trial's class, counted from 0.
        before: The class of the trial before, or -1 on a person's first.
    """

    def __init__(self, person: Integers, schedule: pd.DataFrame) -> None:
        self._feedback = schedule["feedback"]
        shown = schedule["perturbation"].where(self._feedback != "none", 0)
        self._has_signs_only = shown.nunique() > _MOST_PERTURBATIONS
        self._perturbation = np.sign(shown.to_numpy()) if self._has_signs_only else shown.to_numpy()
        self.number = _combined(self._feedback.cat.codes.to_numpy(), self._perturbation)
        is_first = np.diff(person, prepend=-1) != 0
        self.before = np.where(is_first, -1, np.roll(self.number, 1))

    @property
    def changes(self) -> Booleans:
        """Whether each trial begins a run of one class."""
        return np.asarray(self.number != self.before)

    def in_words(self, row: int) -> str:
        """Return a trial's class as "at 30", "clamped at 0" or "without feedback"."""
        feedback = self._feedback.iloc[row]
        if feedback == "none":
            return "without feedback"
        value = self._perturbation[row] + 0.0  # Mirroring makes -0 of 0.
        size = _SIGNS[int(value)] if self._has_signs_only else f"at {value:.4g}"
        return f"clamped {size}" if feedback == "clamp" else size


def change_view(classes: Classes) -> View:
    """Line trials up on each kind of change, in cells that double in length after it."""
    starts = np.flatnonzero(classes.changes)
    start = starts[classes.changes.cumsum() - 1]
    since = np.arange(len(start)) - start
    doublings = np.ceil(np.log2(1 + since))

    def describe(marked: Booleans) -> str:
        run = int(start[marked.argmax()])
        trials = f"{trial_span(since[marked] + 1)} of a run {classes.in_words(run)}"
        if classes.before[run] < 0:
            return f"{trials} at the start"
        return f"{trials} after one {classes.in_words(run - 1)}"

    cell = _combined(classes.number, classes.before[start], doublings)
    return View("curve after each change", cell, describe)


def target_view(classes: Classes, targets: "pd.Series[float]") -> View:
    """Sort trials by their target and class."""

    def describe(marked: Booleans) -> str:
        row = int(marked.argmax())
        return f"trials to target {targets.iloc[row]} {classes.in_words(row)}"

    cell = _combined(classes.number, targets.to_numpy())
    return View(OVER_TARGETS, np.where(targets.isna(), -1, cell), describe)


def step_view(classes: Classes) -> View:
    """Sort the steps from one response to the next by the class of the trial that caused them."""

    def describe(marked: Booleans) -> str:
        return f"the step after a trial {classes.in_words(int(marked.argmax()) - 1)}"

    return View("step after each trial", classes.before, describe)


def _combined(*columns: np.ndarray) -> Integers:
    """Return a number for each combination of these columns' values, counted from 0."""
    numbers = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        numbers, _ = pd.factorize(numbers * len(values) + codes)
    return numbers
