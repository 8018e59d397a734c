"""Posterior draws for people whose parameters come from their groups' normal distributions.

On each axis of the unbounded scale, the model is

    a person's z  ~ Normal(μ of their group, τ²)
    a group's μ   ~ Normal(the default, PRIOR_SD²)
    the spread τ² ~ k s² / χ²(k), with k = SPREAD_FREEDOM and s from SPREAD_SCALES

A sweep moves the people as `sampler` does, and then draws μ and τ exactly, given the people (Gibbs
sampling; Gelman et al. 2013, Bayesian Data Analysis, 3rd edition, chapter 11).

That alone mixes slowly wherever people's own data say little. The people then stay near μ, and μ
near the people; and a small τ keeps the people close, which keeps τ small. So each sweep ends with
a move that changes μ or τ and carries the people along, each as far as their data leave them free.
This is a partly non-centred update, in the terms of Papaspiliopoulos, Roberts and Sköld (2007),
Statistical Science 22:59-73. How far each person goes (their shrinkage, and its diagonal f) is
frozen after the warm-up. If it depended on the chain's place, the moves would not be reversible.
"""

import numpy as np

from motorlearn.adaptation.inference.sampler import (
    CHAINS,
    KEPT,
    REFIT_EVERY,
    Chains,
    Draws,
    prior_cost,
    squared_length,
    tuned,
)
from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD, Axis
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.core.arrays import Floats, Integers

SPREAD_FREEDOM = 2
"""The spread's prior weighs as much as this many people."""
SPREAD_SCALES = {"logit": 0.7, "log": 0.15, "linear": 0.15}
"""The scale s of the spread's prior, by a parameter's declared scale. All are in the cube's logits.

Real people's rates and retentions spread by about 0.7 logits. They take up far less of the wide
range of a noise or a bias.
"""
_CONTRAST_DIVISOR = 3
"""A contrast's s is this many times smaller. It is a judgement.

A rate that differs between two conditions has two axes: the mean of its two logits, and their
difference, which is the contrast.
"""

WORST_R_HAT = 1.15
"""Above this the chains count as disagreeing. It trades time against rough ends of intervals."""

# The constants below are tuning. They change how quickly the chains mix, not what they converge to.
_WARM_UP = 300
_THINNING = 6
_FURTHER_WARM_UP = 200
_FURTHER_THINNINGS = (20, 60)
"""Chains that disagree are run on with each of these in turn."""
_MOST_FURTHER_WORK = 5e8
"""They are not if the trials times that run's sweeps, warm-up aside, would exceed this."""
_SWEEPS_BEFORE_POOLING = 2 * REFIT_EVERY
"""People leave their modes before μ and τ move, since modes would understate the spread."""
_FIRST_STRIDE = 1.5
_WIDEST_FIRST_SPREAD = 1.0
_SD_PER_MEDIAN_DEVIATION = 1.5  # It is 1.48 for a normal distribution.
_JUST_OVER_ONE = 1.05  # These two keep the weights of `_axis_chances` finite and above 0.
_NEARLY_ONE_SWEEP = 0.9

_IMPOSSIBLE = -1e99
"""Stands for a log ratio of minus infinity, which `group_sums` would spread to others as NaN.

That is how a failed proposal shows, since a `Likelihood`'s cost may be infinite but never NaN.
"""


def sample_pooled(
    likelihood: Likelihood, starts: Floats, groups: Integers, random: np.random.Generator
) -> Draws:
    """Sample people together with the normal distributions of their groups.

    If the chains disagree on a group's mean, they run on for longer, and the new draws replace the
    old. They may still disagree at the end, so check `r_hat`.

    Args:
        likelihood: People's likelihoods.
        starts: Points of the cube from which to look for each mode, as (person, start, axis).
        groups: The number of each person's group, counted from 0.
        random: The source of all draws.
    """
    chains = PooledChains(likelihood, starts, groups, random)
    draws = chains.run(_WARM_UP, _THINNING)
    for thinning in _FURTHER_THINNINGS:
        work = likelihood.rows * thinning * KEPT / CHAINS
        if r_hat(draws.means).max() < WORST_R_HAT or work > _MOST_FURTHER_WORK:
            break
        draws = chains.run(_FURTHER_WARM_UP, thinning)
    return draws


def r_hat(draws: Floats) -> Floats:
    """Return a split R-hat (..., axis) of draws (..., draw, chain, axis): 1 if the chains agree.

    It is sqrt(1 + the variance between chains' means / the variance within a chain). For n draws a
    chain the standard form has (n - 1) / n in place of the 1, so it is slightly lower. Each chain's
    halves count as two chains, so that a drift shows too. The number of draws must be even.
    """
    halves = np.concatenate(np.split(draws, 2, axis=-3), axis=-2)
    within = halves.var(axis=-3, ddof=1).mean(axis=-2)
    between = halves.mean(axis=-3).var(axis=-2, ddof=1)
    ratio: Floats = np.sqrt(1 + between / np.maximum(within, 1e-30))  # A chain may never move.
    return ratio


