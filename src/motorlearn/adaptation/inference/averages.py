"""Least squares on groups' average curves, with a bootstrap over people.

A group has one curve for each of its schedules. Its curves are fitted together, with one set of
parameters, and each counts in proportion to its people.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from motorlearn.adaptation.inference.curves import Curve, as_people, average_of, curves_of
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import Estimates, Fitted, Intervals
from motorlearn.adaptation.inference.search import best_fit
from motorlearn.adaptation.likelihood.interface import (
    EVERY_UNIT,
    Derivatives,
    Likelihood,
    Predictions,
    Units,
)
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.resampling import widened_bootstrap
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.seeds import stream
from motorlearn.core.space import Space

RESAMPLES = 400
"""Each resample is a whole fit, so this trades time against the steadiness of intervals' ends."""
_RESAMPLES_A_TASK = 25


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
            stretches=curves.stretches[:: weights.shape[1]],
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
    curves = curves_of(data, model, design)
    averaged, design = as_people(curves, data, model, design, options["average"])
    likelihood = model.likelihood(
        averaged, space, least_squares=True, conditions=design.conditions, differ=design.differ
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


def _weights(curves: Sequence[Curve], people: Sequence[int]) -> Floats:
    """Return each curve's share of its group's people. Groups that share a fit count equally."""
    groups = np.array([curve.group for curve in curves])
    return np.asarray(people / np.bincount(groups, people)[groups])


def _bootstrap(
    apart: Likelihood, curves: Sequence[Curve], random: np.random.Generator, options: FitOptions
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
    apart: Likelihood, curves: Sequence[Curve], average: str, random: np.random.Generator
) -> Likelihood:
    """Return a likelihood whose units are copies of these curves, averaged from people anew."""
    schedule = np.tile(apart.schedule, (_RESAMPLES_A_TASK, 1))
    responses = np.tile(apart.responses, (_RESAMPLES_A_TASK, 1))
    stretches = apart.stretches + apart.rows * np.arange(_RESAMPLES_A_TASK)[:, None, None]
    weights = []
    for unit in stretches:
        counts = _resampled_counts(curves, random)
        weights.append(_weights(curves, counts))
        for (first, end), curve, count in zip(unit, curves, counts, strict=True):
            if count:
                people = random.choice(curve.responses, count)
                responses[first:end] = average_of(people, average)
    copies = replace(
        apart, schedule=schedule, responses=responses, stretches=stretches.reshape(-1, 2)
    )
    return _WeightedCurves.of(copies, np.array(weights))


def _resampled_counts(curves: Sequence[Curve], random: np.random.Generator) -> list[int]:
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
