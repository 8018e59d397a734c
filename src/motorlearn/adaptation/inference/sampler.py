"""Draws from each person's posterior, by Markov chain Monte Carlo.

On the unbounded scale (see `coordinates`), a person's parameters z have the posterior

    p(z) ∝ exp(-cost(z)) Normal(z; mean, spread²)

The *cost* is minus the log likelihood. An *axis* is one free value, and z is the logit of a point
in the *cube*, where each axis runs from 0 to 1 over its range. Each axis has a mean and a spread.
For people alone those are a fixed, wide prior. `pooling` makes them a group's, and samples them.

Each posterior is roughly normal. That approximation is learned during a warm-up, whose draws are
thrown away, and is then frozen. It shapes the proposals, so that one step can cross the whole
posterior. It need not be right: the Metropolis-Hastings rule makes the draws exact, and a poor
approximation only slows them.

All people and chains move at once, in arrays (person, chain, axis). A point is thus a row, and
matrices multiply it from the right.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.inference.search import minimise
from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD
from motorlearn.adaptation.likelihood.interface import Derivatives, Likelihood
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.progress import progress

CHAINS = 8
"""The compiled filter computes eight points as quickly as one."""
KEPT = 800
"""The draws that are kept, of all chains together. More would steady the ends of intervals."""

# The constants below are tuning. They change how quickly the chains mix, not what they converge to.
REFIT_EVERY = 10
"""The sweeps of warm-up between refits of the approximation, each of which needs derivatives."""
_REFIT_MEMORY = 3
"""A refit has the weight 3 / (3 + k), where k is all sweeps so far over `REFIT_EVERY`. Sampling
sweeps count too, so a second warm-up changes the approximation only a little."""
_TARGET_ACCEPTANCE = 0.4
_TUNING_RATE = 0.5
_FIRST_STRIDE = 0.3
_LONGEST_STRIDE = 3
"""With this in `strides`, most steps already have the largest β, which is 1."""
_TAIL_FREEDOM = 5.0
"""The degrees of freedom of the proposal's t distribution. Fewer give heavier tails."""

# Chains start from the posterior's mode, which need only be found roughly.
_START_MARGIN = 1e-4
_MODE_BOX = (-20, 20)
_MODE_STEPS = 20

_WARM_UP_ALONE = 120
_THINNING_ALONE = 3
_FEW_PEOPLE = 2
_CHAINS_FOR_FEW = 4 * CHAINS
"""For a few people a sweep's time is nearly all overhead, so many short chains are quicker."""


class Draws(NamedTuple):
    """Draws on the unbounded scale.

    Attributes:
        people: Each person's parameters, as (person, draw, chain, axis).
        means: Each group's mean, as (group, draw, chain, axis).
        spreads: The standard deviation between people, as (draw, chain, axis).
    """

    people: Floats
    means: Floats
    spreads: Floats


def sample_alone(likelihood: Likelihood, starts: Floats, random: np.random.Generator) -> Floats:
    """Sample each person under the wide prior.

    Args:
        likelihood: People's likelihoods.
        starts: Points of the cube from which to look for each mode, as (person, start, axis).
        random: The source of all draws.

    Returns:
        Draws on the unbounded scale, as (person, draw, chain, axis).
    """
    count = _CHAINS_FOR_FEW if len(likelihood) <= _FEW_PEOPLE else CHAINS
    chains = Chains(likelihood, starts, random, count)
    return chains.run(warm_up=_WARM_UP_ALONE, thinning=_THINNING_ALONE).people


class NormalApproximation:
    """A normal approximation of each person's posterior, which follows their group's mean.

    Take a person's likelihood as normal, with its peak at m and the precision J (its information).
    Under a prior with the mean μ and the precision Π = diag(1 / spread²), their posterior is normal
    too. Its covariance is C = (J + Π)⁻¹, and its centre (not `Coordinates.centre`, the defaults) is

        m J C + μ Π C  =  own_part + μ shrinkage

    Attributes:
        information: J, as (person, axis, axis).
        shrinkage: Π C, as (person, axis, axis): how far a person's centre moves when μ does. It is
            near 0 where their own data decide, and near the identity where those say nothing.
        own_part: m J C, as (person, 1, axis).
        root: The upper triangular matrix for which C = root' root. It turns standard normal draws
            into offsets from the centre.
        inverse_root: Turns offsets from the centre into standard ones.
    """

    shrinkage: Floats
    root: Floats
    inverse_root: Floats

    def __init__(self, people: int, size: int) -> None:
        self.information: Floats = np.zeros((people, size, size))
        self.own_part: Floats = np.zeros((people, 1, size))

    def refit(
        self, points: Floats, information: Floats, means: Floats, spreads: Floats, weight: float
    ) -> None:
        """Move the approximation towards what the chains see now.

        Args:
            points: Where the chains are, as (person, chain, axis).
            information: The likelihood's information there, as (person, chain, axis, axis).
            means: The mean of each person's prior, as (person, chain, axis).
            spreads: The prior's standard deviations, as (chain, axis).
            weight: How far to move, from 0 to 1.
        """
        precision = np.diag(spreads.mean(axis=0) ** -2.0)
        # Chains are averaged by their covariances, not by their information, so that one chain in a
        # narrow spot does not shorten the others' steps.
        mean_covariance = np.linalg.inv(information + precision).mean(axis=1)
        typical_information = np.linalg.inv(mean_covariance) - precision
        self.information += weight * (typical_information - self.information)

        covariance = np.linalg.inv(self.information + precision)
        self.shrinkage = precision @ covariance
        self.root = np.linalg.cholesky(covariance).mT
        self.inverse_root = np.linalg.inv(self.root)
        # The chains lie about the centre, so they give m J C without a search for the peak m.
        own_parts = points - means @ self.shrinkage
        self.own_part += weight * (own_parts.mean(axis=1, keepdims=True) - self.own_part)

    def centre(self, means: Floats) -> Floats:
        """Return the centres under priors with these means. Both are (person, chain, axis)."""
        return self.own_part + means @ self.shrinkage


