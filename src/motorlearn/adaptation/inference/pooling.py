"""Posterior draws for people whose parameters come from their groups' normal distributions.

On each axis of the unbounded scale, the model is

    a person's z   ~ Normal(μ of their group, τ² of their group)
    a group's μ    ~ Normal(the default, PRIOR_SD²)
    its log τ      ~ Normal(log s, LOG_SPREAD_SD²), with s from SPREAD_MEDIANS

A sweep draws μ and τ given the people (Gibbs sampling; Gelman et al. 2013, Bayesian Data Analysis,
3rd edition, chapter 11), and then moves the people as `sampler` does.

That alone mixes slowly wherever people's own data say little. The people then stay near μ, and μ
near the people; and a small τ keeps the people close, which keeps τ small. So each sweep ends with
a move that changes μ and τ and carries the people along, each as far as their data leave them free.
This is a partly non-centred update, in the terms of Papaspiliopoulos, Roberts and Sköld (2007),
Statistical Science 22:59-73.
"""

import numpy as np
from scipy.special import expit

from motorlearn.adaptation.inference.proposals import (
    GroupApproximation,
    crank_nicolson,
    diagonals,
    tuned,
)
from motorlearn.adaptation.inference.sampler import CHAINS, WARM_UP, Chains, Draws, Placement
from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD, Axis
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.core.arrays import Floats, Integers

SPREAD_MEDIANS = {"logit": 0.6, "log": 0.2, "linear": 0.2}
"""The median s of the spread's prior, by a parameter's declared scale, in the cube's logits.

Real people's rates and retentions spread by about 0.7 logits. They take up far less of the wide
range of a noise or a bias.
"""
LOG_SPREAD_SD = 0.75
"""The prior puts 90% of spreads within a factor of 3.4 of s.

This and s are judgements, chosen on synthetic groups. A prior that rules out small spreads biases
the mean of people who are much alike: a slow retention's comes out too high. One that favours them
narrows the intervals of people who do differ, and slows the chains.
"""
_CONTRAST_DIVISOR = 3
"""A contrast's s is this many times smaller. It is a judgement too.

A rate that differs between two conditions has two axes: the mean of its two logits, and their
difference, which is the contrast.
"""

# The constants below are tuning. They change how quickly the chains mix, not what they converge to.
_TARGET_ACCEPTANCE = 0.35
_TAIL_FREEDOM = 3
_WIDEST_FIRST_SPREAD = 1.0
_SD_PER_MEDIAN_DEVIATION = 1.5  # It is 1.48 for a normal distribution.
_JUST_OVER_ONE = 1.05  # These two keep the weights of `_axis_chances` finite and above 0.
_NEARLY_ONE_SWEEP = 0.9

_IMPOSSIBLE = -1e99
"""Stands for a log ratio of minus infinity, which `group_sums` would spread to others as NaN."""


