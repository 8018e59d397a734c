"""Estimates with intervals: for people alone, and for people pooled in groups."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.inference.convergence import (
    Convergence,
    Differences,
    converge_alone,
    converge_pooled,
    settle_roughly,
)
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.pooling import PooledChains
from motorlearn.adaptation.inference.regression import Regression
from motorlearn.adaptation.inference.sampler import Chains, Draws
from motorlearn.adaptation.inference.search import best_fit, starting_points
from motorlearn.adaptation.inference.terms import regression_of
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.convergence import Diagnostics
from motorlearn.analysis.resampling import RESAMPLES, times_drawn, widened_bootstrap
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.intervals import tails
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.seeds import stream

FEWEST_POOLED = 4
"""Pooling needs this many more people than groups, to learn how much people differ."""
THINNING_POOLED = 4
THINNING_ALONE = 2
"""The sweeps between the first draws. They are tuned so that an easy posterior needs no more."""


class Intervals(NamedTuple):
    """People's estimates and the ends of their intervals, each as (person, axis)."""

    estimate: Floats
    lower: Floats
    upper: Floats


class PopulationDraws(NamedTuple):
    """Draws of the distributions that people come from, on the unbounded scale.

    Attributes:
        regression: What turns the coefficients into people's means.
        coefficients: Their draws, as (block, draw, coefficient).
        spreads: Those of the standard deviations about the means, as (group, draw, axis).
    """

    regression: Regression
    coefficients: Floats
    spreads: Floats


@dataclass(frozen=True, eq=False)
class Estimates:
    """What a fit found. The last dimension of each array is the cube's axes.

    Attributes:
        cube: Each unit's estimate, as a point of the cube.
        people: Each person's estimate and interval, in the parameters' units, as are the groups'.
            Average curves have no people.
        groups: Each group's estimate, as (group, axis).
        group_draws: Draws of those, which give their intervals, as (group, draw, axis). They are
            NaN where there are too few people.
        level: The level of all intervals.
        population: After pooling, the distributions that people come from.
        reliability: After pooling, the share of the variance between people that their own data
            resolve.
        convergence: How well the chains agree, if they were diagnosed.
    """

    cube: Floats
    people: Intervals
    groups: Floats
    group_draws: Floats
    level: float
    population: PopulationDraws | None = None
    reliability: Floats | None = None
    convergence: Convergence | None = None

    @property
    def person_count(self) -> int:
        """How many people have estimates of their own."""
        return len(self.people.estimate)


class Fitted(NamedTuple):
    """Estimates, with what they were fitted to. In `data`, an average curve is a participant."""

    data: Trials
    design: Design
    likelihood: Likelihood
    estimates: Estimates


def can_pool(groups: Integers) -> bool:
    """Return whether there are enough people to pool, given the number of each one's group."""
    group_count = groups.max() + 1
    return bool(len(groups) - group_count >= FEWEST_POOLED)


def estimate_pooled(
    likelihood: Likelihood, design: Design, seed: int, level: float, *, rough: bool = False
) -> Estimates:
    """Return posterior means for people, and the posterior median of each group's typical person.

    The typical person has the group's mean on the unbounded scale, at the covariates' means.

    Args:
        likelihood: People's likelihoods.
        design: Their groups, conditions and covariates.
        seed: The seed of all draws.
        level: The level of the intervals.
        rough: Whether to save time by stopping before the chains converge, with no diagnostics.
            That suits synthetic experiments, over which the noise in intervals' ends averages out.
    """
    coordinates = likelihood.coordinates
    starts = np.concatenate([starting_points(part, seed) for part in likelihood.parts()])
    regression = regression_of(design, coordinates)
    chains = PooledChains(likelihood, starts, regression, stream(seed, "pooled"))
    chains.run(THINNING_POOLED)
    convergence = None
    if rough:
        settle_roughly(chains)
    else:
        convergence = converge_pooled(chains, design.differences(coordinates).values())
    draws = chains.draws
    people = Intervals(*np.empty((3, len(likelihood), likelihood.size)))
    for person, own_draws in enumerate(draws.people):  # One by one, to save memory.
        values = coordinates.unbounded_to_values(_joined(own_draws))
        people.estimate[person] = values.mean(axis=0)
        people.lower[person], people.upper[person] = np.quantile(values, tails(level), axis=0)
    population = PopulationDraws(regression, _joined(draws.coefficients), _joined(draws.spreads))
    group_draws = coordinates.unbounded_to_values(
        _joined(regression.typical_means(draws.coefficients))
    )
    return Estimates(
        cube=coordinates.values_to_cube(people.estimate),
        people=people,
        groups=np.median(group_draws, axis=1),
        group_draws=group_draws,
        level=level,
        population=population,
        reliability=_reliability(draws, regression),
        convergence=convergence,
    )


