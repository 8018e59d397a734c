"""The parameters that a fit may move, and their ranges as a unit cube."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter, by_name, find


@dataclass(frozen=True)
class Space:
    """A model's parameters, split into the free and the fixed.

    Attributes:
        declared: All of them, each with the range to search.
        fixed: The values of those that are held.
    """

    declared: tuple[Parameter, ...]
    fixed: Mapping[str, float]

    @classmethod
    def of(
        cls,
        declared: Sequence[Parameter],
        fix: Mapping[str, float] | None = None,
        bound: Mapping[str, tuple[float, float]] | None = None,
    ) -> "Space":
        """Apply a user's `fix` and `bound` to the declared parameters."""
        fixed = {}
        for name, value in by_name("`fix`", fix).items():
            numbers = find(declared, name).check(value)
            if len(numbers) != 1:
                raise InputError(f"Fix {name} at one number, not at {len(numbers)}.")
            fixed[name] = float(numbers[0])
        bounded = {}
        for name, ends in by_name("`bound`", bound).items():
            parameter = find(declared, name)
            numbers = parameter.check(ends)
            if len(numbers) != 2:
                raise InputError(f"Bound {name} with two numbers, the lowest and the highest.")
            if name in fixed:
                raise InputError(f"{name} is both fixed and bounded. Choose one.")
            bounded[name] = replace(parameter, range=(float(numbers[0]), float(numbers[1])))
        held = {p.name: float(p.default) for p in declared if p.held and p.name not in bounded}
        return cls(tuple(bounded.get(p.name, p) for p in declared), held | fixed)

    @property
    def free(self) -> tuple[Parameter, ...]:
        """Those that are searched, in the order of the cube's axes."""
        return tuple(p for p in self.declared if p.name not in self.fixed)

    def values(self, unit: Floats) -> dict[str, Floats]:
        """Map points of the unit cube (last axis: free parameters) to all parameters' values."""
        values = {name: np.full(unit.shape[:-1], value) for name, value in self.fixed.items()}
        for axis, parameter in enumerate(self.free):
            low, high = parameter.range
            share = unit[..., axis]
            if parameter.scale == "log":
                value = low * (high / low) ** share
            else:
                value = low + (high - low) * share
            values[parameter.name] = np.clip(value, low, high)  # Rounding can overshoot an end.
        return {p.name: values[p.name] for p in self.declared}
