"""Cluster permutation tests along a curve (Maris and Oostenveld 2007, J Neurosci Methods 164:177).

A t statistic is computed at each point. Neighbours of one sign that pass a threshold form a
cluster, and the sum of their t is its mass. If there is no effect, flipping the signs of whole
people, or shuffling them between groups, changes nothing in law. So a mass is judged against the
largest absolute mass of each such arrangement, which accounts for looking everywhere.

Every arrangement's sums come from one matrix product, and all its clusters from one `reduceat`.
"""

from collections.abc import Callable, Sequence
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


class _Null(NamedTuple):
    """A way of rearranging people. An arrangement is a row with a number for each person.

    Attributes:
        t_of: Gives the t of each arrangement at each point.
        observed: The arrangement that changes nothing.
        every: All arrangements, if they are few enough.
        drawn: Gives so many random ones.
    """

    t_of: Callable[[Floats], Floats]
    observed: Floats
    every: Floats | None
    drawn: Callable[[int], Floats]


class _Moments(NamedTuple):
    """A sample's size, mean and variance at each point."""

    people: np.ndarray | int
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, count: np.ndarray | int, sums: Floats, squares: Floats) -> "_Moments":
        mean = sums / count
        # Values that are all alike get a very small variance, and not one of rounding errors.
        deviations = np.maximum(squares - sums * mean, _ROUNDING * np.abs(squares))
        return cls(count, mean, deviations / np.where(count > 1, count - 1, np.nan))


def _under_flips(curves: Floats) -> Callable[[Floats], _Moments]:
    """Return what gives the moments of these curves for rows of signs. Only the sums change."""
    count = np.isfinite(curves).sum(axis=0)
    values = np.nan_to_num(curves)
    squares = (values**2).sum(axis=0)
    return lambda signs: _Moments.of(count, signs @ values, squares)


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
    moments = _under_flips(curves)

    def t_of(signs: Floats) -> Floats:
        count, mean, variance = moments(signs)
        return np.asarray(mean / np.sqrt(variance / count))

    freedom = np.isfinite(curves).sum(axis=0) - 1
    return _tested([_sign_flips(t_of, len(curves), random)], draws, freedom, stretch)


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

    The statistic is Welch's t or, with `equal_variances`, Student's. For groups of one size they
    are the same. Shuffling assumes that groups have the same spread, and finds too many clusters if
    the smaller varies more. So under Welch's test, groups of different sizes must also stand out
    against sign flips of people's residuals from their own group's mean, which keep each spread.
    """
    curves = np.vstack([first, second])
    known = np.isfinite(curves).astype(float)
    count = known.sum(axis=0)
    is_complete = known.all()
    values = np.nan_to_num(_centred(curves))
    squares = values**2

    def t_of_shuffles(in_second: Floats) -> Floats:
        size = len(second) if is_complete else in_second @ known
        sums = in_second @ values
        sum_of_squares = in_second @ squares
        others = _Moments.of(count - size, -sums, squares.sum(axis=0) - sum_of_squares)
        return _two_sample_t(others, _Moments.of(size, sums, sum_of_squares), equal_variances)

    of_first, of_second = (_under_flips(_centred(group)) for group in (first, second))

    def t_of_flips(signs: Floats) -> Floats:
        one, other = np.hsplit(signs, [len(first)])
        return _two_sample_t(of_first(one), of_second(other), equal_variances=False)

    nulls = [_shuffles(t_of_shuffles, len(first), len(second), random)]
    if len(first) != len(second) and not equal_variances:
        nulls.append(_sign_flips(t_of_flips, len(curves), random))
    return _tested(nulls, draws, count - 2, stretch)


def _centred(curves: Floats) -> Floats:
    counts = np.isfinite(curves).sum(axis=0)
    return np.asarray(curves - np.nansum(curves, axis=0) / np.maximum(counts, 1))


def _two_sample_t(first: _Moments, second: _Moments, equal_variances: bool) -> Floats:
    (n1, mean1, variance1), (n2, mean2, variance2) = first, second
    if equal_variances:
        variance1 = variance2 = ((n1 - 1) * variance1 + (n2 - 1) * variance2) / (n1 + n2 - 2)
    return np.asarray((mean2 - mean1) / np.sqrt(variance1 / n1 + variance2 / n2))


def _sign_flips(
    t_of: Callable[[Floats], Floats], people: int, random: np.random.Generator
) -> _Null:
    """Return the arrangements that give each person the sign 1 or -1."""
    every = None
    if 2**people <= MOST_ENUMERATED:
        every = 1.0 - 2 * (np.arange(2**people)[:, None] >> np.arange(people) & 1)
    return _Null(t_of, np.ones(people), every, lambda n: random.choice([-1.0, 1.0], (n, people)))


def _shuffles(
    t_of: Callable[[Floats], Floats], first: int, second: int, random: np.random.Generator
) -> _Null:
    """Return the arrangements that mark the second group's people with 1, and the others with 0."""
    labels = np.repeat([0.0, 1.0], [first, second])
    every = None
    if comb(len(labels), second) <= MOST_ENUMERATED:
        members = np.array(list(combinations(range(len(labels)), second)))
        every = np.zeros((len(members), len(labels)))
        np.put_along_axis(every, members, 1, axis=1)
    return _Null(t_of, labels, every, lambda n: random.permuted(np.tile(labels, (n, 1)), axis=1))


def _tested(
    nulls: Sequence[_Null], draws: int, freedom: np.ndarray, stretch: Integers
) -> list[Cluster]:
    """Find the clusters that the first null observes, each with its largest p under any null."""
    threshold = np.where(freedom > 0, stdtrit(np.maximum(freedom, 1), 1 - THRESHOLD / 2), np.inf)
    starts_stretch = np.append(True, stretch[1:] != stretch[:-1])
    points = len(stretch)

    def runs(null: _Null, arrangements: Floats) -> tuple[Integers, Floats]:
        """Return where each run on one side of the threshold starts, and its mass."""
        with np.errstate(invalid="ignore", divide="ignore"):  # NaN passes no threshold.
            t = null.t_of(arrangements)
        side = (t > threshold).view(np.int8) - (t < -threshold).view(np.int8)
        starts = np.flatnonzero(starts_stretch | (side != np.roll(side, 1, axis=1)))
        masses = np.add.reduceat(t.ravel(), starts)
        return starts, np.where(side.ravel()[starts], masses, 0)

    def p_under(null: _Null, observed: Floats) -> Floats:
        every = null.every
        total = draws if every is None else len(every)
        batch = max(64, _VALUES_AT_ONCE // max(points, len(null.observed)))
        largest = np.empty(total)
        for done in range(0, total, batch):
            size = min(batch, total - done)
            starts, masses = runs(null, null.drawn(size) if every is None else every[done:][:size])
            first_runs = np.flatnonzero(starts % points == 0)
            largest[done : done + size] = np.maximum.reduceat(np.abs(masses), first_runs)
        as_large = total - np.searchsorted(np.sort(largest), np.abs(observed) * (1 - _ROUNDING))
        # The observed arrangement is among all of them, but is added to drawn ones.
        return np.asarray((as_large + 1) / (total + 1) if every is None else as_large / total)

    starts, masses = runs(nulls[0], nulls[0].observed[None])
    if not masses.any():
        return []
    p = np.max([p_under(null, masses) for null in nulls], axis=0)
    lasts = np.append(starts[1:], points) - 1
    return [
        Cluster(int(starts[run]), int(lasts[run]), float(masses[run]), float(p[run]))
        for run in np.flatnonzero(masses)
    ]
