"""Finding a model's equations, by running its methods on expressions in place of numbers.

This is where a user's code runs, so it is also where their mistakes are explained.
"""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np

from motorlearn.adaptation.compiler.equations import (
    ERROR,
    IS_CLAMP,
    IS_NORMAL,
    RESPONSE,
    Equations,
)
from motorlearn.adaptation.compiler.expressions import Expression, Operand, every_branch, variable
from motorlearn.adaptation.compiler.traversal import variable_names
from motorlearn.adaptation.protocol import STANDARD
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parameters import Parameter

# Every product in the filter's matrices is written out, so its code grows with the cube of the
# number of states, and in proportion to the memory. The limits are judgements of what is bearable.
MAX_STATES = 8
MAX_CARRIED = 200

_WHAT_COMPILES = "arithmetic, `if`, np.exp, log, sqrt, sin, cos, tanh, sign, clip and where"

_BEFORE_RESPONDING = {"clamp": IS_CLAMP, "feedback": IS_NORMAL | IS_CLAMP}
_AFTER_RESPONDING = _BEFORE_RESPONDING | {"error": ERROR, "response": variable(RESPONSE)}
"""What `trial` holds beside the table's columns, in `response` and in `update`."""

_Values: TypeAlias = Mapping[str, Expression | np.ndarray]
"""Expressions, or arrays of them, by name."""
_Shapes: TypeAlias = dict[str, tuple[int, ...]]
"""The shape of each state and piece of memory, in the order in which they are carried."""


class Recordable(Protocol):
    """What the compiler asks of a model. `TrialModel` has these members, and describes them.

    The parameters must include `bias`, `motor_noise` and `state_noise`.
    """

    @property
    def name(self) -> str: ...
    @property
    def states(self) -> Sequence[str]: ...
    @property
    def parameters(self) -> Sequence[Parameter]: ...
    def start(self, p: Any) -> Mapping[str, Any]: ...
    def response(self, state: Any, p: Any, trial: Any) -> Any: ...
    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]: ...
    def reported(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]: ...
    def own_noise(self, p: Any) -> Mapping[str, Any]: ...


def record(model: Recordable) -> Equations:
    """Return the equations that a model's `start`, `response` and `update` compute.

    Raises:
        InputError: If a method fails, or does something that cannot be compiled.
    """
    equations = _record_once(model)
    # One random number, or one entry of a growing list, would otherwise serve for every trial.
    if _record_once(model) != equations:
        raise InputError(
            f"{model.name} computes something else each time it runs. Draw no random numbers "
            "(state and motor noise are added for you), and keep any memory in `start`."
        )
    return equations


class _Namespace:
    """A method's argument `state`, `p` or `trial`: values that are read as attributes."""

    def __init__(self, kind: str, values: _Values) -> None:
        self._kind = kind
        self._values = values

    def __getattr__(self, name: str) -> Expression | np.ndarray:
        if name in self._values:
            value = self._values[name]
            # A copy, so that `weights += ...` on one path does not reach the runs of the others.
            return value.copy() if isinstance(value, np.ndarray) else value
        if self._kind != "trial":
            raise unknown(self._kind, name, self._values)
        if name in _AFTER_RESPONDING:  # A column of this name would give the response away.
            raise InputError(
                f"trial.{name} is not known until the response is made. To use the last trial's, "
                "declare a name for it in `start` and set that in `update`."
            )
        return variable(f"trial.{name}")  # Any other name is a column.

    __getitem__ = __getattr__

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise InputError(f"{name} cannot be assigned. Return the next values in a dictionary.")
        super().__setattr__(name, value)


def _record_once(model: Recordable) -> Equations:
    parameters = {p.name: variable(f"p.{p.name}") for p in model.parameters}
    p = _Namespace("parameter", parameters)
    with _explaining_failures(model, "start"):
        first_values, shapes = _record_start(model, p)
    state = {name: _state_variables(name, shape) for name, shape in shapes.items()}
    with _explaining_failures(model, "response"):
        response = _record_response(model, state, p)
    with _explaining_failures(model, "update"):
        next_values = _record_update(model, state, p, shapes)
    with _explaining_failures(model, "reported"):
        trial = _Namespace("trial", _BEFORE_RESPONDING)
        reports = _record_named(lambda: model.reported(_Namespace("state", state), p, trial))
        if taken := set(reports) & {*state, *STANDARD, "error"}:
            raise InputError(f"the name {min(taken)!r} is taken. Change it.")
    with _explaining_failures(model, "own_noise"):
        noises = _record_noises(model, p, list(reports))
    if "p.bias" in variable_names([response, *first_values]):
        raise InputError(
            f"{model.name} uses `bias`, which is already added to every response. Only `update` "
            "may read it. Leave it out, or give your own parameter another name."
        )
    carried = tuple(cell.value for value in state.values() for cell in _cells(value))
    return Equations(
        states=carried[: len(model.states)],
        memory=carried[len(model.states) :],
        response=response,
        bias=parameters["bias"],
        motor_noise=parameters["motor_noise"],
        state_noises=tuple(noises[name] for name in model.states),
        first_values=tuple(first_values),
        next_values=tuple(next_values),
        reports=tuple(reports),
        report_means=tuple(reports.values()),
        report_noises=tuple(noises[name] for name in reports),
    )


