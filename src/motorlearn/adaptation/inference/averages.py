"""Least squares on groups' average curves, with a bootstrap over people.

Only people who met the same schedule can be averaged, so a group has one curve for each of its
schedules. Its curves are fitted together, with one set of parameters.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.recording import record
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import (
    Estimates,
    Fitted,
    Intervals,
    widened_bootstrap,
)
from motorlearn.adaptation.inference.search import best_fit
from motorlearn.adaptation.likelihood.coordinates import CONDITION
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.trials import Trials, numeric_columns
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.seeds import stream
from motorlearn.core.space import Space

RESAMPLES = 400
"""Each resample is a whole fit, so this trades time against the steadiness of intervals' ends."""
_RESAMPLES_A_TASK = 25
MAX_SCHEDULES = 12
"""A judgement. A group with more probably had a random schedule for each person."""


class _Curve(NamedTuple):
    """The people of one group who met the same schedule, with their responses (person, trial)."""

    name: str
    group: int
    schedule: pd.DataFrame
    responses: Floats


def fit_averages(
    data: Trials, model: TrialModel, space: Space, design: Design, options: FitOptions
) -> Fitted:
    """Fit each group's curves with one set of parameters or, if `shared`, all groups' curves."""
    curves = list(_curves(data, model, design))
    averaged = replace(data, table=_table_of_curves(curves, options["average"]))
    conditions = None if design.conditions is None else averaged.table[CONDITION].to_numpy()
    design = replace(design, groups=np.array([c.group for c in curves]), conditions=conditions)
    likelihood = model.likelihood(
        averaged, space, least_squares=True, conditions=conditions, differ=design.differ
    )

    set_of_curve = np.zeros_like(design.groups) if options["shared"] else design.groups
    best = []
    draws = []
    for number in range(set_of_curve.max() + 1):
        members = np.flatnonzero(set_of_curve == number)
        # Several units of one curve each become one unit of several curves.
        joint = replace(likelihood, stretches=likelihood.stretches[members].swapaxes(0, 1))
        best.append(best_fit(joint, options["seed"]).best)
        random = stream(options["seed"], "curves", number)
        draws.append(_bootstrap(joint, [curves[index] for index in members], random, options))

    cube = np.concatenate(best)
    nobody = np.empty((0, likelihood.size))
    estimates = Estimates(
        cube=cube[set_of_curve],
        people=Intervals(nobody, nobody, nobody),
        groups=likelihood.coordinates.cube_to_values(cube),
        group_draws=np.array(draws),
    )
    return Fitted(averaged, design, likelihood, estimates)


def _table_of_curves(curves: Sequence[_Curve], average: str) -> pd.DataFrame:
    """Return a table of trials in which each average curve is a participant."""
    tables = [
        curve.schedule.assign(participant=curve.name, response=_average(curve.responses, average))
        for curve in curves
    ]
    return pd.concat(tables, ignore_index=True).astype({"participant": "category"})


def _average(responses: Floats, average: str) -> Floats:
    """Return each trial's mean or median over the people who responded; NaN if nobody did."""
    counts = np.isfinite(responses).sum(axis=0)
    if average == "mean":
        curve: Floats = np.nansum(responses, axis=0) / np.where(counts, counts, np.nan)
    else:  # Much quicker than np.nanmedian. Sorting puts NaN last.
        middle = np.stack([(counts - 1) // 2, counts // 2])
        curve = np.take_along_axis(np.sort(responses, axis=0), middle, axis=0).mean(axis=0)
    return curve


def _bootstrap(
    joint: Likelihood, curves: Sequence[_Curve], random: np.random.Generator, options: FitOptions
) -> Floats:
    """Return the best values (resample, axis) for resampled people; NaN if a curve has only one."""
    people = [len(curve.responses) for curve in curves]
    if min(people) == 1:
        return np.full((RESAMPLES, joint.size), np.nan)
    tasks = (
        _resampled(joint, curves, options["average"], random)
        for _ in range(RESAMPLES // _RESAMPLES_A_TASK)
    )
    fit = partial(_best_values, options["seed"])
    fits = []
    with progress("Resampling people", RESAMPLES) as advance:
        for values in parallel_map(fit, tasks, options.get("executor")):
            fits.append(values)
            advance(len(values))
    return widened_bootstrap(np.vstack(fits), sum(people))


def _resampled(
    joint: Likelihood, curves: Sequence[_Curve], average: str, random: np.random.Generator
) -> Likelihood:
    """Return a likelihood whose units are copies of `joint`, each averaged from people anew."""
    schedule = np.tile(joint.schedule, (_RESAMPLES_A_TASK, 1))
    responses = np.tile(joint.responses, (_RESAMPLES_A_TASK, 1))
    stretches = joint.stretches + joint.rows * np.arange(_RESAMPLES_A_TASK)[:, None, None]
    for unit in stretches:
        for (first, end), curve in zip(unit, curves, strict=True):
            people = random.choice(curve.responses, len(curve.responses))
            responses[first:end] = _average(people, average)[:, None]
    return replace(joint, schedule=schedule, responses=responses, stretches=stretches)


def _best_values(seed: int, likelihood: Likelihood) -> Floats:
    return likelihood.coordinates.cube_to_values(best_fit(likelihood, seed).best)


def _curves(data: Trials, model: TrialModel, design: Design) -> Iterator[_Curve]:
    """Sort people by group and schedule. A mirrored or a shortened schedule is the same one."""
    conditions = 0 if design.conditions is None else design.conditions
    perturbation = data.table["perturbation"] * data.mirror
    table = data.table.assign(perturbation=perturbation, **{CONDITION: conditions})
    # Schedules need agree only in what the model reads.
    schedules = data.each(numeric_columns(table, [*record(model).columns, CONDITION]))
    responses = data.each(data.response * data.mirror)
    for group in range(design.group_count):
        is_named = design.conditions is None and design.levels[group]
        group_name = design.levels[group] if is_named else "everyone"
        alike = _by_schedule(np.flatnonzero(design.groups == group).tolist(), schedules)
        for number, (longest, people) in enumerate(alike.items(), 1):
            first, end = data.stretches[longest]
            padded = np.full((len(people), end - first), np.nan)
            for row, person in zip(padded, people, strict=True):
                row[: len(responses[person])] = responses[person]
            name = f"{group_name}, schedule {number}" if len(alike) > 1 else group_name
            yield _Curve(name, group, table.iloc[first:end], padded)


def _by_schedule(people: Sequence[int], schedules: Sequence[Floats]) -> dict[int, list[int]]:
    """List the people who met each schedule, under the one who went furthest through it."""
    alike: dict[int, list[int]] = {}
    for person in sorted(people, key=lambda person: -len(schedules[person])):
        own = schedules[person]
        matches = (other for other in alike if np.array_equal(schedules[other][: len(own)], own))
        alike.setdefault(next(matches, person), []).append(person)
        if len(alike) > MAX_SCHEDULES:
            raise InputError(
                f"People met more than {MAX_SCHEDULES} different schedules, so their average "
                "curve means little. Leave out `average`."
            )
    return alike
