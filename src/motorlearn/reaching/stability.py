"""Whether a gain withstands motor noise and hidden dynamics.

There are two answers. Theorem 3 of Bian, Wolpert and Jiang (2020) gives conditions that are
sufficient but far from necessary: `noise_margin` and `certificate`. Since the loop is linear, there
is also an exact test: `mean_square_growth` and `uncertainty_boundary`. All are for continuous time.

Below, P and K are the problem's solution, and S = G1'B'PB G1 + G2'B'PB G2 is what the motor noise
adds to the cost of effort.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.reaching.kernels.arm import HIDDEN_DRIFT, HIDDEN_NOISE, NOISES, STATES, Arm
from motorlearn.reaching.optimal import Controller, Problem

# A loop that is still stable at this uncertainty gain counts as stable at any. The paper's own
# example loses stability near 1.
_LARGEST_UNCERTAINTY_GAIN = 1e6

# The parts of the whole loop's state: the arm's state x, and then the hidden state s.
_LOOP_SIZE = len(STATES) + len(HIDDEN_DRIFT)
_ARM = slice(0, len(STATES))
_ACTUATOR = slice(STATES.index("ax"), len(STATES))
_HIDDEN = slice(len(STATES), _LOOP_SIZE)


class Certificate(NamedTuple):
    """Theorem 3's sufficient condition: alpha1 > 0 and (gamma^2 + alpha2) g^2 < alpha1.

    It is a small-gain condition, in which g is the gain of the hidden dynamics from x to Delta.

    Attributes:
        alpha1: min eig(Q + K'(R - 2S)K), how surely the cost to go falls with no disturbance.
        alpha2: max eig(2S), what the motor noise adds to the effect of a disturbance.
        largest_uncertainty_gain: The `uncertainty_gain` below which the condition holds, or None
            if it holds for none.
        certified: Whether it holds for the arm's own.
    """

    alpha1: float
    alpha2: float
    largest_uncertainty_gain: float | None
    certified: bool


def noise_margin(arm: Arm, problem: Problem) -> float:
    """Return min eig(Q + K'(R - S)K). If positive, the optimal gain tolerates the motor noise."""
    optimum = problem.solve()
    return _least_decay(problem, optimum, _noise_cost(arm, problem, optimum))


def certificate(arm: Arm, problem: Problem) -> Certificate:
    """Apply Theorem 3 to the robust optimal gain and the arm's hidden dynamics."""
    if not problem.robustness:
        raise InputError("Theorem 3's certificate is for a robust learner. Set robustness_gain.")
    optimum = problem.solve()
    # The noise acts on u + Delta, and (u + Delta)'S(u + Delta) <= 2 u'Su + 2 Delta'S Delta.
    noise_cost = 2 * _noise_cost(arm, problem, optimum)
    alpha1 = _least_decay(problem, optimum, noise_cost)
    alpha2 = float(np.linalg.eigvalsh(noise_cost).max())
    if alpha1 <= 0:
        return Certificate(alpha1, alpha2, largest_uncertainty_gain=None, certified=False)

    # V0 = gamma0^2 T |s|^2 / 2 meets Assumption 1 with g^2 = gamma0^2 |D3'D3 + D4'D4| / 2T.
    hidden_noise = np.linalg.norm(sum(d.T @ d for d in HIDDEN_NOISE), 2)
    g_squared_at_unit_gain = hidden_noise / (2 * arm.uncertainty_time)
    gamma_squared = 1 / problem.robustness
    largest = math.sqrt(alpha1 / ((gamma_squared + alpha2) * g_squared_at_unit_gain))
    return Certificate(alpha1, alpha2, largest, certified=arm.uncertainty_gain < largest)


def mean_square_growth(arm: Arm, problem: Problem, gain: Floats | None = None) -> float:
    """Return the fastest growth rate, per second, of the loop's second moments.

    The loop is mean-square stable exactly when this is negative. With z = (x, s), it is
    dz = D z dt + sum N z dW, with one N for each noise. By Ito's rule Z = E[z z'] then follows the
    linear equation dZ/dt = D Z + Z D' + sum N Z N', whose eigenvalues are the growth rates.

    Args:
        arm: The arm, with its motor noise and hidden dynamics.
        problem: The control problem of that arm in a field.
        gain: A 2 x 6 feedback gain. By default the problem's optimum.
    """
    if gain is None:
        gain = problem.solve().gain
    command = np.hstack([-gain, arm.uncertainty_gain * np.eye(2)])  # u = -K x + gamma0 s
    b = np.zeros((_LOOP_SIZE, 2))
    b[_ARM] = problem.b

    drift = b @ command
    drift[_ARM, _ARM] += problem.a
    drift[_HIDDEN, _HIDDEN] += HIDDEN_DRIFT / arm.uncertainty_time
    noises = np.zeros((NOISES, _LOOP_SIZE, _LOOP_SIZE))
    noises[:2] = b @ arm.noise_matrices() @ command
    noises[2:, _HIDDEN, _ACTUATOR] = HIDDEN_NOISE / arm.uncertainty_time

    identity = np.eye(_LOOP_SIZE)
    from_drift = np.kron(identity, drift) + np.kron(drift, identity)
    from_noise = sum(np.kron(noise, noise) for noise in noises)
    return float(np.linalg.eigvals(from_drift + from_noise).real.max())


def uncertainty_boundary(arm: Arm, problem: Problem) -> float | None:
    """Return the `uncertainty_gain` at which the optimal loop loses mean-square stability.

    None means that motor noise alone makes it unstable, and infinity that no gain does.
    """
    gain = problem.solve().gain

    def growth(uncertainty_gain: float) -> float:
        return mean_square_growth(arm._replace(uncertainty_gain=uncertainty_gain), problem, gain)

    if growth(0.0) >= 0:
        return None
    if growth(_LARGEST_UNCERTAINTY_GAIN) < 0:
        return math.inf
    return float(brentq(growth, 0.0, _LARGEST_UNCERTAINTY_GAIN, xtol=1e-9, maxiter=200))


def _noise_cost(arm: Arm, problem: Problem, optimum: Controller) -> Floats:
    """Return S."""
    first, second = (
        g.T @ problem.b.T @ optimum.value @ problem.b @ g for g in arm.noise_matrices()
    )
    noise_cost: Floats = first + second
    return noise_cost


def _least_decay(problem: Problem, optimum: Controller, noise_cost: Floats) -> float:
    """Return the slowest that the cost to go can fall at |x| = 1, given the cost of the noise."""
    decay = problem.q + optimum.gain.T @ (problem.r - noise_cost) @ optimum.gain
    return float(np.linalg.eigvalsh(decay).min())
