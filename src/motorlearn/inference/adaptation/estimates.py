"""Estimates with intervals: for people alone, and for people pooled in groups."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import stdtrit

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.result import TAILS
from motorlearn.core.seeds import stream
from motorlearn.inference.adaptation.problem import Problem
from motorlearn.inference.adaptation.sampler import disagreement, sample_alone, sample_pooled
from motorlearn.inference.adaptation.search import best_fit, starting_points

FEWEST_POOLED = 4
"""Pooling needs this many more people than groups, to learn how much people differ."""
_RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Estimates:
    """Values in natural units; the last dimension is always the cube's axes.

    Attributes:
        cube: Each unit's estimate as a point of the cube.
        people: (person, estimate / lower / upper, axis); empty for average curves.
        groups: (group, axis).
        group_draws: (group, draw, axis), which give intervals; NaN where there are too few people.
        own_share: After pooling, the share of the spread between people that their data resolve.
        disagreement: After pooling, the split R-hat of the groups' means.
    """

    cube: Floats
    people: Floats
    groups: Floats
    group_draws: Floats
    own_share: Floats | None = None
    disagreement: Floats | None = None


def can_pool(groups: Integers) -> bool:
    """Return whether there are enough people to pool."""
    return bool(len(groups) - (groups.max() + 1) >= FEWEST_POOLED)


def pooled(problem: Problem, groups: Integers, seed: int) -> Estimates:
    """Return posterior means for people, and the median person of each group."""
    coordinates = problem.coordinates
    starts = np.concatenate([starting_points(part, seed) for part in problem.parts()])
    draws = sample_pooled(problem, starts, groups, stream(seed, "pooled"))
    people = np.empty((len(problem), 3, problem.size))
    for summary, own in zip(people, draws.people, strict=True):
        values = _values(problem, own)
        summary[0], summary[1:] = values.mean(axis=0), np.quantile(values, TAILS, axis=0)
    group_draws = np.stack([_values(problem, means) for means in draws.means])
    centres = np.median(draws.means, axis=(1, 2))
    unresolved = np.mean(
        [
            (own - draws.means[group]).var(axis=(0, 1))
            for own, group in zip(draws.people, groups, strict=True)
        ],
        axis=0,
    )
    return Estimates(
        coordinates.cube_of_values(people[:, 0]),
        people,
        coordinates.values(coordinates.cube(centres)),
        group_draws,
        (1 - unresolved / (draws.spreads**2).mean(axis=(0, 1))).clip(0, 1),
        disagreement(draws.means).max(axis=0),
    )


def alone(problem: Problem, groups: Integers, seed: int, executor: Executor | None) -> Estimates:
    """Return each person's best fit, and each group's mean with a bootstrap over people."""
    parts = []
    with progress("Fitting", len(problem)) as advance:
        for part in parallel_map(partial(_fit_part, seed), enumerate(problem.parts()), executor):
            parts.append(part)
            advance(len(part[0]))
    cube, people = map(np.concatenate, zip(*parts, strict=True))
    members = [people[groups == group, 0] for group in range(groups.max() + 1)]
    random = stream(seed, "people")
    draws = [
        widened(
            np.array([random.choice(own, len(own)).mean(0) for _ in range(_RESAMPLES)]), len(own)
        )
        if len(own) > 1
        else np.full((_RESAMPLES, problem.size), np.nan)
        for own in members
    ]
    return Estimates(cube, people, np.array([own.mean(axis=0) for own in members]), np.array(draws))


def widened(resampled: Floats, people: int) -> Floats:
    """Stretch a bootstrap, which is too narrow with few people, as Student's t would."""
    factor = stdtrit(people - 1, TAILS[1]) / stdtrit(1e9, TAILS[1]) * np.sqrt(people / (people - 1))
    centre = np.median(resampled, axis=0)
    stretched: Floats = centre + factor * (resampled - centre)
    return stretched


def _fit_part(seed: int, numbered: tuple[int, Problem]) -> tuple[Floats, Floats]:
    number, problem = numbered
    points = best_fit(problem, seed).points
    best = points[:, 0]
    weights = np.ones(len(problem)) if problem.filtered else 1 / _slow_variances(problem, best)
    draws = sample_alone(problem, points, weights, stream(seed, "alone", number))
    estimates = problem.coordinates.values(best)
    lower, upper = np.stack(
        [np.quantile(_values(problem, d), TAILS, axis=0) for d in draws], axis=1
    )
    # A best fit on a bound lies outside any central interval.
    ends = np.minimum(lower, estimates), np.maximum(upper, estimates)
    return best, np.stack([estimates, *ends], axis=1)


def _slow_variances(problem: Problem, cube: Floats) -> Floats:
    """Return the variance of independent noise that would mislead as much as the residuals do.

    Residuals wander, so each says less than a fresh trial would. This is Newey and West's estimate.
    """
    residuals = problem.table[:, -1] - problem.predict(cube, filtered=False)[:, 0]
    variances = []
    for own in np.split(residuals, problem.stretches[1:, 0, 0]):
        seen = own[np.isfinite(own)]
        window = max(1, len(seen) // 8)
        slow = (np.convolve(seen, np.ones(window)) ** 2).sum() / window
        # The fit has absorbed the slowest wandering, about one window's worth a parameter.
        absorbed = min(problem.size * window / len(seen), 0.75)
        variances.append(max(slow / (1 - absorbed), seen @ seen) / len(seen))
    return np.maximum(variances, 1e-12 * np.nanmean(problem.table[:, -1] ** 2))


def _values(problem: Problem, draws: Floats) -> Floats:
    coordinates = problem.coordinates
    return coordinates.values(coordinates.cube(draws.reshape(-1, problem.size)))
