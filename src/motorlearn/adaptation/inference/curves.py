"""Groups' average curves. Only people who met the same schedule can be averaged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.likelihood.coordinates import CONDITION
from motorlearn.adaptation.standalone import columns_read, reports_of
from motorlearn.adaptation.trials import Trials, numeric_columns
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.model import Model

MAX_SCHEDULES = 12
"""A judgement. A group with more probably had a random schedule for each person."""


class Curve(NamedTuple):
    """The people of one group who met one schedule, with outputs (person, trial, output)."""

    name: str
    group: int
    people: Sequence[int]
    schedule: pd.DataFrame
    responses: Floats


def curves_of(data: Trials, model: Model, design: Design) -> list[Curve]:
    """Sort people by group and schedule. A mirrored or a shortened schedule is the same one."""
    conditions = 0 if design.conditions is None else design.conditions
    perturbation = data.table["perturbation"] * data.mirror
    table = data.table.assign(perturbation=perturbation, **{CONDITION: conditions})
    # Schedules need agree only in what the model reads.
    schedules = data.each(numeric_columns(table, [*columns_read(model, table), CONDITION]))
    responses = data.each(data.outputs(reports_of(model, table)) * data.mirror[:, None])
    curves = []
    for group in range(design.group_count):
        group_name = design.group_names[group] or "everyone"
        alike = _by_schedule(np.flatnonzero(design.groups == group).tolist(), schedules)
        for number, (longest, people) in enumerate(alike.items(), 1):
            first, end = data.stretches[longest]
            padded = np.full((len(people), end - first, responses[0].shape[1]), np.nan)
            for row, person in zip(padded, people, strict=True):
                row[: len(responses[person])] = responses[person]
            name = f"{group_name}, schedule {number}" if len(alike) > 1 else group_name
            curves.append(Curve(name, group, people, table.iloc[first:end], padded))
    return curves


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


def as_people(
    curves: Sequence[Curve], data: Trials, model: Model, design: Design, average: str
) -> tuple[Trials, Design]:
    """Return the trials and the design in which each "mean" or "median" curve is a participant."""
    outputs = ["response", *reports_of(model, data.table)]
    tables = []
    for curve in curves:
        averages = dict(zip(outputs, average_of(curve.responses, average).T, strict=True))
        tables.append(curve.schedule.assign(participant=curve.name, **averages))
    table = pd.concat(tables, ignore_index=True).astype({"participant": "category"})
    groups = np.array([curve.group for curve in curves])
    conditions = None if design.conditions is None else table[CONDITION].to_numpy()
    return replace(data, table=table), replace(design, groups=groups, conditions=conditions)


def average_of(responses: Floats, average: str) -> Floats:
    """Return each trial's mean or median over the people who responded; NaN if nobody did."""
    counts = np.isfinite(responses).sum(axis=0)
    if average == "mean":
        curve: Floats = np.nansum(responses, axis=0) / np.where(counts, counts, np.nan)
    else:  # Much quicker than np.nanmedian. Sorting puts NaN last.
        middle = np.stack([(counts - 1) // 2, counts // 2])
        curve = np.take_along_axis(np.sort(responses, axis=0), middle, axis=0).mean(axis=0)
    return curve


def rows_of_curves(data: Trials, model: Model, design: Design) -> Integers:
    """Return, for each row of people's trials, the row of the average curves that it went into."""
    first_row = np.empty(len(data.participants), dtype=np.int64)
    rows = 0
    for curve in curves_of(data, model, design):
        first_row[curve.people] = rows
        rows += len(curve.schedule)
    shifts = first_row - data.stretches[:, 0]
    return np.asarray(np.arange(len(data.table)) + shifts[data.person])


def residuals_about(
    fitted: Floats, averaged: Trials, average: str, rows: Integers, observed: Floats, mirror: Floats
) -> Floats:
    """Return people's responses minus what was fitted to their average curve.

    Args:
        fitted: The model's response on each row of `averaged`.
        averaged: The curves, from `as_people`.
        average: "mean" or "median".
        rows: The `rows_of_curves`.
        observed: People's responses.
        mirror: -1 on the rows that were flipped to be averaged, and otherwise 1.
    """
    responses = observed * mirror
    if average == "median":  # A check averages people, so move their mean onto their median.
        means = pd.Series(responses).groupby(rows).transform("mean").to_numpy()
        responses = responses - means + averaged.response[rows]
    residuals: Floats = (responses - fitted[rows]) * mirror
    return residuals
