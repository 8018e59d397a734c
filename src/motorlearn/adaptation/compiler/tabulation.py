"""Slow arithmetic that need be done only once for each target, and not on every trial.

How far an error generalises depends on the parameters and on the trial's target, but on no state.
With a few dozen targets, a loop can compute all of that before its first trial, and look it up.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from motorlearn.adaptation.compiler.expressions import (
    Expression,
    Operand,
    apply,
    as_expression,
    variable,
)
from motorlearn.adaptation.compiler.traversal import fold

TARGET = "trial.target"

_SLOW = ("exp", "log", "sin", "cos", "power")


class _Part(NamedTuple):
    """An expression, with what it depends on."""

    formula: Expression
    is_fixed: bool
    has_target: bool
    is_slow: bool


def tabulated(
    results: Sequence[Operand], parameters: Collection[str]
) -> tuple[list[Expression], Mapping[str, Expression]]:
    """Put a variable in the place of each largest slow part that only the target changes.

    Returns:
        The results with those variables, and each variable's formula by its name.
    """
    formulas: dict[str, Expression] = {}

    def looked_up(part: _Part) -> Expression:
        if not (part.is_fixed and part.has_target and part.is_slow):
            return part.formula
        name = f"tabulated {part.formula.key.hex()}"
        formulas[name] = part.formula
        return variable(name)

    def rule(own: Expression, arguments: list[_Part]) -> _Part:
        if not arguments:
            is_fixed = own.operation == "constant" or own.value in (TARGET, *parameters)
            return _Part(own, is_fixed, has_target=own.value == TARGET, is_slow=False)
        if not all(part.is_fixed for part in arguments):
            formula = apply(own.operation, *map(looked_up, arguments))
            return _Part(formula, is_fixed=False, has_target=False, is_slow=False)
        has_target = any(part.has_target for part in arguments)
        is_slow = has_target and (own.operation in _SLOW or any(one.is_slow for one in arguments))
        return _Part(own, is_fixed=True, has_target=has_target, is_slow=is_slow)

    parts = fold([as_expression(result) for result in results], rule)
    return list(map(looked_up, parts)), formulas
