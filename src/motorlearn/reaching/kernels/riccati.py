"""Optimal gains and value iteration, for many arms at once. R is the identity.

A fit needs thousands of these, and SciPy's solver would take most of its time.
"""

import numpy as np

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.compiled import inlined, kernel
from motorlearn.reaching.kernels.learner import MAX_GAIN

_STATES = 6
_MOST_NEWTON_STEPS = 60
_CONVERGED = 1e-7
"""Newton's method squares its error, so a step after one as small as this changes nothing."""


@kernel
def optimal_gains(arms: Floats, costs: Floats, forces: Floats, gains: Floats) -> None:
    """Set `gains` (arm, field, 2, 6) to the optimum of each arm in each of its fields.

    Args:
        arms: Mass, viscosity and time constant, as (arm, 3).
        costs: The diagonal of Q, as (arm, 6).
        forces: Fields, as (arm, field, 2, 4).
        gains: They are NaN where there is no optimum.
    """
    a = np.empty((_STATES, _STATES))
    value = np.empty((_STATES, _STATES))
    for arm in range(len(arms)):
        for field in range(forces.shape[1]):
            fill_dynamics(arms[arm], forces[arm, field], a)
            _solve_riccati(a, arms[arm, 2], costs[arm], value)
            _fill_gain(value, arms[arm, 2], gains[arm, field])


@kernel
def iterated_gains(
    arms: Floats, costs: Floats, forces: Floats, steps: Floats, wanted: Integers, gains: Floats
) -> None:
    """Set `gains` (arm, wanted, 2, 6) to those with which a learner begins the wanted trials.

    P starts at the optimum with no field. After each trial, with its field folded into A,

        P += step (A'P + PA + Q - PBB'P)        K = B'P

    Args:
        arms: Mass, viscosity and time constant, as (arm, 3).
        costs: The diagonal of Q, as (arm, 6).
        forces: Each trial's field, as (trial, 2, 4).
        steps: The step after each trial, as (arm, trial). It is 0 where nothing is learned.
        wanted: Some trials, in rising order.
        gains: All of an arm's are NaN if it diverges on any trial, wanted or not.
    """
    a = np.empty((_STATES, _STATES))
    p = np.empty((_STATES, _STATES))
    pa = np.empty((_STATES, _STATES))
    k = np.empty((2, _STATES))
    no_force = np.zeros((2, 4))
    for arm in range(len(arms)):
        tau = arms[arm, 2]
        fill_dynamics(arms[arm], no_force, a)
        _solve_riccati(a, tau, costs[arm], p)
        found = 0
        for trial in range(len(forces)):
            if found < len(wanted) and wanted[found] == trial:
                _fill_gain(p, tau, gains[arm, found])
                found += 1
            step = steps[arm, trial]
            if step == 0:
                continue
            fill_dynamics(arms[arm], forces[trial], a)
            _fill_gain(p, tau, k)
            for i in range(_STATES):
                for j in range(_STATES):
                    total = 0.0
                    for n in range(_STATES):
                        total += p[i, n] * a[n, j]
                    pa[i, j] = total
            for i in range(_STATES):
                for j in range(_STATES):
                    p[i, j] += step * (pa[i, j] + pa[j, i] - k[0, i] * k[0, j] - k[1, i] * k[1, j])
                p[i, i] += step * costs[arm, i]
        _fill_gain(p, tau, k)
        if not np.abs(k).sum() <= MAX_GAIN:  # What has once overflowed stays NaN.
            gains[arm] = np.nan


@inlined
def fill_dynamics(arm: Floats, force: Floats, a: Floats) -> None:
    """Set `a` to the A of `Arm.matrices`, for a mass, a viscosity and a time constant."""
    per_mass = 1 / arm[0]
    for i in range(_STATES):
        for j in range(_STATES):
            a[i, j] = 0.0
    for axis in range(2):
        for j in range(4):
            a[2 + axis, j] = force[axis, j] * per_mass
        a[axis, 2 + axis] = 1.0
        a[2 + axis, 2 + axis] -= arm[1] * per_mass
        a[2 + axis, 4 + axis] = per_mass
        a[4 + axis, 4 + axis] = -1 / arm[2]


@inlined
def _fill_gain(p: Floats, tau: float, k: Floats) -> None:
    """Set `k` to B'P. B only drives the actuators, by 1 / tau."""
    for axis in range(2):
        for i in range(_STATES):
            k[axis, i] = p[4 + axis, i] / tau


@kernel
def _solve_riccati(a: Floats, tau: float, cost: Floats, p: Floats) -> None:
    """Set `p` to the stabilising solution, by the sign of the Hamiltonian matrix.

    With H = [A, -BB'; -Q, -A'], Newton's iteration W <- (cW + (cW)^-1) / 2 tends to its sign, and
    then W12 P = -(W11 + I) (Roberts 1980, Int J Control 32:677). c, which gives cW a determinant of
    1, makes the first steps long.
    """
    size = 2 * _STATES
    w = np.zeros((size, size))
    inverse = np.empty((size, size))
    for i in range(_STATES):
        for j in range(_STATES):
            w[i, j] = a[i, j]
            w[_STATES + i, _STATES + j] = -a[j, i]
        w[_STATES + i, i] = -cost[i]
    for axis in range(2):
        w[4 + axis, _STATES + 4 + axis] = -1 / tau**2

    for _ in range(_MOST_NEWTON_STEPS):
        scale = _invert(w, inverse) ** (-1 / size)
        change = total = 0.0
        for i in range(size):
            for j in range(size):
                new = (scale * w[i, j] + inverse[i, j] / scale) / 2
                change += abs(new - w[i, j])
                total += abs(new)
                w[i, j] = new
        if not change > _CONVERGED * total:
            break

    of_w12 = np.empty((_STATES, _STATES))
    _invert(w[:_STATES, _STATES:].copy(), of_w12)
    for i in range(_STATES):
        for j in range(i + 1):
            total = of_w12[i, j] + of_w12[j, i]
            for n in range(_STATES):
                total += of_w12[i, n] * w[n, j] + of_w12[j, n] * w[n, i]
            p[i, j] = p[j, i] = -total / 2


@kernel
def _invert(matrix: Floats, inverse: Floats) -> float:
    """Set `inverse` by Gauss-Jordan elimination with pivoting, and return |determinant|."""
    size = len(matrix)
    both = np.zeros((size, 2 * size))
    for i in range(size):
        for j in range(size):
            both[i, j] = matrix[i, j]
        both[i, size + i] = 1.0
    pivot_row = np.empty(2 * size)
    determinant = 1.0
    for column in range(size):
        best = column
        for i in range(column + 1, size):
            if abs(both[i, column]) > abs(both[best, column]):
                best = i
        pivot = both[best, column]
        determinant *= abs(pivot)
        for j in range(2 * size):
            pivot_row[j] = both[best, j] / pivot
            both[best, j] = both[column, j]
        for i in range(size):
            factor = both[i, column]
            for j in range(2 * size):
                both[i, j] -= factor * pivot_row[j]
        for j in range(2 * size):
            both[column, j] = pivot_row[j]
    for i in range(size):
        for j in range(size):
            inverse[i, j] = both[i, size + j]
    return determinant
