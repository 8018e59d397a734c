"""Arithmetic that is recorded, not carried out.

An `Expression` stands in for a number. Multiplying two gives a third, which only remembers that it
is their product. So running a model's update on expressions yields its formula, as a graph whose
leaves are constants and named variables. The graph can then be differentiated, built into a Kalman
filter and compiled, so that every model, a user's too, is written as plain Python.

There is no separate type for truth values: a comparison is 1 or 0, and anything but 0 is true.
"""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from hashlib import blake2b
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from motorlearn.core.errors import InputError

Operand: TypeAlias = "Expression | float"

NUMPY_OPERATIONS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name)
    for name in (
        *("add", "subtract", "multiply", "divide", "power", "where"),
        *("less", "less_equal", "equal", "exp", "log", "sqrt", "sin", "cos", "fabs", "floor"),
    )
}
"""The operations that a model is reduced to, each with the function that carries it out.

`cost` uses two more, "mantissa" and "exponent", which can only be compiled and have no derivative.
"""

# Each `if` can double the number of paths through a function, and a `while` can go on for ever.
# These limits are judgements: they trade how much a model may branch against the wait.
MAX_RUNS = 2000
MAX_TESTS_ON_A_PATH = 100

_LARGEST_TANH_ARGUMENT = 300  # tanh is 1 long before this, and exp(2 x) overflows soon after.

_assumed: ContextVar[Mapping[bytes, bool]] = ContextVar("assumed")
"""The outcome that the current run of `every_branch` assumes for each test, by the test's key."""


class _Undecided(BaseException):
    """Ends a run at a test with no assumed outcome. A user's `except Exception` cannot catch it."""

    def __init__(self, test: "Expression") -> None:
        self.test = test


def _operator(
    operation: str, *, swapped: bool = False
) -> Callable[["Expression", Operand], "Expression"]:
    """Return the method that records `self OP other` or, if `swapped`, `other OP self`."""

    def method(self: "Expression", other: object) -> Any:
        if isinstance(other, str):  # Python would call == false, in silence.
            raise TypeError(
                f"a model sees only numbers and truth values, not text such as {other!r:.40}. Use "
                "trial.clamp, trial.feedback, or a column of 0 and 1"
            )
        if not isinstance(other, Expression | Real | np.bool_):
            return NotImplemented  # An array applies the operation to each of its elements.
        operand = other if isinstance(other, Expression) else float(other)
        return apply(operation, operand, self) if swapped else apply(operation, self, operand)

    return method


def _function(operation: str) -> Callable[["Expression"], "Expression"]:
    """Return the method that records a function of one argument."""
    return lambda self: apply(operation, self)


