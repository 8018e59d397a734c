"""Cluster permutation tests along a curve (Maris and Oostenveld 2007, J Neurosci Methods 164:177).

A t statistic is computed at each point. Neighbours of one sign that pass a threshold form a
cluster, and the sum of their t is its mass. If there is no effect, flipping the signs of whole
people, or shuffling them between groups, changes nothing in law. So a mass is judged against the
largest absolute mass of each such arrangement, which accounts for looking everywhere.

Every arrangement's sums come from one matrix product, and all its clusters from one `reduceat`.
"""

from collections.abc import Callable
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from motorlearn.core.arrays import Floats, Integers

THRESHOLD = 0.05
"""A point joins a cluster if its own two-sided p is below this."""
MOST_ENUMERATED = 10_000
"""With no more arrangements than this, all are tried and p is exact."""
_VALUES_AT_ONCE = 2**15
"""Arrangements are taken in batches whose arrays stay in the processor's cache."""
_ROUNDING = 1e-10
"""A mass within this share of the observed one is equal to it, and a variance within it is 0."""


class Cluster(NamedTuple):
    """Its first and last point, counted from 0, the sum of its t, and its p."""

    first: int
    last: int
    mass: float
    p: float


def against_zero(
    curves: Floats, stretch: Integers, draws: int, random: np.random.Generator
) -> list[Cluster]:
    """Test where people's mean departs from zero. For a paired test, give their differences.

    Args:
        curves: People's values, as (person, point), with NaN for missing ones.
        stretch: A number for each point. No cluster reaches across a change in it.
        draws: How many arrangements to draw, if there are too many to try them all.
        random: The source of those draws.
    """
    people = len(curves)
    values = np.nan_to_num(curves)
    count = np.isfinite(curves).sum(axis=0)
    squares = (values**2).sum(axis=0)

    def t_of(signs: Floats) -> Floats:
        mean, variance = _moments(count, signs @ values, squares)
        return np.asarray(mean / np.sqrt(variance / count))

    def drawn(size: int) -> Floats:
        return random.choice([-1.0, 1.0], (size, people))

    every = None
    if 2**people <= MOST_ENUMERATED:
        every = 1.0 - 2 * (np.arange(2**people)[:, None] >> np.arange(people) & 1)
    return _tested(t_of, np.ones(people), every, drawn, draws, count - 1, stretch)


def between_groups(
    first: Floats,
    second: Floats,
    stretch: Integers,
    draws: int,
    random: np.random.Generator,
    *,
    equal_variances: bool = False,
) -> list[Cluster]:
    """Test where the second group's mean departs from the first's. See `against_zero`.

    The statistic is Welch's t, which keeps the test near its level where groups differ in size and
    spread, or with `equal_variances` Student's. For groups of one size they are the same.
    """
    curves = np.vstack([first, second])
    people = len(curves)
    known = np.isfinite(curves).astype(float)
    count = known.sum(axis=0)
    values = np.nan_to_num(curves)
    values = known * (values - values.sum(axis=0) / np.maximum(count, 1))  # Centred, for precision.
    squares = values**2
    is_complete = known.all()

    def t_of(in_second: Floats) -> Floats:
        n2 = len(second) if is_complete else in_second @ known
        n1 = count - n2
        sums = in_second @ values
        sum_of_squares = in_second @ squares
        mean2, variance2 = _moments(n2, sums, sum_of_squares)
        mean1, variance1 = _moments(n1, -sums, squares.sum(axis=0) - sum_of_squares)
        if equal_variances:
            variance1 = variance2 = ((n1 - 1) * variance1 + (n2 - 1) * variance2) / (count - 2)
        t: Floats = (mean2 - mean1) / np.sqrt(variance1 / n1 + variance2 / n2)
        return t if is_complete else np.where(np.minimum(n1, n2) > 1, t, 0)

    labels = np.repeat([0.0, 1.0], [len(first), len(second)])

    def drawn(size: int) -> Floats:
        return random.permuted(np.tile(labels, (size, 1)), axis=1)

    every = None
    if comb(people, len(second)) <= MOST_ENUMERATED:
        members = np.array(list(combinations(range(people), len(second))))
        every = np.zeros((len(members), people))
        np.put_along_axis(every, members, 1, axis=1)
    return _tested(t_of, labels, every, drawn, draws, count - 2, stretch)


def _moments(count: np.ndarray | int, sums: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the variance. Values that are all alike have a very small one."""
    mean = sums / count
    return mean, np.maximum(squares - sums * mean, _ROUNDING * np.abs(squares)) / (count - 1)


def _tested(
    t_of: Callable[[Floats], Floats],
    observed: Floats,
    every: Floats | None,
    drawn: Callable[[int], Floats],
    draws: int,
    freedom: np.ndarray,
    stretch: Integers,
) -> list[Cluster]:
    """Find the observed arrangement's clusters, and judge them against `every` or `drawn` ones."""
    threshold = np.where(freedom > 0, stdtrit(np.maximum(freedom, 1), 1 - THRESHOLD / 2), np.inf)
    starts_stretch = np.append(True, stretch[1:] != stretch[:-1])
    points = len(stretch)

    def runs(arrangements: Floats) -> tuple[Integers, Floats]:
        """Return where each run on one side of the threshold starts, and its mass."""
        with np.errstate(invalid="ignore", divide="ignore"):  # NaN passes no threshold.
            t = t_of(arrangements)
        side = (t > threshold).view(np.int8) - (t < -threshold).view(np.int8)
        starts = np.flatnonzero(starts_stretch | (side != np.roll(side, 1, axis=1)))
        masses = np.add.reduceat(t.ravel(), starts)
        return starts, np.where(side.ravel()[starts], masses, 0)

    def largest(arrangements: Floats) -> Floats:
        starts, masses = runs(arrangements)
        return np.maximum.reduceat(np.abs(masses), np.flatnonzero(starts % points == 0))

    starts, masses = runs(observed[None])
    if not masses.any():
        return []
    total = draws if every is None else len(every)
    batch = max(16, _VALUES_AT_ONCE // max(points, len(observed)))
    null = np.concatenate(
        [
            largest(
                drawn(min(batch, total - done)) if every is None else every[done : done + batch]
            )
            for done in range(0, total, batch)
        ]
    )
    as_large = total - np.searchsorted(np.sort(null), np.abs(masses) * (1 - _ROUNDING))
    # The observed arrangement is among all of them, but is added to drawn ones.
    p = (as_large + 1) / (total + 1) if every is None else as_large / total
    lasts = np.append(starts[1:], points) - 1
    return [
        Cluster(int(starts[run]), int(lasts[run]), float(masses[run]), float(p[run]))
        for run in np.flatnonzero(masses)
    ]
