"""What is expected of each person before their own trials are seen, as a linear model.

On the unbounded scale, a person's expected parameters are μ = β X, where β are the coefficients and
X is the person's matrix. Plain groups are the simplest case: each has a β of its own, and X is the
identity. A formula has one β for everyone, and X holds the person's covariates.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD, Coordinates
from motorlearn.core.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Regression:
    """The matrices of a pooled fit, with the normal prior of their coefficients.

    A *group* is people who share their spreads. A *block* is groups that share their coefficients.
    Blocks have nothing in common, so the sampler can move each alone. A *kind* is people of one
    group who have the same X, which need be multiplied out only once.

    Attributes:
        groups: The number of each person's group, counted from 0.
        kinds: The number of each person's kind.
        matrices: Each kind's X, as (kind, coefficient, axis).
        typical: The X of each group's typical person, as (group, coefficient, axis).
        prior_means: The mean of each coefficient's prior.
        prior_sds: Its standard deviation.
        block_count: How many blocks there are. They take equal runs of the groups, in order.
        reported: The sums of coefficients that a fit reports, as (coefficient, sum).
    """

    groups: Integers
    kinds: Integers
    matrices: Floats
    typical: Floats
    prior_means: Floats
    prior_sds: Floats
    block_count: int
    reported: Floats

    @classmethod
    def of_groups(cls, groups: Integers, coordinates: Coordinates) -> "Regression":
        """Give each group its own mean on every axis."""
        count = int(groups.max()) + 1
        size = len(coordinates.axes)
        identities = np.tile(np.eye(size), (count, 1, 1))
        return cls(
            groups,
            kinds=groups,
            matrices=identities,
            typical=identities,
            prior_means=coordinates.centre,
            prior_sds=np.full(size, PRIOR_SD),
            block_count=count,
            reported=np.empty((size, 0)),
        )

    @cached_property
    def group_sizes(self) -> Integers:
        """How many people each group has, as (group, 1, 1)."""
        return np.bincount(self.groups)[:, None, None]

    @cached_property
    def blocks(self) -> Integers:
        """The number of each person's block."""
        return self.block_of_group[self.groups]

    @cached_property
    def block_of_group(self) -> Integers:
        """The number of each group's block."""
        return np.arange(self.block_count).repeat(len(self.typical) // self.block_count)

    @cached_property
    def group_of_kind(self) -> Integers:
        """The number of each kind's group."""
        return self.groups[np.unique(self.kinds, return_index=True)[1]]

    @cached_property
    def of_people(self) -> Floats:
        """Each person's X, as (person, coefficient, axis)."""
        return self.matrices[self.kinds]

    @property
    def main_axes(self) -> Integers:
        """The axis that each coefficient moves most."""
        axes: Integers = (self.matrices**2).sum(axis=0).argmax(axis=-1)
        return axes

    def kinds_means(self, coefficients: Floats) -> Floats:
        """Turn β (block, chain, coefficient) into each kind's μ, as (kind, chain, axis)."""
        return coefficients[self._block_of_kind] @ self.matrices

    def typical_means(self, draws: Floats) -> Floats:
        """Turn draws of β (block, draw, chain, coefficient) into each group's typical μ."""
        return draws[self.block_of_group] @ self.typical[:, None]

    def conditional(self, points: Floats, spreads: Floats, noise: Floats) -> Floats:
        """Return a draw of β (block, chain, coefficient), given people's z and groups' spreads τ.

        This is weighted least squares with a prior. β is normal, and its precision P is Σ X X' / τ²
        plus the prior's. Its mean is P⁻¹ times the pull, which is Σ X z / τ² plus the prior's mean
        times its precision. If P is L L', then P⁻¹ L turns standard noise into offsets from that.

        Args:
            points: People's z, as (person, chain, axis).
            spreads: τ, as (group, chain, axis).
            noise: Standard normal draws, of the shape of β. With zeros, this returns the mean.
        """
        weights = spreads**-2
        prior = self.prior_sds**-2
        weighted = (points * weights[self.groups]) @ self.of_people.mT
        pull = self.block_sums(weighted) + prior * self.prior_means
        if self._are_plain_groups:  # P is then diagonal, which saves a tenth of a sweep's time.
            diagonal = self.group_sizes * weights + prior
            return pull / diagonal + noise / np.sqrt(diagonal)
        flat = self.side_by_side(weights) @ self._squares
        precision = flat.reshape(*pull.shape, len(prior)) + np.diag(prior)
        jolted = pull + np.matvec(np.linalg.cholesky(precision), noise)
        return np.linalg.solve(precision, jolted[..., None])[..., 0]

    def prior_cost(self, coefficients: Floats) -> Floats:
        """Return minus the log of the prior's density of each coefficient, but for a constant."""
        return 0.5 * ((coefficients - self.prior_means) / self.prior_sds) ** 2

    def side_by_side(self, values: Floats) -> Floats:
        """Lay an array (group, ..., axis) out as (block, ..., each of its groups' axes)."""
        by_block = values.reshape(self.block_count, -1, values[0, ..., 0].size, values.shape[-1])
        return by_block.swapaxes(1, 2).reshape(self.block_count, *values.shape[1:-1], -1)

    def by_group(self, values: Floats) -> Floats:
        """Undo `side_by_side`, for an array (block, chain, each of its groups' axes)."""
        blocks, chains, _ = values.shape
        size = self.matrices.shape[-1]
        return values.reshape(blocks, chains, -1, size).swapaxes(1, 2).reshape(-1, chains, size)

    def group_sums(self, values: Floats) -> Floats:
        """Sum an array (person, ...) over each group's people, into (group, ...)."""
        return _times(self._in_group, values)

    def block_sums(self, values: Floats) -> Floats:
        """Sum an array (person, ...) over each block's people, into (block, ...)."""
        return _times(self._in_block, values)

    @cached_property
    def _are_plain_groups(self) -> bool:
        identities = np.tile(np.eye(self.matrices.shape[-1]), (self.block_count, 1, 1))
        return np.array_equal(self.matrices, identities)

    @cached_property
    def _in_group(self) -> Floats:
        return np.eye(len(self.typical))[:, self.groups]

    @cached_property
    def _in_block(self) -> Floats:
        return np.eye(self.block_count)[:, self.blocks]

    @cached_property
    def _block_of_kind(self) -> Integers:
        return self.block_of_group[self.group_of_kind]

    @cached_property
    def _squares(self) -> Floats:
        """Σ X X' for each group and axis, as (block, each of its groups' axes, coefficient²)."""
        members = [self.of_people[self.groups == group].T for group in range(len(self.typical))]
        squares = np.array([own @ own.mT for own in members])
        return squares.reshape(self.block_count, -1, len(self.prior_sds) ** 2)


def _times(matrix: Floats, array: Floats) -> Floats:
    product: Floats = matrix @ array.reshape(len(array), -1)
    return product.reshape(-1, *array.shape[1:])
