"""Posterior draws by Markov chain Monte Carlo.

All people and chains move at once. Proposals are shaped by a Gaussian approximation of each
person's likelihood, which is learned during warm-up; the Metropolis rule then makes them exact.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.compiler.loops import LANES
from motorlearn.adaptation.inference.coordinates import PRIOR_SD
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.inference.search import minimise
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.progress import progress

CHAINS = LANES
KEPT = 800
"""Draws that are kept, of all chains together."""
RESHAPE_EVERY = 10


class Draws(NamedTuple):
    """Draws on the unbounded scale. Each array ends with the dimensions (draw, chain, axis)."""

    people: Floats
    means: Floats
    spreads: Floats


class Chains:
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
        cost: Floats = 0.5 * squared(scores)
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
        width = (freedom + squared(old)) / self.random.chisquare(freedom + size, old.shape[:2])
        stride = np.minimum(self.stride * self.random.exponential(size=(*old.shape[:2], 1)), 1)
        noise = self.random.standard_normal(old.shape) * np.sqrt(width)[..., None]
        new = np.sqrt(1 - stride**2) * old + stride * noise
        points = centre + new @ self.root
        costs = self.cost(points)
        gain = self.costs - costs + self.prior(self.points, self.means, self.spreads)
        gain -= self.prior(points, self.means, self.spreads)
        gain += (freedom + size) / 2 * np.log((freedom + squared(new)) / (freedom + squared(old)))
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
        label = "Sampling for longer" if self.sweeps else "Sampling"
        with progress(label, warm_up + kept * thinning) as advance, np.errstate(all="ignore"):
            for sweep in range(-warm_up, kept * thinning):
                if sweep < 0 and (sweep + warm_up) % RESHAPE_EVERY == 0:
                    self.reshape(3 / (3 + self.sweeps // RESHAPE_EVERY))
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


def sample_alone(problem: Problem, starts: Floats, random: np.random.Generator) -> Floats:
    """Sample each person under the wide prior."""
    # For a few people a sweep's cost is nearly all overhead, so many short chains are quicker.
    chains = CHAINS * (4 if len(problem) <= 2 else 1)
    return Chains(problem, starts, random, chains).run(warm_up=120, thinning=3).people


def squared(values: Floats) -> Floats:
    """Return the squared length along the last dimension."""
    squares: Floats = np.einsum("...i,...i->...", values, values)
    return squares
