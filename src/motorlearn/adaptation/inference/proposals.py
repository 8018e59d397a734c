"""What shapes the sampler's proposals: normal approximations, and a step that exploits one.

None of this need be right. The Metropolis-Hastings rule makes the draws exact, and a poor
approximation only slows them. So the constants here are tuning.

A point is a row, and matrices multiply it from the right.
"""

from typing import NamedTuple, Self

import numpy as np

from motorlearn.core.arrays import Floats

_TUNING_RATE = 0.5
_LONGEST_STRIDE = 6
"""With this mean, most steps already have the largest β, which is 1."""
_WEIGHT_OF_FISHER = 8
"""How many points the Fisher information counts for, beside the curvature that points show."""
_MOST_CORRECTION = 4
"""Those points may change the precision in any direction by at most this factor."""
_LEAST_VARIANCE = 1e-15
"""A share of the prior's variance below this is lost in rounding."""
_ROOM_FOR_TAILS = 1.5
"""Proposals of a group's mean are this many times as wide as its draws, which may miss a tail."""


def crank_nicolson(
    u: Floats, strides: Floats, freedom: float, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Propose a step that suits a distribution which is roughly standard normal, on d axes.

    If u is Normal(0, w), then for any β from 0 to 1 so is

        u' = sqrt(1 - β²) u + β sqrt(w) ξ,   with ξ standard normal.

    That is the preconditioned Crank-Nicolson proposal (Cotter, Roberts, Stuart and White 2013,
    Statistical Science 28:424-446). A small β is a random walk, and at β = 1 u' depends on u only
    through w, so one step crosses the whole distribution.

    But real posteriors have long tails, where a chain would stick if w were always 1. Student's t
    with k degrees of freedom is a normal whose variance w is k / χ²(k). So w is first drawn as it
    would be, given u, under that t: w = (k + |u|²) / χ²(k + d). The two draws together are
    reversible for the density t(u) ∝ (k + |u|²)^(-(k + d) / 2). The proposal's own probabilities
    then cancel, and the Metropolis-Hastings ratio for a posterior p is p' / p × t(u) / t(u').

    Args:
        u: Offsets from the approximation's centre in standard units, as (..., d).
        strides: The mean of β before it is capped at 1, as (...). Its length is random, to suit
            both the narrow and the wide parts of a posterior. With 0, u stays where it is.
        freedom: k. Fewer degrees of freedom give heavier tails.
        random: The source of all draws.

    Returns:
        u', and the logarithm of t(u) / t(u').
    """
    total_freedom = freedom + u.shape[-1]
    before = freedom + squared_length(u)
    w = before / random.chisquare(total_freedom, before.shape)
    beta = np.minimum(strides * random.standard_exponential(before.shape), 1)
    noise = (beta * np.sqrt(w))[..., None] * random.standard_normal(u.shape)
    new_u = np.sqrt(1 - beta * beta)[..., None] * u + noise
    after = freedom + squared_length(new_u)
    return new_u, total_freedom / 2 * np.log(after / before)


def tuned(strides: Floats, surplus: Floats) -> Floats:
    """Lengthen strides whose share of accepted proposals has a surplus over its target, or cut."""
    changed: Floats = strides * np.exp(_TUNING_RATE * surplus)
    return changed.clip(max=_LONGEST_STRIDE)


class NormalApproximation(NamedTuple):
    """A normal approximation of each person's posterior, under one prior.

    Take a person's likelihood as normal, with the precision J (its information). Under a prior with
    the precision Π = diag(1 / spread²), their posterior has the covariance C = (J + Π)⁻¹.

    Attributes:
        centres: The posterior's mean, as (person, 1, axis).
        root: A matrix for which C = root' root, as (person, axis, axis). It turns standard normal
            draws into offsets from the centre.
        inverse_root: Turns offsets from the centre into standard ones.
        shrinkage: Π C, as (person, axis, axis): how far the centre moves when the prior's mean
            does. It is near 0 where a person's own data decide, and near the identity where those
            say nothing.
    """

    centres: Floats
    root: Floats
    inverse_root: Floats
    shrinkage: Floats

    @classmethod
    def of(cls, centres: Floats, covariance: Floats, spreads: Floats) -> Self:
        """Factor each covariance, held within its prior's. `spreads` are (person, 1, axis)."""
        shares, directions = np.linalg.eigh(covariance / (spreads.mT * spreads))
        widths = np.sqrt(shares.clip(_LEAST_VARIANCE, 1))[:, None]
        root = (directions * widths).mT * spreads
        inverse_root = directions / widths / spreads.mT
        return cls(centres, root, inverse_root, root.mT @ root / spreads.mT**2)

    def corrected(self, points: Floats, gradients: Floats, spreads: Floats) -> Self:
        """Return the approximation with the curvature that some points of the posterior show.

        The Fisher information is only what the curvature is expected to be. Its actual mean is the
        slope of a regression of the gradient on the position. In standard units that slope is the
        identity if nothing needs correcting, and it is shrunk towards that.

        Args:
            points: Draws from the posterior, as (person, point, axis).
            gradients: The gradient of the likelihood's cost at each.
            spreads: The prior's standard deviations, as (person, 1, axis).
        """
        offsets = points - points.mean(axis=1, keepdims=True)
        u = offsets @ self.inverse_root
        slopes = (gradients + offsets / spreads**2) @ self.root.mT
        ridge = _WEIGHT_OF_FISHER * np.eye(u.shape[-1])
        curvature = np.linalg.solve(u.mT @ u + ridge, u.mT @ slopes + ridge)
        factors, directions = np.linalg.eigh((curvature + curvature.mT) / 2)
        factors = factors.clip(1 / _MOST_CORRECTION, _MOST_CORRECTION)
        root = (directions / np.sqrt(factors)[:, None]).mT @ self.root
        return self.of(self.centres, root.mT @ root, spreads)


