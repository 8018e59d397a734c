"""Intervals by simulated moments: rounds of runs close in on the parameters that fit.

A run is reduced to summaries (`summaries.py`), and a cubic regression of those on the parameters
stands in for the likelihood (`surrogate.py`). One cubic cannot span the whole prior, so the runs
are moved, round by round, to where it has to be accurate:

1. Run points from all over the prior, and keep those whose summaries are nearest the person's.
2. Fit the surrogate to the kept runs, and draw new points from a widened form of its posterior.
3. Run those. Keep them and any earlier runs that lie among them, and go back to 2.
4. After the last round, sample the posterior itself.

The first rounds only have to find the neighbourhood, so they replay just the first quarter of the
trials. Whatever fits the whole recording also fits that opening, and a run costs a quarter as much.

The counts of runs and steps below trade time against accuracy. They are judgements, and
`benchmarks/hml_recovery.py` measures the coverage that they give on synthetic participants.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from motorlearn.bomi.inference.simulator import Estimate, Simulator
from motorlearn.bomi.inference.surrogate import Surrogate
from motorlearn.bomi.summaries import Summaries
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.intervals import tails
from motorlearn.core.seeds import stream

MISFIT = 0.1
"""Above this added variance, the model is said to misfit. Synthetic participants stay below."""

_PRIOR_RUNS = 6144
_NEAREST_RUNS = 1024
_OPENING_ROUNDS = 3
_WHOLE_ROUNDS = 4
_RUNS_A_ROUND = 2560
_OPENING_PARTS = 4
_FEWEST_OPENING_TRIALS = 60
_FEWEST_FINITE_RUNS = 512
"""A round needs this many runs that did not diverge. A cubic in 7 parameters has 120 terms."""
_TEMPERING = 0.25
"""Rounds are drawn from this power of the likelihood. That doubles a Gaussian's width, so that the
runs cover the posterior's tails."""
_REUSE_QUANTILE = 0.05
"""An earlier run is reused if it is at least as likely as this quantile of the new points."""
_LEAST_SUMMARY_RANGE = 1e-3
_LEAST_DRAW_SPREAD = 1e-9

_WALKERS = 512
_STEPS_IN_A_ROUND = 120
_STEPS_AT_THE_END = 400
_SHORTEST_MOVE = 0.1
"""A proposal is from this share of the difference between two walkers to all of it."""
_STRANDED_MARGIN = 4
"""The log density of a Gaussian's draws spreads by sqrt(dimensions / 2). A walker that is this many
times sqrt(dimensions) below the upper quartile is no longer in the posterior's bulk."""


class _Runs(NamedTuple):
    """Runs that did not diverge: their points of the cube, and their summaries, one row each."""

    points: Floats
    summaries: Floats


def simulated_moments(simulator: Simulator, level: float) -> Estimate:
    """Return the posterior under a prior that is flat on the allowed part of the cube."""
    random = stream(simulator.seed, "moments")
    whole = _summaries(simulator)
    opening = simulator.opening(opening_trials(len(simulator.observed)))
    if np.isfinite(opening.observed.reaching_error).sum() < _FEWEST_OPENING_TRIALS / 2:
        opening = simulator

    summarise = _summaries(opening)
    runs = _run(opening, summarise, simulator.draw_from_prior(_PRIOR_RUNS, random))
    nearest = _nearest(runs.summaries, summarise.observed)
    surrogate, points = _close_in(opening, summarise, runs, nearest, _OPENING_ROUNDS, random)
    points = _next_points(simulator, surrogate, points, random)

    runs = _run(simulator, whole, points)
    every_run = np.arange(len(runs.points))
    surrogate, points = _close_in(simulator, whole, runs, every_run, _WHOLE_ROUNDS - 1, random)

    posterior = partial(_log_posterior, simulator, surrogate, 1.0)
    draws = _sample(posterior, points, _STEPS_AT_THE_END, random)
    return Estimate(
        point=_central_draw(draws),
        interval=np.quantile(draws, tails(level), axis=0),
        draws=draws,
        misfit=surrogate.misfit,
        is_range=surrogate.misfit > MISFIT,
    )


