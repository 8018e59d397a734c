"""A model's declared parameters, and the values that travel apart from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from motorlearn.core.errors import InputError, unknown
from motorlearn.core.result import Result

Values: TypeAlias = Mapping[str, Any] | pd.DataFrame | Result
"""Parameters' values: numbers or equally long lists by name, a table of sets, or a fit."""

_LIMITS = {"linear": (-math.inf, math.inf), "log": (0.0, math.inf), "logit": (0.0, 1.0)}


@dataclass(frozen=True)
class Parameter:
    """One scalar of a model, stated once for help, validation, optimisers and reports.

    Attributes:
        name: The name in options, tables and mappings.
        default: The value that is simulated unless another is given.
        range: Where a fit searches, unless it is given other bounds.
        scale: The scale on which the range is searched evenly.
        unit: The unit, for reports.
        meaning: A few words on what it does.
        limits: The values that mean anything. By default all that the scale can hold.
        at_most: Another parameter that this one may not exceed.
        held: Whether a fit leaves it at its default, unless it is given bounds.
    """

    name: str
    default: float
    range: tuple[float, float]
    scale: Literal["linear", "log", "logit"] = "linear"
    unit: str = ""
    meaning: str = ""
    limits: tuple[float, float] | None = None
    at_most: str | None = None
    held: bool = False

    def __post_init__(self) -> None:
        if self.scale not in _LIMITS:
            raise unknown("scale", self.scale, _LIMITS, f"Parameter {self.name}")
        self.check([self.default, *self.range])
        low, high = self.range
        if not low < high:
            raise InputError(f"The range of {self.name} must rise, but is {low:g} to {high:g}.")
        if self.scale == "log" and low <= 0:
            raise InputError(f"{self.name} is searched on a log scale, so start its range above 0.")

    def check(self, values: Any) -> np.ndarray:
        """Return one or more values as a flat float array, if they are within the limits."""
        try:
            numbers = np.atleast_1d(np.asarray(values, dtype=float))
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{self.name} must be a number, not {values!r:.60}.") from None
        if numbers.ndim > 1 or numbers.size == 0:
            raise InputError(f"{self.name} must be one number or a flat list of numbers.")
        low, high = self.limits or _LIMITS[self.scale]
        wrong = ~(np.isfinite(numbers) & (numbers >= low) & (numbers <= high))
        if wrong.any():
            allowed = ""
            if math.isfinite(high):
                allowed = f" from {low:g} to {high:g}"
            elif math.isfinite(low):
                allowed = f" of at least {low:g}"
            raise InputError(
                f"{self.name} must be a finite number{allowed}, not {numbers[wrong][0]:g}."
            )
        return numbers


def find(declared: Sequence[Parameter], name: str) -> Parameter:
    """Return the declared parameter of this name, or stop with the nearest name."""
    named = {parameter.name: parameter for parameter in declared}
    if name not in named:
        raise unknown("parameter", name, named)
    return named[name]


def parameter_sets(declared: Sequence[Parameter], values: Values | None = None) -> pd.DataFrame:
    """Check values, and fill in the defaults.

    Args:
        declared: A model's parameters.
        values: Numbers or sequences of equal length by name, or a fit, or its table of estimates.

    Returns:
        One row a parameter set, and one column a parameter, in the declared order.
    """
    if isinstance(values, Result):
        if "parameters" not in values.tables:
            raise InputError("This result holds no estimates. Give the result of a fit.")
        values = values.tables["parameters"]
    if isinstance(values, pd.DataFrame) and {"parameter", "estimate"} <= set(values.columns):
        values = _estimates(values)
    given = by_name("`parameters`", values)
    columns = {name: find(declared, str(name)).check(value) for name, value in given.items()}
    lengths = {len(column) for column in columns.values()} - {1}
    if len(lengths) > 1:
        counts = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise InputError(f"Lists of parameter values must be equally long, but {counts}.")
    count = max(lengths, default=1)
    sets = pd.DataFrame(
        {p.name: np.broadcast_to(columns.get(p.name, float(p.default)), count) for p in declared}
    )
    for parameter in declared:
        if parameter.at_most and (sets[parameter.name] > sets[parameter.at_most]).any():
            raise InputError(f"{parameter.name} may not exceed {parameter.at_most}.")
    return sets


def by_name(label: str, values: Any) -> dict[Any, Any]:
    """Return a mapping, a Series or a DataFrame's columns as a dictionary. None is empty."""
    if values is not None and not hasattr(values, "items"):
        raise InputError(f"Give {label} by name, as a mapping; not as {values!r:.60}.")
    return {} if values is None else dict(values.items())


def _estimates(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a fit's long table into one row a participant, or a group if it has no participants."""
    if "level" in table:
        people = table["level"] == "participant"
        table = table[people if people.any() else table["level"] == "group"]
    position = table.groupby("parameter").cumcount()
    return table.assign(row=position).pivot(index="row", columns="parameter", values="estimate")
