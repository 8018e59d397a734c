"""Derivatives of any likelihood's cost by finite differences, to check exact ones against."""

import numpy as np

from motorlearn.adaptation.likelihood.interface import EVERY_UNIT, Derivatives

_DIFFERENCE_STEP = 1e-4
"""About the fourth root of a float's precision, which suits second differences."""


def by_finite_differences(likelihood, cube, units=EVERY_UNIT):
    """Estimate derivatives from the costs at the corners of a small square in each pair of axes.

    With steps of h, the second derivative by axes i and j is

        [f(+i +j) - f(+i -j) - f(-i +j) + f(-i -j)] / 4h²

    For i = j the first and last corners lie 2h to either side, and give the gradient too.
    """
    h = _DIFFERENCE_STEP
    centre = cube.clip(2 * h, 1 - 2 * h)  # A model need not work outside the cube.
    steps = h * np.eye(likelihood.size)
    i, j = np.triu_indices(likelihood.size)

    def costs_at(offsets):
        points = (centre[:, :, None] + offsets).clip(0, 1)
        costs = likelihood.cost(points.reshape(len(cube), -1, likelihood.size), units)
        return costs.reshape(points.shape[:-1])

    both_up = costs_at(steps[i] + steps[j])
    both_down = costs_at(-steps[i] - steps[j])
    opposed = costs_at(steps[i] - steps[j]) + costs_at(steps[j] - steps[i])
    cost = likelihood.cost(cube, units)
    failed = ~np.isfinite(cost) | ~np.isfinite(both_up + both_down + opposed).all(axis=-1)
    for costs in (both_up, both_down, opposed):
        costs[failed] = 0

    hessian = np.empty((*cube.shape, likelihood.size))
    hessian[..., i, j] = hessian[..., j, i] = (both_up + both_down - opposed) / (4 * h**2)
    gradient = (both_up - both_down)[..., i == j] / (4 * h)
    gradient += np.matvec(hessian, cube - centre)  # From the square's centre back to a face.
    # Far from an optimum the cost can curve downwards. Keep how much it curves, but not which way.
    curvatures, directions = np.linalg.eigh(hessian)
    information = (directions * np.abs(curvatures)[..., None, :]) @ directions.mT
    return Derivatives(np.where(failed, np.inf, cost), gradient, information)