class PooledChains(Chains):
    """Everyone's chains, with `means` (μ) and `spreads` (τ) sampled too. Each chain has its own.

    Args:
        likelihood: People's likelihoods.
        starts: Points of the cube from which to look for each mode, as (person, start, axis).
        groups: The number of each person's group, counted from 0.
        random: The source of all draws.

    Attributes:
        design: The design matrix, as (person, group), whose coefficients are the μ. It has 1 where
            a person is in a group, and otherwise 0.
        group_sizes: How many people each group has, as (group, 1, 1).
        spread_medians: s of the spread's prior, for each axis.
        following: f, the diagonal of each person's shrinkage, as (person, 1, axis). For one axis
            that their own data give to within sigma, f = sigma² / (sigma² + τ²): 0 where those data
            hold them, and 1 where they only follow their group.
        group_following: Its mean in each group, as (group, 1, axis).
        group_approximation: What shapes the steps of `move_groups`.
        group_strides: How far those steps go on each axis, as (group, 1, axis).
        axis_chances: The probability that such a step includes each axis, likewise.
    """

    following: Floats
    group_following: Floats
    group_approximation: GroupApproximation
    axis_chances: Floats

    def __init__(
        self, likelihood: Likelihood, starts: Floats, groups: Integers, random: np.random.Generator
    ) -> None:
        super().__init__(likelihood, starts, random)
        self.groups = groups
        self.design = (groups[:, None] == np.arange(groups.max() + 1)).astype(float)
        self.group_sizes = self.design.sum(axis=0)[:, None, None]
        self.spread_medians = np.array([_spread_median(axis) for axis in self.coordinates.axes])
        self.group_strides: Floats = np.ones((len(self.group_sizes), 1, likelihood.size))
        self._start_near_the_groups()

    def _start_near_the_groups(self) -> None:
        """Take μ and τ from the modes of people alone, and find their modes again under those.

        A person alone may sit in an odd local optimum. So medians are used, and the new search
        starts from points all along the line from each person to their group.
        """
        members = [self.points[column > 0] for column in self.design.T]
        self.means = np.stack([np.median(points, axis=0) for points in members])
        deviations = [np.abs(own - mean) for own, mean in zip(members, self.means, strict=True)]
        spreads = _SD_PER_MEDIAN_DEVIATION * np.stack([np.median(d, axis=0) for d in deviations])
        self.spreads = np.clip(spreads, self.spread_medians, _WIDEST_FIRST_SPREAD)
        # The chains still coincide, so their dimension serves as that of the starts.
        shares = np.linspace(0, 1, CHAINS)[:, None]
        self.go_to_modes(self.points + shares * (self.means[self.groups] - self.points))

    def sweep(self, *, tuning: bool) -> None:
        """Update μ and τ, then the people, and then all of them together."""
        if self.sweeps < WARM_UP[0]:  # People first leave their modes, which would understate τ.
            self.move_people(self.placement(self.means, self.spreads), tuning=tuning)
            return
        self.draw_means()
        self.draw_spreads()
        placement = self.placement(self.means, self.spreads)
        self.move_people(placement, tuning=tuning)
        self.move_groups(placement, tuning=tuning)

    def draw_means(self) -> None:
        """Draw each μ, given τ and the group's n people.

        It is normal, with the precision n / τ² + 1 / PRIOR_SD². Its mean is the mean of the
        people and the default, each weighted by its own precision. Groups share no people, so
        their μ are independent.
        """
        person_precision = self.spreads**-2
        precision = self.group_sizes * person_precision + PRIOR_SD**-2
        weighted_people = self.group_sums(self.points) * person_precision
        expected = (weighted_people + self.coordinates.centre / PRIOR_SD**2) / precision
        self.means = expected + self.random.standard_normal(expected.shape) / np.sqrt(precision)

    def draw_spreads(self) -> None:
        """Draw each τ, given μ and the group's n people.

        Were the prior of log τ flat, τ² would be Σ (z - μ)² / χ²(n). So that is proposed, and the
        Metropolis-Hastings ratio is just the ratio of the real prior's densities.
        """
        squares = self.group_sums((self.points - self.for_people(self.means)) ** 2)
        proposed = np.sqrt(squares / self.random.chisquare(self.group_sizes, squares.shape))
        accepted = self.accept(self.spread_cost(self.spreads) - self.spread_cost(proposed))
        self.spreads = np.where(accepted, proposed, self.spreads)

    def spread_cost(self, spreads: Floats) -> Floats:
        """Return minus the log of the prior's density of log τ, but for a constant."""
        cost: Floats = 0.5 * (np.log(spreads / self.spread_medians) / LOG_SPREAD_SD) ** 2
        return cost

    def placement(self, means: Floats, spreads: Floats) -> Placement:
        """Return where people's approximations would lie, if their groups had this μ and τ.

        They were fitted at μ₀ and τ₀. If μ moves by δ, a person's centre moves by δ shrinkage, and
        so falls behind μ by δ (I - shrinkage). The prior gives the share f of their
        posterior's precision. So if τ changes, that is multiplied by 1 + f (τ₀² / τ² - 1), and each
        axis is stretched about μ to match.
        """
        fitted = self.group_approximation
        shifts = _levelled_off(means - fitted.means, fitted.means, self.group_following)
        lags = self.for_people(shifts) @ self._held
        tightening = np.exp(2 * fitted.log_spreads) / spreads**2 - 1
        stretches = 1 / np.sqrt(1 + self.following * tightening[self.groups])
        person_means = self.for_people(means)
        centres = person_means + (self._offsets - lags) * stretches
        return Placement(person_means, spreads[self.groups], centres, stretches)

    def move_groups(self, old: Placement, *, tuning: bool) -> None:
        """Propose a new μ and τ on some axes, with everyone keeping their place in their posterior.

        Each chosen axis's pair of μ and log τ takes a Crank-Nicolson step, and `placement` carries
        the people along. Stepping back would undo that. Beside the step's own term and the change
        in people's costs and `prior_cost`, the log ratio has these, for each axis:

            + Σ log(stretch' / stretch)    the Jacobian of carrying people along
            - n log(τ' / τ)                the factor 1 / τ in n people's normal densities

        and the priors of μ and log τ. Groups are independent, so each is accepted or refused alone.
        """
        chosen = self.random.random(self.means.shape) < self.axis_chances
        u = self.group_approximation.standardised(self.means, self.spreads)
        new_u, by_axis = crank_nicolson(u, self.group_strides * chosen, _TAIL_FREEDOM, self.random)
        means, spreads = self.group_approximation.restored(new_u)
        new = self.placement(means, spreads)
        stretches = new.stretches / old.stretches
        points = new.centres + (self.points - old.centres) * stretches
        costs = self.cost(points)

        by_axis -= self.group_sizes * np.log(spreads / self.spreads)
        by_axis += self.spread_cost(self.spreads) - self.spread_cost(spreads)
        defaults = self.coordinates.centre
        by_axis += ((self.means - defaults) ** 2 - (means - defaults) ** 2) / (2 * PRIOR_SD**2)
        by_person = self.costs + old.prior_cost(self.points) - costs - new.prior_cost(points)
        by_person += np.log(stretches.prod(axis=-1))
        log_ratio = by_axis.sum(axis=-1) + self.group_sums(np.fmax(by_person, _IMPOSSIBLE))

        accepted = self.accept(log_ratio)  # (group, chain)
        self.move_to(points, costs, where=accepted[self.groups])
        np.copyto(self.means, means, where=accepted[..., None])
        np.copyto(self.spreads, spreads, where=accepted[..., None])
        if tuning:
            surplus = chosen * (accepted[..., None] - _TARGET_ACCEPTANCE)
            self.group_strides = tuned(self.group_strides, surplus.mean(axis=1, keepdims=True))

    def refit(self, draws: Draws) -> None:
        """Refit people's approximations, and work out from them how far μ and τ can move."""
        super().refit(draws)
        shrinkage = self.approximation.shrinkage
        self._held = np.eye(self.likelihood.size) - shrinkage
        self.following = diagonals(shrinkage)
        # Were their likelihood normal, a person would tell of μ with the precision
        # (I - shrinkage) / τ², and of log τ with 2 (1 - f)². The priors add their own.
        from_people = self.group_sums(self._held) / draws.usual_spreads**2
        of_log_spreads = 2 * self.group_sums((1 - self.following) ** 2)
        self.group_approximation = GroupApproximation.of(
            draws.means,
            draws.spreads,
            mean_precision=from_people + np.eye(self.likelihood.size) / PRIOR_SD**2,
            log_spread_precision=of_log_spreads + LOG_SPREAD_SD**-2,
        )
        self.group_following = self.group_sums(self.following) / self.group_sizes
        self.axis_chances = _axis_chances(self.group_following)
        self._offsets = self.approximation.centres - self.for_people(self.group_approximation.means)

    def for_people(self, coefficients: Floats) -> Floats:
        """Multiply the design matrix by an array (group, ...), into (person, ...)."""
        return _times(self.design, coefficients)

    def group_sums(self, values: Floats) -> Floats:
        """Sum an array (person, ...) over each group's people, into (group, ...)."""
        return _times(self.design.T, values)


