"""Least-squares exponentials, for thousands of resampled curves at once.

    y(n) = asymptote + (start - asymptote) (1 - rate)^n

For a given rate, y is linear in the asymptote and the start, so those have a closed form. That
leaves one dimension, which is searched on a fine grid by matrix products, with a parabola through
the best three points. No starting value is needed, and there is no local optimum to fall into.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from motorlearn.core.arrays import Floats, Integers

PARAMETERS = ("rate", "asymptote", "start")

_LOGITS = np.linspace(-9, 7, 321)
"""Rates from 0.0001 to 0.999. The parabola finds a rate to about 0.05% of itself."""
RATES = (float(expit(_LOGITS[0])), float(expit(_LOGITS[-1])))
_TINY = 1e-300


class _Sums(NamedTuple):
    """Sums over a curve's known trials, of products of y, d = (1 - rate)^n and u = 1 - d."""

    uu: Floats
    ud: Floats
    dd: Floats
    yu: Floats
    yd: Floats

    @classmethod
    def of(cls, count: Floats, y: Floats, d: Floats, dd: Floats, yd: Floats) -> "_Sums":
        return cls(count - 2 * d + dd, d - dd, dd, y - yd, yd)

    def solved(self, limit: float, *, free_start: bool) -> tuple[Floats, Floats, Floats]:
        """Return the asymptote, the start, and the squared error but for a constant."""
        uu, ud, dd, yu, yd = self
        # The start's share of u is taken out first. With the start fixed at 0, there is none.
        per_dd = 1 / np.maximum(dd, _TINY) if free_start else np.zeros_like(dd)
        asymptote = (yu - ud * yd * per_dd) / np.maximum(uu - ud**2 * per_dd, _TINY)
        asymptote = asymptote.clip(-limit, limit)
        start = (yd - asymptote * ud) * per_dd
        error = asymptote * (asymptote * uu - 2 * yu) - start**2 * dd
        return asymptote, start, error


def fit_exponentials(n: Integers, curves: Floats, limit: float, *, free_start: bool) -> Floats:
    """Return the `PARAMETERS` of each curve, as (curve, parameter).

    Args:
        n: How many trials of learning came before each point.
        curves: The responses, as (curve, point), with NaN for missing ones.
        limit: The largest size that an asymptote may have.
        free_start: Whether the start is fitted too. Otherwise it is 0.
    """
    known = np.isfinite(curves).astype(float)
    y = np.nan_to_num(curves)
    totals = (known.sum(axis=1, keepdims=True), y.sum(axis=1, keepdims=True))

    d = _remaining(_LOGITS, n).T
    with np.errstate(over="ignore"):  # Where no point is left to fit, the limit takes over.
        on_grid = _Sums.of(*totals, known @ d, known @ d**2, y @ d)
        *_, errors = on_grid.solved(limit, free_start=free_start)
        logits = _lowest_point(errors)
        d = _remaining(logits, n)
        sums = (np.vecdot(a, b)[:, None] for a, b in ((known, d), (known, d**2), (y, d)))
        asymptote, start, _ = _Sums.of(*totals, *sums).solved(limit, free_start=free_start)
    return np.column_stack([expit(logits), asymptote, start])


def exponential(
    n: Integers, rate: float | Floats, asymptote: float | Floats, start: float | Floats
) -> Floats:
    """Return the curve after n trials."""
    return np.asarray(asymptote + (start - asymptote) * (1 - rate) ** n)


def _remaining(logits: Floats, n: Integers) -> Floats:
    """Return (1 - rate)^n, as (rate, point). Below e^-300 it would only slow the arithmetic."""
    return np.asarray(np.exp(np.outer(np.log(expit(-logits)), n).clip(min=-300)))


def _lowest_point(errors: Floats) -> Floats:
    """Return the logit at which each row of errors is least, between the points of the grid."""
    best = errors.argmin(axis=1)
    middle = best.clip(1, len(_LOGITS) - 2)
    left, centre, right = (errors[np.arange(len(errors)), middle + step] for step in (-1, 0, 1))
    shift = (left - right) / np.maximum(2 * (left - 2 * centre + right), _TINY)
    spacing = _LOGITS[1] - _LOGITS[0]
    return np.asarray(_LOGITS[best] + np.where(best == middle, shift, 0) * spacing)
