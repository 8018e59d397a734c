"""A model's equations, recorded by running its methods once."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from motorlearn.adaptation.compiler.expressions import (
    Expression,
    every_branch,
    substitute,
    variable,
    variables,
    where,
)
from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.core.errors import InputError, unknown

if TYPE_CHECKING:
    from motorlearn.adaptation.model import TrialModel

MAX_STATES, MAX_MEMORY = 8, 200
NOISE = ("bias", "motor_noise", "state_noise")
"""The parameters that every model gains, and that least squares does without."""

_FUNCTIONS = "arithmetic, `if`, np.exp, log, sqrt, sin, cos, tanh, sign, clip and where"

RESPONSE = "produced response"
_PERTURBATION, _FEEDBACK = variable("trial.perturbation"), variable("trial.feedback")
_NORMAL, _CLAMP = (FEEDBACK.index(kind) == _FEEDBACK for kind in ("normal", "clamp"))
ERROR = where(_NORMAL, _PERTURBATION - variable(RESPONSE), where(_CLAMP, _PERTURBATION, 0))


@dataclass(frozen=True)
class Equations:
    """One trial of a model, in the variables state.NAME, p.NAME, trial.NAME and `RESPONSE`.

    Attributes:
        states: The variables that are noisy, and that the filter tracks.
        memory: The variables that are carried along without noise.
        parts: The response; bias, motor and state noise; all first values; all next values.
    """

    states: tuple[str, ...]
    memory: tuple[str, ...]
    parts: tuple[Expression, ...] = field(compare=False)
    keys: tuple[bytes, ...] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "keys", tuple(part.key for part in self.parts))

    @property
    def carried(self) -> tuple[str, ...]:
        return self.states + self.memory

    @property
    def response(self) -> Expression:
        return self.parts[0]

    @property
    def noise(self) -> tuple[Expression, ...]:
        return self.parts[1:4]

    @property
    def first(self) -> tuple[Expression, ...]:
        return self.parts[4 : 4 + len(self.carried)]

    @property
    def following(self) -> tuple[Expression, ...]:
        return self.parts[4 + len(self.carried) :]

    @cached_property
    def columns(self) -> list[str]:
        """The columns of a table of trials that the equations read."""
        return sorted({"perturbation", "feedback", *self.named("trial")})

    def named(self, kind: str) -> list[str]:
        """Return the names that are used of one kind: "p" or "trial"."""
        names = (name.partition(".") for name in variables(self.parts))
        return sorted(name for prefix, _, name in names if prefix == kind)

    def given(self, values: Mapping[str, Any]) -> "Equations":
        """Return the equations with numbers or expressions in the place of variables."""
        return replace(self, parts=tuple(substitute(self.parts, values)))


class _Named:
    """Values as attributes. In a trial, any other name is a column of the table."""

    def __init__(self, kind: str, values: Mapping[str, Any]) -> None:
        self._kind, self._values = kind, values

    def __getattr__(self, name: str) -> Any:
        if name in self._values:
            value = self._values[name]
            return value.copy() if isinstance(value, np.ndarray) else value
        if self._kind != "trial" or name == "response":
            raise unknown(self._kind, name, self._values)
        return variable(f"trial.{name}")

    __getitem__ = __getattr__

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise InputError(f"{name} cannot be assigned. Return the next values in a dictionary.")
        super().__setattr__(name, value)


def record(model: "TrialModel") -> Equations:
    """Run a model's `start`, `response` and `update` on expressions."""
    # One random number, or one entry of a growing list, would otherwise serve for every trial.
    if (equations := _record_once(model)) != _record_once(model):
        raise InputError(
            f"{model.name} computes something else each time it runs. Draw no random numbers "
            "(state and motor noise are added for you), and keep any memory in `start`."
        )
    return equations


def _record_once(model: "TrialModel") -> Equations:
    declared = {parameter.name: variable(f"p.{parameter.name}") for parameter in model.parameters}
    p = _Named("parameter", declared)
    shapes: dict[str, tuple[int, ...]] = {}

    def flatten(values: Any, unchanged: Mapping[str, Any]) -> list[Any]:
        if not isinstance(values, Mapping):
            raise InputError('it must return a dictionary, such as {"state": value}.')
        merged = {**unchanged, **values}
        for name, value in merged.items():
            if shapes.setdefault(name, np.shape(value)) != np.shape(value):
                raise InputError(f"{name} must keep the shape {shapes[name]}.")
        return [cell for name in shapes for cell in np.ravel(np.array(merged[name], dtype=object))]

    def update() -> list[Any]:
        values = model.update(_Named("state", state), p, _Named("trial", after))
        for name in values if isinstance(values, Mapping) else ():
            if name not in state:
                raise unknown("state", name, state)
        return flatten(values, state)

    with _explained(model, "start"):
        shapes |= dict.fromkeys(model.states, ())
        first = every_branch(lambda: flatten(model.start(p), dict.fromkeys(model.states, 0)))
        if len(model.states) > MAX_STATES or len(first) > MAX_MEMORY:
            raise InputError(f"the limits are {MAX_STATES} states and {MAX_MEMORY} values in all.")
    state = {name: _variables(name, shape) for name, shape in shapes.items()}
    names = tuple(cell.value for cell in flatten({}, state))
    before = {"clamp": _CLAMP, "feedback": _NORMAL | _CLAMP}
    after = before | {"error": ERROR, "response": variable(RESPONSE)}
    with _explained(model, "response"):
        arguments = (_Named("state", state), p, _Named("trial", before))
        response = every_branch(lambda: [model.response(*arguments)])
    with _explained(model, "update"):
        following = every_branch(update)
    if "p.bias" in variables([*response, *first, *following]):
        raise InputError(
            f"{model.name} uses `bias`, which is already added to every response. Leave it out, "
            "or give your own parameter another name."
        )
    parts = (*response, *(declared[name] for name in NOISE), *first, *following)
    return Equations(names[: len(model.states)], names[len(model.states) :], parts)


def _variables(name: str, shape: tuple[int, ...]) -> Any:
    if not shape:
        return variable(f"state.{name}")
    cells = [variable(f"state.{name}_{index + 1}") for index in range(int(np.prod(shape)))]
    return np.array(cells, dtype=object).reshape(shape)


@contextmanager
def _explained(model: "TrialModel", method: str) -> Iterator[None]:
    """Turn any failure of a user's method into a message with its file and line."""
    try:
        yield
    except Exception as error:
        file = getattr(type(model), method).__code__.co_filename
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = f" ({Path(file).name}, line {lines[-1]})" if lines else ""
        cause = str(error)
        if missing := re.search(r"no callable (\w+) method|ufunc '(\w+)' not supported", cause):
            cause = f"np.{missing[1] or missing[2]} cannot be compiled. Write it with {_FUNCTIONS}."
        raise InputError(f"In {method} of {model.name}{place}: {cause}") from None
