"""Posterior draws for people whose parameters come from their groups' normal distributions.

On each axis of the unbounded scale, the model is

    a person's z     ~ Normal(μ, τ² of their group), with μ = β X as in `regression`
    a coefficient β  ~ Normal, as that regression says
    a group's log τ  ~ Normal(log s, LOG_SPREAD_SD²), with s from SPREAD_MEDIANS

Without a formula, β is simply each group's μ. A sweep draws β and τ given the people (Gibbs
sampling; Gelman et al. 2013, Bayesian Data Analysis, 3rd edition, chapter 11), and then moves the
people as `sampler` does.

That alone mixes slowly wherever people's own data say little. The people then stay near μ, and μ
near the people; and a small τ keeps the people close, which keeps τ small. So each sweep ends with
a move that changes β and τ and carries the people along, each as far as their data leave them free.
This is a partly non-centred update, in the terms of Papaspiliopoulos, Roberts and Sköld (2007),
Statistical Science 22:59-73.
"""

import numpy as np
from scipy.special import expit

from motorlearn.adaptation.inference.proposals import (
    PopulationApproximation,
    crank_nicolson,
    diagonals,
    tuned,
)
from motorlearn.adaptation.inference.regression import Regression
from motorlearn.adaptation.inference.sampler import CHAINS, WARM_UP, Chains, Draws, Placement
from motorlearn.adaptation.likelihood.coordinates import Axis
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.core.arrays import Floats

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
"""Stands for a log ratio of minus infinity, which `block_sums` would spread to others as NaN."""


