"""Whether, and with what time step, the HML learner's loop is stable on an interface.

With its estimate Chat held still and no noise, the learner and the cursor are a linear system. The
steered part of the joint velocity is u = Chat' w for some w, and with the error e = g - x:

    dw/dt = -eta (Chat Chat' + mu I) w + eta k_p e
    de/dt = -C Chat' w

The rest of u only decays, at the rate eta mu. So all follows from four eigenvalues.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.paper import PUBLISHED
from motorlearn.core.arrays import Floats

_DIGITS = 12
"""Figures are rounded to this many places, so that mere rounding error shows as 0."""
_REAL_ROOT = 1e-7
"""A root counts as real if its imaginary part is less. A double root's has only half the digits."""
_TINY = 1e-300


class Learnability(NamedTuple):
    """An interface, as seen by a typical learner who has learned all that its synergies allow.

    Attributes:
        joints: How many joints it has.
        synergies: How many synergies the learner uses.
        error_floor: The forward model error that is left.
        growth_rate: The rate of the loop's least stable mode, in 1/s. Below 0 it is stable.
        longest_time_step: The seconds beyond which a simulation's step is unstable.
        within_theorem: Whether Theorem 1 of Kamboj et al. (2024) covers this learner.
        radius: For each row of C, how near that theorem needs the learner's row to be.
        nearest: How near each can come.
    """

    joints: int
    synergies: int
    error_floor: float
    growth_rate: float
    longest_time_step: float
    within_theorem: bool
    radius: Floats
    nearest: Floats


def learnability(interface: Interface) -> Learnability:
    """Assess an interface with HML's default parameters."""
    gains = {name: PUBLISHED[name][0] for name in ("eta", "mu", "k_p")}
    cursor_map = interface.cursor_map
    learned = interface.learnable_map()
    radius = convergence_radius(cursor_map, gains["mu"])
    nearest = np.linalg.norm(cursor_map - learned, axis=1)
    return Learnability(
        joints=interface.joints,
        synergies=interface.used,
        error_floor=round(interface.error_floor(), _DIGITS),
        growth_rate=round(growth_rate(cursor_map, learned, **gains), _DIGITS),
        longest_time_step=longest_time_step(cursor_map, learned, **gains),
        within_theorem=bool((nearest < radius).all()),
        radius=radius,
        nearest=nearest,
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
        positive = roots.real[(np.abs(roots.imag) < _REAL_ROOT) & (roots.real > 0)]
        radii.append(min(mu, *positive))
    return np.array(radii)


def growth_rate(cursor_map: Floats, estimate: Floats, eta: float, mu: float, k_p: float) -> float:
    """Return the largest real part of the loop's eigenvalues, for Chat held at `estimate`."""
    return float(_eigenvalues(cursor_map, estimate, eta, mu, k_p).real.max())


def longest_time_step(
    cursor_map: Floats, estimate: Floats, eta: float, mu: float, k_p: float
) -> float:
    """Return the longest Euler step that keeps that loop stable; 0 if the loop itself is not.

    A step multiplies the mode of an eigenvalue z by 1 + dt z, which shrinks it only while
    dt < -2 Re(z) / |z|^2.
    """
    modes = np.append(_eigenvalues(cursor_map, estimate, eta, mu, k_p), -eta * mu)
    limits = -2 * modes.real / np.maximum(np.abs(modes) ** 2, _TINY)
    return max(0.0, float(limits.min()))


def _eigenvalues(
    cursor_map: Floats, estimate: Floats, eta: float, mu: float, k_p: float
) -> NDArray[np.inexact]:
    identity = np.eye(2)
    loop = np.block(
        [
            [-eta * (estimate @ estimate.T + mu * identity), eta * k_p * identity],
            [-cursor_map @ estimate.T, np.zeros((2, 2))],
        ]
    )
    return np.linalg.eigvals(loop)
