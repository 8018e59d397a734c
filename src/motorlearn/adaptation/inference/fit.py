"""Fit a trial-by-trial model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference import prose, tables
from motorlearn.adaptation.inference.averages import fit_averages
from motorlearn.adaptation.inference.cautions import fit_cautions, wild_cautions
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import (
    Fitted,
    can_pool,
    estimate_alone,
    estimate_pooled,
)
from motorlearn.adaptation.inference.methods import fit_methods
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.parameters import NOISE
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import wild_trials
from motorlearn.analysis.estimates import COMMON, FIXED, noted
from motorlearn.core import parsing
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.model import citations
from motorlearn.core.results import Fit
from motorlearn.core.space import Space


def fit(data: Trials, model: TrialModel, space: Space, options: FitOptions) -> Fit:
    """Estimate parameters for each person, each group and each difference."""
    design = Design.of(data, space, options.get("by"), parsing.names(options.get("differ")))
    _refuse_contradictions(model, space, design, options)
    manner = _manner(design, options)
    wild = wild_trials(data)
    keeps_wild = options["keep_wild"] or _is_least_squares(options)
    aside = np.zeros_like(wild) if keeps_wild else wild
    cautions = [*data.cautions, *wild_cautions(data, wild, aside)]

    if options.get("average"):
        fitted = fit_averages(data, model, space, design, options)
        aside = np.zeros(fitted.likelihood.rows, dtype=bool)  # The rows are now the curves'.
    else:
        fitted = _fit_people(data, model, space, design, aside, options)

    parameters = tables.parameter_table(model.name, fitted)
    summary = _summary(parameters)
    trials, scores = _trials_and_scores(model.name, fitted, aside)
    if options.get("by") is not None:
        trials.insert(1, "group", fitted.design.level_of_each_trial(fitted.data))
    return Fit(
        kind="adaptation.fit",
        title=f"Fit of the {model.name} model",
        finding=prose.fit_finding(model.name, len(data.participants), manner, fitted, summary),
        tables={
            "parameters": parameters,
            "summary": summary,
            "scores": scores,
            "trials": trials,
            "reading": tables.reading_table(data),
        },
        shown={"summary": "Estimates with 90% intervals", **tables.READING},
        cautions=(*cautions, *fit_cautions(fitted, parameters, options.get("pool"))),
        methods=fit_methods(model.name, manner, fitted, set_aside=bool(aside.any())),
        citations=citations([model]),
    )


def _is_least_squares(options: FitOptions) -> bool:
    default = "least-squares" if options.get("average") else "likelihood"
    return options.get("method", default) == "least-squares"


def _manner(design: Design, options: FitOptions) -> str:
    """Return how the fit is made, as a key of `prose.MANNERS`."""
    if average := options.get("average"):
        return average
    if _is_least_squares(options):
        return "least-squares"
    return "pooled" if options.get("pool", True) and can_pool(design.groups) else "likelihood"


def _refuse_contradictions(
    model: TrialModel, space: Space, design: Design, options: FitOptions
) -> None:
    """Refuse options that contradict each other, rather than ignore one."""
    least_squares = _is_least_squares(options)
    if options.get("average") and not least_squares:
        raise InputError("An average curve is fitted by least squares. Leave out `method`.")
    if options["shared"] and (not options.get("average") or design.differ):
        raise InputError(
            "`shared` fits groups' curves together. Use it with `average` and without `differ`."
        )
    if options.get("pool") and least_squares:
        raise InputError("Least squares fits each person alone. Leave out `pool` or `method`.")
    if options.get("pool") and not can_pool(design.groups):
        raise InputError("There are too few people to pool. Leave out `pool`.")
    for parameter in space.declared:
        is_bounded = parameter not in model.parameters
        is_wanted = is_bounded or parameter.name in design.differ
        if least_squares and parameter.name in NOISE and is_wanted:
            raise InputError(f"Least squares has no {parameter.name} to bound or to let differ.")


def _fit_people(
    data: Trials,
    model: TrialModel,
    space: Space,
    design: Design,
    aside: Booleans,
    options: FitOptions,
) -> Fitted:
    """Fit every person, pooled or alone, without the responses that are set aside."""
    likelihood_in = partial(
        model.likelihood, data, conditions=design.conditions, differ=design.differ
    )
    likelihood = likelihood_in(space, least_squares=_is_least_squares(options)).without(aside)
    if _manner(design, options) == "pooled":
        estimates = estimate_pooled(likelihood, design.groups, options["seed"])
        return Fitted(data, design, likelihood, estimates)
    with_noise = None
    if likelihood.least_squares:  # Its curve has no bias, so its intervals have none either.
        with_noise = likelihood_in(replace(space, fixed={"bias": 0, **space.fixed}))
    estimates = estimate_alone(
        likelihood,
        design.groups,
        options["seed"],
        options.get("executor"),
        intervals_from=with_noise,
    )
    return Fitted(data, design, likelihood, estimates)


def _summary(parameters: pd.DataFrame) -> pd.DataFrame:
    """Return the rows worth printing: any differences, then the groups' or the only person's."""
    has_groups = (parameters["level"] == "group").any()
    rows = parameters[parameters["level"] != "participant"] if has_groups else parameters
    # A value that is the same in every group or condition is shown once, without their names.
    common = noted(rows, COMMON, FIXED)
    rows = rows.assign(group=rows["group"].mask(common, ""))
    rows = rows[~(common & rows.duplicated(["group", "parameter"]))]
    rows = rows.sort_values("level", key=lambda level: level != "difference", kind="stable")
    return rows.drop(columns=["model", "participant"]).reset_index(drop=True)


def _trials_and_scores(
    model: str, fitted: Fitted, aside: Booleans
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return trials.csv and scores.csv, from each unit's estimate."""
    data = fitted.data
    likelihood = fitted.likelihood
    responses = likelihood.responses[:, 0]
    curve = likelihood.noise_free_curve(fitted.estimates.cube)[:, 0]
    predictions = likelihood.predict(fitted.estimates.cube)
    columns = {"predicted": curve}
    squared_errors = data.total((responses - curve) ** 2)
    scores: dict[str, Floats] = {"mse": squared_errors / data.total(np.isfinite(responses))}
    if not likelihood.least_squares:
        columns["one_step"] = predictions.mean[:, 0]
        scores["log_likelihood"] = data.total(predictions.log_density)
    score_rows = [
        tables.score_rows(data.participants, model, "fitted", name, values)
        for name, values in scores.items()
    ]
    trials = tables.trial_table(data, aside, **columns, **predictions.states)
    return trials, pd.concat(score_rows, ignore_index=True)
