"""Posterior draws by Markov chain Monte Carlo, for people alone or pooled in groups.

All people and chains move at once. Proposals are shaped by a Gaussian approximation of each
person's likelihood, which is learned during warm-up; the Metropolis rule then makes them exact.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.loops import LANES
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.progress import progress
from motorlearn.inference.adaptation.coordinates import PRIOR_SD
from motorlearn.inference.adaptation.problem import Problem
from motorlearn.inference.adaptation.search import minimise

CHAINS = LANES
KEPT = 800
"""Draws that are kept, of all chains together."""
SPREAD_FREEDOM = 2
SPREAD_SCALES = {"logit": 0.7, "log": 0.15, "linear": 0.15}
"""The spread between people has a scaled inverse chi-squared prior, with one of these scales.

Real people's rates and retentions spread by about 0.7 logits. They take up far less of the wide
range of a noise or a bias, and a change between conditions gets a third of the scale.
"""
WORST_R_HAT = 1.15
_THINNINGS = (6, 20, 60)  # Chains that disagree are run on for longer,
_MOST_EXTRA_WORK = 5e8  # unless that is more than this many trials times sweeps.
_RESHAPE_EVERY = 10


class Draws(NamedTuple):
    """Draws on the unbounded scale. Each array ends with the dimensions (draw, chain, axis)."""

    people: Floats
    means: Floats
    spreads: Floats


class _People:
    """Everyone's chains, under a normal prior with a mean and a spread for each axis."""

    def __init__(
        self,
        problem: Problem,
        starts: Floats,
        random: np.random.Generator,
        chains: int = CHAINS,
    ) -> None:
        self.problem, self.random = problem, random
        self.chains, self.sweeps = chains, 0
        self.groups: Integers = np.zeros(len(problem), dtype=np.int64)
        self.means = np.tile(problem.coordinates.centre, (1, chains, 1))
        self.spreads = np.full((chains, problem.size), PRIOR_SD)
        self.stride = np.full((len(problem), 1, 1), 0.3)
        self.information: Floats = np.zeros((len(problem), problem.size, problem.size))
        self.pull: Floats = np.zeros((len(problem), 1, problem.size))
        self.climb(problem.coordinates.unbounded(starts.clip(1e-4, 1 - 1e-4)))

    def climb(self, starts: Floats) -> None:
        """Put each person's chains at the mode of their posterior."""
        means, precision = self.means[self.groups, :1], self.spreads[0] ** -2

        def slopes(points: Floats, units: Integers) -> tuple[Floats, Floats, Floats]:
            cost, gradient, information = self.slopes(points, units)
            offset = points - means[units]
            cost = cost + 0.5 * (offset**2 * precision).sum(axis=-1)
            return cost, gradient + offset * precision, information + np.diag(precision)

        modes = minimise(slopes, starts, (-20, 20), 20).points[:, :1]
        self.points = modes.repeat(self.chains, axis=1)
        self.costs = self.cost(self.points)

    def cost(self, points: Floats) -> Floats:
        return self.problem.cost(self.problem.coordinates.cube(points))

    def slopes(self, points: Floats, units: Integers) -> tuple[Floats, Floats, Floats]:
        coordinates = self.problem.coordinates
        cube = coordinates.cube(points)
        cost, gradient, information = self.problem.slopes(cube, units)
        chain = (cube * (1 - cube))[..., None] * coordinates.mixing
        return (
            cost,
            (gradient[..., None, :] @ chain)[..., 0, :],
            chain.swapaxes(-1, -2) @ information @ chain,
        )

    def prior(self, points: Floats, means: Floats, spreads: Floats) -> Floats:
        scores = (points - means[self.groups]) / spreads
        cost: Floats = 0.5 * _squares(scores)
        return cost

    def reshape(self, share: float) -> None:
        """Move the Gaussian approximation of each likelihood towards where the chains are."""
        _, _, information = self.slopes(self.points, np.arange(len(self.points)))
        # The harmonic mean: one chain in a narrow spot must not shorten everyone's steps.
        precision = np.diag(self.spreads.mean(axis=0) ** -2.0)
        typical = np.linalg.inv(np.linalg.inv(information + precision).mean(axis=1)) - precision
        self.information += share * (typical - self.information)
        self.covariance = np.linalg.inv(self.information + precision)
        self.shrinkage = precision @ self.covariance  # How far a person follows the group's mean.
        own = self.points - self.means[self.groups] @ self.shrinkage
        self.pull += share * (own.mean(axis=1, keepdims=True) - self.pull)
        self.root = np.linalg.cholesky(self.covariance).swapaxes(-1, -2)
        self.whiten = np.linalg.inv(self.root)

    def step(self, adapt: float) -> None:
        """Propose a Crank-Nicolson step about a Student version of the approximation."""
        centre = self.pull + self.means[self.groups] @ self.shrinkage
        old = (self.points - centre) @ self.whiten
        freedom, size = 5.0, old.shape[-1]
        width = (freedom + _squares(old)) / self.random.chisquare(freedom + size, old.shape[:2])
        stride = np.minimum(self.stride * self.random.exponential(size=(*old.shape[:2], 1)), 1)
        noise = self.random.standard_normal(old.shape) * np.sqrt(width)[..., None]
        new = np.sqrt(1 - stride**2) * old + stride * noise
        points = centre + new @ self.root
        costs = self.cost(points)
        gain = self.costs - costs + self.prior(self.points, self.means, self.spreads)
        gain -= self.prior(points, self.means, self.spreads)
        gain += (freedom + size) / 2 * np.log((freedom + _squares(new)) / (freedom + _squares(old)))
        taken = self.accept(gain)
        self.keep(taken, points, costs)
        if adapt:
            factor = np.exp(adapt * (taken.mean(axis=1) - 0.4))
            self.stride = np.minimum(self.stride * factor[:, None, None], 3)

    def accept(self, gain: Floats) -> Booleans:
        return gain > -self.random.exponential(size=gain.shape)

    def keep(self, taken: Booleans, points: Floats, costs: Floats) -> None:
        np.copyto(self.points, points, where=taken[..., None])
        np.copyto(self.costs, costs, where=taken)

    def run(self, warm_up: int, thinning: int) -> Draws:
        """Warm up, and then keep `KEPT` draws."""
        kept = KEPT // self.chains
        people = np.empty((len(self.points), kept, *self.points.shape[1:]), dtype=np.float32)
        means, spreads = [], []
        with progress("Sampling", warm_up + kept * thinning) as advance, np.errstate(all="ignore"):
            for sweep in range(-warm_up, kept * thinning):
                if sweep < 0 and (sweep + warm_up) % _RESHAPE_EVERY == 0:
                    self.reshape(3 / (3 + self.sweeps // _RESHAPE_EVERY))
                self.sweep(adapt=0.5 if sweep < 0 else 0)
                self.sweeps += 1
                if sweep >= 0 and sweep % thinning == 0:
                    people[:, sweep // thinning] = self.points
                    means.append(self.means.copy())
                    spreads.append(self.spreads.copy())
                advance(1)
        return Draws(people, np.stack(means, axis=1), np.stack(spreads))

    def sweep(self, adapt: float) -> None:
        self.step(adapt)


class _Groups(_People):
    """The same, with each group's mean and the common spread sampled too."""

    def pool(self, groups: Integers) -> None:
        """Start everyone again near their group's median, away from their own local optima."""
        self.groups, axes = groups, self.problem.coordinates.axes
        scales = np.array(
            [SPREAD_SCALES[a.parameter.scale] / (3 if a.condition else 1) for a in axes]
        )
        self.prior_squares = SPREAD_FREEDOM * scales**2
        self.members = (groups == np.arange(groups.max() + 1)[:, None]).astype(float)
        self.sizes = self.members.sum(axis=1)[:, None, None]
        self.shift_strides, self.scale_strides = np.full((2, self.problem.size), 1.5)
        self.means = np.stack([np.median(self.points[row > 0], axis=0) for row in self.members])
        offsets = np.abs(self.points - self.means[groups])
        self.spreads = np.clip(1.5 * np.median(offsets, axis=0), scales, 1.0)
        shares = np.linspace(0, 1, CHAINS)[:, None]
        self.climb(self.points + shares * (self.means[groups] - self.points))

    def by_group(self, values: Floats) -> Floats:
        sums: Floats = self.members @ values.reshape(len(values), -1)
        return sums.reshape(-1, *values.shape[1:])

    def sweep(self, adapt: float) -> None:
        self.step(adapt)
        if self.sweeps < 2 * _RESHAPE_EVERY:  # People at their modes would understate the spread.
            return
        centre, precision = self.problem.coordinates.centre, self.spreads**-2
        total = self.sizes * precision + PRIOR_SD**-2
        self.means = (self.by_group(self.points) * precision + centre / PRIOR_SD**2) / total
        self.means += self.random.standard_normal(self.means.shape) / np.sqrt(total)
        squares = ((self.points - self.means[self.groups]) ** 2).sum(axis=0) + self.prior_squares
        self.spreads = np.sqrt(
            squares / self.random.chisquare(len(self.points) + SPREAD_FREEDOM, squares.shape)
        )
        # Where people say little, those two updates crawl; these carry the people along.
        axis = int(np.searchsorted(self.chances[:-1], self.random.random()))
        (self.shift if self.sweeps % 2 else self.scale)(axis, adapt)

    def reshape(self, share: float) -> None:
        super().reshape(share)
        information = self.by_group(self.shrinkage @ self.information)
        covariance = np.linalg.inv(information + np.eye(self.problem.size) / PRIOR_SD**2)
        self.directions = covariance / np.sqrt(np.einsum("gii->gi", covariance))[..., None]
        self.following = np.einsum("nii->ni", self.shrinkage)[:, None]
        self.spread_steps = (2 * ((1 - self.following[:, 0]) ** 2).sum(axis=0) + 1) ** -0.5
        crawl = 1 / (1.05 - self.following[:, 0].mean(axis=0)) - 0.9
        self.chances = crawl.cumsum() / crawl.sum()

    def shift(self, axis: int, adapt: float) -> None:
        """Move a group's mean, and each member by as much as their own data allow."""
        sizes = self.shift_strides[axis] * self.random.standard_normal(self.means.shape[:2])
        change = sizes[..., None] * self.directions[:, None, axis]
        means, points = self.means + change, self.points + change[self.groups] @ self.shrinkage
        costs, centre = self.cost(points), self.problem.coordinates.centre
        own = self.costs + self.prior(self.points, self.means, self.spreads)
        gain = self.by_group(
            np.maximum(own - costs - self.prior(points, means, self.spreads), -1e99)
        )
        gain += (_squares(self.means - centre) - _squares(means - centre)) / (2 * PRIOR_SD**2)
        taken = self.accept(gain)
        self.keep(taken[self.groups], points, costs)
        np.copyto(self.means, means, where=taken[..., None])
        self.shift_strides[axis] *= np.exp(adapt * (taken.mean() - 0.4))

    def scale(self, axis: int, adapt: float) -> None:
        """Widen or narrow a spread, and people's distances from their group's mean with it."""
        size = self.scale_strides[axis] * self.spread_steps[axis]
        change = np.zeros_like(self.spreads)
        change[:, axis] = size * self.random.standard_normal(CHAINS)
        spreads, means = self.spreads * np.exp(change), self.means[self.groups]
        points = means + (self.points - means) * np.exp(change * self.following)
        costs = self.cost(points)
        own = self.costs + self.prior(self.points, self.means, self.spreads)
        gain = (own - costs - self.prior(points, self.means, spreads)).sum(axis=0)
        # The map's Jacobian, the normal densities' 1 / spread, and the prior of log spread.
        gain += (change * (self.following.sum(axis=0) - len(points) - SPREAD_FREEDOM)).sum(axis=-1)
        gain += (self.spreads**-2 - spreads**-2) @ self.prior_squares / 2
        taken = self.accept(gain)
        self.keep(np.broadcast_to(taken, costs.shape), points, costs)
        np.copyto(self.spreads, spreads, where=taken[:, None])
        self.scale_strides[axis] *= np.exp(adapt * (taken.mean() - 0.4))


def sample_alone(problem: Problem, starts: Floats, random: np.random.Generator) -> Floats:
    """Sample each person under the wide prior."""
    # For a few people a sweep's cost is nearly all overhead, so many short chains are quicker.
    chains = CHAINS * (4 if len(problem) <= 2 else 1)
    return _People(problem, starts, random, chains).run(warm_up=120, thinning=3).people


def sample_pooled(
    problem: Problem, starts: Floats, groups: Integers, random: np.random.Generator
) -> Draws:
    """Sample people together with the normal distributions of their groups."""
    chains = _Groups(problem, starts, random)
    chains.pool(groups)
    draws = chains.run(warm_up=300, thinning=_THINNINGS[0])
    for thinning in _THINNINGS[1:]:
        settled = disagreement(draws.means).max() < WORST_R_HAT
        if settled or len(problem.table) * thinning * KEPT / CHAINS > _MOST_EXTRA_WORK:
            break
        draws = chains.run(warm_up=200, thinning=thinning)
    return draws


def disagreement(draws: Floats) -> Floats:
    """Return the split R-hat of draws (..., draw, chain, axis): 1 where the chains agree."""
    halves = np.concatenate(np.split(draws, 2, axis=-3), axis=-2)
    within = halves.var(axis=-3, ddof=1).mean(axis=-2)
    between = halves.mean(axis=-3).var(axis=-2, ddof=1)
    ratio: Floats = np.sqrt(1 + between / np.maximum(within, 1e-30))
    return ratio


def _squares(values: Floats) -> Floats:
    squares: Floats = np.einsum("...i,...i->...", values, values)
    return squares
