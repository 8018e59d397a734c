"""A cheap stand-in for the likelihood of a recording's summaries, learned from simulated runs.

This is a synthetic likelihood (Wood 2010, Nature 466:1102), which takes a run's summaries s to be
Gaussian. Wood estimates their mean and covariance afresh, from many runs, at every point that is
visited. Here each point theta is run once, and a regression pools all the runs:

    s = f(theta) + noise,   f a cubic polynomial,   noise ~ N(0, R + misfit I)

With each summary in units of its own residual spread, R is the covariance of the residuals. Two
things then keep the likelihood from being too narrow:

- Where the cubic is a poor approximation, its error is part of the residuals.
- Where no theta reproduces the person, `misfit` grows to cover the gap.

The log likelihood is -|f(theta) - s_observed|^2 / 2, once both are divided by that noise.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats

_MISFITS = np.geomspace(1e-3, 1e3, 49)
"""The candidates for `misfit`, eight to a decade. The least only keeps R + misfit I invertible."""
_TRUSTED_SHARE = 0.999
"""A cubic goes wild outside its data, so it is trusted in the ellipsoid that holds this share."""
# These only prevent division by zero, where points or summaries do not vary in some direction.
_LEAST_POINT_VARIANCE = 1e-8
_LEAST_FEATURE_SHARE = 1e-10
_LEAST_SPREAD = 1e-6


class _Regression(NamedTuple):
    """The cubic, for summaries that are centred, scaled and rotated to have independent residuals.

    Attributes:
        coefficients: An array of (feature, summary).
        variances: Each summary's residual variance: the eigenvalues of R.
        observed: The person's summaries, in the same coordinates.
    """

    coefficients: Floats
    variances: Floats
    observed: Floats


class Surrogate:
    """The log likelihood of points of the unit cube. Make it from runs, and then call it.

    Args:
        points: The parameters that were run, as (run, axis).
        summaries: What each gave, as (run, summary).
        observed: The person's summaries.

    Attributes:
        misfit: The variance that was added to each summary, as a multiple of its own.
    """

    def __init__(self, points: Floats, summaries: Floats, observed: Floats) -> None:
        # Late rounds lie along a thin ridge. Whitening makes that a ball, so powers stay distinct.
        dimensions = points.shape[1]
        self._centre = points.mean(axis=0)
        covariance = np.atleast_2d(np.cov(points.T)) + _LEAST_POINT_VARIANCE * np.eye(dimensions)
        self._whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        white = self._whitened(points)
        self._trusted_squared_radius = np.quantile((white**2).sum(axis=1), _TRUSTED_SHARE)

        # Each term of degree up to 3 is a product of three factors from (1, theta_1, theta_2, ...).
        self._factors = np.array(list(combinations_with_replacement(range(dimensions + 1), 3))).T
        monomials = self._monomials(white)
        to_orthonormal = _orthonormalising(monomials)
        features = monomials @ to_orthonormal

        regression = _regress(features, summaries, observed)
        self.misfit = _likeliest_misfit(features, regression)
        coefficients, self._observed = _informative_part(regression, self.misfit)
        self._coefficients = to_orthonormal @ coefficients

    def __call__(self, points: Floats) -> Floats:
        """Return the log likelihood, up to a constant; minus infinity far from all the runs."""
        white = self._whitened(points)
        misses = self._monomials(white) @ self._coefficients - self._observed
        trusted = _squared_lengths(white) <= self._trusted_squared_radius
        return np.where(trusted, -0.5 * _squared_lengths(misses), -np.inf)

    def _whitened(self, points: Floats) -> Floats:
        return np.asarray((points - self._centre) @ self._whitening)

    def _monomials(self, white: Floats) -> Floats:
        """Return the cubic's terms, as (point, term)."""
        factors = np.vstack([np.ones(len(white)), white.T])
        first, second, third = self._factors
        return np.asarray((factors[first] * factors[second] * factors[third]).T)


def _orthonormalising(columns: Floats) -> Floats:
    """Return the matrix that mixes these columns into orthonormal ones, without any redundant.

    Least squares is then one product, and each coefficient is as noisy as a single run's summary.
    """
    sizes, axes = np.linalg.eigh(columns.T @ columns)
    kept = sizes > _LEAST_FEATURE_SHARE * sizes.max()
    return np.asarray(axes[:, kept] / np.sqrt(sizes[kept]))


def _regress(features: Floats, summaries: Floats, observed: Floats) -> _Regression:
    """Fit the summaries to orthonormal features of (run, feature), by least squares."""
    mean = summaries.mean(axis=0)
    coefficients = features.T @ (summaries - mean)
    residuals = summaries - mean - features @ coefficients
    spread = np.maximum(residuals.std(axis=0), _LEAST_SPREAD)
    residuals /= spread
    runs, fitted = features.shape
    variances, rotation = np.linalg.eigh(residuals.T @ residuals / (runs - fitted))
    return _Regression(
        coefficients=coefficients / spread @ rotation,
        variances=variances,
        observed=(observed - mean) / spread @ rotation,
    )


def _total_variances(regression: _Regression, misfit: float | Floats) -> Floats:
    """Return the eigenvalues of R + misfit I, as (summary, misfit)."""
    return np.maximum(regression.variances, 0)[:, None] + misfit  # Rounding can go below 0.


def _likeliest_misfit(features: Floats, regression: _Regression) -> float:
    """Return the misfit under which the person is likeliest, each at its best simulated point."""
    variances = _total_variances(regression, _MISFITS)
    squared_misses = (features @ regression.coefficients - regression.observed) ** 2
    chi_squared = squared_misses @ (1 / variances)  # (run, misfit)
    deviance = chi_squared.min(axis=0) + np.log(variances).sum(axis=0)
    return float(_MISFITS[np.argmin(deviance)])


def _informative_part(regression: _Regression, misfit: float) -> tuple[Floats, Floats]:
    """Keep the combinations of summaries that really depend on the parameters.

    The coefficients are noisy, so even a summary that depends on nothing gets a rippling cubic, and
    its ripples would pass for information and narrow the intervals. An m x n matrix of unit noise
    has singular values up to about sqrt(m) + sqrt(n), so no weaker direction is kept. The misfit
    shrinks each column's noise below 1, so n is here the sum of the columns' variances.

    Returns:
        The coefficients as (feature, combination), and the person's value of each combination. Both
        are in units of the noise.
    """
    variances = _total_variances(regression, misfit)[:, 0]
    spread = np.sqrt(variances)
    left, strengths, right = np.linalg.svd(regression.coefficients / spread, full_matrices=False)
    feature_count = len(regression.coefficients)
    noise_edge = np.sqrt(feature_count) + np.sqrt(np.sum(regression.variances / variances))
    kept = strengths > noise_edge
    return left[:, kept] * strengths[kept], right[kept] @ (regression.observed / spread)


def _squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
