"""Going through recorded arithmetic from its variables to its results.

Substituting, evaluating, differentiating and compiling are all the same walk, `fold`, with a
different rule at each part.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from motorlearn.adaptation.compiler.expressions import (
    NUMPY_OPERATIONS,
    Expression,
    Operand,
    apply,
    as_expression,
)
from motorlearn.core.arrays import Floats

Value = TypeVar("Value")


def parts_in_order(results: Iterable[Expression]) -> list[Expression]:
    """List every part of the results once, each after its arguments."""
    listed: dict[bytes, Expression] = {}
    stack = list(results)[::-1]  # Not recursion, since a graph can be deeper than Python allows.
    while stack:
        if unlisted := [part for part in stack[-1].arguments if part.key not in listed]:
            stack += unlisted
        else:
            part = stack.pop()
            listed.setdefault(part.key, part)
    return list(listed.values())


def fold(
    results: Sequence[Expression], rule: Callable[[Expression, list[Value]], Value]
) -> list[Value]:
    """Give each part a value, and return those of the results.

    Args:
        results: The expressions to go through.
        rule: Returns a part's value, given the part and its arguments' values. Constants and
            variables have no arguments.
    """
    values: dict[bytes, Value] = {}
    for part in parts_in_order(results):
        values[part.key] = rule(part, [values[argument.key] for argument in part.arguments])
    return [values[result.key] for result in results]


def variable_names(results: Iterable[Expression]) -> list[str]:
    """Return the names of the variables that the results depend on."""
    return [part.value for part in parts_in_order(results) if part.operation == "variable"]


def substitute(results: Sequence[Expression], values: Mapping[str, Operand]) -> list[Expression]:
    """Put numbers or expressions in the place of the named variables, all at once, and simplify."""

    def rule(part: Expression, arguments: list[Expression]) -> Expression:
        if arguments:
            return apply(part.operation, *arguments)
        return as_expression(values.get(part.value, part))

    return fold(results, rule)


def assuming(results: Sequence[Operand], test: Expression, outcome: bool) -> list[Expression]:
    """Put a test's outcome in its place, wherever it occurs, and simplify."""

    def rule(part: Expression, arguments: list[Expression]) -> Expression:
        if part.key == test.key:
            return as_expression(outcome)
        return apply(part.operation, *arguments) if arguments else part

    return fold([as_expression(result) for result in results], rule)


def evaluate(results: Sequence[Expression], values: Mapping[str, Floats]) -> list[Floats]:
    """Compute the results with NumPy, from an array for each variable."""

    def rule(part: Expression, arguments: list[Floats]) -> Floats:
        value: Floats
        if arguments:
            value = NUMPY_OPERATIONS[part.operation](*arguments)
        else:
            value = values[part.value] if part.operation == "variable" else part.value
        return value

    return fold(results, rule)
