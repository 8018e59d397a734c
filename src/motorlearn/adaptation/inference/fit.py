"""Fit a trial-by-trial model."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from motorlearn.adaptation.as_read import READING, axis_labels, reading_table
from motorlearn.adaptation.inference import tables
from motorlearn.adaptation.inference.advice import models_to_try
from motorlearn.adaptation.inference.cautions import fit_cautions, wild_cautions
from motorlearn.adaptation.inference.checks import checked
from motorlearn.adaptation.inference.coefficients import formula_tables
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import Fitted, can_pool
from motorlearn.adaptation.inference.formula_prose import (
    columns_as_taken,
    formula_cautions,
    formula_methods,
)
from motorlearn.adaptation.inference.formulas import design_of_formulas
from motorlearn.adaptation.inference.methods import fit_methods
from motorlearn.adaptation.inference.plan import Plan
from motorlearn.adaptation.inference.prose import fit_finding
from motorlearn.adaptation.model import BREAK_LENGTH, TrialModel
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.parameters import NOISE
from motorlearn.adaptation.protocol import GAP
from motorlearn.adaptation.standalone import StandaloneModel, reports_of
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.checks import CHECKS
from motorlearn.analysis.estimates import COMMON, FIXED, noted
from motorlearn.core import formulas, parsing
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.intervals import percent
from motorlearn.core.model import citations
from motorlearn.core.results import Fit
from motorlearn.core.space import Space


def fit(
    data: Trials, model: TrialModel | StandaloneModel, space: Space, options: FitOptions
) -> Fit:
    """Estimate parameters for each person, each group and each difference, and check them."""
    if isinstance(model, StandaloneModel):
        return cast(Fit, model.verbs.fit(data, model, space, options))
    design = _design(data, model, space, options)
    plan = Plan(data, model, space, design, options)
    _refuse_contradictions(plan)
    if not options["shared"]:  # Groups that share their parameters are not compared.
        design.check_group_sizes("`by`")
    fitted = plan.fit()
    checks = checked(plan, fitted)

    summary = _summary(checks.parameters)
    # The rows of an average's fit are its curves', from which nothing is set aside.
    aside = np.zeros(fitted.likelihood.rows, dtype=bool) if options.get("average") else plan.aside
    trials, scores = _trials_and_scores(model, fitted, aside)
    of_formulas = formula_tables(fitted, checks.coefficients)
    taken = {f"{column} (formula)": how for column, how in columns_as_taken(design).items()}
    rows = pd.concat([checks.parameters, checks.coefficients])
    heading = "Estimates"
    if summary["lower"].notna().any():
        heading += f" with {percent(options['level'])} intervals"
    shown = {"summary": heading}
    if of_formulas:
        shown = {
            "coefficients": f"Coefficients with {percent(options['level'])} intervals",
            **shown,
        }
    return Fit(
        kind="adaptation.fit",
        title=f"Fit of the {model.name} model",
        finding=" ".join(
            [fit_finding(plan, fitted, checks, summary), *models_to_try(plan, checks)]
        ),
        tables={
            "parameters": checks.parameters,
            "summary": summary,
            **of_formulas,
            "population": tables.population_table(fitted),
            "checks": checks.table,
            "scores": scores,
            "trials": fitted.design.labelled(trials, fitted.data),
            "reading": reading_table(replace(data, reading={**data.reading, **taken})),
        },
        arrays=axis_labels(data),
        shown={**shown, **CHECKS, **READING},
        cautions=(
            *data.cautions,
            *wild_cautions(data, plan.wild, plan.aside),
            *fit_cautions(fitted, rows, options.get("pool")),
            *formula_cautions(fitted),
            *model.cautions_for(data),
        ),
        methods=" ".join([fit_methods(plan, fitted, aside), *formula_methods(fitted)]),
        citations=citations([model]),
    )


def _design(data: Trials, model: TrialModel, space: Space, options: FitOptions) -> Design:
    """Return what is compared, by formulas or by `by`."""
    given = formulas.parsed(options.get("formula"))
    if not given:
        if "categorical" in options or "numeric" in options:
            raise InputError("`categorical` and `numeric` are for the columns of a `formula`.")
        return Design.of(data, space, options.get("by"), parsing.names(options.get("differ")))
    if "by" in options or "differ" in options:
        raise InputError(
            "`formula` takes the place of `by` and `differ`. Leave them out, and put their column "
            "in the formula, as in 'rate ~ group + age'."
        )
    contradictions = {
        "`average`": "average" in options,
        "`pool=False`": not options.get("pool", True),
        "`method='least-squares'`": options.get("method") == "least-squares",
    }
    for option, is_given in contradictions.items():
        if is_given:
            raise InputError(f"`formula` is part of the pooled fit of people. Leave out {option}.")
    return design_of_formulas(data, model.likelihood(data, space).coordinates, given, options)


def _refuse_contradictions(plan: Plan) -> None:
    """Refuse options that contradict each other, rather than ignore one."""
    options = plan.options
    design = plan.design
    least_squares = plan.is_least_squares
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
    for parameter in plan.space.declared:
        is_bounded = parameter not in plan.model.parameters
        is_set = is_bounded or parameter.name in plan.space.fixed
        if is_set and parameter.name == BREAK_LENGTH.name and _forgets_by_time(plan):
            raise InputError(
                "With the times between trials, the model forgets by time and has no "
                "break_length. Set time_constant in its place, or leave the times out."
            )
        is_wanted = is_bounded or parameter.name in design.differ
        if least_squares and parameter.name in NOISE and is_wanted:
            raise InputError(f"Least squares has no {parameter.name} to bound or to let differ.")


def _forgets_by_time(plan: Plan) -> bool:
    return GAP in plan.model.equations_for(plan.data.table).columns


def _summary(parameters: pd.DataFrame) -> pd.DataFrame:
    """Return the rows worth printing: any differences, then the groups' or the only person's."""
    has_groups = (parameters["level"] == "group").any()
    rows = parameters[parameters["level"] != "participant"] if has_groups else parameters
    # A value that is the same in every group or condition is shown once, without their names.
    common = noted(rows, COMMON, tables.IN_EVERY_GROUP, FIXED)
    rows = rows.assign(group=rows["group"].mask(common, ""))
    rows = rows[~(common & rows.duplicated(["group", "parameter"]))]
    rows = rows.sort_values("level", key=lambda level: level != "difference", kind="stable")
    return rows.drop(columns=["model", "participant"]).reset_index(drop=True)


def _trials_and_scores(
    model: TrialModel, fitted: Fitted, aside: Booleans
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return trials.csv and scores.csv, from each unit's estimate."""
    data = fitted.data
    likelihood = fitted.likelihood
    responses = likelihood.responses[:, 0]
    curve, *of_reports = likelihood.noise_free_curve(fitted.estimates.cube).T
    predictions = likelihood.predict(fitted.estimates.cube)
    columns = {"predicted": curve}
    squared_errors = data.total((responses - curve) ** 2)
    scores: dict[str, Floats] = {"mse": squared_errors / data.total(np.isfinite(responses))}
    if not likelihood.least_squares:
        columns["one_step"] = predictions.mean[:, 0]
        scores["log_likelihood"] = data.total(predictions.log_density)
    score_rows = [
        tables.score_rows(data.participants, model.name, "fitted", name, values)
        for name, values in scores.items()
    ]
    terms = likelihood.noise_free_terms(fitted.estimates.cube)
    of_curve = {f"{tables.TERM_OF_CURVE}{name}": values for name, values in terms.items()}
    reports: dict[str, Floats] = {}
    names = reports_of(model, data.table)
    for name, observed, predicted in zip(
        names, likelihood.responses.T[1:], of_reports, strict=True
    ):
        reports |= {tables.REPORTED + name: observed, tables.EXPECTED + name: predicted}
    trials = tables.trial_table(data, aside, **reports, **columns, **predictions.states, **of_curve)
    return trials, pd.concat(score_rows, ignore_index=True)
