"""Estimates and trials as the tables of a result."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.design import difference
from motorlearn.adaptation.inference.estimates import Fitted
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.convergence import DIAGNOSTIC_COLUMNS, Diagnostics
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
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.intervals import tails

REPORTED = "reported_"
EXPECTED = "expected_"
"""What begin the columns of trials.csv that hold a report, and the model's curve of it."""
TERM_OF_CURVE = "predicted_"
"""What begins the name of each column of trials.csv that is a term of `predicted`."""
IN_EVERY_GROUP = "the same in every group"
"""The note on a parameter that no formula lets differ between groups or conditions."""
_POPULATION_COLUMNS = (
    *("group", "parameter", "change"),
    *("spread", "lower", "upper", "range_low", "range_high"),
)

# How near to an end of its range an estimate counts as on it, as a share of the range. The search
# stops exactly on a bound, so these judgements need allow for little more than rounding.
_PERSON_ON_A_BOUND = 1e-6
_GROUP_ON_A_BOUND = 1e-9


def trial_table(data: Trials, wild: Booleans, **columns: Floats) -> pd.DataFrame:
    """Return one row a trial: the schedule, the response, and these further columns."""
    table = data.table[["participant", "trial", "perturbation", "feedback", "break_follows"]]
    return table.assign(mirrored=data.mirror < 0, observed=data.response, wild=wild, **columns)


def score_rows(
    participants: Sequence[str],
    model: str,
    split: str,
    score: str,
    values: Floats,
    standard_errors: Floats | float = np.nan,
) -> pd.DataFrame:
    """Return the rows of scores.csv for one score, which has a value for each participant."""
    cells = (participants, model, score, split, values, standard_errors)
    return pd.DataFrame(dict(zip(SCORE_COLUMNS, cells, strict=True)))


def parameter_table(model: str, fitted: Fitted) -> pd.DataFrame:
    """Return parameters.csv: groups, then differences, then people. One person is no group."""
    levels = _levels(fitted)
    rows: list[_Row] = []
    if fitted.estimates.person_count != 1:
        rows += _group_rows(fitted, levels)
    rows += _difference_rows(fitted)
    rows += _person_rows(fitted, levels)
    table = pd.DataFrame(rows, columns=_Row._fields).assign(model=model)
    return table[[*PARAMETER_COLUMNS, *DIAGNOSTIC_COLUMNS]]


def population_table(fitted: Fitted) -> pd.DataFrame:
    """Return how much each group's people differ. Unless they were pooled, it has no rows.

    `spread` is their standard deviation in the logit of a parameter's place in its range. One that
    differs between conditions has a row for its mean over them, and one for each `change`.
    """
    estimates = fitted.estimates
    names = fitted.design.group_names
    levels = fitted.design.condition_names
    diagnostics = estimates.convergence and estimates.convergence.spreads
    rows = []
    for group, draws in enumerate(estimates.population.spreads if estimates.population else ()):
        for index, axis in enumerate(fitted.likelihood.coordinates.axes):
            spread, lower, upper = np.quantile(draws[:, index], [0.5, *tails(estimates.level)])
            what = (names[group], axis.parameter.name, _change(levels, axis.condition))
            mixing = _diagnostics(diagnostics, group, index)
            rows.append((*what, spread, lower, upper, *axis.parameter.range, *mixing))
    return pd.DataFrame(rows, columns=[*_POPULATION_COLUMNS, *DIAGNOSTIC_COLUMNS])


def _change(levels: Sequence[str], condition: int | None) -> str:
    """Name an axis's contrast: its condition minus the mean of those before. It may have none."""
    if not condition:
        return ""
    earlier = levels[0] if condition == 1 else f"mean of {', '.join(levels[:condition])}"
    return f"{levels[condition]} - {earlier}"


class _Row(NamedTuple):
    """A row of parameters.csv, but for its model."""

    level: str
    group: str
    participant: str
    parameter: str
    estimate: float
    lower: float = np.nan
    upper: float = np.nan
    note: str = FIXED
    r_hat: float = np.nan
    ess: float = np.nan


class _Level(NamedTuple):
    """A group, a condition or one of each, and where its values lie among the estimates.

    Attributes:
        label: Its name, which is "" if it is the only one.
        group: Its row among the groups' estimates. All conditions share one.
        axes: Each reported parameter's axis, or None for a fixed one. All groups share these.
    """

    label: str
    group: int
    axes: Mapping[str, int | None]