def _record_named(method: Callable[[], object]) -> dict[str, Expression]:
    """Record a method that returns single values by name."""
    shapes: _Shapes = {}

    def values() -> list[Operand]:
        named = _as_dictionary(method())
        if shapes and shapes.keys() != named.keys():
            raise InputError("it must return the same names on every trial.")
        shapes.update(dict.fromkeys(named, ()) if not shapes else {})
        return _flattened(named, shapes)

    recorded = every_branch(values)
    return dict(zip(shapes, recorded, strict=True))


def _record_noises(model: Recordable, p: _Namespace, reports: list[str]) -> dict[str, Expression]:
    """Return the standard deviation of each state's step, and of each report."""
    own = _record_named(lambda: model.own_noise(p))
    for name in own:
        if name not in (*model.states, *reports):
            raise unknown("state or report", name, [*model.states, *reports])
    if missing := [name for name in reports if name not in own]:
        raise InputError(f"it must give the standard deviation of {missing[0]!r}.")
    return dict.fromkeys(model.states, variable("p.state_noise")) | own


def _record_start(model: Recordable, p: _Namespace) -> tuple[list[Expression], _Shapes]:
    """Return the first values, and the shapes of the states and of the memory that they declare."""
    shapes: _Shapes = dict.fromkeys(model.states, ())

    def start() -> list[Operand]:
        values = dict.fromkeys(model.states, 0) | _as_dictionary(model.start(p))
        for name, value in values.items():
            shapes.setdefault(name, np.shape(value))
        return _flattened(values, shapes)

    first_values = every_branch(start)
    if len(model.states) > MAX_STATES or len(first_values) > MAX_CARRIED:
        raise InputError(f"the limits are {MAX_STATES} states and {MAX_CARRIED} values in all.")
    return first_values, shapes


def _record_response(model: Recordable, state: _Values, p: _Namespace) -> Expression:
    trial = _Namespace("trial", _BEFORE_RESPONDING)

    def respond() -> list[Operand]:
        # np.where wraps even a single value in an array.
        cells = _cells(model.response(_Namespace("state", state), p, trial))
        if len(cells) != 1:
            raise InputError("it must return one number.")
        return list(cells)

    [response] = every_branch(respond)
    return response


def _record_update(
    model: Recordable, state: _Values, p: _Namespace, shapes: _Shapes
) -> list[Expression]:
    """Return the next values. Whatever `update` does not return keeps its value."""
    trial = _Namespace("trial", _AFTER_RESPONDING)

    def update() -> list[Operand]:
        changed = _as_dictionary(model.update(_Namespace("state", state), p, trial))
        for name in changed:
            if name not in state:
                raise unknown("state", name, state)
        return _flattened({**state, **changed}, shapes)

    return every_branch(update)


def _as_dictionary(returned: object) -> dict[str, Any]:
    if not isinstance(returned, Mapping):
        raise InputError('it must return a dictionary, such as {"state": value}.')
    return dict(returned)


def _flattened(values: Mapping[str, Any], shapes: _Shapes) -> list[Operand]:
    """List the values in the order of `shapes`, with each array cell by cell."""
    for name, value in values.items():
        if np.shape(value) != shapes[name]:
            raise InputError(f"{name} must keep the shape {shapes[name]}.")
    return [cell for name in shapes for cell in _cells(values[name])]


def _cells(value: object) -> np.ndarray:
    return np.array(value, dtype=object).ravel()


def _state_variables(name: str, shape: tuple[int, ...]) -> Expression | np.ndarray:
    """Return the variable state.NAME, or an array of state.NAME_1, state.NAME_2 and so on."""
    if not shape:
        return variable(f"state.{name}")
    cells = [variable(f"state.{name}_{index + 1}") for index in range(int(np.prod(shape)))]
    return np.array(cells, dtype=object).reshape(shape)


@contextmanager
def _explaining_failures(model: Recordable, method: str) -> Iterator[None]:
    """Turn any failure of a user's method into a message with its file and line."""
    try:
        yield
    except Exception as error:
        file = getattr(type(model), method).__code__.co_filename
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        place = f" ({Path(file).name}, line {lines[-1]})" if lines else ""
        cause = str(error)
        # NumPy's two ways of saying that a function cannot be applied to an expression.
        if refusal := re.search(r"no callable (\w+) method|ufunc '(\w+)' not supported", cause):
            function = refusal[1] or refusal[2]
            cause = f"np.{function} cannot be compiled. Write it with {_WHAT_COMPILES}."
        raise InputError(f"In {method} of {model.name}{place}: {cause}") from None
