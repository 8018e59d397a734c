"""Exact derivatives of recorded arithmetic, by forward-mode differentiation.

Suppose that each variable changes at a given rate. The chain rule then gives the rate of every
other part from the rates of its arguments: d(a b) = da b + a db, and so on. One walk from the
variables to the results thus differentiates all results in one direction. The derivatives are
expressions too, so they can be differentiated again, and compiled beside the values.

See Griewank and Walther (2008), Evaluating Derivatives, 2nd edition, SIAM.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from motorlearn.adaptation.compiler.expressions import Expression, Operand, as_expression, where
from motorlearn.adaptation.compiler.traversal import fold

_ZERO = as_expression(0)


def differentiate(results: Sequence[Expression], rates: Mapping[str, Operand]) -> list[Expression]:
    """Return how fast each result changes.

    Args:
        results: What to differentiate.
        rates: How fast each variable changes, by name. Those that are left out are constant, so
            {"x": 1} gives the partial derivatives by x.
    """

    def rule(part: Expression, argument_rates: list[Expression]) -> Expression:
        if part.operation == "variable":
            return as_expression(rates.get(part.value, 0))
        if all(rate.is_constant(0) for rate in argument_rates):
            return _ZERO
        return _chain_rule(part, *argument_rates)

    return fold(results, rule)


def jacobian(results: Sequence[Expression], names: Sequence[str]) -> np.ndarray:
    """Return an array of expressions: the derivative of each result (row) by each variable."""
    columns = np.array([differentiate(results, {name: 1}) for name in names], dtype=object)
    return columns.reshape(len(names), len(results)).T


def _chain_rule(
    f: Expression, da: Expression, db: Expression = _ZERO, dc: Expression = _ZERO
) -> Expression:
    """Return the rate of f(a), f(a, b) or f(a, b, c), given the rates of its arguments.

    Quotients are written as products with a reciprocal, which all directions then share. States
    start at a = 0, and an unseen error is 0 too. There log(a) is infinite, and so is the slope of
    sqrt(a) or of any power below 1, so those terms are left out.
    """
    match f.operation, f.arguments:
        case "add", _:
            return da + db
        case "subtract", _:
            return da - db
        case "multiply", (a, b):
            return da * b + a * db
        case "divide", (_, b):
            return (da - f * db) * (1 / b)
        case "power", (a, b):
            slope = where((b < 1) & (a == 0), 0, b * a ** (b - 1))
            return da * slope + db * where(a > 0, f * a.log(), 0)
        case "where", (condition, _, _):
            return where(condition, db, dc)
        case "exp", _:
            return da * f
        case "log", (a,):
            return da * (1 / a)
        case "sqrt", (a,):
            return da * where(a > 0, 0.5 / f, 0)
        case "sin", (a,):
            return da * a.cos()
        case "cos", (a,):
            return da * -a.sin()
        case "fabs", (a,):
            return where(a < 0, -da, da)
    return _ZERO  # Comparisons and `floor` are flat, except at their jumps.
