"""The second stage of a fit: where a model misfits, find the parameters that predict best.

Simulated moments weigh each summary by the model's own noise. If no parameters reproduce the
person, that can give up a close path for a precise but unimportant summary. So this stage minimises
the CRPS (`scores.py`), which rewards predictions that are close, whether or not the model is true:

    loss = the weighted mean of log CRPS, over paths, reaching error and straightness

The loss is noisy and has no gradient, so it is minimised by CMA-ES (Hansen and Ostermeier 2001).

1. A few searches run side by side. Within a generation, all candidates meet the same noise, so that
   their ranking is by their parameters and not by their luck. Now and then the worst one stops.
2. The searches' final centres and the first stage's estimate are scored again, on many more runs.
   The best of them is the estimate.
3. The interval becomes the range of all the points that score about as well. A search stops at the
   best of a ridge, so further points are tried beyond the ends of those that it met.

The weights were chosen on one person, subject 1 of Kamboj et al. (2024). The margin is a judgement,
and `benchmarks/hml_subject.py` shows that searches of this length agree from seed to seed.
"""

import math
from typing import NamedTuple

import numpy as np
from cmaes import CMA

from motorlearn.bomi.blocks import Columns, Played
from motorlearn.bomi.inference.simulator import Estimate, Simulator
from motorlearn.bomi.scores import crps, scored_measures
from motorlearn.core.arrays import Floats
from motorlearn.core.lanes import WIDTH
from motorlearn.core.seeds import child_seed, stream

_GENERATIONS = {3: 18, 2: 18, 1: 22}
"""How many generations are run by each number of searches, before the worst of them stops."""
_SEARCHES = max(_GENERATIONS)
_POPULATION = 16
_FIRST_SPREAD = 0.2
"""The standard deviation of a search's first generation, as a share of its box."""
_POINTS_A_BLOCK = 8
_RUNS_A_POINT = WIDTH // _POINTS_A_BLOCK
"""The CRPS needs at least two runs of a point."""
_RESCORING_BLOCKS = 8
_STRETCHES = 14
_POINTS_A_STRETCH = 32
_LONGEST_STRETCH = 0.7
"""These were chosen so that subject 1's ranges are as wide as searches twice as long make them."""
_JUDGED_GENERATIONS = 4
"""A search is judged by the lower quartile of its losses in this many of its latest generations."""
_SEARCH_BLOCKS = sum(map(math.prod, _GENERATIONS.items())) * _POPULATION // _POINTS_A_BLOCK
_STRETCH_BLOCKS = _STRETCHES * _POINTS_A_STRETCH // _POINTS_A_BLOCK
RUNS = WIDTH * (_SEARCH_BLOCKS + _RESCORING_BLOCKS + _STRETCH_BLOCKS)
"""The most runs that this stage takes."""

_DRAWS_OF_GOOD_FITS = 300
_DRAWS_OF_FIRST_STAGE = 100
"""The draws that are kept after a misfit are up to so many of each kind."""

_WEIGHTS = {"path": 0.5, "reaching_error": 0.25, "straightness": 0.25}
_MARGIN = np.log(1.03)
"""Scores within 3% of each other count as equally good."""
_ONSET_FREEDOM = 0.25
"""The first stage finds an onset well, so it is searched only in this share of its range."""
_PENALTY = 10.0
"""The score of a point that diverges or is not allowed. It is far above any real one."""
_LEAST_CRPS = 1e-9
"""Keeps the logarithm finite for a perfect prediction."""


class _Searched(NamedTuple):
    """Where each search ended, and every point that was tried, with its loss."""

    centres: Floats
    points: Floats
    losses: Floats


def refine(simulator: Simulator, first: Estimate) -> Estimate:
    """Return the best scorer and the range of good fits.

    The first stage's estimate stands if it did not misfit, and scores about as well as the best.
    """
    searched = _search(simulator, first.point)
    # The first estimate leads, and the finalists are repeated until they fill a block.
    finalists = np.resize([first.point, *searched.centres], (_POINTS_A_BLOCK, simulator.dimensions))
    rescored = _loss(simulator, np.tile(finalists, (_RESCORING_BLOCKS, 1)), same_noise=False)
    losses = rescored.reshape(_RESCORING_BLOCKS, -1).mean(axis=0)
    good_enough = losses.min() + _MARGIN
    if not first.is_range and losses[0] <= good_enough:
        return first

    point = finalists[losses.argmin()]
    good_fits = _stretch(
        simulator, np.vstack([searched.points[searched.losses <= good_enough], point]), good_enough
    )

    # The range also spans the first stage's intervals, so that a misfit never narrows them.
    lower, upper = first.interval
    inside = first.draws[((first.draws >= lower) & (first.draws <= upper)).all(axis=1)]
    # Predictions are made from the draws, so they must fill that range, and not crowd its best.
    spread = _far_apart(good_fits, _DRAWS_OF_GOOD_FITS)
    draws = np.vstack([spread, inside[:_DRAWS_OF_FIRST_STAGE]])
    spanned = np.vstack([first.interval, good_fits])
    interval = np.array([spanned.min(axis=0), spanned.max(axis=0)])
    return Estimate(point, interval, draws, first.misfit, is_range=True)


