"""Draws from each person's posterior, by Markov chain Monte Carlo.

On the unbounded scale (see `coordinates`), a person's parameters z have the posterior

    p(z) ∝ exp(-cost(z)) Normal(z; mean, spread²)

The *cost* is minus the log likelihood. An *axis* is one free value, and z is the logit of a point
in the *cube*, where each axis runs from 0 to 1 over its range. Each axis has a mean and a spread.
For people alone those are a fixed, wide prior. `pooling` makes them a group's, and samples them.

Each posterior is roughly normal. That approximation shapes the proposals, so that one step can
cross the whole posterior. It is learned during a warm-up, whose draws are thrown away. After that
it is refitted only between ever longer stretches. `convergence` decides how long the chains run.

All people and chains move at once, in arrays (person, chain, axis).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.inference.proposals import (
    NormalApproximation,
    crank_nicolson,
    squared_length,
    tuned,
)
from motorlearn.adaptation.inference.search import minimise
from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD
from motorlearn.adaptation.likelihood.interface import Derivatives, Likelihood
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.progress import progress

CHAINS = 8
"""The compiled filter computes eight points at once."""
FEWEST_DRAWS = 128
"""The draws that each chain keeps of its first run. Longer runs keep up to twice as many."""

# The constants below are tuning. They change how quickly the chains mix, not what they converge to.
WARM_UP = (16, 16, 32, 64)
"""The sweeps in each stage of the warm-up. The approximation is refitted after each."""
_DRAWS_OF_A_STAGE = 16
_DRAWS_WITH_DERIVATIVES = 8
"""A refit takes derivatives at so many of each chain's draws. Each costs about ten sweeps."""
_TARGET_ACCEPTANCE = 0.35
_TAIL_FREEDOM = 8

# Chains start from the posterior's mode, which need only be found roughly.
_START_MARGIN = 1e-4
_MODE_BOX = (-20, 20)
_MODE_STEPS = 20


class Draws(NamedTuple):
    """Draws on the unbounded scale.

    Attributes:
        people: Each person's parameters, as (person, draw, chain, axis).
        coefficients: What gives their prior's means, as (block, draw, chain, coefficient). See
            `regression`. For plain groups, these are each group's mean on each axis.
        spreads: The standard deviation between each group's people, as (group, draw, chain, axis).
    """

    people: Floats
    coefficients: Floats
    spreads: Floats

    @property
    def length(self) -> int:
        """How many draws each chain has."""
        return int(self.people.shape[1])

    @property
    def usual_spreads(self) -> Floats:
        """The geometric mean of each group's spreads, as (group, 1, axis)."""
        spreads: Floats = np.exp(np.log(self.spreads).mean(axis=(1, 2)))
        return spreads[:, None]


class Placement(NamedTuple):
    """Each chain's prior, and where its approximation lies under it, as (person, chain, axis).

    Attributes:
        means: The prior's means.
        spreads: Its standard deviations.
        centres: The approximation's centre.
        stretches: How many times wider each axis is than when the approximation was fitted.
    """

    means: Floats
    spreads: Floats
    centres: Floats
    stretches: Floats

    def prior_cost(self, points: Floats) -> Floats:
        """Return minus the prior's log density at points, without its term in log spread."""
        return 0.5 * squared_length((points - self.means) / self.spreads)


