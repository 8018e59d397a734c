"""A model's recorded equations as text, so that a paper states what was really fitted."""

from typing import NamedTuple

from motorlearn.adaptation.compiler.equations import (
    ERROR,
    IS_CLAMP,
    IS_NORMAL,
    RESPONSE,
    Equations,
)
from motorlearn.adaptation.compiler.expressions import Expression
from motorlearn.adaptation.compiler.traversal import fold

_MOST_LETTERS = 600
"""Longer equations are no help in a paragraph. A part that is used twice is written twice."""

# How tightly each kind of operation binds.
_CHOICE, _COMPARISON, _SUM, _PRODUCT, _POWER, _ATOM = range(6)
_OPERATORS = {
    "less": (" < ", _COMPARISON),
    "less_equal": (" ≤ ", _COMPARISON),
    "equal": (" = ", _COMPARISON),
    "add": (" + ", _SUM),
    "subtract": (" − ", _SUM),
    "multiply": (" × ", _PRODUCT),
    "divide": (" / ", _PRODUCT),
    "power": ("^", _POWER),
}
_NAMED_PARTS = {
    ERROR.key: "error",
    IS_CLAMP.key: "clamp",
    IS_NORMAL.key: "normal feedback",
    (IS_NORMAL | IS_CLAMP).key: "feedback",
}


class _Text(NamedTuple):
    text: str
    binding: int = _ATOM

    def within(self, binding: int) -> str:
        """Return it as an operand of something that binds so tightly."""
        return self.text if self.binding >= binding else f"({self.text})"


def written_out(equations: Equations) -> tuple[str, list[str]] | None:
    """Return the response, and a line such as "next x = retention × x" for all else.

    Returns None if they are too long to read.
    """
    formulas = [equations.response, *equations.report_means, *equations.next_values]
    response, *others = fold(formulas, _written)
    names = (
        *equations.reports,
        *(name.replace("state.", "next ", 1) for name in equations.carried),
    )
    lines = [f"{name} = {one.text}" for name, one in zip(names, others, strict=True)]
    if len(response.text) + sum(map(len, lines)) > _MOST_LETTERS:
        return None
    return response.within(_SUM), lines


def _written(part: Expression, operands: list[_Text]) -> _Text:
    if part.key in _NAMED_PARTS:
        return _Text(_NAMED_PARTS[part.key])
    if any(len(operand.text) > _MOST_LETTERS for operand in operands):
        return max(operands, key=lambda operand: len(operand.text))  # It need grow no further.
    match part.operation, operands:
        case "constant", _:
            return _Text(f"{part.value:.6g}".replace("-", "−"), _ATOM if part.value >= 0 else _SUM)
        case "variable", _:
            return _Text("response" if part.value == RESPONSE else part.value.partition(".")[2])
        case "where", [condition, if_true, if_false]:
            first, test = (one.within(_COMPARISON) for one in (if_true, condition))
            return _Text(f"{first} if {test}, else {if_false.text}", _CHOICE)
        case "subtract", [_Text("0"), right]:
            return _Text(f"−{right.within(_PRODUCT)}", _SUM)
        case operation, [left, right]:
            symbol, binding = _OPERATORS[operation]
            # Only a sum or a product can have another of its kind on the right without brackets.
            on_the_right = binding if operation in ("add", "multiply") else binding + 1
            on_the_left = binding if binding in (_SUM, _PRODUCT) else binding + 1
            return _Text(f"{left.within(on_the_left)}{symbol}{right.within(on_the_right)}", binding)
    [argument] = operands
    return _Text(f"{part.operation.replace('fabs', 'abs')}({argument.text})")