def _reliability(draws: Draws, regression: Regression) -> Floats:
    """Return 1 - the posterior variance of a person's place in their group / that of the group."""
    between_people = (draws.spreads**2).mean(axis=(1, 2))
    people = zip(
        draws.people, regression.groups, regression.blocks, regression.of_people, strict=True
    )
    unresolved = [
        (own - draws.coefficients[block] @ matrix).var(axis=(0, 1)) / between_people[group]
        for own, group, block, matrix in people
    ]
    reliability: Floats = (1 - np.mean(unresolved, axis=0)).clip(0, 1)
    return reliability


def estimate_alone(
    likelihood: Likelihood,
    groups: Integers,
    seed: int,
    level: float,
    executor: Executor | None = None,
    *,
    intervals_from: Likelihood | None = None,
) -> Estimates:
    """Return each person's best fit, and each group's mean with a bootstrap over people.

    Args:
        likelihood: What each person's best fit minimises.
        groups: The number of each person's group, counted from 0.
        seed: The seed of all draws.
        level: The level of the intervals.
        executor: Where to run the fits, if not here.
        intervals_from: For least squares, the likelihood of the same model with noise, which gives
            people's intervals. A noise-free curve absorbs the states' slow wandering, so intervals
            from its residuals would be far too narrow.
    """
    sampled = likelihood if intervals_from is None else intervals_from
    pairs = zip(likelihood.parts(), sampled.parts(), strict=True)
    parts = []
    with progress("Fitting", len(likelihood)) as advance:
        for part in parallel_map(partial(_fit_part, seed, level), enumerate(pairs), executor):
            parts.append(part)
            advance(len(part.cube))
    cube = np.concatenate([part.cube for part in parts])
    people = Intervals(*np.concatenate([part.people for part in parts], axis=1))
    if len(likelihood) == 1:  # A difference between conditions is then this person's own.
        [part] = parts
        draws = part.first_persons_draws
        return Estimates(cube, people, people.estimate, draws, level, convergence=part.convergence)
    members = [people.estimate[groups == group] for group in range(groups.max() + 1)]
    means = np.array([values.mean(axis=0) for values in members])
    random = stream(seed, "people")
    draws = np.array([_resampled_means(values, random, level) for values in members])
    diagnostics = Diagnostics(*np.concatenate([part.convergence.people for part in parts], axis=1))
    return Estimates(cube, people, means, draws, level, convergence=Convergence(diagnostics, {}))


class _PartFit(NamedTuple):
    """Some people's best points and intervals, and the first one's draws as (1, draw, axis)."""

    cube: Floats
    people: Intervals
    first_persons_draws: Floats
    convergence: Convergence


def _fit_part(seed: int, level: float, task: tuple[int, tuple[Likelihood, Likelihood]]) -> _PartFit:
    """Minimise one likelihood and sample the other, which for most fits is the same."""
    number, (minimised, sampled) = task
    optima = best_fit(minimised, seed)
    starts = starting_points(sampled, seed) if minimised.least_squares else optima.points
    chains = Chains(sampled, starts, stream(seed, "alone", number))
    chains.run(THINNING_ALONE)
    samples, convergence = converge_alone(chains)
    # The sampled likelihood has axes for noise that least squares lacks.
    labels = [(axis.parameter.name, axis.condition) for axis in sampled.coordinates.axes]
    shared = [labels.index((a.parameter.name, a.condition)) for a in minimised.coordinates.axes]
    draws = [sampled.coordinates.unbounded_to_values(_joined(own))[:, shared] for own in samples]
    lower, upper = np.stack([np.quantile(own, tails(level), axis=0) for own in draws], axis=1)
    estimate = minimised.coordinates.cube_to_values(optima.best)
    # A best fit on a bound lies outside any central interval, which is extended to hold it.
    people = Intervals(estimate, np.minimum(lower, estimate), np.maximum(upper, estimate))
    return _PartFit(optima.best, people, draws[0][None], _on_axes(convergence, shared))


def _on_axes(convergence: Convergence, axes: list[int]) -> Convergence:
    """Renumber the diagnostics of people alone by these axes, which include any that differ."""
    differences: Differences = {
        ((0, axes.index(first)), (0, axes.index(second))): found
        for ((_, first), (_, second)), found in convergence.differences.items()
    }
    return Convergence(Diagnostics(*(array[:, axes] for array in convergence.people)), differences)


def _joined(draws: Floats) -> Floats:
    """Join the chains of draws (..., draw, chain, axis), into (..., draw, axis)."""
    return draws.reshape(*draws.shape[:-3], -1, draws.shape[-1])


def _resampled_means(values: Floats, random: np.random.Generator, level: float) -> Floats:
    """Return the means (resample, axis) of people's values, resampled with replacement."""
    people, size = values.shape
    if people == 1:
        return np.full((RESAMPLES, size), np.nan)
    return widened_bootstrap(times_drawn(people, random) @ values / people, people, level)
