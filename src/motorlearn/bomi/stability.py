"""Whether, and with what time step, the HML learner's loop is stable on an interface."""

from typing import NamedTuple

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.models.hml import HML
from motorlearn.core.arrays import Floats

NOMINAL_TIME_STEP: float = HML.model_fields["dt"].default


class Judgement(NamedTuple):
    """An interface, as seen by a typical learner who has learned all that its synergies allow."""

    joints: int
    synergies: int
    error_floor: float
    growth_rate: float
    longest_time_step: float
    within_theorem: bool
    radius: Floats
    nearest: Floats
    """How near each row of the learner's map can come to C's."""


def judge(interface: Interface) -> Judgement:
    """Judge an interface with HML's default parameters."""
    default = {parameter.name: parameter.default for parameter in HML.parameters}
    c, learned = interface.cursor_map, interface.learnable_map()
    loop = (c, learned, default["eta"], default["mu"], default["k_p"])
    radius, nearest = convergence_radius(c, default["mu"]), np.linalg.norm(c - learned, axis=1)
    return Judgement(
        interface.joints,
        interface.used,
        round(interface.error_floor(), 12),
        round(growth_rate(*loop), 12),
        longest_time_step(*loop),
        bool((nearest < radius).all()),
        radius,
        nearest,
    )


def convergence_radius(cursor_map: Floats, mu: float) -> Floats:
    """Return Theorem 1's radius for each row of C: how near Chat's row must start.

    It is min(mu, theta), for the smallest positive root theta of
    theta^3 - (2c + 1) theta^2 + (c^2 + 2c + mu) theta - c^2, where c is the row's length.
    The theorem treats the cursor's axes apart, so `growth_rate` is the test to rely on.
    """
    radii = []
    for c in np.linalg.norm(cursor_map, axis=1):
        roots = np.roots([1, -(2 * c + 1), c**2 + 2 * c + mu, -(c**2)])
        radii.append(min(mu, *roots.real[(np.abs(roots.imag) < 1e-7) & (roots.real > 0)]))
    return np.array(radii)


def growth_rate(cursor_map: Floats, estimate: Floats, eta: float, mu: float, k_p: float) -> float:
    """Return the loop's largest real eigenvalue part with Chat frozen. Below 0 it is stable."""
    return float(_eigenvalues(cursor_map, estimate, eta, mu, k_p).real.max())


def longest_time_step(
    cursor_map: Floats, estimate: Floats, eta: float, mu: float, k_p: float
) -> float:
    """Return the longest Euler step that keeps that loop stable; 0 if the loop itself is not."""
    modes = np.r_[_eigenvalues(cursor_map, estimate, eta, mu, k_p), -eta * mu]
    return max(0.0, float((-2 * modes.real / np.maximum(np.abs(modes) ** 2, 1e-300)).min()))


def _eigenvalues(
    cursor_map: Floats, estimate: Floats, eta: float, mu: float, k_p: float
) -> np.ndarray:
    # The state is (w, g - x), for u = Chat' w.
    one = np.eye(2)
    loop = np.block(
        [
            [-eta * (estimate @ estimate.T + mu * one), eta * k_p * one],
            [-cursor_map @ estimate.T, 0 * one],
        ]
    )
    return np.linalg.eigvals(loop)
