"""The text of a formula, such as "retention + rate ~ group * exposure + age".

Libraries for formulas run their text as Python. Users' text must never be run, so it is taken apart
here into names and operators, and anything else is refused.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from motorlearn.core.errors import InputError

MOST_LETTERS = 1000
MOST_CROSSED = 4
"""Judgements, far above any study's needs. Each crossed column doubles the number of terms."""

_EXAMPLE = "'rate ~ group * exposure + age'"
_TOKEN = re.compile(r"`(?P<quoted>[^`]+)`|(?P<name>[^\W\d][\w.]*)|(?P<other>\S)")
_NAMES_AND_OPERATORS = re.compile(r"(n(\+n)*)?~n([+*:]n)*")
"""A whole formula, once each name is written as n."""


class Formula(NamedTuple):
    """One formula, with its names as the user spelled them.

    Attributes:
        parameters: The names on its left. Without any, it is for every parameter.
        columns: The names on its right, in order, with any repeats.
        operators: The +, * or : between each of those and the next.
    """

    parameters: tuple[str, ...]
    columns: tuple[str, ...]
    operators: tuple[str, ...]

    def right_side(self, names: Sequence[str]) -> str:
        """Return the right side, with these names in the places of `columns`."""
        pairs = zip(("", *self.operators), names, strict=True)
        return " ".join(f"{operator} {name}" for operator, name in pairs).strip()


def parsed(given: object) -> list[Formula]:
    """Return the formulas in a text, or in a list of texts. None holds no formulas."""
    if given is None:
        return []
    texts: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"Give `formula` as text, such as {_EXAMPLE}, or as a list of texts.")
    if sum(map(len, texts)) > MOST_LETTERS:
        raise InputError(f"`formula` may have up to {MOST_LETTERS:,} characters in all.")
    return [_formula(text) for text in texts]


def columns_in(given: object) -> list[str]:
    """Return the columns that some formulas name."""
    return [column for formula in parsed(given) for column in formula.columns]


def _formula(text: str) -> Formula:
    tokens = list(_TOKEN.finditer(text))
    names = [token["quoted"] or token["name"] for token in tokens if not token["other"]]
    # No operator or other sign is a letter, so none can be mistaken for a name here.
    shape = "".join(token["other"] or "n" for token in tokens)
    if fault := _fault(shape):
        raise InputError(f"`formula` cannot take {text!r:.80}. {fault}")
    left, right = shape.split("~")
    count = left.count("n")
    return Formula(tuple(names[:count]), tuple(names[count:]), tuple(right[1::2]))


def _fault(shape: str) -> str:
    """Say what is wrong with a formula of this shape, if anything is."""
    if _NAMES_AND_OPERATORS.fullmatch(shape):
        if max(part.count("n") for part in re.split("[+~]", shape)) > MOST_CROSSED:
            return f"At most {MOST_CROSSED} columns can be crossed."
        return ""
    if "|" in shape:
        return "Every person already has values of their own, so leave out terms such as (1|id)."
    if "n(" in shape:
        return (
            "It runs no functions. Put a transformed value in a column of its own, and name any "
            "numbers that stand for groups in `categorical`."
        )
    if shape.count("~") != 1:
        return f"It needs one ~ between the parameters and the columns, as in {_EXAMPLE}."
    if re.search(r"[~+-][01]([+-]|$)", shape):
        return "There is always an intercept, so name only columns."
    return (
        f"Join parameters with +, and columns with +, * or : alone, as in {_EXAMPLE}. Put "
        "backticks round a name that has spaces or other signs."
    )