class PooledChains(Chains):
    """Everyone's chains, with `means` (μ) and `spreads` (τ) sampled too. Each chain has its own.

    The arguments are those of `sample_pooled`.

    Attributes:
        membership: 1 where a person is in a group and otherwise 0, as (group, person).
        group_sizes: How many people each group has, as (group, 1, 1).
        prior_squares: k s² of the spread's prior, for each axis.
        shift_strides: For each axis, the size of `shift_means` in posterior standard deviations.
        scale_strides: The same for `scale_spread`.
        shift_directions: For each axis, the change in μ of one stride, as (group, axis, axis).
        log_spread_sds: For each axis, roughly the posterior standard deviation of log τ.
        following: f, the diagonal of each person's shrinkage, as (person, axis). For one axis that
            their own data give to within sigma, f = sigma² / (sigma² + τ²): 0 where those data hold
            them, and 1 where they only follow their group.
        axis_chances: The cumulative probabilities with which those two moves choose their axis.
    """

    shift_directions: Floats
    log_spread_sds: Floats
    following: Floats
    axis_chances: Floats

    def __init__(
        self, likelihood: Likelihood, starts: Floats, groups: Integers, random: np.random.Generator
    ) -> None:
        super().__init__(likelihood, starts, random)
        self.groups = groups
        self.membership = (groups == np.arange(groups.max() + 1)[:, None]).astype(float)
        self.group_sizes = self.membership.sum(axis=1)[:, None, None]
        prior_scales = np.array([_prior_scale(axis) for axis in self.coordinates.axes])
        self.prior_squares = SPREAD_FREEDOM * prior_scales**2
        self.shift_strides = np.full(likelihood.size, _FIRST_STRIDE)
        self.scale_strides = np.full(likelihood.size, _FIRST_STRIDE)
        self._start_near_the_groups(prior_scales)

    def _start_near_the_groups(self, prior_scales: Floats) -> None:
        """Take μ and τ from the modes of people alone, and find their modes again under those.

        A person alone may sit in an odd local optimum. So medians are used, and the new search
        starts from points all along the line from each person to their group.
        """
        self.means = np.stack([np.median(self.points[row > 0], axis=0) for row in self.membership])
        means = self.means[self.groups]
        spreads = _SD_PER_MEDIAN_DEVIATION * np.median(np.abs(self.points - means), axis=0)
        self.spreads = np.clip(spreads, prior_scales, _WIDEST_FIRST_SPREAD)
        # The chains still coincide, so their dimension serves as that of the starts.
        shares = np.linspace(0, 1, self.count)[:, None]
        self.go_to_modes(self.points + shares * (means - self.points))

    def sweep(self, *, tuning: bool) -> None:
        """Update the people, μ and τ, and then by turns shift or scale them along one axis."""
        self.move_people(tuning=tuning)
        if self.sweeps < _SWEEPS_BEFORE_POOLING:
            return
        self.draw_means()
        self.draw_spreads()
        axis = int(np.searchsorted(self.axis_chances[:-1], self.random.random()))
        if self.sweeps % 2:
            self.shift_means(axis, tuning=tuning)
        else:
            self.scale_spread(axis, tuning=tuning)

    def draw_means(self) -> None:
        """Draw each μ, given τ and the group's n people.

        It is normal, with the precision n / τ² + 1 / PRIOR_SD². Its mean is the mean of the
        people and the default, each weighted by its own precision.
        """
        person_precision = self.spreads**-2
        precision = self.group_sizes * person_precision + PRIOR_SD**-2
        weighted_people = self.group_sums(self.points) * person_precision
        expected = (weighted_people + self.coordinates.centre / PRIOR_SD**2) / precision
        self.means = expected + self.random.standard_normal(expected.shape) / np.sqrt(precision)

    def draw_spreads(self) -> None:
        """Draw τ, given μ and all N people: τ² = (Σ (z - μ)² + k s²) / χ²(N + k)."""
        squares = ((self.points - self.means[self.groups]) ** 2).sum(axis=0) + self.prior_squares
        freedom = len(self.points) + SPREAD_FREEDOM
        self.spreads = np.sqrt(squares / self.random.chisquare(freedom, squares.shape))

    def shift_means(self, axis: int, *, tuning: bool) -> None:
        """Propose to move each group's mean, and each member by as much as their own data allow.

            μ' = μ + δ        z' = z + δ shrinkage

        δ is a normal draw times the axis's row of `shift_directions`. The move is a translation, so
        its Jacobian is 1, and -δ is as likely as δ. The ratio is therefore just the posterior's:
        the members' likelihoods, their normal densities, and the prior of μ. Given τ the groups are
        independent, so each is accepted or refused by itself.
        """
        lengths = self.shift_strides[axis] * self.random.standard_normal(self.means.shape[:2])
        delta = lengths[..., None] * self.shift_directions[:, None, axis]
        means = self.means + delta
        points = self.points + delta[self.groups] @ self.approximation.shrinkage
        costs = self.cost(points)

        by_person = self._log_ratios(points, costs, means, self.spreads)
        log_ratio = self.group_sums(np.maximum(by_person, _IMPOSSIBLE))
        defaults = self.coordinates.centre
        nearer = squared_length(self.means - defaults) - squared_length(means - defaults)
        log_ratio += nearer / (2 * PRIOR_SD**2)

        accepted = self.accept(log_ratio)  # (group, chain)
        self.move_to(points, costs, where=accepted[self.groups])
        np.copyto(self.means, means, where=accepted[..., None])
        if tuning:
            self.shift_strides[axis] = tuned(self.shift_strides[axis], accepted.mean())

    def scale_spread(self, axis: int, *, tuning: bool) -> None:
        """Propose to widen or narrow one spread, and people's distances from their means with it.

            log τ' = log τ + ε        z' = μ + (z - μ) exp(ε f)

        ε is a normal draw, and f is the person's `following`. The move is undone by -ε, which is as
        likely as ε. Beside the change in people's costs and `prior_cost`, the log ratio has

            + ε Σf                           the Jacobian: each z is stretched by exp(ε f)
            - ε N                            the factor 1 / τ in N people's normal densities
            - ε k + k s² (τ⁻² - τ'⁻²) / 2    the prior of log τ, which is τ^-k exp(-k s² / 2τ²)

        Everyone shares τ, so a chain is accepted or refused for all people together.
        """
        stride = self.scale_strides[axis] * self.log_spread_sds[axis]
        epsilon = np.zeros_like(self.spreads)  # (chain, axis), and 0 on every other axis
        epsilon[:, axis] = stride * self.random.standard_normal(self.count)
        spreads = self.spreads * np.exp(epsilon)
        means = self.means[self.groups]
        points = means + (self.points - means) * np.exp(epsilon * self.following[:, None])
        costs = self.cost(points)

        log_ratio = self._log_ratios(points, costs, self.means, spreads).sum(axis=0)
        power = self.following.sum(axis=0) - len(points) - SPREAD_FREEDOM  # Σf - N - k
        log_ratio += (epsilon * power).sum(axis=-1)
        log_ratio += (self.spreads**-2 - spreads**-2) @ self.prior_squares / 2

        accepted = self.accept(log_ratio)  # (chain,)
        self.move_to(points, costs, where=accepted)
        np.copyto(self.spreads, spreads, where=accepted[:, None])
        if tuning:
            self.scale_strides[axis] = tuned(self.scale_strides[axis], accepted.mean())

    def refit_proposals(self) -> None:
        """Refit people's approximations, and work out from them how far μ and τ can move."""
        super().refit_proposals()
        shrinkage = self.approximation.shrinkage
        # With z integrated out, a person tells of μ with the precision (J⁻¹ + Π⁻¹)⁻¹ = Π C J.
        from_people = self.group_sums(shrinkage @ self.approximation.information)
        covariance = np.linalg.inv(from_people + np.eye(self.likelihood.size) / PRIOR_SD**2)
        # A row of the covariance over its own axis's standard deviation moves that axis by one
        # standard deviation, and every other by as much as is expected to go with it.
        self.shift_directions = covariance / np.sqrt(_diagonals(covariance))[..., None]

        # Likewise they tell of log τ with the precision 2 (1 - f)². The 1 stands in for the prior.
        self.following = _diagonals(shrinkage)
        self.log_spread_sds = (2 * ((1 - self.following) ** 2).sum(axis=0) + 1) ** -0.5
        self.axis_chances = _axis_chances(self.following.mean(axis=0))

    def group_sums(self, values: Floats) -> Floats:
        """Sum an array (person, ...) over each group's people, into (group, ...)."""
        sums: Floats = self.membership @ values.reshape(len(values), -1)
        return sums.reshape(-1, *values.shape[1:])

    def _log_ratios(self, points: Floats, costs: Floats, means: Floats, spreads: Floats) -> Floats:
        """Return how far a proposal lowers each (person, chain)'s cost plus `prior_cost`."""
        now = self.costs + prior_cost(self.points, self.means[self.groups], self.spreads)
        return now - costs - prior_cost(points, means[self.groups], spreads)


def _prior_scale(axis: Axis) -> float:
    """Return s of the spread's prior. Each condition's axis but the first's is a contrast."""
    scale = SPREAD_SCALES[axis.parameter.scale]
    return scale / _CONTRAST_DIVISOR if axis.condition else scale


def _axis_chances(following: Floats) -> Floats:
    """Return cumulative probabilities that favour the axes on which Gibbs sampling is slowest.

    Where people follow their group by the share f, the draws of μ take about 1 / (1 - f) sweeps to
    forget their past. The weight is that time, kept finite at f = 1, less nearly all of the one
    sweep that any axis takes. It runs from 0.05 to 19.
    """
    weights = 1 / (_JUST_OVER_ONE - following) - _NEARLY_ONE_SWEEP
    chances: Floats = weights.cumsum() / weights.sum()
    return chances


def _diagonals(matrices: Floats) -> Floats:
    return np.diagonal(matrices, axis1=-2, axis2=-1)
