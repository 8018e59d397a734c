"""Least squares on groups' average curves, with a bootstrap over people.

Only people who met the same schedule can be averaged, so a group has one curve for each of its
schedules. Its curves are fitted together, with one set of parameters, and each counts in proportion
to its people.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import (
    Estimates,
    Fitted,
    Intervals,
)
from motorlearn.adaptation.inference.search import best_fit
from motorlearn.adaptation.likelihood.coordinates import CONDITION
from motorlearn.adaptation.likelihood.interface import (
    EVERY_UNIT,
    Derivatives,
    Likelihood,
    Predictions,
    Units,
)
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.standalone import columns_read, reports_of
from motorlearn.adaptation.trials import Trials, numeric_columns
from motorlearn.analysis.resampling import widened_bootstrap
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.model import Model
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
    """The people of one group who met one schedule, with outputs (person, trial, output)."""

    name: str
    group: int
    people: Sequence[int]
    schedule: pd.DataFrame
    responses: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class _WeightedCurves(Likelihood):
    """Units that each have several curves, and whose cost is a weighted sum over them.

    Attributes:
        curves: The likelihood in which every curve is a unit: the first unit's, then the second's.
        weights: How much each counts, as (unit, curve).
    """

    curves: Likelihood
    weights: Floats

    @classmethod
    def of(cls, curves: Likelihood, weights: Floats) -> "_WeightedCurves":
        return cls(
            coordinates=curves.coordinates,
            schedule=curves.schedule,
            responses=curves.responses,
            stretches=curves.stretches.reshape(*weights.shape, 2),
            least_squares=True,
            curves=curves,
            weights=weights,
        )

    def cost(self, cube: Floats, units: Units = EVERY_UNIT) -> Floats:
        return self._summed(self.curves.cost(self._repeated(cube), self._curves_of(units)), units)

    def derivatives(self, cube: Floats, units: Units = EVERY_UNIT) -> Derivatives:
        each = self.curves.derivatives(self._repeated(cube), self._curves_of(units))
        return Derivatives(*(self._summed(array, units) for array in each))

    def predict(self, cube: Floats) -> Predictions:
        return self.curves.predict(self._repeated(cube))

    def noise_free_curve(self, cube: Floats) -> Floats:
        return self.curves.noise_free_curve(self._repeated(cube))

    def noise_free_terms(self, cube: Floats) -> Mapping[str, Floats]:
        return self.curves.noise_free_terms(self._repeated(cube))

    def _repeated(self, cube: Floats) -> Floats:
        return cube.repeat(self.weights.shape[1], axis=0)

    def _curves_of(self, units: Units) -> Integers:
        return np.arange(self.weights.size).reshape(self.weights.shape)[units].ravel()

    def _summed(self, values: Floats, units: Units) -> Floats:
        weights = self.weights[units]
        by_curve = values.reshape(*weights.shape, *values.shape[1:])
        by_curve[weights == 0] = 0  # An infinite cost there would give NaN.
        summed: Floats = np.einsum("uc,uc...->u...", weights, by_curve)
        return summed


def fit_averages(
    data: Trials, model: TrialModel, space: Space, design: Design, options: FitOptions
) -> Fitted:
    """Fit each group's curves with one set of parameters or, if `shared`, all groups' curves."""
    curves = list(_curves(data, model, design))
    outputs = ["response", *reports_of(model, data.table)]
    averaged = replace(data, table=_table_of_curves(curves, options["average"], outputs))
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
        own = [curves[index] for index in members]
        apart = replace(likelihood, stretches=likelihood.stretches[members])
        weights = _weights(own, [len(curve.people) for curve in own])
        best.append(best_fit(_WeightedCurves.of(apart, weights[None]), options["seed"]).best)
        draws.append(_bootstrap(apart, own, stream(options["seed"], "curves", number), options))

    cube = np.concatenate(best)
    nobody = np.empty((0, likelihood.size))
    estimates = Estimates(
        cube=cube[set_of_curve],
        people=Intervals(nobody, nobody, nobody),
        groups=likelihood.coordinates.cube_to_values(cube),
        group_draws=np.array(draws),
        level=options["level"],
    )
    return Fitted(averaged, design, likelihood, estimates)


def average_curves(
    data: Trials, model: Model, design: Design, average: str
) -> tuple[Trials, Integers]:
    """Return the average curves as if each were a person, and the group of each."""
    curves = list(_curves(data, model, design))
    groups = np.array([curve.group for curve in curves])
    return replace(data, table=_table_of_curves(curves, average, ["response"])), groups


def rows_of_curves(data: Trials, model: Model, design: Design) -> Integers:
    """Return, for each row of people's trials, the row of the average curves that it went into."""
    first_row = np.empty(len(data.participants), dtype=np.int64)
    rows = 0
    for curve in _curves(data, model, design):
        first_row[curve.people] = rows
        rows += len(curve.schedule)
    shifts = first_row - data.stretches[:, 0]
    return np.asarray(np.arange(len(data.table)) + shifts[data.person])


