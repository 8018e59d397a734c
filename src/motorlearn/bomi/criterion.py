"""Test error and trials to criterion: how soon a training design teaches.

Training errors cannot rank designs, since each design sets its own targets. So after every trial
the learner takes one test, in thought: learning is frozen, noise is off, and it makes every reach
from rest. Its *test error* is the mean distance that is left. A frozen learner is linear, so a
2 x 2 matrix turns any reach into what is left of it, and a model need only supply that matrix.
"""

import numpy as np

from motorlearn.bomi.blocks import Measures, by_lane
from motorlearn.core.arrays import Booleans, Floats

CRITERION_SHARE = 0.8
"""The criterion lies this far from the error of not moving to that of knowing the interface."""
_DIRECTIONS = 180
"""Reaches within one of so many parts of a half turn are tested as one, which bounds the work."""


def reaches_between(targets: Floats) -> Floats:
    """Return the reach between every two targets, one way, as (reach, axis)."""
    first, second = np.triu_indices(len(targets), 1)
    return np.asarray(targets[second] - targets[first])


class TestReaches:
    """The reaches of a test, given as (reach, axis).

    Attributes:
        unmoved: The test error of a learner who stays still.
    """

    def __init__(self, reaches: Floats) -> None:
        # What is left of parallel reaches is what is left of their sum, whichever way each points.
        angle = np.arctan2(reaches[:, 1], reaches[:, 0])
        half_turns, part = np.divmod(np.round(angle / np.pi * _DIRECTIONS), _DIRECTIONS)
        sums = np.zeros((_DIRECTIONS, 2))
        np.add.at(sums, part.astype(int), reaches * (-1.0) ** half_turns[:, None])
        self._shares = sums[sums.any(axis=1)] / len(reaches)
        self.unmoved = float(np.linalg.norm(self._shares, axis=1).sum())

    def error(self, remaining: Floats) -> Floats:
        """Return the test error as (trial, lane), from matrices of (trial, row, column, lane)."""
        total = np.zeros_like(remaining[:, 0, 0])
        for x, y in self._shares.tolist():
            left = remaining[:, :, 0] * x + remaining[:, :, 1] * y
            total += np.sqrt(left[:, 0] ** 2 + left[:, 1] ** 2)
        return total

    def measures(
        self, remaining: Floats, best_error: Floats | float, diverged: Booleans, timed: bool
    ) -> Measures:
        """Return `test_error` and, for trials of one length, how soon it meets the criterion.

        Args:
            remaining: The matrix after each trial, as `error` takes it.
            best_error: For each lane, the test error of a learner who knows the interface.
            diverged: For each lane, whether it diverged, and so cannot be said to have missed it.
            timed: Whether all trials last equally long. If they do not, a design with longer trials
                would pass for a better teacher, so the trials are not counted.
        """
        error = self.error(remaining)
        measures = {"test_error": by_lane(error, "trial")}
        if timed:
            met = error <= self.unmoved - CRITERION_SHARE * (self.unmoved - best_error)
            never = ~met.any(axis=0)
            trials = np.where(never, len(met), met.argmax(axis=0) + 1.0)
            # A learner who cannot improve on staying still has nothing to be taught.
            can_improve = best_error < (1 - 1e-6) * self.unmoved
            measures["trials_to_criterion"] = by_lane(np.where(can_improve, trials, np.nan))
            measures["missed_criterion"] = by_lane(np.asarray(never & can_improve & ~diverged))
        return measures
