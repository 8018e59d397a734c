"""Fit COIN to each person or to each group's average curve, and check the fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.as_read import READING, axis_labels, reading_table
from motorlearn.adaptation.coin import prose, tables
from motorlearn.adaptation.coin.estimates import Estimate, Problem, estimate_each, people_of
from motorlearn.adaptation.coin.model import COIN
from motorlearn.adaptation.coin.runs import learner_of, noisy_runs
from motorlearn.adaptation.coin.schedule import cue_numbers
from motorlearn.adaptation.coin.search import searched_space
from motorlearn.adaptation.grouping import levels_of_rows
from motorlearn.adaptation.inference.cautions import wild_cautions
from motorlearn.adaptation.inference.checks import views_of_group
from motorlearn.adaptation.inference.columns import changes_within
from motorlearn.adaptation.inference.curves import (
    as_people,
    curves_of,
    residuals_about,
    rows_of_curves,
)
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import wild_trials
from motorlearn.analysis.checks import CHECKS, FAILS, NOISE_RUNS, Check, check_table, groups_that
from motorlearn.analysis.estimates import MODEL_FAILS, distrusted
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.model import citations
from motorlearn.core.parameters import find
from motorlearn.core.results import Fit
from motorlearn.core.seeds import child_seed
from motorlearn.core.space import Space

_FAR_TOO_NOISY = 5
"""A judgement."""


class _Fitted(NamedTuple):
    """What was fitted, and how it came out.

    Attributes:
        data: People's trials, or the average curves as if each were a person.
        problems: Each person's, or each group's.
        estimates: Each problem's, with the best seed first.
    """

    data: Trials
    problems: Sequence[Problem]
    estimates: Sequence[Sequence[Estimate]]

    @property
    def predicted(self) -> Floats:
        """The mean free run, on each row of the data."""
        return np.concatenate([seeds[0].predicted for seeds in self.estimates])


def fit(data: Trials, model: COIN, space: Space, options: FitOptions) -> Fit:
    """Estimate parameters for each person or each group's curve, from two seeds, and check them."""
    _refuse_what_is_not_offered(data, space, options)
    space = searched_space(model, space)
    design = Design.of(data, space, options.get("by"), ())
    data = _with_numbered_cues(data, model)
    average = options.get("average")
    wild = wild_trials(data)
    aside = np.zeros_like(wild) if options["keep_wild"] or average else wild
    problems = people_of(data, model, space, wild if average else aside)
    _check_noise_is_a_share(space, problems)
    fitted_data, fitted_design = data, design
    if average:
        curves = curves_of(data, model, design)
        fitted_data, fitted_design = as_people(curves, data, model, design, average)
        problems = list(_groups(fitted_data, fitted_design, model, problems, design.groups))
    estimates = estimate_each(problems, options["seed"], options.get("executor"))
    fitted = _Fitted(fitted_data, problems, estimates)

    views = list(_views(data, design, model, fitted, wild, options))
    seeds = tables.seed_table(problems, estimates, design)
    parameters = tables.parameter_table(model, problems, estimates, design)
    failed = parameters["group"].isin(groups_that(FAILS, views))
    parameters = distrusted(parameters, failed, MODEL_FAILS)
    leading = parameters[parameters["level"] == parameters["level"].iloc[0]]
    summary = leading.drop(columns=["model", "participant", "lower", "upper"])
    # The rows of an average's fit are its curves', from which nothing is set aside.
    set_aside = np.zeros(len(fitted_data.table), dtype=bool) if average else aside
    trials, scores = tables.trials_and_scores(model, fitted_data, set_aside, estimates)
    return Fit(
        kind="adaptation.coin.fit",
        title=f"Fit of the {model.name} model",
        finding=prose.finding(data, model, design, average, summary, seeds, views),
        tables={
            "parameters": parameters,
            "summary": summary,
            "seeds": seeds,
            "checks": check_table(views),
            "scores": scores,
            "trials": fitted_design.labelled(trials, fitted_data),
            "reading": reading_table(data),
        },
        arrays=axis_labels(data),
        shown={"summary": prose.SUMMARY_HEADING, **CHECKS, **READING},
        cautions=(
            *data.cautions,
            *wild_cautions(data, wild, aside),
            *prose.cautions(data, model, design, problems, estimates),
        ),
        methods=prose.methods(data, space, average, aside),
        citations=citations([model]),
    )


