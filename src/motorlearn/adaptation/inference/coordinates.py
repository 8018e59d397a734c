"""The free parameters as a unit cube, in which every point obeys their ranges and their order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from motorlearn.adaptation.compiler.expressions import (
    Expression,
    apply,
    evaluate,
    expression,
    variable,
    where,
)
from motorlearn.adaptation.model import RESPONSE_UNIT, USUAL_SIZE
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter
from motorlearn.core.space import Space

CONDITION = "condition number"
PRIOR_SD = 2.5
"""The prior's standard deviation about a parameter's default, in logits of its range."""


def stretch(scale: float) -> float:
    """Return the power of two by which responses of this size exceed the usual ones."""
    return float(2.0 ** np.round(np.log2(scale / USUAL_SIZE)))


def scaled(space: Space, declared: Sequence[Parameter], scale: float) -> Space:
    """Stretch the ranges in response units to the data, except those that the user has set."""
    factor = stretch(scale)

    def fitted(p: Parameter) -> Parameter:
        if p.unit != RESPONSE_UNIT:
            return p
        ends = (p.range[0] * factor, p.range[1] * factor) if p in declared else p.range
        return replace(p, default=p.default * factor, range=ends, limits=None)

    return Space(tuple(map(fitted, space.declared)), space.fixed)


@dataclass(frozen=True)
class Axis:
    """One free value: a parameter, in one condition if it differs between them."""

    parameter: Parameter
    condition: int | None
    name: str
    low: float
    high: Expression

    @property
    def value(self) -> Expression:
        if self.parameter.scale == "log":
            span = apply("log", self.high / self.low)
            return expression(self.low * apply("exp", variable(self.name) * span))
        return expression(self.low + (self.high - self.low) * variable(self.name))


class Coordinates:
    """Maps between parameters, the unit cube, and the unbounded scale on which people are pooled.

    On that scale a parameter that differs between conditions is a mean and contrasts, so that a
    person's values go together and differences are paired.
    """

    def __init__(self, space: Space, differ: Collection[str] = (), conditions: int = 1) -> None:
        self.space, self.axes = space, list[Axis]()
        for p in space.declared:
            if space.fixed.get(p.name, -np.inf) > space.fixed.get(p.at_most or "", np.inf):
                raise InputError(f"{p.name} may not exceed {p.at_most}.")
        for parameter in _ceilings_first(space.free):
            for condition in range(conditions) if parameter.name in differ else [None]:
                name = f"p.axis {len(self.axes):04}"
                ends = self._floor(parameter), self._ceiling(parameter, condition)
                self.axes.append(Axis(parameter, condition, name, *ends))
        self.mixing = np.eye(len(self.axes))
        for first, axis in enumerate(self.axes):
            for contrast in range(1, conditions) if axis.condition == 0 else ():
                column = np.append(-np.ones(contrast), contrast) / (contrast + 1)
                self.mixing[first : first + contrast + 1, first + contrast] = column
                self.mixing[first + contrast, first] = 1
        self.centre = self.unbounded(self.cube_of({}).clip(0.01, 0.99))

    def _floor(self, parameter: Parameter) -> float:
        fixed = self.space.fixed
        below = [p for p in self.space.declared if p.at_most == parameter.name]
        return max([parameter.range[0], *(fixed.get(p.name) or self._floor(p) for p in below)])

    def _ceiling(self, parameter: Parameter, condition: int | None) -> Expression:
        top = min(parameter.range[1], self.space.fixed.get(parameter.at_most or "", np.inf))
        if top <= self._floor(parameter):
            raise InputError(
                f"No room is left for {parameter.name} between its range and the parameters that "
                "it must lie above or below. Widen the bounds, or fix it too."
            )
        high = expression(top)
        for axis in self.axes:
            together = None in (axis.condition, condition) or axis.condition == condition
            if axis.parameter.name == parameter.at_most and together:
                high = where(axis.value < high, axis.value, high)
        return high

    def expressions(self) -> dict[str, Any]:
        """Return each parameter in terms of the cube's axes and the trial's condition."""
        values: dict[str, Any] = {f"p.{name}": value for name, value in self.space.fixed.items()}
        for axis in self.axes:
            name, value = f"p.{axis.parameter.name}", axis.value
            if axis.condition:
                value = where(variable(f"trial.{CONDITION}") == axis.condition, value, values[name])
            values[name] = value
        return values

    def values(self, cube: Floats) -> Floats:
        """Return the parameters, axis by axis, at points of the cube."""
        given = {axis.name: cube[..., index] for index, axis in enumerate(self.axes)}
        return np.stack(evaluate([axis.value for axis in self.axes], given), axis=-1)

    def cube_of(self, values: Mapping[str, Any]) -> Floats:
        """Return the point nearest to these values, by name. Defaults fill in for the rest."""
        wanted = [values.get(axis.parameter.name, axis.parameter.default) for axis in self.axes]
        return self.cube_of_values(np.stack(np.broadcast_arrays(*wanted), axis=-1))

    def cube_of_values(self, values: Floats) -> Floats:
        """Undo `values`, or come as near as the ranges allow."""
        given: dict[str, Any] = {}
        for index, axis in enumerate(self.axes):
            [high], low = evaluate([axis.high], given), axis.low
            value = np.clip(values[..., index], low, high)
            if axis.parameter.scale == "log":
                value, low, high = np.log(value), np.log(low), np.log(high)
            given[axis.name] = (value - low) / np.maximum(high - low, 1e-300)
        return np.stack(list(given.values()), axis=-1)

    def cube(self, unbounded: Floats) -> Floats:
        """Map from the unbounded scale to the cube."""
        odds: Floats = np.exp((unbounded @ self.mixing.T).clip(-30, 30))
        return odds / (1 + odds)

    def unbounded(self, cube: Floats) -> Floats:
        """Map from the cube to the unbounded scale."""
        inside = cube.clip(1e-9, 1 - 1e-9)
        unbounded: Floats = np.log(inside / (1 - inside)) @ np.linalg.inv(self.mixing).T
        return unbounded


def _ceilings_first(free: Sequence[Parameter]) -> list[Parameter]:
    by_name = {parameter.name: parameter for parameter in free}
    above = {p.name: {p.at_most} & set(by_name) for p in free}
    try:
        return [by_name[str(name)] for name in TopologicalSorter(above).static_order()]
    except CycleError:
        raise InputError("The parameters' `at_most` go round in a circle. Remove one.") from None