class Chains:
    """Everyone's chains, under a normal prior. They start at each person's posterior mode.

    Args:
        likelihood: People's likelihoods.
        starts: Points of the cube from which to look for each mode, as (person, start, axis).
        random: The source of all draws.

    Attributes:
        people: The numbers of the people who are still sampled.
        points: Where their chains are, on the unbounded scale, as (person, chain, axis).
        costs: The likelihood's cost there, as (person, chain).
        groups: The number of each person's group. Here all are in one.
        coefficients: What gives the prior's means. Here they are those means, as (1, chain, axis).
        spreads: The prior's standard deviations, as (group, chain, axis).
        strides: How far each person's steps go, as (person, 1). See `crank_nicolson`.
        approximation: What shapes those steps.
        draws: What has been kept since the warm-up.
        thinning: The sweeps from one of those draws to the next.
        sweeps: How many sweeps have been made, with those of the warm-up.
    """

    points: Floats
    costs: Floats
    approximation: NormalApproximation
    draws: Draws
    thinning: int

    def __init__(self, likelihood: Likelihood, starts: Floats, random: np.random.Generator) -> None:
        self.likelihood = likelihood
        self.coordinates = likelihood.coordinates
        self.random = random
        self.people = np.arange(len(likelihood))
        self.groups: Integers = np.zeros_like(self.people)
        self.coefficients: Floats = np.tile(self.coordinates.centre, (1, CHAINS, 1))
        self.spreads: Floats = np.full_like(self.coefficients, PRIOR_SD)
        self.strides: Floats = np.ones((len(likelihood), 1))
        self.sweeps = 0
        self._cost_in_cube = likelihood.cost_function(self.people, CHAINS)
        inside = starts.clip(_START_MARGIN, 1 - _START_MARGIN)
        self.go_to_modes(self.coordinates.cube_to_unbounded(inside), self.coefficients[self.groups])

    def run(self, thinning: int) -> None:
        """Warm up, and then keep every `thinning`th sweep until there are `FEWEST_DRAWS`."""
        self.thinning = thinning
        with progress("Sampling", sum(WARM_UP) + FEWEST_DRAWS * thinning) as advance:
            self.refit(
                Draws(self.points[:, None], self.coefficients[:, None], self.spreads[:, None])
            )
            for sweeps in WARM_UP:
                between = sweeps // _DRAWS_OF_A_STAGE
                self.refit(self._sample(_DRAWS_OF_A_STAGE, between, advance, tuning=True))
            self.draws = self._sample(FEWEST_DRAWS, thinning, advance, tuning=False)

    def run_on(self) -> None:
        """Lengthen the run by a half or a third, with proposals refitted to all of it so far.

        The draws still span the whole run. To bound their memory, every other one is dropped
        whenever they have doubled.
        """
        self.refit(self.draws)
        if self.draws.length == 2 * FEWEST_DRAWS:
            self.draws = Draws(*(array[:, 1::2] for array in self.draws))
            self.thinning *= 2
        count = FEWEST_DRAWS // 2
        with progress("Sampling for longer", count * self.thinning) as advance:
            further = self._sample(count, self.thinning, advance, tuning=False)
        pairs = zip(self.draws, further, strict=True)
        self.draws = Draws(*(np.concatenate(pair, axis=1) for pair in pairs))

    def keep_only(self, kept: Booleans) -> None:
        """Stop sampling all but the marked people, before `run_on`. They must not be pooled."""
        self.people = self.people[kept]
        self.groups = self.groups[kept]
        self.points = self.points[kept]
        self.costs = self.costs[kept]
        self.strides = self.strides[kept]
        self.draws = self.draws._replace(people=self.draws.people[kept])
        self._cost_in_cube = self.likelihood.cost_function(self.people, CHAINS)

    def _sample(
        self, count: int, thinning: int, advance: Callable[[int], None], *, tuning: bool
    ) -> Draws:
        """Return `count` draws, each after `thinning` sweeps."""
        people = np.empty((len(self.points), count, *self.points.shape[1:]), dtype=np.float32)
        coefficients, spreads = (
            np.empty((len(now), count, *now.shape[1:])) for now in (self.coefficients, self.spreads)
        )
        # Where the model fails, a proposal's log ratio is minus infinity or NaN, and it is refused.
        with np.errstate(all="ignore"):
            for draw in range(count):
                for _ in range(thinning):
                    self.sweep(tuning=tuning)
                    self.sweeps += 1
                people[:, draw] = self.points
                coefficients[:, draw] = self.coefficients
                spreads[:, draw] = self.spreads
                advance(thinning)
        return Draws(people, coefficients, spreads)

    def sweep(self, *, tuning: bool) -> None:
        """Update everything that is sampled, once. While `tuning`, adjust the strides too."""
        centres = self.approximation.centres
        placement = Placement(self.coefficients, self.spreads, centres, np.ones(1))
        self.move_people(placement, tuning=tuning)

    def move_people(self, placement: Placement, *, tuning: bool) -> None:
        """Move each chain by a Crank-Nicolson step about the person's approximation."""
        offsets = (self.points - placement.centres) / placement.stretches
        u = offsets @ self.approximation.inverse_root
        new_u, log_ratio = crank_nicolson(u, self.strides, _TAIL_FREEDOM, self.random)
        points = placement.centres + new_u @ self.approximation.root * placement.stretches
        costs = self.cost(points)
        log_ratio += self.costs + placement.prior_cost(self.points)
        log_ratio -= costs + placement.prior_cost(points)
        accepted = self.accept(log_ratio)
        self.move_to(points, costs, where=accepted)
        if tuning:
            surplus = accepted.mean(axis=1, keepdims=True) - _TARGET_ACCEPTANCE
            self.strides = tuned(self.strides, surplus)

    def accept(self, log_ratio: Floats) -> Booleans:
        """Accept each proposal with the probability min(1, ratio), and none whose ratio is NaN."""
        log_uniform = -self.random.standard_exponential(log_ratio.shape)
        return log_ratio > log_uniform

    def move_to(self, points: Floats, costs: Floats, *, where: Booleans) -> None:
        """Put the marked chains at these points, which have these costs."""
        np.copyto(self.points, points, where=where[..., None])
        np.copyto(self.costs, costs, where=where)

    def refit(self, draws: Draws) -> None:
        """Fit each person's approximation to some draws, under their group's usual spreads."""
        spreads = draws.usual_spreads[self.groups]
        precision = np.eye(self.likelihood.size) / spreads[:, None] ** 2
        chosen = draws.people[:, :: -max(draws.length // _DRAWS_WITH_DERIVATIVES, 1)].astype(float)
        gradients = np.empty_like(chosen)
        covariances = []
        for draw in range(chosen.shape[1]):  # One by one, to save memory.
            derivatives = self.derivatives(chosen[:, draw], self.people)
            gradients[:, draw] = derivatives.gradient
            # Points are averaged by their covariances, not by their information, so that one in a
            # narrow spot does not shorten the steps everywhere.
            covariances.append(np.linalg.inv(derivatives.information + precision).mean(axis=1))
        centres = draws.people.mean(axis=(1, 2), dtype=float)[:, None]
        expected = NormalApproximation.of(centres, np.mean(covariances, axis=0), spreads)
        flat = (len(chosen), -1, self.likelihood.size)
        self.approximation = expected.corrected(
            chosen.reshape(flat), gradients.reshape(flat), spreads
        )

    def go_to_modes(self, starts: Floats, means: Floats) -> None:
        """Put all of a person's chains at the best posterior mode that their starts lead to.

        Args:
            starts: Points of the unbounded scale, as (person, start, axis).
            means: The means of people's priors, as (person, chain, axis).
        """
        # Before any sweep, all chains have the same prior as the first.
        means = means[:, :1]
        precisions = self.spreads[self.groups, :1] ** -2
        identity = np.eye(self.likelihood.size)

        def posterior_cost(points: Floats, people: Integers) -> Derivatives:
            likelihood = self.derivatives(points, people)
            offset = points - means[people]
            precision = precisions[people]
            return Derivatives(
                likelihood.cost + 0.5 * (offset**2 * precision).sum(axis=-1),
                likelihood.gradient + offset * precision,
                likelihood.information + identity * precision[:, None],
            )

        modes = minimise(posterior_cost, starts, _MODE_BOX, _MODE_STEPS).best
        self.points = modes[:, None].repeat(CHAINS, axis=1)
        self.costs = self.cost(self.points)

    def cost(self, points: Floats) -> Floats:
        """Return the likelihood's cost (person, chain) at points of the unbounded scale."""
        return self._cost_in_cube(self.coordinates.unbounded_to_cube(points))

    def derivatives(self, points: Floats, people: Integers) -> Derivatives:
        """Return it for some people, with its derivatives by the unbounded scale's axes."""
        cube = self.coordinates.unbounded_to_cube(points)
        by_cube = self.likelihood.derivatives(cube, people)
        # The chain rule. The cube is logistic(contrasts z), and that function's slope is c (1 - c).
        jacobian = (cube * (1 - cube))[..., None] * self.coordinates.contrasts
        gradient = (by_cube.gradient[..., None, :] @ jacobian)[..., 0, :]
        return Derivatives(by_cube.cost, gradient, jacobian.mT @ by_cube.information @ jacobian)
