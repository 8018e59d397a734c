"""The capture rule: the cursor is held still inside the target."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import linear_regression
from typing import NamedTuple

from motorlearn.bomi.protocol import GameProtocol

SPEED_SPAN = 0.05
"""Seconds over which speed is measured. Between neighbouring samples, the sensor's noise would
make a still cursor look the faster the higher the sample rate."""
ROUNDING = 1e-6
"""Seconds by which a time may fall short of a limit and still reach it."""


class _Position(NamedTuple):
    time: float
    x: float
    y: float


class Hold:
    """Watches one approach to a target.

    The target is captured once the cursor has stayed within `target_radius` of it, and slower than
    `hold_speed`, for `hold_time`. Leaving or speeding up starts that time again.
    """

    def __init__(self, target: Sequence[float], protocol: GameProtocol) -> None:
        self._target = target
        self._protocol = protocol
        # The fewest positions, all inside the target, that reach back over SPEED_SPAN.
        self._recent: deque[_Position] = deque()
        self._still_since: float | None = None
        self._seconds_held = 0.0

    @property
    def progress(self) -> float:
        """How much of the hold is done, from 0 to 1."""
        if not self._seconds_held:
            return 0.0
        return min((self._seconds_held + ROUNDING) / self._protocol.hold_time, 1.0)

    @property
    def is_complete(self) -> bool:
        """Whether the target is captured."""
        return self.progress == 1

    def follow(self, time: float, x: float, y: float) -> None:
        """Take in the cursor's next position, in seconds and grid units."""
        recent = self._recent
        if math.dist((x, y), self._target) > self._protocol.target_radius:
            recent.clear()
        else:
            recent.append(_Position(time, x, y))
            while len(recent) > 2 and _spans_enough(recent[1].time, time):
                recent.popleft()
        if not self._is_still():
            self._still_since = None
        elif self._still_since is None:
            # It was still for the whole span over which that has just been measured.
            self._still_since = recent[0].time
        self._seconds_held = 0.0 if self._still_since is None else time - self._still_since

    def _is_still(self) -> bool:
        """Judge the speed by the slope of a straight line through the recent positions."""
        if not self._recent or not _spans_enough(self._recent[0].time, self._recent[-1].time):
            return False
        times, xs, ys = zip(*self._recent, strict=True)
        speed = math.hypot(linear_regression(times, xs).slope, linear_regression(times, ys).slope)
        return speed < self._protocol.hold_speed


def _spans_enough(start: float, end: float) -> bool:
    return end - start >= SPEED_SPAN - ROUNDING
