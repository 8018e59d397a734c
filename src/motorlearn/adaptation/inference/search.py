"""Finding each unit's best parameters: many starts, refined together.

A cost can have several local optima. So many points are scattered about the defaults, and the best
few are each followed downhill. All starts of all units take their steps at once, as arrays that
lead with the dimensions (unit, start), which costs one call of the likelihood a step.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from motorlearn.adaptation.likelihood.coordinates import MARGIN, PRIOR_SD
from motorlearn.adaptation.likelihood.interface import Derivatives, Likelihood
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.seeds import stream

# These counts are judgements, which trade time against the risk of missing the best optimum. They
# are multiples of eight, because the compiled filter computes eight points as quickly as one.
CANDIDATES = 256
STARTS = 8
LEAST_SQUARES_STARTS = 32  # Least squares has more local optima.

# The damping, and the factors that change it after a step. These affect only the speed.
_FIRST_DAMPING = 0.1
_DAMPING_LIMITS = (1e-9, 1e12)
_AFTER_A_GOOD_STEP = 0.25
_AFTER_A_POOR_STEP = 2.0
_AFTER_A_FAILED_STEP = 6.0
_LEAST_CURVATURE = 1e-4
"""Every axis is damped as if it had at least this share of the median axis's curvature."""

_TOLERANCE = 1e-11
"""A start has converged once its step promises to gain less than this share of its cost."""
_SLOWEST_CATCHING_UP = 1e-4
"""It is abandoned once its step promises less than this share of its gap to the best start."""
_HUGE = 1e300
"""Stands for an infinite cost in a difference, where two infinities would give NaN."""

Objective: TypeAlias = Callable[[Floats, Integers], Derivatives]
"""Takes points (unit, start, axis) and the numbers of their units, as `Likelihood.derivatives`."""


class Optima(NamedTuple):
    """Where the starts ended: points (unit, start, axis) and costs, with each unit's best first."""

    points: Floats
    costs: Floats

    @property
    def best(self) -> Floats:
        """Each unit's best point, as (unit, axis)."""
        return self.points[:, 0]


def best_fit(likelihood: Likelihood, seed: int) -> Optima:
    """Minimise each unit's cost within the cube."""
    count = LEAST_SQUARES_STARTS if likelihood.least_squares else STARTS
    return minimise(likelihood.derivatives, starting_points(likelihood, seed, count))


def starting_points(likelihood: Likelihood, seed: int, count: int = STARTS) -> Floats:
    """Return each unit's best `count` among draws from the prior, as (unit, start, axis)."""
    coordinates = likelihood.coordinates
    draws = stream(seed, "starts").standard_normal((CANDIDATES, likelihood.size))
    draws[0] = 0  # The defaults themselves are a candidate.
    candidates = coordinates.unbounded_to_cube(coordinates.centre + PRIOR_SD * draws)
    cube = np.tile(candidates, (len(likelihood), 1, 1))

    # What can be guessed is not drawn. With its noise far off, for instance, a point's cost would
    # say nothing about its other parameters.
    guesses = likelihood.guesses()
    guessed = coordinates.named_to_cube(guesses).clip(MARGIN, 1 - MARGIN)
    for axis, name in enumerate(coordinates.parameter_names):
        if name in guesses:
            cube[..., axis] = guessed[..., axis, None]

    costs = likelihood.cost(cube)
    if np.isinf(costs).all(axis=1).any():
        raise InputError(
            "The model gives no finite prediction anywhere that was tried. Check its update for a "
            "division by zero or a growing state, and its parameters' ranges."
        )
    best = np.argsort(costs, axis=1)[:, :count]
    return np.take_along_axis(cube, best[..., None], axis=1)


def minimise(
    objective: Objective, starts: Floats, box: tuple[float, float] = (0, 1), most_steps: int = 300
) -> Optima:
    """Follow every start downhill, by the method of Levenberg and Marquardt.

    With the gradient g and the information I, a step solves

        (I + λ diag I) step = -g

    For a small damping λ that is Newton's step (Fisher scoring, if I is the Fisher information).
    For a large one it is a short step downhill. A step is taken only if it lowers the cost. Each
    start has its own λ, which falls while steps gain about what they promise, and otherwise rises.

    See Marquardt (1963), Journal of the Society for Industrial and Applied Mathematics 11:431-441.

    Args:
        objective: The cost with its derivatives.
        starts: Where to begin, as (unit, start, axis).
        box: The lowest and the highest position on every axis.
        most_steps: When to stop, even if some starts are still moving.
    """
    points = starts.copy()
    current = objective(points, np.arange(len(points)))
    damping = np.full(current.cost.shape, _FIRST_DAMPING)
    moving = np.isfinite(current.cost)
    for _ in range(most_steps):
        units = np.flatnonzero(moving.any(axis=1))  # The others need not be computed again.
        if not len(units):
            break
        old = Derivatives(*(array[units] for array in current))
        step = _damped_step(points[units], old, damping[units], box)
        proposed = (points[units] + step).clip(*box)
        new = objective(proposed, units)

        gain = old.cost - np.minimum(new.cost, _HUGE)
        better = (gain > 0) & moving[units]
        positions, better_starts = np.nonzero(better)
        taken = (units[positions], better_starts)
        points[taken] = proposed[better]
        for array, new_array in zip(current, new, strict=True):
            array[taken] = new_array[better]

        promised = -0.5 * (step * old.gradient).sum(axis=-1)  # What Newton's step would gain.
        damping[units] = _next_damping(damping[units], gain, promised)
        gap = np.minimum(old.cost, _HUGE) - old.cost.min(axis=1, keepdims=True)
        moving[units] &= promised > _TOLERANCE * np.abs(old.cost) + _SLOWEST_CATCHING_UP * gap
    order = np.argsort(current.cost, axis=1)
    points = np.take_along_axis(points, order[..., None], axis=1)
    return Optima(points, np.take_along_axis(current.cost, order, axis=1))


def _damped_step(
    points: Floats, derivatives: Derivatives, damping: Floats, box: tuple[float, float]
) -> Floats:
    """Solve for the step. An axis that presses against a wall of the box is left out of it."""
    low, high = box
    gradient = derivatives.gradient
    free = ~(((points <= low) & (gradient > 0)) | ((points >= high) & (gradient < 0)))
    curvature = derivatives.information * (free[..., None] & free[..., None, :])
    diagonal = np.diagonal(derivatives.information, axis1=-2, axis2=-1)
    # The floor keeps a parameter that has almost no effect here from leaping to its bound, and its
    # last term keeps the equations solvable where none has any.
    floor = _LEAST_CURVATURE * np.median(diagonal, axis=-1, keepdims=True) + 1e-100
    added = damping[..., None] * (diagonal + floor)
    damped = curvature + np.eye(points.shape[-1]) * added[..., None]
    return np.linalg.solve(damped, -(gradient * free)[..., None])[..., 0]


def _next_damping(damping: Floats, gain: Floats, promised: Floats) -> Floats:
    """Lower the damping after a step that gained over half its promise, and otherwise raise it."""
    factor = np.where(gain > 0, _AFTER_A_POOR_STEP, _AFTER_A_FAILED_STEP)
    factor[gain > 0.5 * promised] = _AFTER_A_GOOD_STEP
    return np.clip(damping * factor, *_DAMPING_LIMITS)
