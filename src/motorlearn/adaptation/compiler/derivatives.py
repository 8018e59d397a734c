"""Exact derivatives of recorded arithmetic, by the chain rule."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from motorlearn.adaptation.compiler.expressions import Expression, apply, expression, fold, where

_ZERO = expression(0)


def slopes(results: Sequence[Expression], given: Mapping[str, Any]) -> list[Expression]:
    """Return how fast the results change when each variable changes at its given rate."""

    def rule(part: Expression, rates: list[Expression]) -> Expression:
        if part.operation == "variable":
            return expression(given.get(part.value, 0))
        return _ZERO if all(rate.equals(0) for rate in rates) else expression(_slope(part, *rates))

    return fold(results, rule)


def jacobian(results: Sequence[Expression], names: Sequence[str]) -> np.ndarray:
    """Return the derivative of each result (row) by each variable (column)."""
    columns = np.array([slopes(results, {name: 1}) for name in names], dtype=object)
    return columns.reshape(len(names), len(results)).T


def _slope(f: Expression, da: Expression, db: Expression = _ZERO, dc: Expression = _ZERO) -> Any:
    a, b = f.arguments[0], f.arguments[-1]
    match f.operation:
        case "add":
            return da + db
        case "subtract":
            return da - db
        case "multiply":
            return da * b + a * db
        case "divide":
            return (da - f * db) * (1 / b)
        case "power":
            return da * (b * a ** (b - 1)) + db * where(a > 0, f * apply("log", a), 0)
        case "where":
            return where(a, db, dc)
        case "exp":
            return da * f
        case "log":
            return da * (1 / a)
        case "sqrt":
            return da * where(a > 0, 0.5 / f, 0)
        case "sin":
            return da * apply("cos", a)
        case "cos":
            return da * -apply("sin", a)
        case "fabs":
            return where(a < 0, -da, da)
    return 0  # Tests and steps are flat.
