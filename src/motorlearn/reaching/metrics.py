"""Measures of feedback gains. Each takes any stack of 2 x 6 gains."""

import numpy as np

from motorlearn.core.arrays import Floats

CONVERGED = 0.02
"""The gain error below which a learner counts as having reached the optimum."""


def gain_norm(gain: Floats) -> Floats:
    """Return the spectral norm, from the larger eigenvalue of the 2 x 2 matrix K K'."""
    x, y = gain[..., 0, :], gain[..., 1, :]
    xx, yy, xy = (np.einsum("...i,...i", a, b) for a, b in ((x, x), (y, y), (x, y)))
    norm: Floats = np.sqrt((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy))
    return norm


def gain_error(gain: Floats, optimum: Floats) -> Floats:
    """Return |K - K*| / |K*|."""
    return gain_norm(gain - optimum) / gain_norm(optimum)


def adaptation(gain: Floats, baseline: Floats, optimum: Floats) -> Floats:
    """Return how far a gain has gone along the line from the baseline (0) to the optimum (1)."""
    way = optimum - baseline
    share: Floats = ((gain - baseline) * way).sum(axis=(-2, -1)) / (way * way).sum()
    return share


def stiffness_ellipse(gain: Floats, points: int = 181) -> Floats:
    """Return the restoring command (x and y, point), in N/m, for displacements all around."""
    angle = np.linspace(0, 2 * np.pi, points)
    force: Floats = gain[..., :2] @ np.array([np.cos(angle), np.sin(angle)])
    return force
