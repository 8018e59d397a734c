"""Three ways to give the free parameters, and the maps between them.

- *Values* are the parameters in their own units.
- In the unit *cube*, each axis runs from the bottom of a parameter's range to its top, evenly or by
  its logarithm. For a parameter that may not exceed another, the top is that other's value. So
  every point obeys the ranges and the order, and the search needs only a box.
- The *unbounded* scale is the logit of the cube. Priors and groups are normal on it, and the
  sampler moves on it. There a parameter that differs between conditions is a mean and contrasts, so
  that a person's values go together and differences are paired.

In every array of points, the last dimension is the axes.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from motorlearn.adaptation.compiler.expressions import (
    Expression,
    Operand,
    as_expression,
    variable,
    where,
)
from motorlearn.adaptation.compiler.traversal import evaluate
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter
from motorlearn.core.space import Space

CONDITION = "condition number"
"""The column that holds each trial's condition, counted from 0."""
PRIOR_SD = 2.5
"""The prior's standard deviation on the unbounded scale, about `Coordinates.centre`.

It is a judgement. For a rate whose default is 0.1, it puts 90% between 0.002 and 0.87.
"""
MARGIN = 0.01
"""How far inside the cube a default or a guess is kept, since a face is infinitely many logits."""

_LARGEST_LOGIT = 30  # Not far beyond this, a point would round onto a face of the cube.
_NEAREST_TO_A_FACE = 1e-9


@dataclass(frozen=True)
class Axis:
    """One free value: a parameter, in one condition if it differs between them.

    Attributes:
        parameter: Its declaration.
        condition: The condition's number, or None if the value serves for all.
        name: The name of the variable that holds the position on this axis, from 0 to 1.
        low: The value at 0.
        high: The value at 1, which may depend on the positions on earlier axes.
    """

    parameter: Parameter
    condition: int | None
    name: str
    low: float
    high: Expression

    @property
    def value(self) -> Expression:
        """The parameter's value, in terms of the position in the cube."""
        position = variable(self.name)
        if self.parameter.scale == "log":
            return self.low * (position * (self.high / self.low).log()).exp()
        return self.low + (self.high - self.low) * position