def _refuse_what_is_not_offered(data: Trials, space: Space, options: FitOptions) -> None:
    for name in ("formula", "categorical", "numeric", "differ", "pool", "shared"):
        if options.get(name):
            raise InputError(
                "The coin model fits each person, or each group's average curve, alone. It pools "
                f"nobody and tests no difference, so leave out `{name}`."
            )
    by = options.get("by")
    if by is not None and changes_within(data, levels_of_rows(data, by, "`by`")[1]).any():
        raise InputError(
            f"{by!r} changes within a person, but the coin model keeps one set of parameters "
            "throughout. Leave out `by`."
        )
    average = options.get("average")
    usual = "least-squares" if average else "likelihood"
    if options.get("method", usual) != usual:
        raise InputError(
            "The coin model is fitted to people by likelihood, and to an `average` by least "
            "squares. Leave out `method`."
        )
    if average and any(p.name == "sigma_m" and p not in COIN.parameters for p in space.declared):
        raise InputError(
            "An average curve does not determine sigma_m. Fix it, and do not bound it."
        )


def _check_noise_is_a_share(space: Space, people: Sequence[Problem]) -> None:
    """Refuse a sigma_m so far above everyone's scatter that it was surely given in degrees."""
    least = space.fixed.get("sigma_m", find(space.declared, "sigma_m").range[0])
    noisiest = max((person.series[0] for person in people), key=lambda one: one.motor_noise)
    if least > _FAR_TOO_NOISY * noisiest.motor_noise:
        raise InputError(
            f"sigma_m is a share of the largest perturbation, so {least:g} means "
            f"{least * noisiest.schedule.scale:g} in the data's unit. These data suggest about "
            f"{noisiest.motor_noise:.2g}."
        )


def _with_numbered_cues(data: Trials, model: COIN) -> Trials:
    """Number each person's cues, so that schedules match however their cues were named."""
    cue = model.cue_column(data.table)
    if cue is None:
        return data
    own = [cue_numbers(data.table.iloc[first:end], cue) for first, end in data.stretches]
    table = data.table.assign(**{cue: np.concatenate(own)})
    return replace(
        data,
        table=table,
        reading={
            **data.reading,
            "cues": f"column {cue}, which this model uses though others leave it unused",
        },
    )


def _groups(
    curves: Trials, design: Design, model: COIN, people: Sequence[Problem], groups: Integers
) -> Iterator[Problem]:
    """Yield the problem of each group's curves.

    An average hides motor noise, but that noise is part of what the learner feels. So it is held
    at the typical value of the group's people.
    """
    space = people[0].space
    each = people_of(curves, model, space, np.zeros(len(curves.table), dtype=bool))
    motor_noises = np.array([person.series[0].motor_noise for person in people])
    for group, name in enumerate(design.group_names):
        series = [each[curve].series[0] for curve in np.flatnonzero(design.groups == group)]
        fixed = {"sigma_m": float(np.median(motor_noises[groups == group])), **space.fixed}
        yield Problem(name, series, replace(space, fixed=fixed), is_average=True)


def _views(
    data: Trials, design: Design, model: COIN, fitted: _Fitted, wild: Booleans, options: FitOptions
) -> Iterator[Check]:
    """Compare people's responses with the model's mean free run, as every fit of trials does."""
    observed = np.where(wild, np.nan, data.response)
    if average := options.get("average"):
        rows = rows_of_curves(data, model, design)
        residual = residuals_about(
            fitted.predicted, fitted.data, average, rows, observed, data.mirror
        )
    else:
        residual = observed - fitted.predicted
    simulated = partial(_strays, data, design, model, fitted, options["seed"])
    for group in range(design.group_count):
        yield from views_of_group(data, design, group, observed, residual, simulated)


def _strays(
    data: Trials, design: Design, model: COIN, fitted: _Fitted, seed: int, members: Integers
) -> Floats:
    """Return how runs of these people's fitted model stray from their mean, as (run, trial)."""
    people = people_of(data, model, fitted.problems[0].space, np.zeros(len(data.table), dtype=bool))
    strays = []
    for person in members:
        own = design.groups[person] if fitted.problems[0].is_average else person
        responses, _ = noisy_runs(
            learner_of(fitted.estimates[own][0].values),
            people[person].series[0].schedule,
            range(NOISE_RUNS),
            child_seed(seed, "fit check", int(person)),
        )
        strays.append(responses - responses.mean(axis=0))
    return np.hstack(strays)
