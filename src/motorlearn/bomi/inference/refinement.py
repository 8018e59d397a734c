"""The second stage of a fit: where a model misfits, find the parameters that predict best.

Simulated moments weigh each summary by the model's own noise. If no parameters reproduce the
person, that can give up a close path for a precise but unimportant summary. So this stage minimises
the CRPS (`scores.py`), which rewards predictions that are close, whether or not the model is true:

    loss = the weighted mean of log CRPS, over paths, reaching error and straightness

The loss is noisy and has no gradient, so it is minimised by CMA-ES (Hansen and Ostermeier 2001).

1. A few searches run side by side. Within a generation, all candidates meet the same noise, so that
   their ranking is by their parameters and not by their luck.
2. The searches' final centres and the first stage's estimate are scored again, on many more runs.
3. Of those that score about as well as the best, the one with the least path error is the estimate.
   The interval becomes the range of all the points that were seen to score that well.

The weights were chosen on one person, subject 1 of Kamboj et al. (2024). The margin is a judgement,
and the searches are as long as a budget of 50,000 runs for both stages allows.
"""

from typing import NamedTuple

import numpy as np
from cmaes import CMA

from motorlearn.bomi.blocks import Columns, Played
from motorlearn.bomi.inference.simulator import Estimate, Simulator
from motorlearn.bomi.scores import crps, path_error, scored_measures
from motorlearn.core.arrays import Floats
from motorlearn.core.lanes import WIDTH
from motorlearn.core.seeds import child_seed

_SEARCHES = 3
_GENERATIONS = 92
_POPULATION = 16
_FIRST_SPREAD = 0.2
"""The standard deviation of a search's first generation, as a share of its box."""
_POINTS_A_BLOCK = 8
_RUNS_A_POINT = WIDTH // _POINTS_A_BLOCK
"""The CRPS needs at least two runs of a point."""
_RESCORING_BLOCKS = 24
_PATH_ERROR_BLOCKS = 16
_SEARCH_BLOCKS = _SEARCHES * _GENERATIONS * _POPULATION // _POINTS_A_BLOCK
RUNS = WIDTH * (_SEARCH_BLOCKS + _RESCORING_BLOCKS + _PATH_ERROR_BLOCKS)
"""The most runs that this stage takes."""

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
    is_good = losses <= good_enough
    if not first.is_range and is_good[0]:
        return first

    tie_break = _path_errors(simulator, finalists) if simulator.model.has_paths else losses
    point = finalists[np.where(is_good, np.nan_to_num(tie_break, nan=_PENALTY), np.inf).argmin()]

    # The range also spans the first stage's intervals, so that a misfit never narrows them.
    lower, upper = first.interval
    inside = ((first.draws >= lower) & (first.draws <= upper)).all(axis=1)
    draws = np.vstack([searched.points[searched.losses <= good_enough], first.draws[inside], point])
    spanned = np.vstack([first.interval, draws])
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
    all_losses = []
    for _ in range(_GENERATIONS):
        asked = np.array([[search.ask() for _ in range(_POPULATION)] for search in searches])
        points = corner + sides * asked[..., :dimensions].reshape(-1, dimensions)
        losses = _loss(simulator, points, same_noise=True)
        by_search = losses.reshape(_SEARCHES, _POPULATION)
        for search, own_points, own_losses in zip(searches, asked, by_search, strict=True):
            search.tell(list(zip(own_points, own_losses, strict=True)))
        tried.append(points)
        all_losses.append(losses)
    centres = np.array([np.clip(search.mean[:dimensions], 0, 1) for search in searches])
    return _Searched(corner + sides * centres, np.concatenate(tried), np.concatenate(all_losses))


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


def _path_errors(simulator: Simulator, points: Floats) -> Floats:
    """Return the path error of each of one block's points."""
    by_block = simulator.run_blocks(
        [_lanes_of(simulator, points)] * _PATH_ERROR_BLOCKS,
        lambda played: _mean_over_runs(np.asarray(played.path)),
        repeats=_POINTS_A_BLOCK,
    )
    mean_paths = np.moveaxis(np.mean(by_block, axis=0), -1, 0)
    every_trial = np.ones(len(simulator.observed), bool)
    scores = [path_error(simulator.observed, path) for path in mean_paths]
    return np.array([score.over(every_trial).value for score in scores])