def opening_trials(trials: int) -> int:
    """Return how many of so many trials the first rounds replay."""
    return min(max(trials // _OPENING_PARTS, _FEWEST_OPENING_TRIALS), trials)


def trials_to_simulate(trials: int) -> int:
    """Return how many trials a fit by simulated moments simulates, for a recording of so many."""
    opening_runs = _PRIOR_RUNS + _OPENING_ROUNDS * _RUNS_A_ROUND
    return opening_runs * opening_trials(trials) + _WHOLE_ROUNDS * _RUNS_A_ROUND * trials


def _summaries(simulator: Simulator) -> Summaries:
    summarise = Summaries(simulator.observed, simulator.model.has_paths)
    if len(summarise.observed) < 2:
        raise InputError("too few trials have a reaching error to fit. Check `error_time`.")
    return summarise


def _close_in(
    simulator: Simulator,
    summarise: Summaries,
    runs: _Runs,
    kept: Integers,
    rounds: int,
    random: np.random.Generator,
) -> tuple[Surrogate, Floats]:
    """Add rounds to the `kept` runs. Return the last surrogate, and the points that it rests on."""
    surrogate = Surrogate(runs.points[kept], runs.summaries[kept], summarise.observed)
    for _ in range(rounds):
        drawn = _next_points(simulator, surrogate, runs.points[kept], random)
        reusable = surrogate(runs.points) >= np.quantile(surrogate(drawn), _REUSE_QUANTILE)
        new = _run(simulator, summarise, drawn)
        kept = np.flatnonzero(np.append(reusable, np.ones(len(new.points), bool)))
        runs = _Runs(
            np.vstack([runs.points, new.points]), np.vstack([runs.summaries, new.summaries])
        )
        surrogate = Surrogate(runs.points[kept], runs.summaries[kept], summarise.observed)
    return surrogate, runs.points[kept]


def _next_points(
    simulator: Simulator, surrogate: Surrogate, candidates: Floats, random: np.random.Generator
) -> Floats:
    widened = partial(_log_posterior, simulator, surrogate, _TEMPERING)
    return _sample(widened, candidates, _STEPS_IN_A_ROUND, random)


def _run(simulator: Simulator, summarise: Summaries, points: Floats) -> _Runs:
    summaries = simulator.run_each_once(points, summarise)
    finite = np.isfinite(summaries).all(axis=1)
    if finite.sum() < _FEWEST_FINITE_RUNS:
        raise simulator.divergence_error()
    return _Runs(points[finite], summaries[finite])


def _nearest(summaries: Floats, observed: Floats) -> Integers:
    """Return the runs nearest the person, by a distance that a few wild runs do not distort."""
    upper, lower = np.quantile(summaries, (0.75, 0.25), axis=0)
    scale = np.maximum(upper - lower, _LEAST_SUMMARY_RANGE)
    distance = (np.abs(summaries - observed) / scale).sum(axis=1)
    return np.argsort(distance)[:_NEAREST_RUNS]


def _log_posterior(
    simulator: Simulator, surrogate: Surrogate, power: float, points: Floats
) -> Floats:
    return power * np.where(simulator.allows(points), surrogate(points), -np.inf)


def _central_draw(draws: Floats) -> Floats:
    """Return the draw nearest the median. The mean or median of a curved ridge can lie off it."""
    away = (draws - np.median(draws, axis=0)) / np.maximum(draws.std(axis=0), _LEAST_DRAW_SPREAD)
    return np.asarray(draws[np.argmin((away**2).sum(axis=1))])


def _sample(
    log_density: Callable[[Floats], Floats],
    candidates: Floats,
    steps: int,
    random: np.random.Generator,
) -> Floats:
    """Draw one round's worth of points, by differential-evolution Metropolis.

    Many walkers move at once. Each proposes to move by a share of the difference between two others
    (ter Braak 2006, Statistics and Computing 16:239), so proposals take the posterior's own size
    and run along its ridges, with nothing to tune.

    Args:
        log_density: What to sample, for an array of (point, axis).
        candidates: Points to start from. The walkers are drawn from the likeliest third.
        steps: How often each walker proposes a move. The first half only let them settle.
        random: The source of all chance.
    """
    densities = log_density(candidates)
    likeliest = np.argsort(-densities)[: max(_WALKERS, len(candidates) // 3)]
    chosen = random.choice(likeliest[np.isfinite(densities[likeliest])], _WALKERS)
    walkers = candidates[chosen]
    densities = densities[chosen]

    snapshots = _RUNS_A_ROUND // _WALKERS
    snapshot_steps = steps - 1 - np.arange(snapshots) * (steps // 2 // snapshots)
    rescue_steps = (steps // 8, steps // 4)  # Both are well before the first snapshot.
    draws = []
    for step in range(steps):
        if step in rescue_steps:
            _rescue_stranded(walkers, densities, random)
        one, other = random.integers(_WALKERS, size=(2, _WALKERS))
        share = np.exp(random.uniform(np.log(_SHORTEST_MOVE), 0, (_WALKERS, 1)))
        proposed = walkers + share * (walkers[one] - walkers[other])
        proposed_densities = log_density(proposed)
        # Metropolis's rule, since the logarithm of a uniform number is minus an exponential one.
        accepted = proposed_densities - densities > -random.exponential(size=_WALKERS)
        walkers[accepted] = proposed[accepted]
        densities[accepted] = proposed_densities[accepted]
        if step in snapshot_steps:
            draws.append(walkers.copy())
    return np.concatenate(draws)


def _rescue_stranded(walkers: Floats, densities: Floats, random: np.random.Generator) -> None:
    """Put walkers that are stuck on the cubic's ripples, far below the rest, onto other walkers."""
    margin = _STRANDED_MARGIN * np.sqrt(walkers.shape[1])
    stranded = densities < np.quantile(densities, 0.75) - margin
    donors = random.choice(np.flatnonzero(~stranded), stranded.sum())
    walkers[stranded] = walkers[donors]
    densities[stranded] = densities[donors]
