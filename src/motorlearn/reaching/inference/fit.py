"""Fit a model of reaching to people's paths and channel forces."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from motorlearn.analysis.checks import (
    CHECKS,
    FAILS,
    PASSES,
    Check,
    check_table,
    failure_in_words,
    groups_that,
    outcome_in_words,
)
from motorlearn.analysis.estimates import (
    FIXED,
    MODEL_FAILS,
    ON_LOWER_BOUND,
    ON_UPPER_BOUND,
    UNDETERMINED,
    distrusted,
    noted,
    with_interval,
)
from motorlearn.analysis.options import FitOptions
from motorlearn.analysis.people import attempt_each, successes
from motorlearn.core.errors import InputError
from motorlearn.core.intervals import percent
from motorlearn.core.model import citations
from motorlearn.core.results import Fit
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed, who
from motorlearn.reaching.inference import checks, prose, tables
from motorlearn.reaching.inference.baselines import BLOCK_MEAN, MINIMUM_JERK, baseline_paths
from motorlearn.reaching.inference.observed import observed_people
from motorlearn.reaching.inference.person import NOISE, RESAMPLES, Job, PersonFit, fit_person
from motorlearn.reaching.inference.scores import FITTED, Errors, errors_of, score_table
from motorlearn.reaching.model import ReachingModel
from motorlearn.reaching.path_model import as_path_model
from motorlearn.reaching.reaches import Reaches


def fit(data: Reaches, model: ReachingModel, space: Space, options: FitOptions) -> Fit:
    """Fit each person alone, with intervals from resampling their trials."""
    bounded = options.get("bound", {})
    if unused := [name for name in (*bounded, *space.fixed) if name in NOISE]:
        raise InputError(
            f"A fit is of mean paths, in which {unused[0]} plays no part. Leave it out."
        )
    people = observed_people(data)
    jobs = [Job.of(one, as_path_model(model), space, bounded, options["seed"]) for one in people]
    attempts = attempt_each(partial(fit_person, options["level"]), jobs, options.get("executor"))
    fits, left_out = successes([person.participant for person in people], attempts)
    fitted = [one.job.person for one in fits]

    trials = pd.concat(map(tables.trial_table, fits), ignore_index=True)
    views = list(checks.fit_checks(fits, trials))
    parameters = tables.parameter_table(fits, options["level"])
    fails = pd.Series(bool(groups_that(FAILS, views)), parameters.index)
    parameters = distrusted(parameters, fails, MODEL_FAILS)
    is_group = parameters["level"] == "group"
    summary = parameters[is_group] if is_group.any() else parameters
    scores = score_table({one.job.person.participant: _errors(one) for one in fits})
    means = scores.pivot_table("value", "model", "score", sort=False).reset_index()
    whose = "The median person" if is_group.any() else "Estimates"
    level = percent(options["level"])
    return Fit(
        kind="reaching.fit",
        title=f"{model.name} fitted to {who([person.participant for person in fitted])}",
        finding=_finding(fits, summary, means.set_index("model"), views, level),
        tables={
            "parameters": parameters,
            "summary": summary.drop(columns=["group", "model"]).reset_index(drop=True),
            "checks": check_table(views),
            "scores": scores,
            "errors": means.rename_axis(columns=None),
            "trials": trials,
            "reading": pd.DataFrame(list(data.reading.items()), columns=["what", "read as"]),
        },
        arrays=tables.stage_arrays(fits).assign_attrs(
            logarithmic=",".join(p.name for p in space.declared if p.scale == "log"),
            **{f"unit_of_{p.name}": p.unit for p in space.declared if p.unit},
        ),
        shown={
            "summary": f"{whose}, with {level} intervals",
            **CHECKS,
            "errors": "Mean errors on the fitted trials: paths in cm, channel forces in N",
            "reading": "How the data were read",
        },
        cautions=(*left_out, *_cautions(parameters, model), *prose.data_cautions(data, fitted)),
        methods=(
            f"{prose.sample_in_words(data, fitted)} {prose.fitting_in_words(fitted)} "
            f"{prose.model_in_words(fits[0].job)} People's intervals span the central {level} of "
            f"{RESAMPLES} fits to resamples of their whole trials, and the t interval of a "
            "one-step jackknife over trials, and do not cover what the model gets wrong. Any "
            "group's come from resampling people."
        ),
        citations=citations([model]),
    )


def _errors(fit: PersonFit) -> list[Errors]:
    person = fit.job.person
    baselines = baseline_paths(person, np.ones(len(person.trials), dtype=bool))
    return list(errors_of(person, {fit.job.model.name: fit.paths, **baselines}, FITTED))


def _finding(
    fits: Sequence[PersonFit],
    summary: pd.DataFrame,
    errors: pd.DataFrame,
    views: Sequence[Check],
    level: str,
) -> str:
    model = fits[0].job.model
    sentences = failure_in_words(model.name, views, checks.CAUSES)
    fitted = f"{model.name} was fitted to {counted(len(fits), 'participant')}"
    if "path_error" in errors:
        own, straight, mean = errors.loc[[model.name, MINIMUM_JERK, BLOCK_MEAN], "path_error"]
        fitted += (
            f", and follows their paths with an RMS error of {own:.2f} cm (a straight line: "
            f"{straight:.2f}; their own mean in each block: {mean:.2f})"
        )
    sentences.append(f"{fitted}.")
    # A model's own parameters, which are those of learning, come before the arm's.
    for _, row in summary[summary["parameter"] == model.parameters[0].name].head(2).iterrows():
        subject = f"The {row.parameter} of {row.participant or 'the median person'}"
        if UNDETERMINED in row.note:
            sentences.append(f"{subject} is not determined.")
        elif row.note != FIXED:
            sentences.append(f"{subject} is {with_interval(row)} ({level} interval).")
    if groups_that(PASSES, views):  # Channel trials alone may have no learning curve to describe.
        sentences.append(f"The model passes its check of {listed([v.check for v in views])}.")
        return " ".join(sentences)
    return " ".join([*sentences, *outcome_in_words(views, [""])])


def _cautions(parameters: pd.DataFrame, model: ReachingModel) -> Iterator[str]:
    if model.name == "adp":
        yield prose.NO_EVIDENCE
    people = parameters[parameters["level"] == "participant"]
    remarks = {
        (UNDETERMINED,): "The data say little or nothing about {}.",
        (ON_LOWER_BOUND, ON_UPPER_BOUND): "A best fit lies on a bound for {}. `bound` moves one.",
    }
    for notes, remark in remarks.items():
        counts = people[noted(people, *notes)].groupby("parameter", sort=False).size()
        if len(counts):
            yield remark.format(
                listed([f"{name} ({counted(n, 'participant')})" for name, n in counts.items()])
            )