def _times(matrix: Floats, array: Floats) -> Floats:
    product: Floats = matrix @ array.reshape(len(array), -1)
    return product.reshape(-1, *array.shape[1:])


def _levelled_off(shifts: Floats, means: Floats, following: Floats) -> Floats:
    """Return shifts of μ, cut to what people's likelihoods would feel of them.

    Towards an end of its range a parameter hardly changes with its logit, so the data stop pulling
    back, where a normal approximation would pull ever harder. People move by about f δ. That is
    turned into the change in the cube, and back into logits at the slope where they started.
    """
    start = expit(means)
    felt = (expit(means + following * shifts) - start) / (following * start * (1 - start))
    return np.where(np.abs(felt) < np.abs(shifts), felt, shifts)


def _spread_median(axis: Axis) -> float:
    """Return s of the spread's prior. Each condition's axis but the first's is a contrast."""
    median = SPREAD_MEDIANS[axis.parameter.scale]
    return median / _CONTRAST_DIVISOR if axis.condition else median


def _axis_chances(following: Floats) -> Floats:
    """Return probabilities that favour the axes on which Gibbs sampling is slowest, up to 1.

    Where people follow their group by the share f, the draws of μ take about 1 / (1 - f) sweeps to
    forget their past. The weight is that time, kept finite at f = 1, less nearly all of the one
    sweep that any axis takes. It runs from 0.05 to 19.
    """
    weights = 1 / (_JUST_OVER_ONE - following) - _NEARLY_ONE_SWEEP
    chances: Floats = weights / weights.max(axis=-1, keepdims=True)
    return chances
