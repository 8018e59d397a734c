"""The capture rule: the cursor is held still inside the target."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import linear_regression

from motorlearn.bomi.protocol import GameProtocol

SPEED_SPAN = 0.05
"""Seconds over which speed is measured. Between neighbouring samples, the sensor's noise would
make a still cursor look the faster the higher the sample rate."""
ROUNDING = 1e-6
"""Seconds by which a time may fall short of a limit and still reach it."""


class Hold:
    """Watches one approach to a target."""

    def __init__(self, target: Sequence[float], protocol: GameProtocol) -> None:
        self._target, self._protocol = target, protocol
        self._recent: deque[tuple[float, float, float]] = deque()
        self._held = 0.0
        self._since: float | None = None

    @property
    def share(self) -> float:
        """How much of the hold is done, from 0 to 1, which is a capture."""
        return min((self._held + ROUNDING) / self._protocol.hold_time, 1.0) if self._held else 0.0

    def follow(self, time: float, x: float, y: float) -> None:
        """Take in the cursor's next position."""
        recent = self._recent
        if math.dist((x, y), self._target) > self._protocol.target_radius:
            recent.clear()
        else:
            recent.append((time, x, y))
            while len(recent) > 2 and time - recent[1][0] >= SPEED_SPAN - ROUNDING:
                recent.popleft()
        if not self._is_slow():
            self._since = None
        elif self._since is None:
            self._since = recent[0][0]
        self._held = 0.0 if self._since is None else time - self._since

    def _is_slow(self) -> bool:
        if not self._recent or self._recent[-1][0] - self._recent[0][0] < SPEED_SPAN - ROUNDING:
            return False
        times, *axes = zip(*self._recent, strict=True)
        velocity = (linear_regression(times, axis).slope for axis in axes)
        return math.hypot(*velocity) < self._protocol.hold_speed
