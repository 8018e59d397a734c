"""Arithmetic that is recorded, not carried out.

A model's update is run once on `Expression`s. The record can then be differentiated, built into a
Kalman filter and compiled, so that every model, a user's too, is written as plain Python.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from hashlib import blake2b
from numbers import Real
from typing import Any

import numpy as np

from motorlearn.core.errors import InputError

MAX_BRANCHES = 2000
_MAX_DEPTH = 100

_NUMPY: dict[str, Callable[..., Any]] = {
    name: getattr(np, name)
    for name in (
        *("add", "subtract", "multiply", "divide", "power", "where"),
        *("less", "less_equal", "equal", "exp", "log", "sqrt", "sin", "cos", "fabs", "floor"),
    )
}
_decisions: ContextVar[Mapping[bytes, bool]] = ContextVar("decisions")


class _Fork(BaseException):
    """Raised by a test whose outcome is not yet chosen. No `except Exception` may swallow it."""


def _operator(operation: str, *, swapped: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "Expression", other: Any) -> Any:
        if isinstance(other, str):  # Python would call == false, in silence.
            raise TypeError(
                f"a model sees only numbers and truth values, not text such as {other!r:.40}. Use "
                "trial.clamp, trial.feedback, or a column of 0 and 1"
            )
        if not isinstance(other, Expression | Real | np.bool_):
            return NotImplemented  # An array applies the operation to each of its elements.
        return apply(operation, other, self) if swapped else apply(operation, self, other)

    return method


def _function(operation: str) -> Callable[[Any], "Expression"]:
    return lambda self: apply(operation, self)


class Expression:
    """A constant, a variable, or an operation on expressions. Equal ones have the same `key`."""

    def __init__(self, operation: str, *arguments: "Expression", value: Any = None) -> None:
        self.operation, self.arguments, self.value = operation, arguments, value
        parts = [f"{operation} {value!r}".encode(), *(argument.key for argument in arguments)]
        self.key: bytes = blake2b(b"".join(parts), digest_size=16).digest()

    __add__, __radd__ = _operator("add"), _operator("add", swapped=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", swapped=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", swapped=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", swapped=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", swapped=True)
    __lt__, __gt__ = _operator("less"), _operator("less", swapped=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", swapped=True)
    __eq__ = _operator("equal")
    # NumPy's functions call the method of their own name.
    exp, log, sqrt, sin, cos = map(_function, ("exp", "log", "sqrt", "sin", "cos"))
    __abs__, __floor__ = _function("fabs"), _function("floor")

    def __ne__(self, other: Any) -> Any:
        return 1 - (self == other)

    def __neg__(self) -> Any:
        return 0 - self

    def __pos__(self) -> Any:
        return self

    def __floordiv__(self, other: Any) -> Any:
        return apply("floor", self / other)

    def __mod__(self, other: Any) -> Any:
        return self - other * (self // other)

    def __and__(self, other: Any) -> Any:
        return where(self, other, 0)

    def __or__(self, other: Any) -> Any:
        return where(self, 1, other)

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> Any:
        return where(self, 0, 1)

    def tanh(self) -> Any:
        return 1 - 2 / (apply("exp", 2 * where(self < 300, self, 300)) + 1)

    def log1p(self) -> Any:
        return apply("log", 1 + self)

    def radians(self) -> Any:
        return self * (np.pi / 180)

    def degrees(self) -> Any:
        return self * (180 / np.pi)

    deg2rad, rad2deg = radians, degrees

    def conjugate(self) -> "Expression":
        return self

    def __bool__(self) -> bool:
        if self.operation == "constant":
            return bool(self.value)
        if self.key in (decided := _decisions.get()):
            return decided[self.key]
        if self.operation == "equal":  # np.sign fails on what is not below, above or equal to 0.
            a, b = self.arguments
            if decided.get((a < b).key) is False and decided.get((a > b).key) is False:
                return True
        raise _Fork(self)

    def __float__(self) -> float:
        raise TypeError(
            "a state, parameter or trial's value cannot become a plain float: use NumPy's "
            "functions (np.exp, not math.exp), and build new arrays in place of filling old ones"
        )

    def equals(self, number: float) -> bool:
        """Return whether this is that very constant."""
        return self.operation == "constant" and self.value == number


def variable(name: str) -> Expression:
    """Return the expression that stands for a named value."""
    return Expression("variable", value=name)


def expression(value: Any) -> Expression:
    """Return a number as a constant, and an expression as it is."""
    return value if isinstance(value, Expression) else Expression("constant", value=float(value))


def where(condition: Any, yes: Any, no: Any) -> Expression:
    """Choose `yes` where the condition is not zero."""
    return apply("where", condition, yes, no)


def apply(operation: str, *values: Any) -> Expression:
    """Record an operation, leaving out what changes nothing. Most derivatives are zero."""
    arguments = [expression(value) for value in values]
    if operation in _NUMPY and all(argument.operation == "constant" for argument in arguments):
        with np.errstate(all="ignore"):
            return expression(_NUMPY[operation](*(argument.value for argument in arguments)))
    match operation, arguments:
        case "add" | "subtract", [a, b] if b.equals(0):
            return a
        case "multiply" | "divide" | "power", [a, b] if b.equals(1):
            return a
        case "add", [a, b] if a.equals(0):
            return b
        case "multiply", [a, b] if a.equals(1) or b.equals(0):
            return b
        case "multiply" | "divide", [a, b] if a.equals(0):
            return a
        case "power", [a, b] if b.equals(2):
            return apply("multiply", a, a)
        case "power", [a, b] if a.operation == "where":  # Each power can then leave the loop.
            condition, yes, no = a.arguments
            return where(condition, yes**b, no**b)
        case "where", [condition, a, b] if condition.operation == "constant" or a.key == b.key:
            return b if condition.equals(0) else a
    return Expression(operation, *arguments)


def every_branch(function: Callable[[], Sequence[Any]]) -> list[Expression]:
    """Run a function once for each outcome of its tests, and merge what it returns."""
    runs = 0

    def explore(decided: Mapping[bytes, bool]) -> list[Expression]:
        nonlocal runs
        if (runs := runs + 1) > MAX_BRANCHES or len(decided) > _MAX_DEPTH:
            raise InputError(
                "it has too many branches. Multiply by a test, as in (x > 0) * y, in place of `if`."
            )
        token = _decisions.set(decided)
        try:
            return [expression(value) for value in function()]
        except _Fork as fork:
            [test] = fork.args
        finally:
            _decisions.reset(token)
        yes, no = (explore({**decided, test.key: outcome}) for outcome in (True, False))
        return [where(test, a, b) for a, b in zip(yes, no, strict=True)]

    return explore({})


def in_order(results: Iterable[Expression]) -> list[Expression]:
    """List every part of the results once, each after its arguments."""
    done: dict[bytes, Expression] = {}
    pending = list(results)[::-1]
    while pending:
        if missing := [part for part in pending[-1].arguments if part.key not in done]:
            pending += missing
        else:
            part = pending.pop()
            done.setdefault(part.key, part)
    return list(done.values())


def fold(results: Sequence[Expression], rule: Callable[[Expression, list[Any]], Any]) -> list[Any]:
    """Give each part a value by a rule, from its arguments' values; return those of the results."""
    values: dict[bytes, Any] = {}
    for part in in_order(results):
        values[part.key] = rule(part, [values[argument.key] for argument in part.arguments])
    return [values[result.key] for result in results]


def variables(results: Iterable[Expression]) -> list[str]:
    """Return the names that the results depend on."""
    return [part.value for part in in_order(results) if part.operation == "variable"]


def substitute(results: Sequence[Expression], values: Mapping[str, Any]) -> list[Expression]:
    """Put numbers or expressions in the place of variables."""

    def rule(part: Expression, arguments: list[Expression]) -> Expression:
        if arguments:
            return apply(part.operation, *arguments)
        return expression(values.get(part.value, part))

    return fold(results, rule)


def evaluate(results: Sequence[Expression], values: Mapping[str, Any]) -> list[Any]:
    """Compute the results with NumPy, from an array for each variable."""

    def rule(part: Expression, arguments: list[Any]) -> Any:
        if arguments:
            return _NUMPY[part.operation](*arguments)
        return values[part.value] if part.operation == "variable" else part.value

    return fold(results, rule)
