"""COIN as a contender in `compare`: fitted to each person, and once more without each fold."""

from concurrent.futures import Executor

import numpy as np

from motorlearn.adaptation.coin.estimates import Problem, people_of, scored_one_step
from motorlearn.adaptation.coin.model import COIN
from motorlearn.adaptation.coin.runs import Filtered
from motorlearn.adaptation.coin.search import search, searched_space
from motorlearn.adaptation.inference.scoring import FOLDS, OneStep, Scored, scored_by
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.people import ReportShare, attempt_all
from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.seeds import child_seed
from motorlearn.core.space import Space


def score(
    data: Trials, model: COIN, aside: Booleans, seed: int, executor: Executor | None
) -> Scored:
    """Score the model on the same trials and folds as every other contender."""
    space = searched_space(model, Space.of(model.parameters))
    people = people_of(data, model, space, aside)

    def cross_validate(folds: Integers) -> tuple[OneStep, OneStep]:
        # No trial is in the fold after the last, so that fit is of them all.
        jobs = [
            (person, own == fold, child_seed(seed, person.name, "fold", fold))
            for fold in range(FOLDS + 1)
            for person, own in zip(people, data.each(folds), strict=True)
        ]
        predictions = attempt_all(_predict_after_fitting, jobs, executor)
        by_fold = np.hstack(predictions).reshape(len(Filtered._fields), FOLDS + 1, -1)
        mean, log_density = by_fold[:, FOLDS]
        rows = np.arange(len(folds))
        held_mean, held_density = np.where(folds >= 0, by_fold[:, folds, rows], np.nan)
        return OneStep(mean[:, None], log_density), OneStep(held_mean[:, None], held_density)

    recorded = np.isfinite(data.response) & ~aside
    return scored_by(cross_validate, data, model.label, len(space.free), recorded)


def _predict_after_fitting(job: tuple[Problem, Booleans, int], report: ReportShare) -> Filtered:
    person, held_out, seed = job
    # Held-out responses are hidden from the fit, but later trials are predicted from them.
    training = person.without(held_out)
    point = search(training.cost, training.axes, seed, report)
    return scored_one_step(person, training.axes.values(point), seed)