class GroupApproximation(NamedTuple):
    """A normal approximation of each group's posterior of its mean μ and its spread τ.

    Attributes:
        log_spreads: The centre of log τ, as (group, 1, axis).
        log_spread_sds: Its standard deviation, likewise.
        means: The centre of μ, likewise.
        slopes: How far that centre moves with one standard deviation of the same axis's log τ.
        root: Turns standard normal draws into offsets of μ, as (group, axis, axis). Each draw moves
            chiefly its own axis, and any other by as much as goes with it.
        inverse_root: Turns offsets of μ into standard ones.
    """

    log_spreads: Floats
    log_spread_sds: Floats
    means: Floats
    slopes: Floats
    root: Floats
    inverse_root: Floats

    @classmethod
    def of(
        cls, means: Floats, spreads: Floats, *, mean_precision: Floats, log_spread_precision: Floats
    ) -> Self:
        """Take the centres from draws, and the widths from draws or theory, whichever are wider.

        Early draws understate the widths, and the theory misses long tails.

        Args:
            means: Draws of μ, as (group, draw, chain, axis).
            spreads: Draws of τ, likewise.
            mean_precision: That of μ in theory, as (group, axis, axis).
            log_spread_precision: That of log τ in theory, as (group, 1, axis).
        """
        means = means.reshape(len(means), -1, means.shape[-1])
        log_spreads = np.log(spreads).reshape(means.shape)
        log_centre = log_spreads.mean(axis=1, keepdims=True)
        log_sds = np.maximum(log_spread_precision**-0.5, log_spreads.std(axis=1, keepdims=True))
        scores = (log_spreads - log_centre) / log_sds

        centre = means.mean(axis=1, keepdims=True)
        slopes = ((means - centre) * scores).mean(axis=1, keepdims=True)
        drawn_sds = (means - slopes * scores).std(axis=1, keepdims=True)
        covariance = np.linalg.inv(mean_precision)
        sds = np.sqrt(diagonals(covariance))
        shares, directions = np.linalg.eigh(covariance / (sds.mT * sds))
        root_of_correlations = (directions * np.sqrt(shares)[:, None]) @ directions.mT
        root = root_of_correlations * np.maximum(sds, _ROOM_FOR_TAILS * drawn_sds)
        return cls(log_centre, log_sds, centre, slopes, root, np.linalg.inv(root))

    def standardised(self, means: Floats, spreads: Floats) -> Floats:
        """Return each axis's μ and log τ in standard units, as (group, chain, axis, 2)."""
        u = np.empty((*means.shape, 2))
        u[..., 1] = (np.log(spreads) - self.log_spreads) / self.log_spread_sds
        u[..., 0] = (means - self.means - self.slopes * u[..., 1]) @ self.inverse_root
        return u

    def restored(self, u: Floats) -> tuple[Floats, Floats]:
        """Return the μ and τ that have these standard units."""
        means = self.means + self.slopes * u[..., 1] + u[..., 0] @ self.root
        return means, np.exp(self.log_spreads + self.log_spread_sds * u[..., 1])


def diagonals(matrices: Floats) -> Floats:
    """Return the diagonal of each matrix (count, axis, axis), as (count, 1, axis)."""
    return np.diagonal(matrices, axis1=-2, axis2=-1)[:, None]


def squared_length(vectors: Floats) -> Floats:
    """Return the sum of squares along the last dimension."""
    squares: Floats = np.vecdot(vectors, vectors)
    return squares
