"""The estimate where a model misfits: CMA-ES on the CRPS, which rewards close predictions."""

import numpy as np
from cmaes import CMA

from motorlearn.bomi.inference.simulator import Found, Simulator
from motorlearn.bomi.model import Played
from motorlearn.bomi.scores import crps, path_error, scored_measures
from motorlearn.core.arrays import Floats
from motorlearn.core.lanes import WIDTH
from motorlearn.core.seeds import child_seed

_SEARCHES, _GENERATIONS, _POPULATION = 3, 92, 16
_SIDE_BY_SIDE = 8
"""Candidates in one block, each with WIDTH / 8 = 4 runs."""
_REMATCH = 24
"""Blocks of four runs on which the searches' winners and the first estimate are compared."""
_PATH_BLOCKS = 16
RUNS = WIDTH * (_SEARCHES * _GENERATIONS * _POPULATION // _SIDE_BY_SIDE + _REMATCH + _PATH_BLOCKS)
_WEIGHTS = {"path": 0.5, "reaching_error": 0.25, "straightness": 0.25}
_MARGIN = np.log(1.03)
"""Scores within 3% of each other count as equally good."""
_ONSET_FREEDOM = 0.25
"""The onset is searched in a box of this share of its range, around the first estimate."""
_PENALTY = 10.0


def refine(simulator: Simulator, first: Found) -> Found:
    """Return the best scorer and the range of good fits, unless `first` fits and is as good."""
    low, width = np.zeros(simulator.dimensions), np.ones(simulator.dimensions)
    for axis, parameter in enumerate(simulator.space.free):
        if parameter.name == simulator.model.onset:
            width[axis] = _ONSET_FREEDOM
            low[axis] = np.clip(first.estimate[axis] - width[axis] / 2, 0, 1 - width[axis])
    size = max(2, simulator.dimensions)  # CMA-ES needs two; a spare one does no harm.
    # From the centre: starting at the first estimate finds the best fit less often.
    searches = [
        CMA(
            np.full(size, 0.5),
            0.2,
            bounds=np.tile([0.0, 1.0], (size, 1)),
            population_size=_POPULATION,
            seed=child_seed(simulator.seed, "search", n),
        )
        for n in range(_SEARCHES)
    ]
    tried, scores = [], []
    for _ in range(_GENERATIONS):
        asked = np.array([[search.ask() for _ in range(_POPULATION)] for search in searches])
        tried.append(low + width * asked[..., : simulator.dimensions].reshape(-1, len(low)))
        scores.append(_loss(simulator, tried[-1], same_noise=True))
        for search, points, losses in zip(
            searches, asked, scores[-1].reshape(_SEARCHES, -1), strict=True
        ):
            search.tell(list(zip(points, losses, strict=True)))

    centres = [low + width * np.clip(search.mean[: len(low)], 0, 1) for search in searches]
    finalists = np.resize([first.estimate, *centres], (_SIDE_BY_SIDE, len(low)))
    rematch = _loss(simulator, np.tile(finalists, (_REMATCH, 1)), same_noise=False)
    losses = rematch.reshape(_REMATCH, -1).mean(axis=0)
    level = losses <= losses.min() + _MARGIN
    good = np.concatenate(tried)[np.concatenate(scores) <= losses.min() + _MARGIN]
    if not first.is_range and level[0]:
        return first
    # Of equally good fits, the one whose mean path lies nearest the person's.
    ranks = _path_errors(simulator, finalists) if simulator.model.has_paths else losses
    estimate = finalists[np.where(level, np.nan_to_num(ranks, nan=_PENALTY), np.inf).argmin()]
    central = ((first.draws >= first.ends[0]) & (first.draws <= first.ends[1])).all(axis=1)
    draws = np.vstack([good, first.draws[central], estimate])
    spanned = np.vstack([first.ends, draws])
    ends = np.array([spanned.min(axis=0), spanned.max(axis=0)])
    return Found(estimate, ends, draws, first.misfit, is_range=True)


def _path_errors(simulator: Simulator, points: Floats) -> Floats:
    """Return the path error of each of one block's points."""

    def mean_paths(played: Played) -> Floats:
        path = np.asarray(played.path)
        return np.asarray(path.reshape(*path.shape[:-1], -1, _SIDE_BY_SIDE).mean(axis=-2))

    lanes = simulator.space.values(np.tile(points, (WIDTH // _SIDE_BY_SIDE, 1)))
    paths = np.mean(simulator.run([lanes] * _PATH_BLOCKS, _SIDE_BY_SIDE, mean_paths), axis=0)
    every = np.ones(len(simulator.observed), bool)
    scores = (path_error(simulator.observed, path) for path in np.moveaxis(paths, -1, 0))
    return np.array([score.over(every)[0] for score in scores])


def _loss(simulator: Simulator, points: Floats, same_noise: bool) -> Floats:
    """Return the weighted mean of the logarithms of each point's CRPS."""

    def measure(played: Played) -> Floats:
        names = scored_measures(simulator.observed, played)
        logs = []
        for name in names:
            arrays = getattr(simulator.observed, name), getattr(played, name)
            terms, counts = crps(*arrays, repeats=_SIDE_BY_SIDE)
            by_run = np.where(played.diverged, np.nan, terms.sum(axis=0) / counts.sum())
            logs.append(np.log(by_run.reshape(-1, _SIDE_BY_SIDE).mean(axis=0) + 1e-9))
        return np.asarray(np.average(logs, axis=0, weights=[_WEIGHTS[name] for name in names]))

    lanes = np.tile(points.reshape(-1, _SIDE_BY_SIDE, points.shape[1]), (WIDTH // _SIDE_BY_SIDE, 1))
    blocks = [simulator.space.values(block) for block in lanes]
    losses = np.concatenate(simulator.run(blocks, _SIDE_BY_SIDE, measure, same_noise))
    return np.where(np.isfinite(losses) & simulator.allows(points), losses, _PENALTY)
