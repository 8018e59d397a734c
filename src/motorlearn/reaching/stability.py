"""Whether a gain withstands motor noise and hidden dynamics: Theorem 3, and the exact test."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.reaching.kernels.arm import HIDDEN_DRIFT, HIDDEN_NOISE, Arm
from motorlearn.reaching.optimal import Problem

_LARGEST_SEARCHED = 1e6


class Certificate(NamedTuple):
    """Theorem 3's sufficient condition, alpha1 > 0 and (gamma^2 + alpha2) g^2 < alpha1.

    `largest_uncertainty_gain` is None where no gain is certified.
    """

    alpha1: float
    alpha2: float
    largest_uncertainty_gain: float | None
    certified: bool


def noise_margin(arm: Arm, problem: Problem) -> float:
    """Return min eig(Q + K'(R - S)K). If positive, the optimal gain tolerates the motor noise."""
    return _margins(arm, problem, 1)[0]


def certificate(arm: Arm, problem: Problem) -> Certificate:
    """Apply Theorem 3 to the robust optimal gain and the arm's hidden dynamics."""
    if not problem.robustness:
        raise InputError("Theorem 3's certificate is for a robust learner. Set robustness_gain.")
    alpha1, alpha2 = _margins(arm, problem, 2)
    if alpha1 <= 0:
        return Certificate(alpha1, alpha2, None, False)
    # V0 = gamma0^2 T |s|^2 / 2 meets Assumption 1 with g^2 = gamma0^2 |D3'D3 + D4'D4| / 2T.
    spread = np.linalg.norm(sum(d.T @ d for d in HIDDEN_NOISE), 2) / (2 * arm.uncertainty_time)
    largest = math.sqrt(alpha1 / ((1 / problem.robustness + alpha2) * spread))
    return Certificate(alpha1, alpha2, largest, arm.uncertainty_gain < largest)


def mean_square_growth(arm: Arm, problem: Problem, gain: Floats | None = None) -> float:
    """Return the fastest growth rate, per second, of the second moments under a gain.

    The loop is mean-square stable exactly when it is negative. The default gain is the optimum.
    """
    gain = problem.solve().gain if gain is None else gain
    # With z = (x, s): dz = drift z dt + sum N z dW.
    command = np.hstack([-gain, arm.uncertainty_gain * np.eye(2)])
    b = np.vstack([problem.b, np.zeros((2, 2))])
    drift = b @ command
    drift[:6, :6] += problem.a
    drift[6:, 6:] += HIDDEN_DRIFT / arm.uncertainty_time
    noises = np.zeros((4, 8, 8))
    noises[:2] = b @ arm.noise_matrices() @ command
    noises[2:, 6:, 4:6] = HIDDEN_NOISE / arm.uncertainty_time
    one = np.eye(8)
    moments = np.kron(one, drift) + np.kron(drift, one) + sum(np.kron(n, n) for n in noises)
    return float(np.linalg.eigvals(moments).real.max())


def uncertainty_boundary(arm: Arm, problem: Problem) -> float | None:
    """Return the `uncertainty_gain` at which the optimal loop loses mean-square stability.

    None means that motor noise alone makes it unstable.
    """
    gain = problem.solve().gain

    def growth(uncertainty: float) -> float:
        return mean_square_growth(arm._replace(uncertainty_gain=uncertainty), problem, gain)

    if growth(0.0) >= 0:
        return None
    if growth(_LARGEST_SEARCHED) < 0:
        return math.inf
    return float(brentq(growth, 0.0, _LARGEST_SEARCHED, xtol=1e-9, maxiter=200))


def _margins(arm: Arm, problem: Problem, times: int) -> tuple[float, float]:
    """Return min eig(Q + K'(R - times S)K) and max eig(times S), for S = sum G'B'PBG."""
    p, k = problem.solve()
    s = times * sum(g.T @ problem.b.T @ p @ problem.b @ g for g in arm.noise_matrices())
    decay = problem.q + k.T @ (problem.r - s) @ k
    return float(np.linalg.eigvalsh(decay)[0]), float(np.linalg.eigvalsh(s)[-1])