class Coordinates:
    """The maps between values, the cube and the unbounded scale.

    Args:
        space: The free and the fixed parameters.
        differ: The names of those that have a value for each condition.
        conditions: How many conditions there are.

    Attributes:
        axes: The free values. Each comes after any that it may not exceed.
        contrasts: The matrix that turns a point of the unbounded scale into the cube's logits.
        centre: The parameters' defaults, on the unbounded scale.
    """

    def __init__(self, space: Space, differ: Collection[str] = (), conditions: int = 1) -> None:
        _check_fixed_order(space)
        self.space = space
        self.axes: list[Axis] = []
        for parameter in _ceilings_first(space.free):
            for condition in range(conditions) if parameter.name in differ else [None]:
                name = f"axis {len(self.axes)}"
                high = self._ceiling(parameter, condition)
                self.axes.append(Axis(parameter, condition, name, self._floor(parameter), high))
        self.contrasts = _contrast_matrix(self.axes)
        self.centre = self.cube_to_unbounded(self.named_to_cube({}).clip(MARGIN, 1 - MARGIN))

    @property
    def parameter_names(self) -> list[str]:
        """The name of each axis's parameter."""
        return [axis.parameter.name for axis in self.axes]

    @property
    def variables(self) -> tuple[str, ...]:
        """The name of each axis's variable in `parameter_expressions`."""
        return tuple(axis.name for axis in self.axes)

    def axes_in(self, condition: int) -> dict[str, int]:
        """Return the number of each free parameter's axis in one condition, in the axes' order."""
        return {
            axis.parameter.name: index
            for index, axis in enumerate(self.axes)
            if axis.condition in (None, condition)
        }

    def parameter_expressions(self) -> dict[str, Operand]:
        """Return each variable p.NAME in terms of the cube's axes and the trial's condition.

        Put into a model's equations, these make the compiled code take points of the cube.
        """
        values: dict[str, Operand] = {f"p.{name}": v for name, v in self.space.fixed.items()}
        for axis in self.axes:
            name = f"p.{axis.parameter.name}"
            if axis.condition in (None, 0):
                values[name] = axis.value
            else:
                applies = variable(f"trial.{CONDITION}") == axis.condition
                values[name] = where(applies, axis.value, values[name])
        return values

    def cube_to_values(self, cube: Floats) -> Floats:
        """Return the parameters' values, axis by axis, at points of the cube."""
        positions = {axis.name: cube[..., index] for index, axis in enumerate(self.axes)}
        return np.stack(evaluate([axis.value for axis in self.axes], positions), axis=-1)

    def values_to_cube(self, values: Floats) -> Floats:
        """Return the points that have these values, or come as near as the ranges allow."""
        positions: dict[str, Floats] = {}
        for index, axis in enumerate(self.axes):
            low = axis.low
            [high] = evaluate([axis.high], positions)
            value = np.clip(values[..., index], low, high)
            if axis.parameter.scale == "log":
                value, low, high = np.log(value), np.log(low), np.log(high)
            # The range has no width where the ceiling is at its own lowest.
            positions[axis.name] = (value - low) / np.maximum(high - low, 1e-300)
        return np.stack(list(positions.values()), axis=-1)

    def named_to_cube(self, values: Mapping[str, Floats]) -> Floats:
        """Return the points nearest to these values, by name. Defaults fill in for the rest."""
        wanted = [values.get(axis.parameter.name, axis.parameter.default) for axis in self.axes]
        return self.values_to_cube(np.stack(np.broadcast_arrays(*wanted), axis=-1))

    def unbounded_to_cube(self, unbounded: Floats) -> Floats:
        """Return the points of the cube, which lie strictly inside it."""
        logits = (unbounded @ self.contrasts.T).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        odds: Floats = np.exp(logits)
        return odds / (1 + odds)

    def cube_to_unbounded(self, cube: Floats) -> Floats:
        """Return the points of the unbounded scale, which are finite even for the cube's faces."""
        inside = cube.clip(_NEAREST_TO_A_FACE, 1 - _NEAREST_TO_A_FACE)
        unbounded: Floats = np.log(inside / (1 - inside)) @ np.linalg.inv(self.contrasts).T
        return unbounded

    def unbounded_to_values(self, unbounded: Floats) -> Floats:
        """Return the parameters' values, axis by axis, at points of the unbounded scale."""
        return self.cube_to_values(self.unbounded_to_cube(unbounded))

    def _floor(self, parameter: Parameter) -> float:
        """Return the lowest value that leaves room for the parameters which may not exceed it."""
        below = [p for p in self.space.declared if p.at_most == parameter.name]
        needed = [self.space.fixed.get(p.name) or self._floor(p) for p in below]
        return max([parameter.range[0], *needed])

    def _ceiling(self, parameter: Parameter, condition: int | None) -> Expression:
        """Return the top of the range or, if it is lower, the parameter that lies above."""
        top = min(parameter.range[1], self.space.fixed.get(parameter.at_most or "", np.inf))
        if top <= self._floor(parameter):
            raise InputError(
                f"No room is left for {parameter.name} between its range and the parameters that "
                "it must lie above or below. Widen the bounds, or fix it too."
            )
        ceiling = as_expression(top)
        for axis in self.axes:
            share_trials = None in (axis.condition, condition) or axis.condition == condition
            if axis.parameter.name == parameter.at_most and share_trials:
                ceiling = where(axis.value < ceiling, axis.value, ceiling)
        return ceiling


def _check_fixed_order(space: Space) -> None:
    for parameter in space.declared:
        value = space.fixed.get(parameter.name, -np.inf)
        if value > space.fixed.get(parameter.at_most or "", np.inf):
            raise InputError(f"{parameter.name} may not exceed {parameter.at_most}.")


def _ceilings_first(free: Sequence[Parameter]) -> list[Parameter]:
    """Sort parameters so that each comes after the one that it may not exceed."""
    by_name = {parameter.name: parameter for parameter in free}
    above = {p.name: [p.at_most] if p.at_most in by_name else [] for p in free}
    try:
        return [by_name[name] for name in TopologicalSorter(above).static_order()]
    except CycleError:
        raise InputError("The parameters' `at_most` go round in a circle. Remove one.") from None


def _contrast_matrix(axes: Sequence[Axis]) -> Floats:
    """Return the identity, but with Helmert's contrasts for each parameter that differs.

    That parameter's first axis becomes its mean over conditions. The axis of each later condition
    becomes how far that condition lies above the mean of those before it. With two conditions, the
    logits are mean - difference / 2 and mean + difference / 2.
    """
    matrix = np.eye(len(axes))
    for index, axis in enumerate(axes):
        if earlier := axis.condition:  # A condition's number is also how many come before it.
            first = index - earlier
            matrix[index, first] = 1
            matrix[first:index, index] = -1 / (earlier + 1)
            matrix[index, index] = earlier / (earlier + 1)
    return matrix
