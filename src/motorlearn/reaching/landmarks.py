"""The points on a reach's path at which it is measured. Radii are shares of the target's distance.

Nothing is filtered, so that each number can be found again by hand in the file.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.compiled import inlined, kernel
from motorlearn.reaching.options import DEFAULT_FRACTION
from motorlearn.reaching.samples import Samples

# These three are our choice. A hand may drift out of the first circle and back, so only the run of
# samples that goes on to the second counts as the movement.
ONSET = 0.1
UNDER_WAY = 0.2
ARRIVAL = 0.9


class AngleRule(NamedTuple):
    """Where hand angle is read: at a fraction of the distance, or else at peak outward speed."""

    fraction: float = DEFAULT_FRACTION
    interpolates: bool = False
    at_peak_speed: bool = False

    def __str__(self) -> str:
        if self.at_peak_speed:
            return "at peak outward speed"
        where = "interpolated at" if self.interpolates else "at the first sample beyond"
        return f"{where} {self.fraction:g} of the target's distance"


class Landmarks(NamedTuple):
    """For each trial, the index of some samples, or -1 where there is none.

    Attributes:
        at_home: The first from which the reach is sought. Before it the hand was still returning.
        onset: The first of the unbroken run beyond `ONSET` that gets beyond `UNDER_WAY`.
        arrival: The first beyond `ARRIVAL`.
        measured: The one at which hand angle is read.
    """

    at_home: Integers
    onset: Integers
    arrival: Integers
    measured: Integers


def find_landmarks(
    samples: Samples, distance: Floats, rule: AngleRule, *, waits_for_go: bool = False
) -> Landmarks:
    """Find each trial's landmarks. With `waits_for_go`, the search begins at time 0."""
    found = np.full((len(Landmarks._fields), len(distance)), -1)
    # pandas' arrays are read-only. All are made so, or each mixture would be compiled anew.
    signals = [np.ascontiguousarray(samples[name]).view() for name in ("time", "x", "y")]
    for signal in signals:
        signal.flags.writeable = False
    time, x, y = signals
    earliest = 0.0 if waits_for_go else -np.inf
    _find(time, x, y, samples.edges, distance, rule.fraction, rule.at_peak_speed, earliest, found)
    return Landmarks(*found)


def measured_points(
    samples: Samples, distance: Floats, rule: AngleRule, measured: Integers
) -> np.ndarray:
    """Return where hand angle is read, as x + iy, or NaN."""
    point = samples.at("x", measured) + 1j * samples.at("y", measured)
    if not rule.interpolates:
        return point
    before = samples.at("x", measured - 1) + 1j * samples.at("y", measured - 1)
    share = (rule.fraction * distance - np.abs(before)) / (np.abs(point) - np.abs(before))
    between: np.ndarray = before + share * (point - before)
    return between


def wrapped(degrees: Floats) -> Floats:
    """Return angles from -180 up to 180."""
    return (degrees + 180) % 360 - 180


@inlined
def _radius(x: Floats, y: Floats, index: int) -> float:
    return float(np.sqrt(x[index] * x[index] + y[index] * y[index]))


@inlined
def _first_beyond(x: Floats, y: Floats, start: int, end: int, radius: float) -> int:
    for index in range(start, end):
        if _radius(x, y, index) > radius:
            return index
    return -1


@inlined
def _fastest(time: Floats, x: Floats, y: Floats, start: int, end: int) -> int:
    """Return the sample with the greatest outward speed, by central differences."""
    fastest = -1
    peak = 0.0
    for index in range(start, end):
        elapsed = time[index + 1] - time[index - 1]
        gained = _radius(x, y, index + 1) - _radius(x, y, index - 1)
        if elapsed > 0 and gained > peak * elapsed:
            fastest = index
            peak = gained / elapsed
    return fastest


@kernel
def _find(
    time: Floats,
    x: Floats,
    y: Floats,
    edges: Integers,
    distances: Floats,
    fraction: float,
    at_peak_speed: bool,
    earliest: float,
    found: Integers,
) -> None:
    at_home, onset, arrival, measured = found[0], found[1], found[2], found[3]
    for trial, distance in enumerate(distances):
        first = start = edges[trial]
        end = edges[trial + 1]
        while start < end and time[start] < earliest:
            start += 1
        if start < end and _radius(x, y, start) > min(fraction, UNDER_WAY) * distance:
            while start < end and _radius(x, y, start) > min(fraction, ONSET) * distance:
                start += 1
        if start == end:
            continue
        at_home[trial] = start
        if not at_peak_speed:
            measured[trial] = _first_beyond(x, y, start, end, fraction * distance)
        leaves = _first_beyond(x, y, start, end, UNDER_WAY * distance)
        if leaves < 0:
            continue
        arrival[trial] = _first_beyond(x, y, leaves, end, ARRIVAL * distance)
        while leaves > first and _radius(x, y, leaves - 1) > ONSET * distance:
            leaves -= 1
        if leaves > first:  # Otherwise the movement began before the record did.
            onset[trial] = leaves
        if at_peak_speed:  # Only on the way to the target, since a hand may rush on past it.
            passes = _first_beyond(x, y, start, end, distance)
            last = min(end - 1, passes + 1 if passes >= 0 else end)
            measured[trial] = _fastest(time, x, y, max(leaves, first + 1), last)
