"""What a fitted model predicts, from runs with noise that the search never met."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from motorlearn.analysis.checks import NOISE_RUNS
from motorlearn.bomi.blocks import Played
from motorlearn.bomi.inference.simulator import Estimate, Simulator
from motorlearn.bomi.metrics import Observed, averaged
from motorlearn.bomi.scores import TrialScore, ensemble_crps, path_error, scored_measures
from motorlearn.core.arrays import Floats
from motorlearn.core.draws import spread_out
from motorlearn.core.intervals import tails
from motorlearn.core.lanes import WIDTH

FRESH_RUNS = 256
"""With this many, the noise in the mean path adds about 0.2% to a good model's path error."""
CURVES = ("reaching_error", "straightness", "forward_model_error")
"""The measures that have a learning curve."""


class Curve(NamedTuple):
    """One measure over the trials. It is all NaN if the model does not give that measure.

    Attributes:
        mean: Each trial's mean over runs of the estimate.
        interval: Where a single trial of one run falls, as (end, trial), over the fit's draws.
        band: Where one run's moving average falls, in the same shape.
        runs: Some of the runs, as (run, trial), from which the fit check takes its noise.
    """

    mean: Floats
    interval: Floats
    band: Floats
    runs: Floats


class PredictedPaths(NamedTuple):
    """The cursor within trials. It is all NaN for a model that gives only end points.

    Attributes:
        mean: The mean over runs, as (trial, time, axis).
        example: A single run, in the same shape.
        distance: The mean distance to the target, as (trial, time).
    """

    mean: Floats
    example: Floats
    distance: Floats


@dataclass(frozen=True)
class Prediction:
    """Fresh runs of an estimate, reduced to what reports show.

    Attributes:
        curves: The learning curve of each of `CURVES`.
        paths: The movements.
        scores: Each score that the model and the recording allow, by name.
        diverged: How many of the runs diverged, and are in none of these.
    """

    curves: dict[str, Curve]
    paths: PredictedPaths
    scores: dict[str, TrialScore]
    diverged: int


def predict(simulator: Simulator, estimate: Estimate, level: float) -> Prediction:
    """Run the estimate `FRESH_RUNS` times and score it, and as many of its draws for the bands."""
    observed = simulator.observed
    lanes = simulator.space.values(np.tile(estimate.point, (WIDTH, 1)))
    blocks = simulator.run_blocks([lanes] * (FRESH_RUNS // WIDTH), lambda played: played)
    diverged = sum(int(block.diverged.sum()) for block in blocks)
    if diverged > FRESH_RUNS / 2:
        raise simulator.divergence_error()

    paths = _paths(observed, blocks, FRESH_RUNS - diverged)
    measures = scored_measures(observed, blocks[0])
    scores = {}
    if "path" in measures:
        scores["path_error"] = path_error(observed, paths.mean)
    for measure in measures:
        scores[f"crps_{measure}"] = ensemble_crps(observed, blocks, measure)

    # Sets that fit equally well can learn at very different speeds, which noise alone would hide.
    of_draws = blocks
    if len(estimate.draws) > 1:
        points = estimate.draws[spread_out(FRESH_RUNS, len(estimate.draws))]
        by_block = [simulator.space.values(own) for own in np.split(points, len(blocks))]
        of_draws = simulator.run_blocks(by_block, lambda played: replace(played, path=None))
    curves = {name: _curve(blocks, of_draws, name, len(observed), level) for name in CURVES}
    return Prediction(curves, paths, scores, diverged)


def _curve(
    blocks: Sequence[Played], of_draws: Sequence[Played], measure: str, trials: int, level: float
) -> Curve:
    if getattr(blocks[0], measure) is None:
        no_ends = np.full((2, trials), np.nan)
        return Curve(np.full(trials, np.nan), no_ends, no_ends, runs=np.empty((0, trials)))
    runs = _usable_runs(blocks, measure)
    uncertain = _usable_runs(of_draws, measure)
    return Curve(
        mean=runs.mean(axis=1).astype(float),
        interval=np.quantile(uncertain, tails(level), axis=1).astype(float),
        band=np.quantile(averaged(uncertain), tails(level), axis=1),
        runs=runs[:, :NOISE_RUNS].T.copy(),
    )


def _usable_runs(blocks: Sequence[Played], measure: str) -> Floats:
    """Return a measure as (trial, run), without the runs that diverged."""
    diverged = np.concatenate([block.diverged for block in blocks])
    return np.hstack([getattr(block, measure) for block in blocks])[:, ~diverged]


def _paths(observed: Observed, blocks: Sequence[Played], runs: int) -> PredictedPaths:
    """Average the `runs` paths that did not diverge, block by block so as not to copy them all."""
    example = np.full(observed.path.shape, np.nan)
    if blocks[0].path is None:
        return PredictedPaths(example, example, example[..., 0])
    mean = np.zeros(observed.path.shape)
    distance = np.zeros(observed.path.shape[:2])
    target = observed.schedule.target[:, None, :, None].astype(np.float32)
    for block in blocks:
        if block.path is None or block.diverged.all():
            continue
        paths = block.path[..., ~block.diverged] if block.diverged.any() else block.path
        mean += paths.sum(axis=-1) / runs
        distance += np.sqrt(((paths - target) ** 2).sum(axis=2)).sum(axis=-1) / runs
        example = paths[..., 0].copy()
    return PredictedPaths(mean, example, distance)
