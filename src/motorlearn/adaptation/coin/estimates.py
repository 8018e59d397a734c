"""Fitting one person by likelihood, or one group's curves by least squares, from several seeds."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.coin.model import COIN
from motorlearn.adaptation.coin.runs import Filtered, filtered, learner_of, mean_curve, run_keys
from motorlearn.adaptation.coin.schedule import Schedule
from motorlearn.adaptation.coin.search import Standardised, search
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import scatter_of_steps
from motorlearn.analysis.people import ReportShare, attempt_all
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import find
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space

SEEDS = 2
# How many runs estimate a cost in the search, and the score of its answer. The search ranks many
# points, so its noise averages out, but a score stands alone.
RUNS_FOR_A_LIKELIHOOD = 8
RUNS_FOR_A_CURVE = 32
RUNS_FOR_A_SCORE = 128
RUNS_FOR_A_PERSONS_CURVE = 100
"""That curve is only drawn and checked."""

_NOISE_OF_STEP = 0.67
"""Motor noise is about this share of the RMS step between responses: a little under 1 over √2."""
_LEAST_CURVE_NOISE = 0.005
"""As a share of the perturbation. Even the mean of the search's runs is no smoother than this."""


class Series(NamedTuple):
    """A schedule with a person's responses, or a group's average ones. NaN is missing."""

    schedule: Schedule
    responses: Floats

    @property
    def steps(self) -> Floats:
        """The steps between responses to one cue. Those between cues are learned, and no noise."""
        by_cue = pd.Series(self.responses).groupby(self.schedule.cues)
        return np.concatenate([np.diff(own.dropna()) for _, own in by_cue])

    @property
    def motor_noise(self) -> float:
        """A rough sigma_m, from those steps."""
        steps = self.steps / self.schedule.scale
        rough = _NOISE_OF_STEP * np.sqrt(np.mean(steps**2)) if len(steps) else 0
        return float(np.clip(rough, *find(COIN.parameters, "sigma_m").range))


class Estimate(NamedTuple):
    """What one seed's search found, scored with fresh noise.

    Attributes:
        values: Every parameter's value.
        cost: Minus the log likelihood or, for curves, half their squared error in SDs of noise.
        prior_cost: Minus the log prior.
        predicted: The mean free run, on every trial.
        one_step: Each response as it is predicted from those before. Curves have none.
    """

    values: Mapping[str, float]
    cost: float
    prior_cost: float
    predicted: Floats
    one_step: Filtered | None


@dataclass(frozen=True, eq=False)
class Problem:
    """What has one set of parameters: a person, or the average curves of a group.

    Attributes:
        name: Whose it is.
        series: The person's trials, or each of the curves.
        space: The free and the fixed parameters.
        is_average: Whether it is of curves.
    """

    name: str
    series: Sequence[Series]
    space: Space
    is_average: bool = False

    @property
    def axes(self) -> Standardised:
        """The coordinates of its search."""
        return Standardised(self.space, {"sigma_m": self.series[0].motor_noise})

    def without(self, rows: Booleans) -> "Problem":
        """Return a person's problem with these responses missing. The trials still happened."""
        [(schedule, responses)] = self.series
        return replace(self, series=[Series(schedule, np.where(rows, np.nan, responses))])

    def cost(self, seed: int, values: Mapping[str, float]) -> float:
        """Estimate the cost roughly, for the search."""
        if self.is_average:
            return self.squared_error(self.curves(values, seed, RUNS_FOR_A_CURVE))
        return -float(np.nansum(self.one_step(values, seed, RUNS_FOR_A_LIKELIHOOD).log_density))

    def one_step(self, values: Mapping[str, float], seed: int, runs: int) -> Filtered:
        """Predict each of a person's responses from those before."""
        [(schedule, responses)] = self.series
        keys = run_keys(stream(seed, "filter"), runs)
        return filtered(learner_of(values), schedule, responses, keys)

    def curves(self, values: Mapping[str, float], seed: int, runs: int) -> list[Floats]:
        """Return the mean free run in each schedule."""
        keys = run_keys(stream(seed, "curve"), runs)
        return [mean_curve(learner_of(values), one.schedule, keys) for one in self.series]

    def squared_error(self, curves: Sequence[Floats]) -> float:
        """Return half the squared error, in SDs of each average curve's own noise."""
        total = 0.0
        for curve, one in zip(curves, self.series, strict=True):
            noise = max(scatter_of_steps(one.steps), _LEAST_CURVE_NOISE * one.schedule.scale)
            total += float(np.nansum((one.responses - curve) ** 2)) / (2 * noise**2)
        return total


def people_of(data: Trials, model: COIN, space: Space, aside: Booleans) -> list[Problem]:
    """Return each person's problem, without the responses that are set aside."""
    cue = model.cue_column(data.table)
    responses = np.where(aside, np.nan, data.response)
    problems = []
    for name, (first, end) in zip(data.participants, data.stretches, strict=True):
        try:
            schedule = Schedule.of(data.table.iloc[first:end], cue)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        problems.append(Problem(name, [Series(schedule, responses[first:end])], space))
    return problems


def estimate_each(
    problems: Sequence[Problem], seed: int, executor: Executor | None
) -> list[list[Estimate]]:
    """Return each problem's estimates from `SEEDS` seeds, the most probable first."""
    jobs = [(one, child_seed(seed, one.name, n)) for one in problems for n in range(SEEDS)]
    found = attempt_all(_estimate, jobs, executor)
    return [
        sorted(found[first : first + SEEDS], key=lambda one: one.cost + one.prior_cost)
        for first in range(0, len(found), SEEDS)
    ]


def scored_one_step(problem: Problem, values: Mapping[str, float], seed: int) -> Filtered:
    """Predict a person's responses with runs enough for a score, and noise that no search met."""
    one_step = problem.one_step(values, child_seed(seed, "score"), RUNS_FOR_A_SCORE)
    if not np.isfinite(one_step.log_density[np.isfinite(problem.series[0].responses)]).all():
        raise InputError(f"{problem.name} has a response that the coin model finds impossible.")
    return one_step


def _estimate(job: tuple[Problem, int], report: ReportShare) -> Estimate:
    problem, seed = job
    axes = problem.axes
    point = search(problem.cost, axes, seed, report)
    values = axes.values(point)
    runs = RUNS_FOR_A_SCORE if problem.is_average else RUNS_FOR_A_PERSONS_CURVE
    curves = problem.curves(values, child_seed(seed, "score"), runs)
    one_step = None if problem.is_average else scored_one_step(problem, values, seed)
    cost = -np.nansum(one_step.log_density) if one_step else problem.squared_error(curves)
    return Estimate(values, float(cost), axes.prior_cost(point), np.concatenate(curves), one_step)
