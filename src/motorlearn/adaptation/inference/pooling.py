"""Posterior draws for people whose parameters come from their groups' normal distributions."""

import numpy as np

from motorlearn.adaptation.inference.coordinates import PRIOR_SD
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.inference.sampler import (
    CHAINS,
    KEPT,
    RESHAPE_EVERY,
    Chains,
    Draws,
    squared,
)
from motorlearn.core.arrays import Floats, Integers

SPREAD_FREEDOM = 2
SPREAD_SCALES = {"logit": 0.7, "log": 0.15, "linear": 0.15}
"""The spread between people has a scaled inverse chi-squared prior, with one of these scales.

Real people's rates and retentions spread by about 0.7 logits. They take up far less of the wide
range of a noise or a bias, and a change between conditions gets a third of the scale.
"""
WORST_R_HAT = 1.15
_THINNINGS = (6, 20, 60)  # Chains that disagree are run on for longer,
_MOST_EXTRA_WORK = 5e8  # unless that is more than this many trials times sweeps.


class _Groups(Chains):
    """Everyone's chains, with each group's mean and the common spread sampled too."""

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
        if self.sweeps < 2 * RESHAPE_EVERY:  # People at their modes would understate the spread.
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
        gain += (squared(self.means - centre) - squared(means - centre)) / (2 * PRIOR_SD**2)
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