class Chains:
    """Everyone's chains, under a normal prior. They start at each person's posterior mode.

    Args:
        likelihood: People's likelihoods.
        starts: Points of the cube from which to look for each mode, as (person, start, axis).
        random: The source of all draws.
        count: How many chains each person has.

    Attributes:
        points: Where the chains are, on the unbounded scale, as (person, chain, axis).
        costs: The likelihood's cost there, as (person, chain).
        groups: The number of each person's group. Here all are in one.
        means: The mean of each group's prior, as (group, chain, axis).
        spreads: The prior's standard deviations, which all groups share, as (chain, axis).
        strides: The mean of β in `move_people`, before it is capped at 1, as (person, 1, 1).
        approximation: What shapes the proposals.
        sweeps: How many sweeps have been made.
    """

    points: Floats
    costs: Floats

    def __init__(
        self,
        likelihood: Likelihood,
        starts: Floats,
        random: np.random.Generator,
        count: int = CHAINS,
    ) -> None:
        self.likelihood = likelihood
        self.coordinates = likelihood.coordinates
        self.random = random
        self.count = count
        self.groups: Integers = np.zeros(len(likelihood), dtype=np.int64)
        self.means: Floats = np.tile(self.coordinates.centre, (1, count, 1))
        self.spreads: Floats = np.full((count, likelihood.size), PRIOR_SD)
        self.strides: Floats = np.full((len(likelihood), 1, 1), _FIRST_STRIDE)
        self.approximation = NormalApproximation(len(likelihood), likelihood.size)
        self.sweeps = 0
        inside = starts.clip(_START_MARGIN, 1 - _START_MARGIN)
        self.go_to_modes(self.coordinates.cube_to_unbounded(inside))

    def run(self, warm_up: int, thinning: int) -> Draws:
        """Tune for `warm_up` sweeps, and then keep every `thinning`th, up to `KEPT` draws."""
        kept = KEPT // self.count
        people = np.empty((len(self.points), kept, *self.points.shape[1:]), dtype=np.float32)
        means = np.empty((len(self.means), kept, *self.means.shape[1:]))
        spreads = np.empty((kept, *self.spreads.shape))
        label = "Sampling for longer" if self.sweeps else "Sampling"
        # Where the model fails, a proposal's log ratio is minus infinity or NaN, and it is refused.
        with progress(label, warm_up + kept * thinning) as advance, np.errstate(all="ignore"):
            for sweep in range(warm_up):
                if sweep % REFIT_EVERY == 0:
                    self.refit_proposals()
                self.sweep(tuning=True)
                self.sweeps += 1
                advance(1)
            for sweep in range(kept * thinning):
                self.sweep(tuning=False)
                self.sweeps += 1
                draw, since_kept = divmod(sweep, thinning)
                if since_kept == 0:
                    people[:, draw] = self.points
                    means[:, draw] = self.means
                    spreads[draw] = self.spreads
                advance(1)
        return Draws(people, means, spreads)

    def sweep(self, *, tuning: bool) -> None:
        """Update everything that is sampled, once. While `tuning`, adjust the strides too."""
        self.move_people(tuning=tuning)

    def move_people(self, *, tuning: bool) -> None:
        """Move each chain by a Crank-Nicolson step, about a Student t form of the approximation.

        Let u be a chain's offset from the approximation's centre, in standard units, on d axes. If
        u is Normal(0, w), then for any stride β from 0 to 1 so is

            u' = sqrt(1 - β²) u + β sqrt(w) ξ,   with ξ standard normal.

        That is the preconditioned Crank-Nicolson proposal (Cotter, Roberts, Stuart and White 2013,
        Statistical Science 28:424-446). A small β is a random walk, and at β = 1 u' depends on u
        only through w. Were the approximation exact, any stride would always be accepted.

        But real posteriors have long tails, where a chain would stick if w were always 1. Student's
        t with k degrees of freedom is a normal whose variance w is k / χ²(k). So w is first drawn
        as it would be, given u, under that t: w = (k + |u|²) / χ²(k + d). The two draws together
        are reversible for the density t(u) ∝ (k + |u|²)^(-(k + d) / 2). The proposal's own
        probabilities then cancel, and the Metropolis-Hastings ratio for the posterior p is

            p(z') / p(z) × t(u) / t(u')
        """
        random = self.random
        approximation = self.approximation
        people, chains, d = self.points.shape
        k = _TAIL_FREEDOM
        means = self.means[self.groups]
        centre = approximation.centre(means)

        u = (self.points - centre) @ approximation.inverse_root
        w = (k + squared_length(u)) / random.chisquare(k + d, (people, chains))
        # A stride of random length suits both the narrow and the wide parts of a posterior.
        beta = np.minimum(self.strides * random.exponential(size=(people, chains, 1)), 1)
        noise = random.standard_normal(u.shape) * np.sqrt(w)[..., None]
        new_u = np.sqrt(1 - beta**2) * u + beta * noise
        points = centre + new_u @ approximation.root

        costs = self.cost(points)
        log_ratio = self.costs - costs + prior_cost(self.points, means, self.spreads)
        log_ratio -= prior_cost(points, means, self.spreads)
        log_ratio += (k + d) / 2 * np.log((k + squared_length(new_u)) / (k + squared_length(u)))
        accepted = self.accept(log_ratio)
        self.move_to(points, costs, where=accepted)
        if tuning:
            strides = tuned(self.strides, accepted.mean(axis=1)[:, None, None])
            self.strides = np.minimum(strides, _LONGEST_STRIDE)

    def accept(self, log_ratio: Floats) -> Booleans:
        """Accept each proposal with the probability min(1, ratio), and none whose ratio is NaN."""
        log_uniform = -self.random.exponential(size=log_ratio.shape)
        return log_ratio > log_uniform

    def move_to(self, points: Floats, costs: Floats, *, where: Booleans) -> None:
        """Put the marked chains at these points, which have these costs."""
        np.copyto(self.points, points, where=where[..., None])
        np.copyto(self.costs, costs, where=where)

    def refit_proposals(self) -> None:
        """Fit the approximation to where the chains are. Only the warm-up may do this."""
        information = self.derivatives(self.points, np.arange(len(self.points))).information
        weight = _REFIT_MEMORY / (_REFIT_MEMORY + self.sweeps // REFIT_EVERY)
        means = self.means[self.groups]
        self.approximation.refit(self.points, information, means, self.spreads, weight)

    def go_to_modes(self, starts: Floats) -> None:
        """Put all of a person's chains at the best posterior mode that their starts lead to.

        Args:
            starts: Points of the unbounded scale, as (person, start, axis).
        """
        # Before any sweep, all chains have the same prior as the first.
        means = self.means[self.groups, :1]
        precision = self.spreads[0] ** -2

        def posterior_cost(points: Floats, people: Integers) -> Derivatives:
            likelihood = self.derivatives(points, people)
            offset = points - means[people]
            return Derivatives(
                likelihood.cost + 0.5 * (offset**2 * precision).sum(axis=-1),
                likelihood.gradient + offset * precision,
                likelihood.information + np.diag(precision),
            )

        modes = minimise(posterior_cost, starts, _MODE_BOX, _MODE_STEPS).best
        self.points = modes[:, None].repeat(self.count, axis=1)
        self.costs = self.cost(self.points)

    def cost(self, points: Floats) -> Floats:
        """Return the likelihood's cost (person, chain) at points of the unbounded scale."""
        return self.likelihood.cost(self.coordinates.unbounded_to_cube(points))

    def derivatives(self, points: Floats, people: Integers) -> Derivatives:
        """Return it for some people, with its derivatives by the unbounded scale's axes."""
        cube = self.coordinates.unbounded_to_cube(points)
        by_cube = self.likelihood.derivatives(cube, people)
        # The chain rule. The cube is logistic(contrasts z), and that function's slope is c (1 - c).
        jacobian = (cube * (1 - cube))[..., None] * self.coordinates.contrasts
        gradient = (by_cube.gradient[..., None, :] @ jacobian)[..., 0, :]
        return Derivatives(by_cube.cost, gradient, jacobian.mT @ by_cube.information @ jacobian)


def prior_cost(points: Floats, means: Floats, spreads: Floats) -> Floats:
    """Return minus the normal log density of points, without its term in log spread."""
    return 0.5 * squared_length((points - means) / spreads)


def tuned(stride: Floats, acceptance: Floats) -> Floats:
    """Lengthen a stride if more than the target share of proposals was accepted, or shorten it."""
    return stride * np.exp(_TUNING_RATE * (acceptance - _TARGET_ACCEPTANCE))


def squared_length(vectors: Floats) -> Floats:
    """Return the sum of squares along the last dimension."""
    squares: Floats = np.einsum("...i,...i->...", vectors, vectors)
    return squares
