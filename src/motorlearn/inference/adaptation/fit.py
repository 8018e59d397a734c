"""Fit a trial-by-trial model."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from motorlearn.adaptation.equations import NOISE
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import wild_trials
from motorlearn.core import options
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.result import Result
from motorlearn.core.space import Space
from motorlearn.inference.adaptation import prose, tables
from motorlearn.inference.adaptation.averages import fit_averages
from motorlearn.inference.adaptation.cautions import doubt, fit_cautions, wild_cautions
from motorlearn.inference.adaptation.design import Design
from motorlearn.inference.adaptation.estimates import alone, can_pool, pooled
from motorlearn.inference.adaptation.problem import Problem


def fit(
    data: Trials,
    model: TrialModel,
    space: Space,
    seed: int,
    executor: Executor | None,
    *,
    method: str | None = None,
    pool: bool | None = None,
    keep_wild: bool = False,
    by: str | None = None,
    differ: str | Sequence[str] | None = None,
    average: str | None = None,
    shared: bool = False,
) -> Result:
    """Estimate parameters for each person, each group and each difference.

    Args:
        data: The trials.
        model: The model.
        space: Its free and fixed parameters.
        seed: The seed of all random draws.
        executor: Where to fit people alone, and resampled curves. A pooled fit runs here.
        method: "likelihood", or "least-squares", which is the default for an `average`.
        pool: Draw people's parameters from their group's distribution. By default, if it can be.
        keep_wild: Keep the trials that the likelihood would set aside.
        by: A column that names groups of people, or conditions within each person.
        differ: The parameters that change with a condition.
        average: Fit each group's "mean" or "median" curve, not its people.
        shared: Fit all groups' average curves with one set of parameters.
    """
    options.check_flags(pool=pool, keep_wild=keep_wild, shared=shared)
    average = None if average is None else options.choice("average", average, ("mean", "median"))
    default = "least-squares" if average else "likelihood"
    how = options.choice(
        "method", default if method is None else method, ("likelihood", "least-squares")
    )
    filtered, people = how == "likelihood", len(data.participants)
    design = Design.of(data, space, by, options.names(differ))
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
    return Result(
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
        raise InputError("An average curve is fitted by least squares. Leave out --method.")
    if shared and (not average or design.differ):
        raise InputError(
            "--shared fits groups' curves together. Use it with --average and without --differ."
        )
    if pool and not filtered:
        raise InputError("Least squares fits each person alone. Leave out --pool or --method.")
    if pool and not can_pool(design.groups):
        raise InputError("There are too few people to pool. Leave out --pool.")
    if noise and not filtered:
        raise InputError(f"Least squares has no {noise[0]} to bound or to let differ.")


def _summary(parameters: pd.DataFrame) -> pd.DataFrame:
    """Return the rows worth printing: the groups', or the only person's, each value once."""
    has_groups = (parameters["level"] == "group").any()
    rows = parameters[parameters["level"] != "participant"] if has_groups else parameters
    common = (rows["note"] == tables.COMMON) | (rows["note"] == tables.FIXED)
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