def _weights(curves: Sequence[_Curve], people: Sequence[int]) -> Floats:
    """Return each curve's share of its group's people. Groups that share a fit count equally."""
    groups = np.array([curve.group for curve in curves])
    return np.asarray(people / np.bincount(groups, people)[groups])


def _table_of_curves(curves: Sequence[_Curve], average: str, outputs: list[str]) -> pd.DataFrame:
    """Return a table of trials in which each average curve is a participant."""
    tables = []
    for curve in curves:
        averages = dict(zip(outputs, _average(curve.responses, average).T, strict=True))
        tables.append(curve.schedule.assign(participant=curve.name, **averages))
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
    apart: Likelihood, curves: Sequence[_Curve], random: np.random.Generator, options: FitOptions
) -> Floats:
    """Return the best values (resample, axis) for resampled people; NaN if a group has only one."""
    people = Counter(curve.group for curve in curves for _ in curve.people)
    if min(people.values()) == 1:
        return np.full((RESAMPLES, apart.size), np.nan)
    tasks = (
        _resampled(apart, curves, options["average"], random)
        for _ in range(RESAMPLES // _RESAMPLES_A_TASK)
    )
    fit = partial(_best_values, options["seed"])
    fits = []
    with progress("Resampling people", RESAMPLES) as advance:
        for values in parallel_map(fit, tasks, options.get("executor")):
            fits.append(values)
            advance(len(values))
    return widened_bootstrap(np.vstack(fits), people.total(), options["level"])


def _resampled(
    apart: Likelihood, curves: Sequence[_Curve], average: str, random: np.random.Generator
) -> Likelihood:
    """Return a likelihood whose units are copies of these curves, averaged from people anew."""
    schedule = np.tile(apart.schedule, (_RESAMPLES_A_TASK, 1))
    responses = np.tile(apart.responses, (_RESAMPLES_A_TASK, 1))
    stretches = apart.stretches[:, 0] + apart.rows * np.arange(_RESAMPLES_A_TASK)[:, None, None]
    weights = []
    for unit in stretches:
        counts = _resampled_counts(curves, random)
        weights.append(_weights(curves, counts))
        for (first, end), curve, count in zip(unit, curves, counts, strict=True):
            if count:
                people = random.choice(curve.responses, count)
                responses[first:end] = _average(people, average)
    copies = replace(
        apart, schedule=schedule, responses=responses, stretches=stretches.reshape(-1, 1, 2)
    )
    return _WeightedCurves.of(copies, np.array(weights))


def _resampled_counts(curves: Sequence[_Curve], random: np.random.Generator) -> list[int]:
    """Return how many people each curve gets, when they are drawn from their whole group.

    Were each schedule resampled apart, someone who alone met theirs would never vary.
    """
    counts = []
    for _, of_group in groupby(curves, key=lambda curve: curve.group):
        sizes = np.array([len(curve.people) for curve in of_group])
        counts += random.multinomial(sizes.sum(), sizes / sizes.sum()).tolist()
    return counts


def _best_values(seed: int, likelihood: Likelihood) -> Floats:
    return likelihood.coordinates.cube_to_values(best_fit(likelihood, seed).best)


def _curves(data: Trials, model: Model, design: Design) -> Iterator[_Curve]:
    """Sort people by group and schedule. A mirrored or a shortened schedule is the same one."""
    conditions = 0 if design.conditions is None else design.conditions
    perturbation = data.table["perturbation"] * data.mirror
    table = data.table.assign(perturbation=perturbation, **{CONDITION: conditions})
    # Schedules need agree only in what the model reads.
    schedules = data.each(numeric_columns(table, [*columns_read(model, table), CONDITION]))
    responses = data.each(data.outputs(reports_of(model, table)) * data.mirror[:, None])
    for group in range(design.group_count):
        group_name = design.group_names[group] or "everyone"
        alike = _by_schedule(np.flatnonzero(design.groups == group).tolist(), schedules)
        for number, (longest, people) in enumerate(alike.items(), 1):
            first, end = data.stretches[longest]
            padded = np.full((len(people), end - first, responses[0].shape[1]), np.nan)
            for row, person in zip(padded, people, strict=True):
                row[: len(responses[person])] = responses[person]
            name = f"{group_name}, schedule {number}" if len(alike) > 1 else group_name
            yield _Curve(name, group, people, table.iloc[first:end], padded)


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
