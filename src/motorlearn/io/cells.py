"""The cells of a table: text, numbers as people write them, and words for "missing"."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Floats, Integers


def _in_any_case(*words: str) -> frozenset[str]:
    return frozenset(spelling for word in words for spelling in (word, word.upper(), word.title()))


LOST = _in_any_case("missing", "#n/a", "#div/0!", "#num!")
"""What stands for a value that should be there, but was lost or could not be calculated."""
MISSING = (
    LOST
    | _in_any_case("na", "n/a", "n.a.", "nan", "-nan", "null", "<na>")
    | {"", ".", "-", "--", "–", "—", "NaN", "-NaN"}
)
"""What programs, spreadsheets and people put in a cell that has no value."""

LARGEST_NUMBER = 1e30
"""No measurement comes near this. A larger number is a fault, or a rig's code for no value."""

UNCALCULATED = "a formula that was never calculated"
"""What stands for a spreadsheet's formula that has no saved value."""
_ERROR = re.compile(rf"#[A-Z/0]+[!?]$|#N/A$|{UNCALCULATED}$")

LEADING_ZERO = re.compile(r"0\d+$")
"""A label such as participant 007, which must not become the number 7."""

# Typeset minus signs, degree signs, and the spaces and apostrophes that group thousands.
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "°": None, "\xa0": None, "\u202f": None, "'": None}
)
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d+)*[.,]?|[.,]\d+)([eE][+-]?\d+)? ?$", re.ASCII)
_OTHER_MARK = {",": ".", ".": ","}
_WITH_THOUSANDS = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{mark}\d*)?$")
    for mark, other in _OTHER_MARK.items()
}
"""For each decimal mark, a number whose thousands the other mark groups, such as 1,234.5."""

# A spreadsheet runs text that starts with one of these characters. Text that already has
# apostrophes before one gains another, so that taking one off always restores it.
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_GUARDED_FORMULA = re.compile(r"^'(?='*[=+\-@\t\r])")


def is_number(text: str) -> bool:
    """Return whether a cell is written like a number, with either decimal mark."""
    return _NUMBER.match(text.translate(_TYPOGRAPHY)) is not None


def is_error(text: str) -> bool:
    """Return whether a cell holds a spreadsheet's error, such as #REF!."""
    return _ERROR.match(text) is not None


def is_meant_as_number(text: str) -> bool:
    """Return whether a cell is a number, a failed formula, or an accountant's (1.5) or 1.5-."""
    return is_number(text.strip(" ()-")) or is_error(text)


def distinct_texts(
    cells: pd.Series, missing: Collection[str] = MISSING
) -> tuple[Integers, np.ndarray]:
    """Split a column into its distinct texts, so that each is examined once however long it is.

    Args:
        cells: A column of any type.
        missing: The texts that count as no value.

    Returns:
        Each cell's position among the texts, and the texts, trimmed and with "" for a missing one.
        An empty cell's position is -1. So `np.append(answers, for_empty)[positions]` turns an
        answer for each text into one for each cell.
    """
    if cells.dtype == object:  # It may hold lists, which cannot be hashed.
        cells = cells.map(str, na_action="ignore")
    positions, values = pd.factorize(cells)
    texts = (unguard(str(value).strip()) for value in values)
    return positions, np.array(["" if text in missing else text for text in texts], dtype=object)


def decimal_mark(texts: Iterable[str], otherwise: str = "") -> str:
    """Return the decimal mark that these cells prove; 1,234 and 1.234 alone prove none.

    Args:
        texts: Any cells. Those that are not numbers are passed over.
        otherwise: The answer if there are commas but no proof. "" stands for unknown.
    """
    numbers = [text.translate(_TYPOGRAPHY) for text in texts if is_number(text)]
    for mark, other in _OTHER_MARK.items():
        if any(mark in text and not _WITH_THOUSANDS[other].match(text) for text in numbers):
            return mark
    return otherwise if any("," in text for text in numbers) else "."


def parse_numbers(texts: Iterable[str], mark: str) -> Floats:
    """Parse cells. NaN stands for whatever is not a number, or is one only by a guess.

    Args:
        texts: The cells.
        mark: The decimal mark, or "" if it is unknown.
    """
    return np.array([_parse_number(text, mark) for text in texts], dtype=float)


def number_in(given: object) -> float | None:
    """Return the number that an option gives, or None if it is anything else, such as a column."""
    text = str(given).strip()
    number = _parse_number(text, decimal_mark([text]))
    return number if abs(number) < LARGEST_NUMBER else None


def _parse_number(text: str, mark: str) -> float:
    text = text.translate(_TYPOGRAPHY)
    if not _NUMBER.match(text) or ("," in text and not mark):
        return np.nan
    if mark and _WITH_THOUSANDS[mark].match(text):
        text = text.replace(_OTHER_MARK[mark], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:  # A date such as 1.2.2024.
        return np.nan


def guard(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def unguard(text: str) -> str:
    """Take back the apostrophe that `guard` adds."""
    return _GUARDED_FORMULA.sub("", text)
