"""Intervals by simulated moments: rounds of runs close in on the parameters that fit."""

from collections.abc import Callable

import numpy as np

from motorlearn.bomi.inference.simulator import Found, Simulator
from motorlearn.bomi.inference.surrogate import Surrogate
from motorlearn.bomi.summaries import Summaries
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.result import TAILS
from motorlearn.core.seeds import stream

_FIRST_ROUND, _NEAREST = 6144, 1024
_ROUNDS, _ROUND = 8, 3072
RUNS = _FIRST_ROUND + _ROUNDS * _ROUND
_TEMPER = 0.25
"""Rounds are drawn from this power of the likelihood, so that they cover its tails."""
_WALKERS = 512
_ROUND_STEPS, _FINAL_STEPS = 120, 400
_FEWEST_SOUND = 512
MISFIT = 0.1
"""Above this added variance, the model is said to misfit. Synthetic participants stay below."""


def simulated_moments(simulator: Simulator) -> Found:
    """Return the posterior under a flat prior on the cube."""
    summarise = Summaries(simulator.observed, simulator.model.has_paths)
    if len(summarise.observed) < 2:
        raise InputError("too few trials have a reaching error to fit. Check `error_time`.")
    random = stream(simulator.seed, "moments")

    def sound_runs(points: Floats) -> tuple[Floats, Floats]:
        summaries = simulator.once(points, summarise)
        sound = np.isfinite(summaries).all(axis=1)
        if sound.sum() < _FEWEST_SOUND:
            raise simulator.hopeless()
        return points[sound], summaries[sound]

    points, summaries = sound_runs(simulator.uniform(_FIRST_ROUND, random))
    scale = np.maximum(np.subtract(*np.quantile(summaries, (0.75, 0.25), axis=0)), 1e-3)
    distance = (np.abs(summaries - summarise.observed) / scale).sum(axis=1)
    relevant = np.argsort(distance)[:_NEAREST]
    for round_ in range(_ROUNDS + 1):
        surrogate = Surrogate(points[relevant], summaries[relevant], summarise.observed)

        def likelihood(points: Floats, surrogate: Surrogate = surrogate) -> Floats:
            return np.where(simulator.allows(points), surrogate(points), -np.inf)

        if round_ == _ROUNDS:
            break
        drawn = _sample(likelihood, _TEMPER, points[relevant], _ROUND_STEPS, random)
        # Earlier runs that could as well have been drawn now still teach the cubic.
        earlier = np.flatnonzero(surrogate(points) >= np.quantile(surrogate(drawn), 0.05))
        new_points, new_summaries = sound_runs(drawn)
        relevant = np.r_[earlier, len(points) + np.arange(len(new_points))]
        points, summaries = np.vstack([points, new_points]), np.vstack([summaries, new_summaries])

    draws = _sample(likelihood, 1.0, points[relevant], _FINAL_STEPS, random)
    # The mean of a curved ridge can lie off it, so take the draw nearest the median.
    away = (draws - np.median(draws, axis=0)) / np.maximum(draws.std(axis=0), 1e-9)
    estimate = draws[np.argmin((away**2).sum(axis=1))]
    ends = np.quantile(draws, TAILS, axis=0)
    return Found(estimate, ends, draws, surrogate.misfit, is_range=surrogate.misfit > MISFIT)


def _sample(
    likelihood: Callable[[Floats], Floats],
    power: float,
    starts: Floats,
    steps: int,
    random: np.random.Generator,
) -> Floats:
    """Draw a round from a power of the likelihood, by differential-evolution Metropolis.

    Moves follow the differences between walkers, so they run along the posterior's ridges.
    """
    levels = power * likelihood(starts)
    best = np.argsort(-levels)[: max(_WALKERS, len(starts) // 3)]
    chosen = random.choice(best[np.isfinite(levels[best])], _WALKERS)
    walkers, levels = starts[chosen], levels[chosen]
    snapshots = _ROUND // _WALKERS
    keep_at = steps - 1 - np.arange(snapshots) * (steps // 2 // snapshots)
    kept = []
    for step in range(steps):
        if step in (steps // 8, steps // 4):  # Rescue walkers stranded on the cubic's ripples.
            lost = levels < np.quantile(levels, 0.75) - 4 * np.sqrt(starts.shape[1])
            donors = random.choice(np.flatnonzero(~lost), lost.sum())
            walkers[lost], levels[lost] = walkers[donors], levels[donors]
        one, other = random.integers(_WALKERS, size=(2, _WALKERS))
        size = np.exp(random.uniform(np.log(0.1), 0, (_WALKERS, 1)))
        proposed = walkers + size * (walkers[one] - walkers[other])
        new_levels = power * likelihood(proposed)
        accepted = new_levels - levels > -random.exponential(size=_WALKERS)
        walkers[accepted], levels[accepted] = proposed[accepted], new_levels[accepted]
        if step in keep_at:
            kept.append(walkers.copy())
    return np.concatenate(kept)
