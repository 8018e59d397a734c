"""Fit a trial-by-trial model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.equations import NOISE
from motorlearn.adaptation.inference import prose, tables
from motorlearn.adaptation.inference.averages import fit_averages
from motorlearn.adaptation.inference.cautions import doubt, fit_cautions, wild_cautions
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import alone, can_pool, pooled
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import wild_trials
from motorlearn.analysis.estimates import COMMON, FIXED, noted
from motorlearn.core import parsing
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.results import Fit
from motorlearn.core.space import Space


def fit(data: Trials, model: TrialModel, space: Space, options: FitOptions) -> Fit:
    """Estimate parameters for each person, each group and each difference."""
    seed, executor = options["seed"], options.get("executor")
    pool, keep_wild, shared = options.get("pool"), options["keep_wild"], options["shared"]
    by, differ, average = options.get("by"), options.get("differ"), options.get("average")
    how = options.get("method", "least-squares" if average else "likelihood")
    filtered, people = how == "likelihood", len(data.participants)
    design = Design.of(data, space, by, parsing.names(differ))
    _check(model, space, design, filtered, pool, average, shared)
    wild = wild_trials(data)
    aside = wild & (filtered and not keep_wild)
    cautions = [*data.cautions, *wild_cautions(data, wild, aside)]
    if average:
        arguments = (data, model, space, design, average, shared, seed, executor)
        data, design, problem, estimates = fit_averages(*arguments)
        how, aside = average, np.zeros(len(data.table), dtype=bool)
    else:
        pose = partial(Problem.of, data, model, conditions=design.conditions, differ=design.differ)
        problem = pose(space, filtered=filtered).without(aside)
        if filtered and pool is not False and can_pool(design.groups):
            how, estimates = "pooled", pooled(problem, design.groups, seed)
        else:
            noisy = problem if filtered else pose(replace(space, fixed={"bias": 0, **space.fixed}))
            estimates = alone(problem, noisy, design.groups, seed, executor)
    parameters = tables.parameter_table(model.name, data.participants, problem, design, estimates)
    summary = _summary(parameters)
    trials, scores = _predictions(data, model.name, problem, estimates.cube, aside)
    if by is not None:
        trials.insert(1, "group", design.of_trials(data))
    return Fit(
        kind="adaptation.fit",
        title=f"Fit of the {model.name} model",
        finding=prose.fit_finding(model.name, people, how, summary) + doubt(problem, estimates),
        tables={
            "parameters": parameters,
            "summary": summary,
            "scores": scores,
            "trials": trials,
            "reading": tables.reading_table(data),
        },
        shown={"summary": "Estimates with 90% intervals", **tables.READING},
        cautions=(*cautions, *fit_cautions(problem, estimates, parameters, pool)),
        methods=prose.fit_methods(model.name, how, problem, design, bool(aside.any())),
        citations=tuple(filter(None, [model.citation])),
    )


def _check(
    model: TrialModel,
    space: Space,
    design: Design,
    filtered: bool,
    pool: bool | None,
    average: str | None,
    shared: bool,
) -> None:
    """Refuse options that contradict each other, rather than ignore one."""
    noise = [
        p.name
        for p in space.declared
        if p.name in NOISE and (p not in model.parameters or p.name in design.differ)
    ]
    if average and filtered:
        raise InputError("An average curve is fitted by least squares. Leave out `method`.")
    if shared and (not average or design.differ):
        raise InputError(
            "`shared` fits groups' curves together. Use it with `average` and without `differ`."
        )
    if pool and not filtered:
        raise InputError("Least squares fits each person alone. Leave out `pool` or `method`.")
    if pool and not can_pool(design.groups):
        raise InputError("There are too few people to pool. Leave out `pool`.")
    if noise and not filtered:
        raise InputError(f"Least squares has no {noise[0]} to bound or to let differ.")


def _summary(parameters: pd.DataFrame) -> pd.DataFrame:
    """Return the rows worth printing: the groups', or the only person's, each value once."""
    has_groups = (parameters["level"] == "group").any()
    rows = parameters[parameters["level"] != "participant"] if has_groups else parameters
    common = noted(rows, COMMON, FIXED)
    rows = rows.assign(group=rows["group"].mask(common, ""))
    rows = rows[~(common & rows.duplicated(["group", "parameter"]))]
    rows = rows.sort_values("level", key=lambda level: level != "difference", kind="stable")
    return rows.drop(columns=["model", "participant"]).reset_index(drop=True)


def _predictions(
    data: Trials, model: str, problem: Problem, cube: Floats, aside: Booleans
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables of trials and of scores."""
    kept = problem.table[:, -1]
    counts = data.total(np.isfinite(kept))
    outputs = problem.predict(cube, filtered=False)
    columns: dict[str, Floats] = {"predicted": outputs[:, 0].copy()}
    scores: dict[str, Floats] = {"mse": data.total((kept - outputs[:, 0]) ** 2) / counts}
    if problem.filtered:
        outputs = problem.predict(cube, filtered=True)
        columns["one_step"] = outputs[:, 0]
        scores["log_likelihood"] = data.total(problem.log_densities(outputs))
    states = (name.removeprefix("state.") for name in problem.equations.states)
    columns |= dict(zip(states, outputs[:, 2:].T, strict=True))
    return (
        tables.trial_table(data, aside, **columns),
        tables.score_rows(data.participants, model, "fitted", **scores),
    )
