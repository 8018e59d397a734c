"""All that the search, the sampler and the scoring know of a model and its data.

A model supplies a `Likelihood`, which may predict any number of outputs a trial.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from motorlearn.adaptation.likelihood.coordinates import Coordinates
from motorlearn.core.arrays import Booleans, Floats, Integers

Units: TypeAlias = Integers | slice
"""Which units some points belong to, as an index."""
EVERY_UNIT = slice(None)

UNITS_IN_A_PART = 32
"""A judgement. Larger parts have less overhead, and smaller ones share out better among workers."""


class Predictions(NamedTuple):
    """What a model expects of each trial.

    Attributes:
        mean: The expected responses, as (row, output).
        log_density: The log density of all that was recorded on each row; NaN if nothing was.
        states: The hidden states that each row's prediction comes from, by name.
    """

    mean: Floats
    log_density: Floats
    states: Mapping[str, Floats]


class Derivatives(NamedTuple):
    """A cost with its slope and curvature. Where these fail, it is infinite and they are 0.

    Attributes:
        cost: The cost, as (unit, point).
        gradient: Its derivatives, as (unit, point, axis).
        information: Its second derivatives or a stand-in for them, such as the Fisher information,
            as (unit, point, axis, axis). No matrix may have a negative eigenvalue.
    """

    cost: Floats
    gradient: Floats
    information: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Likelihood(ABC):
    """A model together with trials, as a cost for each unit at any point of the cube.

    A *unit* is what has one set of parameters: a person, or an average curve.
    Units are independent. `len` counts them.

    Attributes:
        coordinates: Says which parameters a point of the cube stands for.
        schedule: What the model reads of each trial, as (row, column).
        responses: What it predicts, as (row, output), with NaN for what is missing. The first
            output is the table's `response`.
        stretches: Each unit's first row and the row after its last, as (unit, 2).
        least_squares: Whether the cost is half the squared error of the noise-free curve. Such a
            cost can be minimised, but not sampled or scored.
        unused: The parameters that play no part, and that reports leave out.
    """

    coordinates: Coordinates
    schedule: Floats
    responses: Floats
    stretches: Integers
    least_squares: bool = False
    unused: frozenset[str] = frozenset()

    @abstractmethod
    def cost(self, cube: Floats, units: Units = EVERY_UNIT) -> Floats:
        """Return minus the log likelihood, as (unit, point). Where the model fails it is infinite.

        Args:
            cube: Any number of points for each unit, as (unit, point, axis).
            units: The units that the points belong to.
        """

    @abstractmethod
    def derivatives(self, cube: Floats, units: Units = EVERY_UNIT) -> Derivatives:
        """Return the cost with its derivatives by the cube's axes. The arguments are `cost`'s."""

    @abstractmethod
    def predict(self, cube: Floats) -> Predictions:
        """Predict each trial as the cost does, at one point a unit: (unit, axis).

        A prediction may draw on the responses before its trial, but on no others.
        """

    @abstractmethod
    def noise_free_curve(self, cube: Floats) -> Floats:
        """Return the responses (row, output) of the model running alone, at one point a unit."""

    def noise_free_terms(self, cube: Floats) -> Mapping[str, Floats]:
        """Return the states and the bias that add up to that curve, if it is a sum of several."""
        return {}

    def cost_function(self, units: Units, point_count: int) -> Callable[[Floats], Floats]:
        """Return `cost` for these units, to be called many times with so many points for each.

        A subclass can do here, once, whatever does not depend on the points.
        """
        return partial(self.cost, units=units)

    def guesses(self) -> Mapping[str, Floats]:
        """Return each unit's rough value of any parameters that can be read off its responses."""
        return {}

    def __len__(self) -> int:
        return len(self.stretches)

    @property
    def size(self) -> int:
        """The number of the cube's axes: how many values are free in each unit."""
        return len(self.coordinates.axes)

    @property
    def rows(self) -> int:
        """The number of trials, in all units together."""
        return len(self.responses)

    @property
    def recorded(self) -> Booleans:
        """Whether each row has any response."""
        return np.asarray(np.isfinite(self.responses).any(axis=1))

    def without(self, rows: Booleans) -> Self:
        """Return a copy in which these rows' responses are missing. The trials still happened."""
        return replace(self, responses=np.where(rows[:, None], np.nan, self.responses))

    def parts(self) -> Iterator[Self]:
        """Split the units into small likelihoods with only their own rows, to send to workers."""
        for start in range(0, len(self), UNITS_IN_A_PART):
            stretches = self.stretches[start : start + UNITS_IN_A_PART]
            rows = slice(stretches.min(), stretches.max())
            yield replace(
                self,
                schedule=self.schedule[rows],
                responses=self.responses[rows],
                stretches=stretches - rows.start,
            )
