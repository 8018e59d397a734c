"""Scoring models on one footing: on the fitted trials, and on held-out blocks."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.inference.search import best_fit
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.ranking import FEWEST_PEOPLE, Difference
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress

FOLDS, BLOCKS = 5, 50


class Scored(NamedTuple):
    """One model's one-step predictions. Each array has a row a trial: (prediction, log density)."""

    name: str
    free: int
    fitted: Floats
    held_out: Floats


def blocks(data: Trials, aside: Booleans) -> Integers:
    """Cut each person's trials into `BLOCKS` runs with equally many responses, and number them."""
    seen = np.isfinite(data.response) & ~aside
    return np.concatenate(
        [(own.cumsum() - 1).clip(0) * BLOCKS // own.sum() for own in data.each(seen)]
    )


def score(
    data: Trials,
    models: Sequence[TrialModel],
    aside: Booleans,
    seed: int,
    executor: Executor | None,
) -> list[Scored]:
    """Fit each person alone to all their trials, and once more without each fold of blocks."""
    folds, scored = blocks(data, aside) % FOLDS, []
    # Only the first trial has no state noise. Without it a fit can put motor noise at 0, and would
    # then be judged by that one trial, so it is never held out.
    folds[data.stretches[:, 0]] = -1
    with progress("Comparing", len(models) * len(data.table)) as advance:
        for model in models:
            problem = Problem.of(data, model).without(aside)
            parts = list(problem.parts())
            ends = np.cumsum([len(part.table) for part in parts])
            results = []
            tasks = zip(parts, np.split(folds, ends[:-1]), strict=True)
            for result in parallel_map(partial(_score_part, seed), tasks, executor):
                results.append(result)
                advance(len(result))
            both = np.concatenate(results)
            scored.append(Scored(model.label, problem.size, both[:, :2], both[:, 2:]))
    return scored


def _score_part(seed: int, task: tuple[Problem, Integers]) -> Floats:
    problem, folds = task

    def predicted_after(fitted: Problem) -> Floats:
        outputs = problem.predict(best_fit(fitted, seed).points[:, 0], filtered=True)
        densities = problem.log_densities(outputs)
        # A prediction that is not finite must count against the model, not as a missing trial.
        failed = ~np.isfinite(densities) & np.isfinite(problem.table[:, -1])
        return np.column_stack([outputs[:, 0], np.where(failed, -1e6, densities)])

    held_out = np.full((len(folds), 2), np.nan)
    for fold in range(FOLDS):
        held_out[folds == fold] = predicted_after(problem.without(folds == fold))[folds == fold]
    return np.hstack([predicted_after(problem), held_out])


def by_block(data: Trials, aside: Booleans, scored: Sequence[Scored]) -> Floats:
    """Return the held-out log likelihood of each (model, person, block)."""
    cells, people = data.person * BLOCKS + blocks(data, aside), len(data.stretches)
    sums = [np.bincount(cells, np.nan_to_num(s.held_out[:, 1]), people * BLOCKS) for s in scored]
    return np.reshape(sums, (len(scored), people, BLOCKS))


def advantage(differences: Floats) -> Difference:
    """Return the mean a person of (person, block) differences."""
    if len(differences) >= FEWEST_PEOPLE:
        return Difference.paired(differences.sum(axis=1))
    means = differences.mean(axis=0)
    scored = means[means != 0] if np.count_nonzero(means) > 1 else means  # Blocks can be empty.
    return Difference.paired(scored * len(scored))


def winner(held_out: Floats) -> int | None:
    """Return the model that is clearly ahead of every other in (model, person, block) scores."""
    best = int(held_out.sum(axis=(1, 2)).argmax())
    others = np.delete(held_out, best, axis=0)
    return best if all(advantage(held_out[best] - other).is_clear for other in others) else None


def criterion(data: Trials, scored: Scored, penalty: float | Floats) -> Floats:
    """Return each person's information criterion: AIC for a penalty of 2, BIC for log n."""
    return scored.free * penalty - 2 * data.total(scored.fitted[:, 1])
