"""The cells of a table: text, numbers as people write them, and words for "missing"."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Floats, Integers
from motorlearn.io.results import unguard

_WORDS = ("na", "n/a", "n.a.", "nan", "-nan", "null", "#n/a", "<na>", "missing", "#div/0!", "#num!")
MISSING = frozenset(
    {"", ".", "-", "--", "–", "—", "NaN", "-NaN"}
    | {spelling for word in _WORDS for spelling in (word, word.upper(), word.title())}
)

_PLAIN = str.maketrans({"−": "-", "–": "-", "°": None, "\xa0": None, "\u202f": None, "'": None})
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d+)*[.,]?|[.,]\d+)([eE][+-]?\d+)? ?$", re.ASCII)
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{mark}\d*)?$")
    for mark, other in (".,", ",.")
}


def is_number(text: str) -> bool:
    """Return whether a cell is written like a number, with either decimal mark."""
    return _NUMBER.match(text.translate(_PLAIN)) is not None


def to_text(cells: pd.Series, missing: Collection[str] = MISSING) -> tuple[Integers, np.ndarray]:
    """Return each cell's code (-1 if empty) and each code's trimmed text ("" if missing)."""
    codes, values = pd.factorize(cells.map(str, "ignore") if cells.dtype == object else cells)
    texts = (unguard(str(value).strip()) for value in values)
    return codes, np.array(["" if text in missing else text for text in texts], dtype=object)


def decimal_mark(texts: Iterable[str], otherwise: str = "") -> str:
    """Return the decimal mark that these cells prove; 1,234 and 1.234 alone prove none."""
    written = [text.translate(_PLAIN) for text in texts if is_number(text)]
    for mark, other in (",.", ".,"):
        if any(mark in text and not _GROUPED[other].match(text) for text in written):
            return mark
    return otherwise if any("," in text for text in written) else "."


def to_numbers(texts: Iterable[str], mark: str) -> Floats:
    """Parse cells. NaN stands for whatever is not a number, or is one only by a guess."""

    def parse(text: str) -> float:
        text = text.translate(_PLAIN)
        if not _NUMBER.match(text) or ("," in text and not mark):
            return np.nan
        if mark and _GROUPED[mark].match(text):
            text = text.replace("," if mark == "." else ".", "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return np.nan

    return np.array([parse(text) for text in texts], dtype=float)
