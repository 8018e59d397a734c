"""Scoring models on one footing: on the fitted trials, and on held-out blocks.

Each person's trials are cut into blocks, which are dealt in turn to a few folds. A model is fitted
with one fold's responses missing. Those are then scored by their log density, each given all the
responses before it. So every fold draws on every phase of the experiment, while most neighbours of
a held-out trial, which share its noise, are held out with it.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple, Protocol, cast

import numpy as np

from motorlearn.adaptation.inference.search import best_fit
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.adaptation.standalone import StandaloneModel
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.ranking import FEWEST_PEOPLE, Difference
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress

# Both are judgements. Each fold costs one more fit. More blocks give one person's comparison more
# pairs to judge by, but shorter blocks are less independent of their neighbours.
FOLDS = 5
BLOCKS = 50

_NEVER_HELD_OUT = -1
_FAILED_LOG_DENSITY = -1e6
"""A prediction that is not finite must count against the model, not as a missing trial."""


class Contender(Protocol):
    """What scoring asks of a model."""

    @property
    def label(self) -> str:
        """The name under which it competes."""

    def likelihood(self, data: Trials) -> Likelihood:
        """Return each person's likelihood, with one row for each of the data's."""


class OneStep(NamedTuple):
    """Predictions from the trials before: means (row, output), and log densities (row,) or NaN."""

    mean: Floats
    log_density: Floats


class Scored(NamedTuple):
    """How well one model predicts.

    Attributes:
        name: The model's label.
        free_parameters: How many values were fitted to each person.
        fitted: The predictions after fitting all trials.
        held_out: Those of each trial after fitting without its fold.
        held_out_by_block: The held-out log likelihood, as (person, block).
        aic: Each person's Akaike information criterion. Lower is better.
        bic: Each person's Bayesian information criterion.
    """

    name: str
    free_parameters: int
    fitted: OneStep
    held_out: OneStep
    held_out_by_block: Floats
    aic: Floats
    bic: Floats


def score(
    data: Trials,
    models: Sequence[Contender | StandaloneModel],
    aside: Booleans,
    seed: int,
    executor: Executor | None = None,
) -> list[Scored]:
    """Fit each model to each person alone: to all their trials, and once more without each fold.

    Args:
        data: People's trials.
        models: The contenders, which must all predict the same responses.
        aside: The rows that are neither fitted nor scored.
        seed: The seed of the searches.
        executor: Where to run the fits, if not here.
    """
    with progress("Comparing", len(models) * len(data.table)) as advance:
        return [_score_model(data, model, aside, seed, executor, advance) for model in models]


def lead(differences: Floats, level: float) -> Difference:
    """Return one model's mean lead a person, from its lead in each (person, block).

    The interval is over people or, if they are too few, over blocks.
    """
    if len(differences) >= FEWEST_PEOPLE:
        return Difference.paired(differences.sum(axis=1), level)
    by_block = differences.mean(axis=0)
    if np.count_nonzero(by_block) > 1:  # With few trials some blocks are empty, and are no pairs.
        by_block = by_block[by_block != 0]
    # Scaled so that their mean is the total.
    return Difference.paired(by_block * len(by_block), level)


def clear_winner(held_out: Floats, level: float) -> int | None:
    """Return the model that is clearly ahead of every other in (model, person, block) scores."""
    best = int(held_out.sum(axis=(1, 2)).argmax())
    others = np.delete(held_out, best, axis=0)
    return best if all(lead(held_out[best] - other, level).is_clear for other in others) else None


def _score_model(
    data: Trials,
    model: Contender | StandaloneModel,
    aside: Booleans,
    seed: int,
    executor: Executor | None,
    advance: Callable[[int], None],
) -> Scored:
    if isinstance(model, StandaloneModel):
        return cast(Scored, model.verbs.score(data, model, aside, seed, executor))
    likelihood = model.likelihood(data).without(aside)
    predict = partial(_cross_validate, likelihood, seed=seed, executor=executor, advance=advance)
    return scored_by(predict, data, model.label, likelihood.size, likelihood.recorded)


def scored_by(
    cross_validate: Callable[[Integers], tuple[OneStep, OneStep]],
    data: Trials,
    name: str,
    size: int,
    recorded: Booleans,
) -> Scored:
    """Deal the recorded rows to folds, and sum up the predictions of a model with `size` values."""
    blocks = np.concatenate([_block_numbers(own) for own in data.each(recorded)])
    folds = blocks % FOLDS
    # Only the first trial has no state noise. Without it a fit can put motor noise at 0, and would
    # then be judged by that one trial, so it is never held out.
    folds[data.stretches[:, 0]] = _NEVER_HELD_OUT
    fitted, held_out = cross_validate(folds)

    cells = data.person * BLOCKS + blocks
    by_cell = np.bincount(cells, np.nan_to_num(held_out.log_density), len(data.stretches) * BLOCKS)
    deviance = -2 * data.total(fitted.log_density)
    return Scored(
        name=name,
        free_parameters=size,
        fitted=fitted,
        held_out=held_out,
        held_out_by_block=by_cell.reshape(-1, BLOCKS).astype(float),
        aic=deviance + 2 * size,
        bic=deviance + np.log(data.total(recorded)) * size,
    )


def _block_numbers(recorded: Booleans) -> Integers:
    """Cut one person's trials into `BLOCKS` runs with equally many responses, and number them."""
    latest_response = (recorded.cumsum() - 1).clip(0)
    # Few responses get a block each. Spread over all the numbers, ten would share a single fold.
    count = recorded.sum()
    numbers: Integers = latest_response * min(BLOCKS, count) // count
    return numbers


def _cross_validate(
    likelihood: Likelihood,
    folds: Integers,
    seed: int,
    executor: Executor | None,
    advance: Callable[[int], None],
) -> tuple[OneStep, OneStep]:
    """Return the fitted and the held-out predictions, with the people shared out among workers."""
    parts = list(likelihood.parts())
    ends = np.cumsum([part.rows for part in parts])
    tasks = zip(parts, np.split(folds, ends[:-1]), strict=True)
    fitted_parts = []
    held_out_parts = []
    for fitted, held_out in parallel_map(partial(_cross_validate_part, seed), tasks, executor):
        fitted_parts.append(fitted)
        held_out_parts.append(held_out)
        advance(len(fitted.mean))
    return _joined(fitted_parts), _joined(held_out_parts)


def _cross_validate_part(seed: int, task: tuple[Likelihood, Integers]) -> tuple[OneStep, OneStep]:
    likelihood, folds = task
    recorded = likelihood.recorded

    def predict_after_fitting(training: Likelihood) -> OneStep:
        # Held-out responses are hidden from the fit, but later trials are predicted from them.
        predictions = likelihood.predict(best_fit(training, seed).best)
        failed = recorded & ~np.isfinite(predictions.log_density)
        log_density = np.where(failed, _FAILED_LOG_DENSITY, predictions.log_density)
        return OneStep(predictions.mean, log_density)

    held_out = OneStep(np.full_like(likelihood.responses, np.nan), np.full(likelihood.rows, np.nan))
    for fold in range(FOLDS):
        rows = folds == fold
        predictions = predict_after_fitting(likelihood.without(rows))
        held_out.mean[rows] = predictions.mean[rows]
        held_out.log_density[rows] = predictions.log_density[rows]
    return predict_after_fitting(likelihood), held_out


def _joined(parts: Sequence[OneStep]) -> OneStep:
    return OneStep(
        np.concatenate([part.mean for part in parts]),
        np.concatenate([part.log_density for part in parts]),
    )