def _search(simulator: Simulator, first_point: Floats) -> _Searched:
    """Run the searches. They advance together, to fill the lanes and the cores."""
    dimensions = simulator.dimensions
    corner, sides = _box(simulator, first_point)
    axes = max(2, dimensions)  # CMA-ES needs two, and a spare one does no harm.
    searches = [
        CMA(
            mean=np.full(axes, 0.5),  # Starting at the first estimate finds the best less often.
            sigma=_FIRST_SPREAD,
            bounds=np.tile([0.0, 1.0], (axes, 1)),
            population_size=_POPULATION,
            seed=child_seed(simulator.seed, "search", n),
        )
        for n in range(_SEARCHES)
    ]
    tried = []
    all_losses: list[Floats] = []
    going = searches
    for generations in _GENERATIONS.values():
        for _ in range(generations):
            asked = np.array([[search.ask() for _ in range(_POPULATION)] for search in going])
            points = corner + sides * asked[..., :dimensions].reshape(-1, dimensions)
            losses = _loss(simulator, points, same_noise=True)
            by_search = losses.reshape(len(going), _POPULATION)
            for search, own_points, own_losses in zip(going, asked, by_search, strict=True):
                search.tell(list(zip(own_points, own_losses, strict=True)))
            tried.append(points)
            all_losses.append(losses)
        latest = np.reshape(all_losses[-_JUDGED_GENERATIONS:], (-1, len(going), _POPULATION))
        promise = np.quantile(latest, 0.25, axis=(0, 2))
        going = [going[n] for n in np.argsort(promise)[:-1]]
    centres = np.array([np.clip(search.mean[:dimensions], 0, 1) for search in searches])
    return _Searched(corner + sides * centres, np.concatenate(tried), np.concatenate(all_losses))


def _stretch(simulator: Simulator, good_fits: Floats, good_enough: float) -> Floats:
    """Return these good fits, and more that lie beyond them.

    From the lowest and the highest on each axis, step straight away from another good fit. Such
    steps run along the ridges on which the fits lie, and grow as those do.
    """
    random = stream(simulator.seed, "stretch")
    for _ in range(_STRETCHES):
        axis = random.integers(simulator.dimensions, size=_POINTS_A_STRETCH)
        outwards = random.choice([-1, 1], _POINTS_A_STRETCH)
        ends = good_fits[(outwards * good_fits[:, axis]).argmax(axis=0)]
        steps = ends - random.choice(good_fits, _POINTS_A_STRETCH)
        points = np.clip(ends + random.uniform(0, _LONGEST_STRETCH, (len(ends), 1)) * steps, 0, 1)
        is_good = _loss(simulator, points, same_noise=True) <= good_enough
        good_fits = np.vstack([good_fits, points[is_good]])
    return good_fits


def _far_apart(points: Floats, count: int) -> Floats:
    """Choose up to so many points, each as far as can be from those that are chosen already."""
    chosen = [len(points) - 1]
    nearest = np.full(len(points), np.inf)
    for _ in range(min(count, len(points)) - 1):
        nearest = np.minimum(nearest, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(nearest.argmax()))
    return points[chosen]


def _box(simulator: Simulator, first_point: Floats) -> tuple[Floats, Floats]:
    """Return the lowest corner and the sides of the part of the cube that is searched."""
    corner = np.zeros(simulator.dimensions)
    sides = np.ones(simulator.dimensions)
    for axis, parameter in enumerate(simulator.space.free):
        if parameter.name == simulator.model.onset:
            sides[axis] = _ONSET_FREEDOM
            corner[axis] = np.clip(first_point[axis] - _ONSET_FREEDOM / 2, 0, 1 - _ONSET_FREEDOM)
    return corner, sides


def _lanes_of(simulator: Simulator, points: Floats) -> Columns:
    """Lay one block's points out over its lanes, which are then (run, point), flattened."""
    return simulator.space.values(np.tile(points, (_RUNS_A_POINT, 1)))


def _mean_over_runs(by_lane: Floats) -> Floats:
    """Turn a last axis of lanes into one of the block's points."""
    by_run = by_lane.reshape(*by_lane.shape[:-1], _RUNS_A_POINT, _POINTS_A_BLOCK)
    return np.asarray(by_run.mean(axis=-2))


def _loss(simulator: Simulator, points: Floats, same_noise: bool) -> Floats:
    """Return each point's loss. Their number must be a multiple of `_POINTS_A_BLOCK`."""

    def of_block(played: Played) -> Floats:
        names = scored_measures(simulator.observed, played)
        logs = []
        for name in names:
            observed = getattr(simulator.observed, name)
            terms, counts = crps(observed, getattr(played, name), repeats=_POINTS_A_BLOCK)
            by_lane = np.where(played.diverged, np.nan, terms.sum(axis=0) / counts.sum())
            logs.append(np.log(_mean_over_runs(by_lane) + _LEAST_CRPS))
        return np.asarray(np.average(logs, axis=0, weights=[_WEIGHTS[name] for name in names]))

    by_block = points.reshape(-1, _POINTS_A_BLOCK, simulator.dimensions)
    blocks = [_lanes_of(simulator, own) for own in by_block]
    losses = np.concatenate(
        simulator.run_blocks(blocks, of_block, repeats=_POINTS_A_BLOCK, same_noise=same_noise)
    )
    return np.where(np.isfinite(losses) & simulator.allows(points), losses, _PENALTY)
