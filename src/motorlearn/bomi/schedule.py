"""One player's trials of the target game, as they were or will be played."""

from dataclasses import dataclass, replace

import numpy as np

from motorlearn.core.arrays import Booleans, Floats, Integers

_SAME_POINT = 1e-6
"""Points nearer than this differ only by rounding."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """One player's trials, in order.

    Attributes:
        session: Each trial's session.
        start: Nominal start points, one row a trial.
        target: Target centres.
        duration: Seconds until each trial ends.
        error_time: Seconds at which each trial's reaching error is read.
        nominal_error_time: The time that was asked for; a recording's samples fall just after it.
        entry_radius: If above 0, a trial ends early once the cursor is this near its target.
    """

    session: Integers
    start: Floats
    target: Floats
    duration: Floats
    error_time: Floats
    nominal_error_time: float
    entry_radius: float = 0.0

    def __len__(self) -> int:
        return len(self.session)

    @property
    def resets(self) -> Booleans:
        """For each trial, whether a model's cursor is put on `start` or stays where it is.

        It is put there in a session's first trial, and in any that starts off the last target.
        """
        elsewhere = np.linalg.norm(self.start[1:] - self.target[:-1], axis=1) > _SAME_POINT
        return np.append(True, elsewhere | (np.diff(self.session) != 0))

    @property
    def direction(self) -> Floats:
        """Unit vectors from start to target; NaN where they coincide."""
        with np.errstate(invalid="ignore"):
            return (self.target - self.start) / self.distance[:, None]

    @property
    def distance(self) -> Floats:
        """Each trial's distance from start to target."""
        return np.asarray(np.linalg.norm(self.target - self.start, axis=1))

    def first(self, count: int) -> "Schedule":
        """Return the first `count` trials."""
        return replace(
            self,
            session=self.session[:count],
            start=self.start[:count],
            target=self.target[:count],
            duration=self.duration[:count],
            error_time=self.error_time[:count],
        )
