"""The search for the best parameters on a noisy, rough surface.

The cost is estimated from a few runs, and a small change in a parameter gives quite another
estimate. So there are no useful gradients, and the best value that a search meets is mostly luck.
CMA-ES needs only ranks, and the average of its last means is steadier than any one point.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from cmaes import CMA
from scipy.special import expit, logit

from motorlearn.adaptation.coin.model import COIN
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map
from motorlearn.core.parameters import Parameter, find
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space

Cost: TypeAlias = Callable[[int, Mapping[str, float]], float]
"""Estimates the cost of some values, with the noise of a seed."""


class Prior(NamedTuple):
    """A normal prior, on the parameter's scale, with its centre as a plain value."""

    centre: float
    sd: float


PRIORS = {
    "sigma_q": Prior(0.06, 1.0),
    "mu_a": Prior(0.92, 1.2),
    "sigma_a": Prior(0.003, 2.5),
    "sigma_d": Prior(0.004, 1.5),
    "alpha": Prior(30, 3.0),
    "rho": Prior(0.2, 2.0),
    "sigma_m": Prior(0.1, 0.4),
    "bias": Prior(0.0, 0.04),
    "sigma_b": Prior(0.03, 1.5),
}
"""Judgements that span the paper's single people. The data set the centre of sigma_m."""

# The effort trades time against how closely two seeds agree. Spreads are in the priors' SDs.
FIRST_POINTS = 80
POPULATION = 12
GENERATIONS = 32
AVERAGED_GENERATIONS = 8
_FIRST_SPREAD = 0.8
_FIRST_SPREAD_OF_MOTOR_NOISE = 0.16
_BEST_FIRST_POINTS = 4
_FIRST_STEP = 0.4
_PENALTY = 10.0
"""The cost of a point one SD outside its range, which turns the search back."""

TO_SCALE: Mapping[str, Callable[..., Floats]] = {"log": np.log, "logit": logit, "linear": np.array}
_FROM_SCALE: Mapping[str, Callable[..., Floats]] = {
    "log": np.exp,
    "logit": expit,
    "linear": np.array,
}


def searched_space(model: COIN, space: Space) -> Space:
    """Hold what is not fitted at its default: alpha_e, and sigma_b unless it is asked for."""
    reasons = {"alpha_e": "No way to fit it has been tested."}
    if not model.fit_shifts:
        reasons["sigma_b"] = "The setting fit_shifts has it fitted."
    for name, reason in reasons.items():
        if find(space.declared, name) not in model.parameters:
            raise InputError(f"{name} is held at one value, so it cannot be bounded. {reason}")
    held = {name: find(space.declared, name).default for name in reasons}
    return Space(space.declared, {**held, **space.fixed})


@dataclass(frozen=True)
class Standardised:
    """The free parameters, each counted in SDs from the centre of its prior.

    Attributes:
        space: The free and the fixed parameters.
        centres: Centres in place of the priors' own.
    """

    space: Space
    centres: Mapping[str, float]

    def clipped(self, point: Floats) -> Floats:
        """Return the nearest point within the ranges."""
        ends = np.reshape([self._standardised(p, p.range) for p in self.space.free], (-1, 2))
        return np.asarray(np.clip(point, ends[:, 0], ends[:, 1]))

    def values(self, point: Floats) -> dict[str, float]:
        """Return every parameter's value at a point, within its range."""
        values = dict(self.space.fixed)
        for p, distance in zip(self.space.free, point, strict=True):
            value = _FROM_SCALE[p.scale](self._centre(p) + distance * PRIORS[p.name].sd)
            values[p.name] = float(np.clip(value, *p.range))
        return {p.name: values[p.name] for p in self.space.declared}

    def prior_cost(self, point: Floats) -> float:
        """Return minus the log prior, with a penalty outside the ranges."""
        inside = self.clipped(point)
        return float(inside @ inside / 2 + _PENALTY * np.sum((point - inside) ** 2))

    def _centre(self, p: Parameter) -> Floats:
        return TO_SCALE[p.scale](self.centres.get(p.name, PRIORS[p.name].centre))

    def _standardised(self, p: Parameter, values: tuple[float, float]) -> Floats:
        return (TO_SCALE[p.scale](values) - self._centre(p)) / PRIORS[p.name].sd


def search(cost: Cost, axes: Standardised, seed: int, report: Callable[[float], None]) -> Floats:
    """Return the point with about the least cost, priors included. Score it with fresh noise."""
    names = [parameter.name for parameter in axes.space.free]
    if not names:
        return np.empty(0)

    def costs(points: Floats, generation: int) -> Floats:
        # Points that compete meet the same noise, and the next generation meets another.
        estimate = partial(cost, child_seed(seed, "generation", generation))
        found = np.array(list(parallel_map(estimate, map(axes.values, points))))
        report((FIRST_POINTS + generation * POPULATION) / (FIRST_POINTS + GENERATIONS * POPULATION))
        return np.asarray(np.nan_to_num(found, nan=np.inf) + list(map(axes.prior_cost, points)))

    spreads = np.where(np.equal(names, "sigma_m"), _FIRST_SPREAD_OF_MOTOR_NOISE, _FIRST_SPREAD)
    deviations = stream(seed, "first points").normal(0, spreads, (FIRST_POINTS, len(names)))
    deviations[0] = 0
    points = axes.clipped(axes.clipped(np.zeros(len(names))) + deviations)
    start = points[np.argsort(costs(points, 0))[:_BEST_FIRST_POINTS]].mean(axis=0)

    spare_axes = max(0, 2 - len(names))  # CMA-ES needs two, and a spare one does no harm.
    strategy = CMA(
        np.pad(start, (0, spare_axes)),
        _FIRST_STEP,
        population_size=POPULATION,
        seed=child_seed(seed, "strategy"),
    )
    means = []
    for generation in range(1, GENERATIONS + 1):
        asked = np.array([strategy.ask() for _ in range(POPULATION)])
        ranks = costs(asked[:, : len(names)], generation).argsort().argsort()
        strategy.tell(list(zip(asked, ranks, strict=True)))
        means.append(strategy.mean[: len(names)].copy())
    return axes.clipped(np.mean(means[-AVERAGED_GENERATIONS:], axis=0))
