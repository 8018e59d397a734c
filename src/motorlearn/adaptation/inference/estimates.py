"""Estimates with intervals: for people alone, and for people pooled in groups."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import stdtrit

from motorlearn.adaptation.inference.pooling import disagreement, sample_pooled
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.inference.sampler import sample_alone
from motorlearn.adaptation.inference.search import best_fit, starting_points
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.result import TAILS
from motorlearn.core.seeds import stream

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


def alone(
    problem: Problem, noisy: Problem, groups: Integers, seed: int, executor: Executor | None
) -> Estimates:
    """Return each person's best fit, and each group's mean with a bootstrap over people.

    People's intervals come from the likelihood, `noisy`, even for least squares: its curve absorbs
    the states' slow wandering, so intervals from its residuals are far too narrow.
    """
    parts, tasks = [], enumerate(zip(problem.parts(), noisy.parts(), strict=True))
    with progress("Fitting", len(problem)) as advance:
        for part in parallel_map(partial(_fit_part, seed), tasks, executor):
            parts.append(part)
            advance(len(part[0]))
    cube, people, first_draws = map(np.concatenate, zip(*parts, strict=True))
    if len(people) == 1:  # A difference between conditions is then this person's own.
        return Estimates(cube, people, people[:, 0], first_draws)
    members = [people[groups == group, 0] for group in range(groups.max() + 1)]
    random = stream(seed, "people")
    draws = [_resampled_means(own, random) for own in members]
    return Estimates(cube, people, np.array([own.mean(axis=0) for own in members]), np.array(draws))


def _resampled_means(values: Floats, random: np.random.Generator) -> Floats:
    if (count := len(values)) == 1:
        return np.full((_RESAMPLES, values.shape[1]), np.nan)
    times = random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return widened(times @ values / count, count)


def widened(resampled: Floats, people: int) -> Floats:
    """Stretch a bootstrap, which is too narrow with few people, as Student's t would."""
    factor = stdtrit(people - 1, TAILS[1]) / stdtrit(1e9, TAILS[1]) * np.sqrt(people / (people - 1))
    centre = np.median(resampled, axis=0)
    stretched: Floats = centre + factor * (resampled - centre)
    return stretched


def _fit_part(
    seed: int, task: tuple[int, tuple[Problem, Problem]]
) -> tuple[Floats, Floats, Floats]:
    """Return people's best points, their estimates with intervals, and the first one's draws."""
    number, (problem, noisy) = task
    best = best_fit(problem, seed).points
    starts = best if problem.filtered else starting_points(noisy, seed)
    labels = [(axis.parameter.name, axis.condition) for axis in noisy.coordinates.axes]
    own = [labels.index((a.parameter.name, a.condition)) for a in problem.coordinates.axes]
    samples = sample_alone(noisy, starts, stream(seed, "alone", number))
    draws = np.stack([_values(noisy, sample)[:, own] for sample in samples])
    lower, upper = np.quantile(draws, TAILS, axis=1)
    estimates = problem.coordinates.values(best[:, 0])
    # A best fit on a bound lies outside any central interval.
    ends = np.minimum(lower, estimates), np.maximum(upper, estimates)
    return best[:, 0], np.stack([estimates, *ends], axis=1), draws[:1].copy()


def _values(problem: Problem, draws: Floats) -> Floats:
    coordinates = problem.coordinates
    return coordinates.values(coordinates.cube(draws.reshape(-1, problem.size)))
