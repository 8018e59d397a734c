"""A cheap stand-in for the likelihood of summaries, learned from simulated runs."""

from itertools import combinations_with_replacement

import numpy as np

from motorlearn.core.arrays import Floats

_MISFITS = np.geomspace(1e-3, 1e3, 49)
"""Candidate variances to add, as multiples of each summary's own. The least only regularises."""
_SHAPE_FLOOR = 1e-8


class Surrogate:
    """A Gaussian likelihood: summaries are a cubic in the parameters, plus correlated noise.

    The noise is the cubic's residual, so a poor approximation widens the likelihood. So does a
    model that misses the data: a misfit variance is fitted alongside, by maximum likelihood.
    """

    def __init__(self, points: Floats, summaries: Floats, observed: Floats) -> None:
        count, dimensions = points.shape
        self._centre = points.mean(axis=0)
        shape = np.atleast_2d(np.cov(points.T)) + _SHAPE_FLOOR * np.eye(dimensions)
        self._whiten = np.linalg.inv(np.linalg.cholesky(shape)).T
        self._terms = np.array(list(combinations_with_replacement(range(dimensions + 1), 3))).T
        white = self._white(points)
        self._reach = np.quantile((white**2).sum(axis=1), 0.999)

        # Orthonormal features make each coefficient's noise that of one summary.
        features = self._features(white)
        sizes, axes = np.linalg.eigh(features.T @ features)
        kept = sizes > 1e-10 * sizes[-1]
        orthonormal = axes[:, kept] / np.sqrt(sizes[kept])
        features = features @ orthonormal
        middle = summaries.mean(axis=0)
        coefficients = features.T @ (summaries - middle)
        residuals = summaries - middle - features @ coefficients
        scale = np.maximum(residuals.std(axis=0), 1e-6)
        residuals /= scale
        variances, rotation = np.linalg.eigh(residuals.T @ residuals / (count - kept.sum()))
        coefficients = coefficients / scale @ rotation
        target = (observed - middle) / scale @ rotation

        totals = np.maximum(variances, 0)[:, None] + _MISFITS
        misses = (features @ coefficients - target) ** 2 @ (1 / totals)
        best = np.argmin(misses.min(axis=0) + np.log(totals).sum(axis=0))
        self.misfit = float(_MISFITS[best])

        # Directions no stronger than pure noise would give are dropped: kept, their ripples
        # would pass for information and narrow the intervals.
        spread = np.sqrt(totals[:, best])
        left, strength, right = np.linalg.svd(coefficients / spread, full_matrices=False)
        noise = np.sqrt(len(coefficients)) + np.sqrt(np.sum(variances / totals[:, best]))
        real = strength > noise
        self._coefficients = orthonormal @ (left[:, real] * strength[real])
        self._target = right[real] @ (target / spread)

    def __call__(self, points: Floats) -> Floats:
        """Return the log likelihood; minus infinity where the cubic would be extrapolated."""
        white = self._white(points)
        misses = self._features(white) @ self._coefficients - self._target
        trusted = np.einsum("ij,ij->i", white, white) <= self._reach
        return np.where(trusted, -0.5 * np.einsum("ij,ij->i", misses, misses), -np.inf)

    def _white(self, points: Floats) -> Floats:
        return np.asarray((points - self._centre) @ self._whiten)

    def _features(self, white: Floats) -> Floats:
        factors = np.vstack([np.ones(len(white)), white.T])
        first, second, third = self._terms
        return np.asarray((factors[first] * factors[second] * factors[third]).T)
