"""Finding each unit's best parameters: many starts, refined together by Fisher scoring."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.compiler.loops import LANES
from motorlearn.adaptation.inference.coordinates import PRIOR_SD
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.wild import scatter
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.seeds import stream

CANDIDATES = 256
_TOLERANCE = 1e-11

Slopes = Callable[[Floats, Integers], tuple[Floats, Floats, Floats]]


class Optimum(NamedTuple):
    """Points (unit, start, axis) and their costs, each unit's best first."""

    points: Floats
    costs: Floats


def starting_points(problem: Problem, seed: int, count: int = LANES) -> Floats:
    """Return, for each unit, the best of many points that are scattered about the defaults."""
    coordinates = problem.coordinates
    draws = stream(seed, "starts").standard_normal((CANDIDATES, problem.size))
    draws[0] = 0
    cube = np.tile(coordinates.cube(coordinates.centre + PRIOR_SD * draws), (len(problem), 1, 1))
    # With its noise far off, a point's cost would say nothing about its other parameters.
    noise = np.array([scatter(y) or np.nanstd(y) for y in problem.responses()])
    guesses = {"motor_noise": noise, "state_noise": noise / 4, "bias": 0 * noise}
    guessed = np.broadcast_to(coordinates.cube_of(guesses), (len(problem), problem.size))
    for index, axis in enumerate(coordinates.axes):
        if axis.parameter.name in guesses:
            cube[..., index] = guessed[:, index, None].clip(0.01, 0.99)
    costs = problem.cost(cube)
    if np.isinf(costs).all(axis=1).any():
        raise InputError(
            "The model gives no finite prediction anywhere that was tried. Check its update for a "
            "division by zero or a growing state, and its parameters' ranges."
        )
    return np.take_along_axis(cube, np.argsort(costs, axis=1)[:, :count, None], axis=1)


def best_fit(problem: Problem, seed: int) -> Optimum:
    """Minimise each unit's cost. Least squares has more local optima, and gets more starts."""
    starts = starting_points(problem, seed, LANES if problem.filtered else 4 * LANES)
    return minimise(problem.slopes, starts)


def minimise(
    slopes: Slopes, starts: Floats, limits: tuple[float, float] = (0, 1), steps: int = 300
) -> Optimum:
    """Take Levenberg-Marquardt steps inside a box, from every start of every unit at once."""
    points, (low, high) = starts.copy(), limits
    costs, gradients, curvatures = slopes(points, np.arange(len(points)))
    damping = np.full(costs.shape, 0.1)
    moving, identity = np.isfinite(costs), np.eye(points.shape[-1])
    for _ in range(steps):
        if not len(units := np.flatnonzero(moving.any(axis=1))):
            break
        x, cost, gradient = points[units], costs[units], gradients[units]
        free = ~(((x <= low) & (gradient > 0)) | ((x >= high) & (gradient < 0)))
        curvature = curvatures[units] * (free[..., None] & free[..., None, :])
        diagonal = np.einsum("...ii->...i", curvatures[units])
        # The floor keeps a parameter that has almost no effect here from leaping to its bound.
        floor = 1e-4 * np.median(diagonal, axis=-1, keepdims=True) + 1e-100
        damped = curvature + identity * (damping[units, :, None] * (diagonal + floor))[..., None]
        step = np.linalg.solve(damped, -(gradient * free)[..., None])[..., 0]
        trial = (x + step).clip(low, high)
        new_cost, new_gradient, new_curvature = slopes(trial, units)
        gain = cost - np.minimum(new_cost, 1e300)
        promised = -0.5 * (step * gradient).sum(axis=-1)
        better = (gain > 0) & moving[units]
        rows, starts_of = np.nonzero(better)
        taken = (units[rows], starts_of)
        points[taken], costs[taken] = trial[better], new_cost[better]
        gradients[taken], curvatures[taken] = new_gradient[better], new_curvature[better]
        change = np.where(gain > 0.5 * promised, 0.25, np.where(gain > 0, 2.0, 6.0))
        damping[units] = (damping[units] * change).clip(1e-9, 1e12)
        behind = np.minimum(cost, 1e300) - cost.min(axis=1, keepdims=True)
        moving[units] &= promised > _TOLERANCE * np.abs(cost) + 1e-4 * behind
    order = np.argsort(costs, axis=1)
    return Optimum(np.take_along_axis(points, order[..., None], 1), np.sort(costs, axis=1))
