"""What shapes the sampler's proposals: normal approximations, and a step that exploits one.

None of this need be right. The Metropolis-Hastings rule makes the draws exact, and a poor
approximation only slows them. So the constants here are tuning.

A point is a row, and matrices multiply it from the right.
"""

from typing import NamedTuple, Self

import numpy as np

from motorlearn.core.arrays import Booleans, Floats, Integers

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
"""Proposals of a coefficient are this many times as wide as its draws, which may miss a tail."""


def crank_nicolson(
    u: Floats,
    strides: Floats,
    freedom: float,
    random: np.random.Generator,
    used: Booleans | None = None,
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
        used: Which entries of u count, if d is not the same for all. The others are 0, and stay so.

    Returns:
        u', and the logarithm of t(u) / t(u').
    """
    total_freedom = freedom + (u.shape[-1] if used is None else used.sum(axis=-1))
    before = freedom + squared_length(u)
    w = before / random.chisquare(total_freedom, before.shape)
    beta = np.minimum(strides * random.standard_exponential(before.shape), 1)
    noise = (beta * np.sqrt(w))[..., None] * random.standard_normal(u.shape)
    if used is not None:
        noise *= used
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


class PopulationApproximation(NamedTuple):
    """A normal approximation of each block's posterior of its coefficients β and its spreads τ.

    In standard units they are sorted by the axis that they bear on, as (block, chain, axis, slot),
    so that a step can change some axes and leave the rest. Plain groups fill two slots, with a mean
    and a spread.

    Attributes:
        centre: The centre of β and then of log τ, as (block, 1, β and τ).
        root: Turns standard units into offsets from it, as (block, axis and slot, β and τ). Each
            moves chiefly its own coefficient or spread, and any other by as much as goes with it.
        inverse_root: Turns offsets into standard units.
        used: Which slots are filled, as (axis, slot).
        coefficient_count: How many of the values are β.
    """

    centre: Floats
    root: Floats
    inverse_root: Floats
    used: Booleans
    coefficient_count: int

    @classmethod
    def of(
        cls,
        coefficients: Floats,
        spreads: Floats,
        axes: Integers,
        *,
        coefficient_precision: Floats,
        log_spread_precision: Floats,
    ) -> Self:
        """Take the centres from draws, and the widths from draws or theory, whichever are wider.

        Early draws understate the widths, and the theory misses long tails.

        Args:
            coefficients: Draws of β, as (block, draw, chain, coefficient).
            spreads: Draws of τ, as (block, draw, chain, spread).
            axes: The axis of each coefficient, and then of each spread.
            coefficient_precision: That of β in theory, as (block, coefficient, coefficient).
            log_spread_precision: That of log τ in theory, as (block, 1, spread).
        """
        blocks, *_, count = coefficients.shape
        coefficients = coefficients.reshape(blocks, -1, count)
        log_spreads = np.log(spreads).reshape(blocks, -1, spreads.shape[-1])
        log_centre = log_spreads.mean(axis=1, keepdims=True)
        log_sds = np.maximum(log_spread_precision**-0.5, log_spreads.std(axis=1, keepdims=True))
        scores = (log_spreads - log_centre) / log_sds

        # How far β moves with one standard deviation of a log τ on the same axis.
        centre = coefficients.mean(axis=1, keepdims=True)
        slopes = scores.mT @ (coefficients - centre) / scores.shape[1]
        slopes *= axes[count:, None] == axes[:count]
        drawn_sds = (coefficients - scores @ slopes).std(axis=1, keepdims=True)
        covariance = np.linalg.inv(coefficient_precision)
        sds = np.sqrt(diagonals(covariance))
        shares, directions = np.linalg.eigh(covariance / (sds.mT * sds))
        root_of_correlations = (directions * np.sqrt(shares)[:, None]) @ directions.mT
        of_coefficients = root_of_correlations * np.maximum(sds, _ROOM_FOR_TAILS * drawn_sds)
        of_spreads = np.eye(scores.shape[-1]) * log_sds
        root = np.block([[of_coefficients, np.zeros_like(slopes.mT)], [slopes, of_spreads]])

        filled = np.bincount(axes)
        used = np.arange(filled.max()) < filled[:, None]
        slots = np.zeros((used.size, len(axes)))
        slots[np.flatnonzero(used), np.argsort(axes, kind="stable")] = 1
        both = np.concatenate([centre, log_centre], axis=-1)
        return cls(both, slots @ root, np.linalg.inv(root) @ slots.T, used, count)

    def standardised(self, coefficients: Floats, spreads: Floats) -> Floats:
        """Return β and log τ in standard units."""
        offsets = np.concatenate([coefficients, np.log(spreads)], axis=-1) - self.centre
        u: Floats = offsets @ self.inverse_root
        return u.reshape(*u.shape[:2], *self.used.shape)

    def restored(self, u: Floats) -> tuple[Floats, Floats]:
        """Return the β and τ that have these standard units."""
        both = self.centre + u.reshape(*u.shape[:2], -1) @ self.root
        return both[..., : self.coefficient_count], np.exp(both[..., self.coefficient_count :])


def diagonals(matrices: Floats) -> Floats:
    """Return the diagonal of each matrix (count, axis, axis), as (count, 1, axis)."""
    return np.diagonal(matrices, axis1=-2, axis2=-1)[:, None]


def squared_length(vectors: Floats) -> Floats:
    """Return the sum of squares along the last dimension."""
    squares: Floats = np.vecdot(vectors, vectors)
    return squares