class PooledChains(Chains):
    """Everyone's chains, with `coefficients` (β) and `spreads` (τ) sampled too, in each chain.

    Args:
        likelihood: People's likelihoods.
        starts: Points of the cube from which to look for each mode, as (person, start, axis).
        regression: What gives each person's μ, and says who shares their τ.
        random: The source of all draws.

    Attributes:
        spread_medians: s of the spread's prior, for each axis.
        following: f, the diagonal of each person's shrinkage, as (person, 1, axis). For one axis
            that their own data give to within sigma, f = sigma² / (sigma² + τ²): 0 where those data
            hold them, and 1 where they only follow their group.
        population: What shapes the steps of `move_population`.
        block_strides: How far those steps go on each axis, as (block, 1, axis).
        axis_chances: The probability that such a step includes each axis, likewise.
    """

    following: Floats
    population: PopulationApproximation
    axis_chances: Floats

    def __init__(
        self,
        likelihood: Likelihood,
        starts: Floats,
        regression: Regression,
        random: np.random.Generator,
    ) -> None:
        super().__init__(likelihood, starts, random)
        self.regression = regression
        self.groups = regression.groups
        self.spread_medians = np.array([_spread_median(axis) for axis in self.coordinates.axes])
        self.block_strides: Floats = np.ones((regression.block_count, 1, likelihood.size))
        self._start_near_the_groups()

    def _start_near_the_groups(self) -> None:
        """Take β and τ from the modes of people alone, and find their modes again under those.

        A person alone may sit in an odd local optimum. So medians are used, and the new search
        starts from points all along the line from each person to their group.
        """
        members = [self.points[self.groups == group] for group in np.unique(self.groups)]
        medians = np.stack([np.median(points, axis=0) for points in members])
        deviations = [np.abs(own - median) for own, median in zip(members, medians, strict=True)]
        spreads = _SD_PER_MEDIAN_DEVIATION * np.stack([np.median(d, axis=0) for d in deviations])
        self.spreads = np.clip(spreads, self.spread_medians, _WIDEST_FIRST_SPREAD)
        regression = self.regression
        no_noise = np.zeros_like(regression.prior_means)
        self.coefficients = regression.conditional(medians[self.groups], self.spreads, no_noise)
        # The chains still coincide, so their dimension serves as that of the starts.
        shares = np.linspace(0, 1, CHAINS)[:, None]
        means = regression.kinds_means(self.coefficients)[regression.kinds]
        self.go_to_modes(self.points + shares * (means - self.points), means)

    def sweep(self, *, tuning: bool) -> None:
        """Update β and τ, then the people, and then all of them together."""
        if self.sweeps < WARM_UP[0]:  # People first leave their modes, which would understate τ.
            self.move_people(self.placement(self.coefficients, self.spreads), tuning=tuning)
            return
        self.draw_coefficients()
        self.draw_spreads()
        placement = self.placement(self.coefficients, self.spreads)
        self.move_people(placement, tuning=tuning)
        self.move_population(placement, tuning=tuning)

    def draw_coefficients(self) -> None:
        """Draw β from its normal distribution, given τ and the people."""
        noise = self.random.standard_normal(self.coefficients.shape)
        self.coefficients = self.regression.conditional(self.points, self.spreads, noise)

    def draw_spreads(self) -> None:
        """Draw each τ, given β and the group's n people.

        Were the prior of log τ flat, τ² would be Σ (z - μ)² / χ²(n). So that is proposed, and the
        Metropolis-Hastings ratio is just the ratio of the real prior's densities.
        """
        regression = self.regression
        means = regression.kinds_means(self.coefficients)[regression.kinds]
        squares = regression.group_sums((self.points - means) ** 2)
        proposed = np.sqrt(squares / self.random.chisquare(regression.group_sizes, squares.shape))
        accepted = self.accept(self.spread_cost(self.spreads) - self.spread_cost(proposed))
        self.spreads = np.where(accepted, proposed, self.spreads)

    def spread_cost(self, spreads: Floats) -> Floats:
        """Return minus the log of the prior's density of log τ, but for a constant."""
        cost: Floats = 0.5 * (np.log(spreads / self.spread_medians) / LOG_SPREAD_SD) ** 2
        return cost

    def placement(self, coefficients: Floats, spreads: Floats) -> Placement:
        """Return where people's approximations would lie, under this β and τ.

        They were fitted at μ₀ and τ₀. If μ moves by δ, a person's centre moves by δ shrinkage, and
        so falls behind μ by δ (I - shrinkage). The prior gives the share f of their
        posterior's precision. So if τ changes, that is multiplied by 1 + f (τ₀² / τ² - 1), and each
        axis is stretched about μ to match.
        """
        kinds = self.regression.kinds
        means = self.regression.kinds_means(coefficients)
        shifts = _levelled_off(means - self._means, self._means, self._following_of_kinds)
        lags = shifts[kinds] @ self._held
        tightening = self._variances / spreads**2 - 1
        stretches = 1 / np.sqrt(1 + self.following * tightening[self.groups])
        person_means = means[kinds]
        centres = person_means + (self._offsets - lags) * stretches
        return Placement(person_means, spreads[self.groups], centres, stretches)

    def move_population(self, old: Placement, *, tuning: bool) -> None:
        """Propose a new β and τ on some axes, with everyone keeping their place in their posterior.

        Each chosen axis's β and log τ take a Crank-Nicolson step, and `placement` carries the
        people along. Stepping back would undo that. Beside the step's own term and the change in
        people's costs and `prior_cost`, the log ratio has these, for each axis:

            + Σ log(stretch' / stretch)    the Jacobian of carrying people along
            - n log(τ' / τ)                the factor 1 / τ in n people's normal densities

        and the priors of β and log τ. Blocks are independent, so each is accepted or refused alone.
        """
        regression = self.regression
        u = self.population.standardised(self.coefficients, regression.side_by_side(self.spreads))
        chosen = self.random.random(u.shape[:-1]) < self.axis_chances
        new_u, by_axis = crank_nicolson(
            u, self.block_strides * chosen, _TAIL_FREEDOM, self.random, self.population.used
        )
        coefficients, spreads = self.population.restored(new_u)
        spreads = regression.by_group(spreads)
        new = self.placement(coefficients, spreads)
        stretches = new.stretches / old.stretches
        points = new.centres + (self.points - old.centres) * stretches
        costs = self.cost(points)

        by_spread = self.spread_cost(self.spreads) - self.spread_cost(spreads)
        by_spread -= regression.group_sizes * np.log(spreads / self.spreads)
        by_prior = regression.prior_cost(self.coefficients) - regression.prior_cost(coefficients)
        by_person = self.costs + old.prior_cost(self.points) - costs - new.prior_cost(points)
        by_person += np.log(stretches.prod(axis=-1))
        of_block = np.concatenate([by_axis, by_prior, regression.side_by_side(by_spread)], axis=-1)
        log_ratio = of_block.sum(axis=-1) + regression.block_sums(np.fmax(by_person, _IMPOSSIBLE))

        accepted = self.accept(log_ratio)  # (block, chain)
        self.move_to(points, costs, where=accepted[regression.blocks])
        np.copyto(self.coefficients, coefficients, where=accepted[..., None])
        np.copyto(self.spreads, spreads, where=accepted[regression.block_of_group, :, None])
        if tuning:
            surplus = chosen * (accepted[..., None] - _TARGET_ACCEPTANCE)
            self.block_strides = tuned(self.block_strides, surplus.mean(axis=1, keepdims=True))

    def refit(self, draws: Draws) -> None:
        """Refit people's approximations, and work out from them how far β and τ can move."""
        super().refit(draws)
        regression = self.regression
        shrinkage = self.approximation.shrinkage
        self.following = diagonals(shrinkage)
        self._held = np.eye(self.likelihood.size) - shrinkage
        self._variances = draws.usual_spreads**2
        # Were their likelihood normal, a person would tell of μ with the precision
        # (I - shrinkage) / τ², and of log τ with 2 (1 - f)². The priors add their own.
        matrices = regression.of_people
        of_means = self._held / self._variances[self.groups]
        of_coefficients = regression.block_sums(matrices @ of_means @ matrices.mT)
        of_log_spreads = 2 * regression.group_sums((1 - self.following) ** 2)
        spreads = regression.side_by_side(draws.spreads)
        self.population = PopulationApproximation.of(
            draws.coefficients,
            spreads,
            np.append(regression.main_axes, np.arange(spreads.shape[-1]) % self.likelihood.size),
            coefficient_precision=of_coefficients + np.diag(regression.prior_sds**-2),
            log_spread_precision=regression.side_by_side(of_log_spreads) + LOG_SPREAD_SD**-2,
        )
        of_groups = regression.group_sums(self.following) / regression.group_sizes
        self._following_of_kinds = of_groups[regression.group_of_kind]
        block_sizes = np.bincount(regression.blocks)[:, None, None]
        self.axis_chances = _axis_chances(regression.block_sums(self.following) / block_sizes)
        self._means = regression.kinds_means(draws.coefficients.mean(axis=(1, 2))[:, None])
        self._offsets = self.approximation.centres - self._means[regression.kinds]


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
