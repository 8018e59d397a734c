"""Estimates and trials as the tables of a result."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.equations import NOISE
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import Estimates
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.estimates import (
    COMMON,
    FIXED,
    PARAMETER_COLUMNS,
    UNDETERMINED,
    bound_note,
    difference_note,
    is_undetermined,
    joined,
)
from motorlearn.analysis.ranking import SCORE_COLUMNS
from motorlearn.core.arrays import Booleans
from motorlearn.core.result import TAILS

READING = {"reading": "How the data were read"}


def reading_table(data: Trials) -> pd.DataFrame:
    """Return what was taken for what."""
    return pd.DataFrame(list(data.reading.items()), columns=["what", "read as"])


def trial_table(data: Trials, wild: Booleans, **columns: Any) -> pd.DataFrame:
    """Return one row a trial: the schedule, the response, and these further columns."""
    table = data.table[["participant", "trial", "perturbation", "feedback", "break_follows"]]
    return table.assign(mirrored=data.mirror < 0, observed=data.response, wild=wild, **columns)


def score_rows(who: Any, model: str, split: str, **scores: Any) -> pd.DataFrame:
    """Return rows of scores.csv. A score is its values, or a pair of them and their errors."""
    parts = []
    for name, score in scores.items():
        value, error = score if isinstance(score, tuple) else (score, np.nan)
        parts.append(
            pd.DataFrame(
                dict(zip(SCORE_COLUMNS, (who, model, name, split, value, error), strict=True))
            )
        )
    return pd.concat(parts, ignore_index=True)


def parameter_table(
    model: str, people: list[str], problem: Problem, design: Design, estimates: Estimates
) -> pd.DataFrame:
    """Return parameters.csv: groups, then differences, then people."""
    rows = [] if len(estimates.people) == 1 else list(_groups(problem, design, estimates))
    rows += _differences(problem, design, estimates)
    rows = [(level, group, "", model, *rest) for level, group, *rest in rows]
    levels = _levels(problem, design, len(estimates.groups))
    for person, values in enumerate(estimates.people):
        for label, (group, axes) in zip(design.levels, levels, strict=True):
            for name, axis in axes.items() if group == design.groups[person] else ():
                start = ("participant", label, people[person], model, name)
                if axis is None:
                    rows.append((*start, *_fixed(problem, name)))
                else:
                    bound = bound_note(estimates.cube[person, axis], 1e-6)
                    _, lower, upper = values[:, axis]
                    note = _note(problem, design, axis, lower, upper, bound)
                    rows.append((*start, *values[:, axis], note))
    return pd.DataFrame(rows, columns=PARAMETER_COLUMNS)


def _levels(
    problem: Problem, design: Design, groups: int
) -> list[tuple[int, dict[str, int | None]]]:
    """For each level, its group and each parameter's axis there; None for a fixed one."""
    coordinates, within = problem.coordinates, design.conditions is not None
    unused = {*problem.idle, *(() if problem.filtered else NOISE)}
    names = [p.name for p in coordinates.space.declared if p.name not in unused]
    levels = []
    for level in range(len(design.levels) if within else groups):
        axes = {
            a.parameter.name: i
            for i, a in enumerate(coordinates.axes)
            if a.condition in (None, level)
        }
        levels.append((0 if within else level, {name: axes.get(name) for name in names}))
    return levels


def _fixed(problem: Problem, name: str) -> tuple[float, float, float, str]:
    return float(problem.coordinates.space.fixed[name]), np.nan, np.nan, FIXED


def _note(
    problem: Problem, design: Design, axis: int, lower: float, upper: float, bound: str
) -> str:
    parameter = problem.coordinates.axes[axis].parameter
    is_common = design.differ and parameter.name not in design.differ
    width = UNDETERMINED if is_undetermined(parameter, lower, upper) else ""
    return joined([width, bound, COMMON if is_common else ""])


def _groups(problem: Problem, design: Design, estimates: Estimates) -> Iterator[tuple[Any, ...]]:
    levels = _levels(problem, design, len(estimates.groups))
    for level, (group, axes) in enumerate(levels):
        label = design.levels[level] if len(levels) > 1 else ""
        for name, axis in axes.items():
            if axis is None:
                yield "group", label, name, *_fixed(problem, name)
                continue
            low, high = problem.coordinates.axes[axis].parameter.range
            ends = np.quantile(estimates.group_draws[group, :, axis], TAILS).clip(low, high)
            value = estimates.groups[group, axis]
            bound = bound_note((value - low) / (high - low), 1e-9)
            note = _note(problem, design, axis, ends[0], ends[1], bound)
            yield "group", label, name, value, *ends, note


def _differences(
    problem: Problem, design: Design, estimates: Estimates
) -> Iterator[tuple[Any, ...]]:
    levels = zip(design.levels, _levels(problem, design, len(estimates.groups)), strict=False)
    for (first, (a, axes_a)), (second, (b, axes_b)) in combinations(levels, 2):
        for name, i in axes_a.items():
            if i is not None and (j := axes_b[name]) is not None and (a, i) != (b, j):
                draws = estimates.group_draws[b, :, j] - estimates.group_draws[a, :, i]
                lower, upper = np.quantile(draws, TAILS)
                value = estimates.groups[b, j] - estimates.groups[a, i]
                note = difference_note(lower, upper)
                yield "difference", f"{second} - {first}", name, value, lower, upper, note
