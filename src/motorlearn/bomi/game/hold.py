"""The capture rule: the cursor is held still inside the target.

What counts as still depends on the sensor. A glove that reports whole degrees makes the cursor of a
resting hand hop by 0.02 units from one sample to the next, which is over 1 unit a second. So by
default a smooth curve is fitted to the recent positions: the curve is the player's movement, and
the scatter about it is the sensor's jitter. A protocol's `hold_speed` sets a plain limit instead.
"""

import math
from collections import deque
from collections.abc import Sequence
from itertools import islice
from statistics import linear_regression
from typing import NamedTuple

import numpy as np

from motorlearn.bomi.protocol import GameProtocol

ROUNDING = 1e-6
"""Seconds by which a time may fall short of a limit and still reach it."""

_SHORTEST_SPAN = 0.05
"""Seconds over which speed is measured against `hold_speed`. Between neighbouring samples, the
sensor's noise would make a still cursor look the faster the higher the sample rate."""
_JITTER_SPAN = 0.25
"""Seconds over which movement is told from jitter: the 15 samples of Kamboj et al. (2024)."""
_STILL_SPEED = 0.15
"""Units a second: that paper's 0.0025 units a sample, at its 60 Hz."""
_MOST_INDEPENDENT = 16
"""Samples in a span. Faster sensors often filter or repeat theirs, so more count for no more."""
_JUDGEMENTS_A_SPAN = 25
"""A fast sensor's cursor is judged only so often, to save time."""
_RING_STEPS = 8
"""The steps in which the target fills while the first span goes by."""

# These were chosen on synthetic sensors, and on sessions 1 to 4 of the paper's first subject.
_STANDARD_ERRORS = 2.5
"""Jitter alone seldom gives a speed of more standard errors than this."""
_BEND_TO_DRIFT = 2.0
"""How much faster than it may drift the cursor may turn back, as it does when it settles."""
_JITTERS_BEYOND_RIM = 3.0
"""A cursor that rests on the target's rim strays over it by up to so many times the jitter."""
_MOST_JITTER = 0.5
"""Scatter of more than this share of the radius is a shaking hand, or too poor a sensor to use."""
_FARTHEST_RADII = 1.15
"""However much it jitters, a cursor beyond this has left the target."""


class _Position(NamedTuple):
    """A time, and where the cursor then was, measured from the target."""

    time: float
    x: float
    y: float


class Hold:
    """Watches one approach to a target.

    The target is captured once the cursor has stayed within `target_radius` of it, and still, for
    `hold_time`. Leaving or speeding up starts that time again.
    """

    def __init__(self, target: Sequence[float], protocol: GameProtocol) -> None:
        self._target = target
        self._protocol = protocol
        self._span = _SHORTEST_SPAN
        self._farthest = protocol.target_radius
        self._seconds_between_judgements = 0.0
        if protocol.hold_speed is None:
            self._span = max(min(protocol.hold_time, _JITTER_SPAN), _SHORTEST_SPAN)
            self._farthest *= _FARTHEST_RADII
            self._seconds_between_judgements = self._span / _JUDGEMENTS_A_SPAN
        # The fewest positions, all on the target, that reach back over the span.
        self._recent: deque[_Position] = deque()
        self._judged_at = -math.inf
        self._still_since: float | None = None

    @property
    def is_on_target(self) -> bool:
        """Whether the cursor is near enough to be held, whatever its speed."""
        return bool(self._recent)

    @property
    def is_complete(self) -> bool:
        """Whether the target is captured."""
        return self._still_since is not None and self._has_lasted(
            self._protocol.hold_time, since=self._still_since
        )

    @property
    def progress(self) -> float:
        """How much of the hold seems to be done, from 0 to 1. It is only for the picture."""
        since = self._first_still_moment() if self._still_since is None else self._still_since
        if since is None:
            return 0.0
        return min((self._recent[-1].time - since + ROUNDING) / self._protocol.hold_time, 1.0)

    def follow(self, time: float, x: float, y: float) -> None:
        """Take in the cursor's next position, in seconds and grid units."""
        recent = self._recent
        if math.dist((x, y), self._target) > self._farthest:
            recent.clear()
            self._still_since = None
            return
        recent.append(_Position(time, x - self._target[0], y - self._target[1]))
        while len(recent) > 2 and self._has_lasted(self._span, since=recent[1].time):
            recent.popleft()
        is_due = self._has_lasted(self._seconds_between_judgements, since=self._judged_at)
        if not (is_due and self._has_lasted(self._span, since=recent[0].time)):
            return
        self._judged_at = time
        if not self._is_still(recent):
            self._still_since = None
        elif self._still_since is None:
            # It was still for the whole span over which that has just been measured.
            self._still_since = recent[0].time

    def _has_lasted(self, seconds: float, since: float) -> bool:
        return self._recent[-1].time - since >= seconds - ROUNDING

    def _first_still_moment(self) -> float | None:
        """Return when the cursor seems to have come to rest, if that is less than a span ago."""
        count = len(self._recent)
        stride = count // _RING_STEPS + 1
        for first in range(stride, count, stride):
            latest = list(islice(self._recent, first, None))
            if self._has_lasted(_SHORTEST_SPAN, since=latest[0].time) and self._is_still(latest):
                return latest[0].time
        return None

    def _is_still(self, positions: Sequence[_Position]) -> bool:
        if self._protocol.hold_speed is None:
            return _only_jitters(positions, self._protocol.target_radius, self._span)
        times, xs, ys = zip(*positions, strict=True)
        speed = math.hypot(linear_regression(times, xs).slope, linear_regression(times, ys).slope)
        return speed < self._protocol.hold_speed


def _only_jitters(positions: Sequence[_Position], radius: float, span: float) -> bool:
    """Return whether a cursor rests within a radius, as far as its jitter lets one tell.

    A parabola in time is fitted, as three orthogonal terms: a place, a steady drift and a bend. The
    drift gives away a cursor that sweeps across, and the bend one that comes in and turns back.
    """
    table = np.array(positions)
    times = table[:, 0] - table[:, 0].mean()
    cursor = table[:, 1:]
    count = len(times)
    terms, _ = np.linalg.qr(np.vander(times, 3, increasing=True))
    weights = terms.T @ cursor
    scatter = cursor - terms @ weights
    jitter = math.sqrt(np.sum(scatter**2) / max(count - 3, 1))
    # Both are scaled as the slope of a line is, so they are speeds. Two samples show no bend.
    drift, bend = (np.linalg.norm(weights[n : n + 1]) / np.linalg.norm(times) for n in (1, 2))
    standard_error = jitter / (times.std() * math.sqrt(min(count, _MOST_INDEPENDENT)))
    # A briefer hold would be noisier and so allow more speed. It gets only what a full one would.
    standard_error *= (span / _JITTER_SPAN) ** 1.5
    limit = max(_STILL_SPEED, _STANDARD_ERRORS * standard_error)
    is_inside = np.linalg.norm(cursor, axis=1).max() <= radius + _JITTERS_BEYOND_RIM * jitter
    is_jitter = jitter < _MOST_JITTER * radius
    return bool(is_inside and is_jitter and drift < limit and bend < _BEND_TO_DRIFT * limit)
