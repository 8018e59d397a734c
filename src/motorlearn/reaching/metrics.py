"""Measures of feedback gains. Each takes one 2 x 6 gain, or any stack of them as (..., 2, 6)."""

import numpy as np

from motorlearn.core.arrays import Floats

CM_A_METRE = 100
CONVERGED = 0.02
"""The gain error below which a learner counts as having reached the optimum.

It is a judgement. After 50 trials the default learner is within 0.7% in both of the paper's fields.
"""


def gain_norm(gain: Floats) -> Floats:
    """Return the spectral norm: the root of the larger eigenvalue of K K'.

    That matrix is 2 x 2, so a formula gives its eigenvalues much sooner than a decomposition.
    """
    x_row, y_row = gain[..., 0, :], gain[..., 1, :]
    xx = np.einsum("...i,...i", x_row, x_row)
    yy = np.einsum("...i,...i", y_row, y_row)
    xy = np.einsum("...i,...i", x_row, y_row)
    norm: Floats = np.sqrt((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy))
    return norm


def gain_error(gain: Floats, optimum: Floats) -> Floats:
    """Return a gain's distance from the optimum, |K - K*| / |K*|, in the spectral norm."""
    return gain_norm(gain - optimum) / gain_norm(optimum)


def gain_adaptation(gain: Floats, baseline: Floats, optimum: Floats) -> Floats:
    """Return how far a gain has gone along the line from one baseline (0) to one optimum (1)."""
    whole_way = optimum - baseline
    projection = ((gain - baseline) * whole_way).sum(axis=(-2, -1))
    share: Floats = projection / (whole_way * whole_way).sum()
    return share


def stiffness_ellipse(gain: Floats, points: int = 181) -> Floats:
    """Return the restoring command for a unit displacement in each direction.

    Returns:
        The ellipse in N/m, as (..., axis, point). Its last point is its first.
    """
    angle = np.linspace(0, 2 * np.pi, points)
    stiffness = gain[..., :2]
    ellipse: Floats = stiffness @ np.array([np.cos(angle), np.sin(angle)])
    return ellipse
