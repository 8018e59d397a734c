"""Least squares on groups' average curves, with a bootstrap over people."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.equations import record
from motorlearn.adaptation.inference.coordinates import CONDITION
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import Estimates, widened
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.inference.search import best_fit
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.trials import Trials, as_matrix
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.seeds import stream
from motorlearn.core.space import Space

RESAMPLES, _AT_ONCE = 400, 25
MAX_SCHEDULES = 12


class _Curve(NamedTuple):
    """The people of one group who met the same schedule: (person, trial) responses."""

    name: str
    group: int
    schedule: pd.DataFrame
    responses: Floats


class Averaged(NamedTuple):
    """The curves as if they were people, their fit, and where each curve lies in the cube."""

    data: Trials
    design: Design
    problem: Problem
    estimates: Estimates


def fit_averages(
    data: Trials,
    model: TrialModel,
    space: Space,
    design: Design,
    average: str,
    shared: bool,
    seed: int,
    executor: Executor | None,
) -> Averaged:
    """Fit each group's curves with one set of parameters or, if `shared`, all groups' curves."""
    curves = list(_curves(data, model, design))
    tables = [
        curve.schedule.assign(participant=curve.name, response=_average(curve.responses, average))
        for curve in curves
    ]
    table = pd.concat(tables, ignore_index=True).astype({"participant": "category"})
    averaged = replace(data, table=table)
    conditions = None if design.conditions is None else table[CONDITION].to_numpy()
    design = replace(design, groups=np.array([c.group for c in curves]), conditions=conditions)
    problem = Problem.of(
        averaged, model, space, filtered=False, conditions=conditions, differ=design.differ
    )
    sets = np.zeros_like(design.groups) if shared else design.groups
    best, draws = [], []
    for number in range(sets.max() + 1):
        own = [curves[index] for index in np.flatnonzero(sets == number)]
        joint = replace(problem, stretches=problem.stretches[sets == number].swapaxes(0, 1))
        best.append(best_fit(joint, seed).points[0, 0])
        draws.append(np.full((RESAMPLES, problem.size), np.nan))
        if min(len(curve.responses) for curve in own) > 1:
            resampled = _resampled(joint, own, average, stream(seed, "curves", number))
            with progress("Resampling people", RESAMPLES) as advance:
                fits = []
                for fitted in parallel_map(partial(_best_values, seed), resampled, executor):
                    fits.append(fitted)
                    advance(len(fitted))
            draws[-1] = widened(np.vstack(fits), sum(len(curve.responses) for curve in own))
    cube, nobody = np.array(best), np.empty((0, 3, problem.size))
    estimates = Estimates(cube[sets], nobody, problem.coordinates.values(cube), np.array(draws))
    return Averaged(averaged, design, problem, estimates)


def _best_values(seed: int, problem: Problem) -> Floats:
    values: Floats = problem.coordinates.values(best_fit(problem, seed).points[:, 0])
    return values


def _average(responses: Floats, average: str) -> Floats:
    """Return each trial's mean or median over the people who responded; NaN if nobody did."""
    counts = np.isfinite(responses).sum(axis=0)
    if average == "mean":
        curve: Floats = np.nansum(responses, axis=0) / np.where(counts, counts, np.nan)
    else:  # Much quicker than np.nanmedian. Sorting puts NaN last.
        middle = np.stack([(counts - 1) // 2, counts // 2])
        curve = np.take_along_axis(np.sort(responses, axis=0), middle, axis=0).mean(axis=0)
    return curve


def _resampled(
    joint: Problem, curves: list[_Curve], average: str, random: np.random.Generator
) -> Iterator[Problem]:
    """Yield problems whose units are the curves of resampled people."""
    rows = len(joint.table)
    for _ in range(RESAMPLES // _AT_ONCE):
        table = np.tile(joint.table, (_AT_ONCE, 1))
        stretches = joint.stretches + rows * np.arange(_AT_ONCE)[:, None, None]
        for (first, end), curve in zip(stretches.reshape(-1, 2), cycle(curves)):
            people = random.choice(curve.responses, len(curve.responses))
            table[first:end, -1] = _average(people, average)
        yield replace(joint, table=table, stretches=stretches)


def _curves(data: Trials, model: TrialModel, design: Design) -> Iterator[_Curve]:
    """Sort people by group and schedule. A mirrored or a shortened schedule is the same one."""
    conditions = 0 if design.conditions is None else design.conditions
    perturbation = data.table["perturbation"] * data.mirror
    table = data.table.assign(perturbation=perturbation, **{CONDITION: conditions})
    schedules = data.each(as_matrix(table, [*record(model).columns, CONDITION]))
    responses = data.each(data.response * data.mirror)
    for group in range(design.groups.max() + 1):
        alike: dict[int, list[int]] = {}
        members: list[int] = np.flatnonzero(design.groups == group).tolist()
        for person in sorted(members, key=lambda i: -len(responses[i])):
            own = schedules[person]
            same = (other for other in alike if np.array_equal(schedules[other][: len(own)], own))
            alike.setdefault(next(same, person), []).append(person)
            if len(alike) > MAX_SCHEDULES:
                raise InputError(
                    f"People met more than {MAX_SCHEDULES} different schedules, so their average "
                    "curve means little. Leave out `average`."
                )
        for number, (longest, people) in enumerate(alike.items(), 1):
            first, end = data.stretches[longest]
            matrix = np.full((len(people), end - first), np.nan)
            for row, person in zip(matrix, people, strict=True):
                row[: len(responses[person])] = responses[person]
            name = (design.levels[group] if design.conditions is None else "") or "everyone"
            name += f", schedule {number}" if len(alike) > 1 else ""
            yield _Curve(name, group, table.iloc[first:end], matrix)