def _levels(fitted: Fitted) -> list[_Level]:
    coordinates = fitted.likelihood.coordinates
    names = [p.name for p in coordinates.space.declared if p.name not in fitted.likelihood.unused]

    def axes_in(condition: int) -> dict[str, int | None]:
        free = coordinates.axes_in(condition)
        return {name: free.get(name) for name in names}

    if len(fitted.estimates.groups) < fitted.design.group_count:  # They share their parameters.
        return [_Level("", 0, axes_in(0))]
    cells = fitted.design.cells
    return [_Level(label, group, axes_in(condition)) for (group, condition), label in cells.items()]


def _group_rows(fitted: Fitted, levels: Sequence[_Level]) -> Iterator[_Row]:
    coordinates = fitted.likelihood.coordinates
    convergence = fitted.estimates.convergence
    for level in levels:
        for name, axis in level.axes.items():
            if axis is None:
                yield _Row("group", level.label, "", name, coordinates.space.fixed[name])
                continue
            low, high = coordinates.axes[axis].parameter.range
            estimate = fitted.estimates.groups[level.group, axis]
            draws = fitted.estimates.group_draws[level.group, :, axis]
            ends = np.quantile(draws, tails(fitted.estimates.level))
            lower, upper = ends.clip(low, high)  # Widening can overshoot.
            bound = bound_note((estimate - low) / (high - low), _GROUP_ON_A_BOUND)
            note = _note(fitted, axis, lower, upper, bound, _shared_by_cells(fitted, axis))
            mixing = _diagnostics(convergence and convergence.groups, level.group, axis)
            yield _Row("group", level.label, "", name, estimate, lower, upper, note, *mixing)


def _difference_rows(fitted: Fitted) -> Iterator[_Row]:
    """Yield each difference that the design compares, for the parameters that can differ."""
    estimates = fitted.estimates
    convergence = estimates.convergence
    if len(estimates.groups) < fitted.design.group_count:
        return
    for (label, name), places in fitted.design.differences(fitted.likelihood.coordinates).items():
        estimate = float(difference([estimates.groups[place] for place in places]))
        draws = difference([estimates.group_draws[group, :, axis] for group, axis in places])
        lower, upper = np.quantile(draws, tails(estimates.level))
        note = difference_note(lower, upper)
        mixing = _diagnostics(convergence and convergence.differences.get(places))
        yield _Row("difference", label, "", name, estimate, lower, upper, note, *mixing)


def _person_rows(fitted: Fitted, levels: Sequence[_Level]) -> Iterator[_Row]:
    fixed = fitted.likelihood.coordinates.space.fixed
    convergence = fitted.estimates.convergence
    for person in range(fitted.estimates.person_count):
        who = fitted.data.participants[person]
        for level in levels:
            if level.group != fitted.design.groups[person]:
                continue
            for name, axis in level.axes.items():
                if axis is None:
                    yield _Row("participant", level.label, who, name, fixed[name])
                    continue
                estimate, lower, upper = (array[person, axis] for array in fitted.estimates.people)
                bound = bound_note(fitted.estimates.cube[person, axis], _PERSON_ON_A_BOUND)
                note = _note(fitted, axis, lower, upper, bound, _shared_by_conditions(fitted, axis))
                mixing = _diagnostics(convergence and convergence.people, person, axis)
                yield _Row(
                    "participant", level.label, who, name, estimate, lower, upper, note, *mixing
                )


def _diagnostics(sampled: Diagnostics | None, *index: int) -> tuple[float, float]:
    """Return an estimate's `r_hat` and `ess`, which are missing if it was not sampled."""
    return (np.nan, np.nan) if sampled is None else sampled.at(*index)


def _note(fitted: Fitted, axis: int, lower: float, upper: float, *others: str) -> str:
    """Join all that a reader should know of one estimate: any word on its width, and the others."""
    parameter = fitted.likelihood.coordinates.axes[axis].parameter
    return joined([UNDETERMINED if is_undetermined(parameter, lower, upper) else "", *others])


def _shared_by_conditions(fitted: Fitted, axis: int) -> str:
    """Return the note for a value that serves for all of several conditions, and otherwise ""."""
    is_shared = fitted.likelihood.coordinates.axes[axis].condition is None
    return COMMON if fitted.design.differ and is_shared else ""


def _shared_by_cells(fitted: Fitted, axis: int) -> str:
    """Return that for a typical value that serves for all groups and conditions."""
    design = fitted.design
    if not (design.terms and design.between):
        return _shared_by_conditions(fitted, axis)
    # Even a parameter without a formula differs, if it is a share of one that has.
    draws = fitted.estimates.group_draws[..., axis]
    is_shared = fitted.likelihood.coordinates.axes[axis].condition is None
    return IN_EVERY_GROUP if is_shared and np.allclose(draws, draws[0], atol=0) else ""