class Expression:
    """A constant, a variable, or an operation on other expressions.

    Attributes:
        operation: "constant", "variable", or the operation's name.
        arguments: What the operation is applied to.
        value: A constant's number, or a variable's name.
        key: A digest of all these, which is the same for the same formula. Since `==` records a
            comparison, this is how expressions are told apart, and how a part that occurs twice
            comes to be computed once.
    """

    def __init__(self, operation: str, *arguments: "Expression", value: Any = None) -> None:
        self.operation = operation
        self.arguments = arguments
        self.value = value
        parts = [f"{operation} {value!r}".encode(), *(argument.key for argument in arguments)]
        self.key: bytes = blake2b(b"".join(parts), digest_size=16).digest()

    __add__ = _operator("add")
    __radd__ = _operator("add", swapped=True)
    __sub__ = _operator("subtract")
    __rsub__ = _operator("subtract", swapped=True)
    __mul__ = _operator("multiply")
    __rmul__ = _operator("multiply", swapped=True)
    __truediv__ = _operator("divide")
    __rtruediv__ = _operator("divide", swapped=True)
    __pow__ = _operator("power")
    __rpow__ = _operator("power", swapped=True)
    __lt__ = _operator("less")
    __gt__ = _operator("less", swapped=True)
    __le__ = _operator("less_equal")
    __ge__ = _operator("less_equal", swapped=True)
    __eq__ = _operator("equal")  # type: ignore[assignment]
    __abs__ = _function("fabs")
    __floor__ = _function("floor")

    # Python's other operators are written in terms of those, so later stages need not know them.

    def __ne__(self, other: Operand) -> "Expression":  # type: ignore[override]
        return 1 - (self == other)

    def __neg__(self) -> "Expression":
        return 0 - self

    def __pos__(self) -> "Expression":
        return self

    def __floordiv__(self, other: Operand) -> "Expression":
        return apply("floor", self / other)

    def __mod__(self, other: Operand) -> "Expression":
        return self - other * (self // other)

    def __and__(self, other: Operand) -> "Expression":
        return where(self, other, 0)

    def __or__(self, other: Operand) -> "Expression":
        return where(self, 1, other)

    def __invert__(self) -> "Expression":
        return where(self, 0, 1)

    __rand__ = __and__
    __ror__ = __or__

    # Given an object that is not a number, np.exp calls its method `exp`, and so on.

    exp = _function("exp")
    log = _function("log")
    sqrt = _function("sqrt")
    sin = _function("sin")
    cos = _function("cos")

    def tanh(self) -> "Expression":
        """Record the hyperbolic tangent, as 1 - 2 / (exp(2 x) + 1)."""
        capped = where(self < _LARGEST_TANH_ARGUMENT, self, _LARGEST_TANH_ARGUMENT)
        return 1 - 2 / ((2 * capped).exp() + 1)

    def log1p(self) -> "Expression":
        """Record log(1 + x)."""
        return (1 + self).log()

    def radians(self) -> "Expression":
        """Record the conversion from degrees to radians."""
        return self * (np.pi / 180)

    def degrees(self) -> "Expression":
        """Record the conversion from radians to degrees."""
        return self * (180 / np.pi)

    def conjugate(self) -> "Expression":
        """Return the expression itself, which is real. Functions such as np.var ask for this."""
        return self

    deg2rad = radians
    rad2deg = degrees

    def __bool__(self) -> bool:
        """Answer an `if` with the outcome that `every_branch` assumes, or else end its run."""
        if self.operation == "constant":
            return bool(self.value)
        assumed = _assumed.get()
        if self.key in assumed:
            return assumed[self.key]
        if self.operation == "equal":
            # np.sign tests <, > and ==, and raises if all three fail. Only NaN could take that
            # path, so what is neither below nor above counts as equal.
            a, b = self.arguments
            if assumed.get((a < b).key) is False and assumed.get((a > b).key) is False:
                return True
        raise _Undecided(self)

    def __float__(self) -> float:
        raise TypeError(
            "a state, parameter or trial's value cannot become a plain float: use NumPy's "
            "functions (np.exp, not math.exp), and build new arrays in place of filling old ones"
        )

    def is_constant(self, number: float) -> bool:
        """Return whether this is that very number, whatever the variables' values."""
        return self.operation == "constant" and self.value == number


def variable(name: str) -> Expression:
    """Return the expression that stands for a named value."""
    return Expression("variable", value=name)


def as_expression(value: Operand) -> Expression:
    """Return a number as a constant, and an expression as it is."""
    return value if isinstance(value, Expression) else Expression("constant", value=float(value))


def where(condition: Operand, if_true: Operand, if_false: Operand) -> Expression:
    """Record a choice. Both values are computed, but the other one has no effect, even if NaN."""
    return apply("where", condition, if_true, if_false)


def apply(operation: str, *operands: Operand) -> Expression:
    """Record an operation, in its simplest form.

    Operations on constants are carried out at once, and those that change nothing are left out.
    That matters because most terms of a derivative are products with 0 or 1. So 0 * x and 0 / x
    deliberately become 0, even though x might turn out to be infinite or NaN.
    """
    arguments = [as_expression(operand) for operand in operands]
    if operation in NUMPY_OPERATIONS and all(a.operation == "constant" for a in arguments):
        with np.errstate(all="ignore"):
            return as_expression(NUMPY_OPERATIONS[operation](*(a.value for a in arguments)))
    match operation, arguments:
        case "add" | "subtract", [a, b] if b.is_constant(0):
            return a
        case "multiply" | "divide" | "power", [a, b] if b.is_constant(1):
            return a
        case "add", [a, b] if a.is_constant(0):
            return b
        case "multiply", [a, b] if a.is_constant(1) or b.is_constant(0):
            return b
        case "multiply" | "divide", [a, b] if a.is_constant(0):
            return a
        case "power", [a, b] if b.is_constant(2):
            return a * a
        case "power", [a, b] if a.operation == "where":
            # A fit can give a parameter one value in each of an experiment's conditions, between
            # which `where` chooses on each trial. With that choice made last, the slow powers are
            # the same on every trial and can leave the loop.
            condition, if_true, if_false = a.arguments
            return where(condition, if_true**b, if_false**b)
        case "where", [condition, a, b] if condition.operation == "constant" or a.key == b.key:
            return b if condition.is_constant(0) else a
    return Expression(operation, *arguments)


def every_branch(function: Callable[[], Sequence[Operand]]) -> list[Expression]:
    """Record a function that may use `if`, by running it once for each path through it.

    An `if` needs True or False, which an expression cannot give. So a run is abandoned at the first
    test that it has no outcome for. The function is then run again from its start, twice: assuming
    that the test is true, and that it is false. Each of those runs may meet a further test, and
    split in turn. What they return is joined by `where`, so that

        if error > 0: return [a * error]
        else:         return [b * error]

    is recorded as [where(error > 0, a * error, b * error)]. The same goes for `min`, `max` and
    np.clip, which test their arguments inside.

    Args:
        function: Returns equally many values on every path, and has no effect on later runs.
    """
    runs = 0

    def explore(assumed: Mapping[bytes, bool]) -> list[Expression]:
        nonlocal runs
        runs += 1
        if runs > MAX_RUNS or len(assumed) > MAX_TESTS_ON_A_PATH:
            raise InputError(
                "it has too many branches. Multiply by a test, as in (x > 0) * y, in place of `if`."
            )
        token = _assumed.set(assumed)
        try:
            return [as_expression(value) for value in function()]
        except _Undecided as undecided:
            test = undecided.test
        finally:
            _assumed.reset(token)
        if_true = explore({**assumed, test.key: True})
        if_false = explore({**assumed, test.key: False})
        return [where(test, a, b) for a, b in zip(if_true, if_false, strict=True)]

    return explore({})
