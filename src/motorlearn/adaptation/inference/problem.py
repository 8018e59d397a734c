"""A model and people's trials, as a cost to minimise."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.equations import NOISE, Equations, record
from motorlearn.adaptation.compiler.loops import LANES, Loop
from motorlearn.adaptation.compiler.steps import cost_loop, prediction_loop
from motorlearn.adaptation.inference.coordinates import CONDITION, Coordinates, scaled
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.trials import Trials, as_matrix
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.space import Space

_PEOPLE_AT_ONCE = 32


def needed(
    model: TrialModel, table: pd.DataFrame, space: Space
) -> tuple[Equations, dict[str, float]]:
    """Return the equations for these trials, and the defaults of parameters that they never use."""
    equations = record(model)
    if not table["break_follows"].any():
        equations = equations.given({"trial.break_follows": 0})
    return equations, {p.name: p.default for p in space.free if p.name not in equations.named("p")}


@dataclass(frozen=True, eq=False)
class Problem:
    """Costs for units, at points of the cube. A unit is a person, or curves that share parameters.

    Attributes:
        filtered: Whether the cost is minus the log likelihood, or else half the squared error.
        idle: The free parameters that were set aside, since these trials cannot show their effect.
        table: The columns that the equations read, and then the response.
        stretches: The first and end row of each unit's curves: (unit, curve, 2).
    """

    equations: Equations
    coordinates: Coordinates
    filtered: bool
    idle: tuple[str, ...]
    table: Floats
    stretches: Integers

    @classmethod
    def of(
        cls,
        data: Trials,
        model: TrialModel,
        space: Space | None = None,
        *,
        filtered: bool = True,
        conditions: Integers | None = None,
        differ: Collection[str] = (),
    ) -> "Problem":
        """Pose the fit of each person. Parameters that `differ` follow each trial's condition."""
        space = scaled(space or Space.of(model.parameters), model.parameters, data.scale)
        table, fixed = data.table, dict(space.fixed)
        equations, idle = needed(model, table, space)
        quiet = {"state_noise": 0.0} if not equations.states else {}
        fixed = (quiet if filtered else dict.fromkeys(NOISE, 0.0)) | fixed
        if useless := set(differ) & {*idle, *fixed}:
            raise InputError(f"{min(useless)} has no effect on these trials, so it cannot differ.")
        space = Space(space.declared, idle | fixed)
        if not space.free:
            raise InputError("No parameter is left to fit. Fix fewer, or use simulate.")
        if filtered and space.fixed.get("motor_noise") == 0:
            raise InputError("The likelihood needs motor_noise above 0. Or use least squares.")
        count = 1 if conditions is None else int(conditions.max()) + 1
        coordinates = Coordinates(space, differ, count)
        equations = equations.given(coordinates.expressions())
        if conditions is not None:
            table = table.assign(**{CONDITION: conditions})
        matrix = as_matrix(table, equations.columns, spare=1)
        matrix[:, -1] = data.response
        return cls(equations, coordinates, filtered, tuple(idle), matrix, data.stretches[:, None])

    def __len__(self) -> int:
        return len(self.stretches)

    @property
    def size(self) -> int:
        """How many values are free."""
        return len(self.coordinates.axes)

    def responses(self) -> list[Floats]:
        """Return each unit's responses."""
        return [np.concatenate([self.table[a:b, -1] for a, b in unit]) for unit in self.stretches]

    def without(self, hidden: np.ndarray) -> "Problem":
        """Return the problem with some rows' responses missing."""
        table = self.table.copy()
        table[hidden, -1] = np.nan
        return replace(self, table=table)

    def parts(self) -> Iterator["Problem"]:
        """Split the units into small problems that carry only their own rows."""
        for start in range(0, len(self), _PEOPLE_AT_ONCE):
            stretches = self.stretches[start : start + _PEOPLE_AT_ONCE]
            first, end = stretches.min(), stretches.max()
            yield replace(self, table=self.table[first:end], stretches=stretches - first)

    def cost(self, cube: Floats) -> Floats:
        """Return the cost at points (unit, point, axis), which come in multiples of `LANES`."""
        loop = cost_loop(self.equations, filtered=self.filtered, with_slopes=False)
        cost = self._totals(loop, cube, slice(None))[..., 0]
        return np.where(np.isfinite(cost), cost, np.inf)

    def slopes(self, cube: Floats, units: Integers | slice) -> tuple[Floats, Floats, Floats]:
        """Return the cost, its gradient and the Fisher information, for some of the units."""
        loop = cost_loop(self.equations, filtered=self.filtered, with_slopes=True)
        totals = self._totals(loop, cube, units)
        totals[~(np.abs(totals) < 1e150).all(axis=-1)] = np.append(
            np.inf, np.zeros(totals.shape[-1] - 1)
        )
        return totals[..., 0], totals[..., 1 : 1 + self.size], totals[..., self._square]

    def predict(self, cube: Floats, *, filtered: bool) -> Floats:
        """Return each row's prediction, its variance and its states, at one point a unit."""
        loop = prediction_loop(self.equations, filtered=filtered)
        points = cube.repeat(self.stretches.shape[1], axis=0)[:, None]
        return loop(self.table, self.stretches.reshape(-1, 2), points)[1][..., 0]

    def log_densities(self, predictions: Floats) -> Floats:
        """Return each response's log density under filtered predictions, or NaN if missing."""
        mean, variance = predictions[:, 0], predictions[:, 1]
        squares = (self.table[:, -1] - mean) ** 2 / variance
        densities: Floats = -0.5 * (squares + np.log(2 * np.pi * variance))
        return densities

    @cached_property
    def _square(self) -> Integers:
        """Where each entry of the information lies among the totals."""
        positions = np.zeros((self.size, self.size), dtype=int)
        upper = np.triu_indices(self.size)
        positions[upper] = positions.T[upper] = 1 + self.size + np.arange(len(upper[0]))
        return positions

    def _totals(self, loop: Loop, cube: Floats, units: Integers | slice) -> Floats:
        (count, points, size), curves = cube.shape, self.stretches.shape[1]
        stretches = self.stretches[units].repeat(points // LANES, axis=1).reshape(-1, 2)
        sets = cube.repeat(curves, axis=0).reshape(-1, LANES, size)
        totals, _ = loop(self.table, stretches, sets)
        summed: Floats = totals.reshape(count, curves, points, -1).sum(axis=1)
        return summed
