"""Lists of numbers in single cells, as rigs save a movement's samples: "[0.1, 0.2, 0.3]"."""

import re

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.io.frames import is_list

_JUDGED_CELLS = 50
"""How many cells show whether a column holds lists, and with which decimal mark."""
_JUDGED_LETTERS = 2000
_CELLS_AT_ONCE = 200
"""So many are joined into one text, which is then small enough for the processor's cache."""

_TWO_NUMBERS = re.compile(r"\d\.?\)?['\"]?(\s*[;|]\s*|,?\s+|,(?=.*[,.])|(?<=\.\d),)['\"]?[-+.\dnN]")
_OPENS_A_LIST = re.compile(r"\s*([\[({]|c\(|array\(|\d*\.\d+,)")
_DECIMAL_COMMA = re.compile(r"\d,\d+(e[-+]?\d+)?(\s*[;|]|\s+[-+\d])", re.IGNORECASE)
_WRAPPING = re.compile(r"(np\.|numpy\.)?(array|float\d*|int\d*|c)(?=\()|dtype=[\w.]+")
"""What Python and R print around numbers: "array([1.0], dtype=float32)", "c(1, 2)"."""
_NO_VALUE = re.compile(r"-?\b(nan|na|none|null)\b", re.IGNORECASE)


def holds_lists(column: pd.Series) -> bool:
    """Return whether most of a column's cells hold several numbers each."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    cells = column.head(100 * _JUDGED_CELLS).dropna().head(_JUDGED_CELLS)
    return sum(map(_is_list_of_numbers, cells)) > len(cells) / 2


def _is_list_of_numbers(cell: object) -> bool:
    if not isinstance(cell, str):
        return is_list(cell)
    text = _plain(
        cell[:_JUDGED_LETTERS].rpartition(",")[0] if len(cell) > _JUDGED_LETTERS else cell
    )
    is_other = re.search(r"[^\W\deE]|:|^\([\d.]+\)$", text)  # Words, or an accountant's (1.5).
    return not is_other and bool(_OPENS_A_LIST.match(text) or _TWO_NUMBERS.search(text))


def listed_numbers(column: pd.Series) -> tuple[Floats, Integers]:
    """Return all the numbers in a column's lists, end to end, and how many each cell holds.

    Args:
        column: Cells of text or of lists, indexed by line number. An empty cell holds no numbers.
    """
    cells = column.to_numpy(dtype=object, na_value="")
    if pd.api.types.infer_dtype(cells, skipna=False) != "string":
        return _from_arrays(column)
    from motorlearn.io.list_kernel import END_OF_CELL, scan  # Only text needs the compiler.

    judged = " ; ".join(
        cell[:_JUDGED_LETTERS] for cell in cells[:: 1 + len(cells) // _JUDGED_CELLS]
    )
    has_decimal_comma = "." not in judged and any(
        _DECIMAL_COMMA.search(cell[:_JUDGED_LETTERS]) for cell in cells[: 20 * _JUDGED_CELLS]
    )
    # A number takes a digit and a separator at least. Room that stays unused costs no memory.
    values = np.empty((sum(map(len, cells)) + len(cells)) // 2)
    counts = np.zeros(len(cells), dtype=np.int64)
    found = 0
    for first in range(0, len(cells), _CELLS_AT_ONCE):
        part = slice(first, first + _CELLS_AT_ONCE)
        text = END_OF_CELL.join([*cells[part], ""])
        if has_decimal_comma:
            text = text.replace(",", ".")
        # Most files need no cleaning, which takes longer than reading them.
        if scan(text.encode(), values[found:], counts[part]) >= 0:
            plain = _plain(text).encode()
            if (fault := scan(plain, values[found:], counts[part])) >= 0:
                row = min(first + plain.count(END_OF_CELL.encode(), 0, fault), len(cells) - 1)
                near = plain[max(0, fault - 10) : fault + 10].decode(errors="ignore")
                raise _not_numbers(column, row, near.replace(END_OF_CELL, " "))
        found += counts[part].sum()
    return values[:found], counts


def _plain(text: str) -> str:
    """Leave only numbers and punctuation, with a question mark for each missing value."""
    return _NO_VALUE.sub("?", _WRAPPING.sub("", text)).replace("−", "-").replace("\xa0", " ")


def _from_arrays(column: pd.Series) -> tuple[Floats, Integers]:
    arrays = []
    for row, (cell, is_empty) in enumerate(zip(column, column.isna(), strict=True)):
        try:
            if np.iscomplexobj(cell):
                raise TypeError
            arrays.append(np.asarray([] if is_empty else cell, dtype=float).ravel())
        except (TypeError, ValueError):
            if not isinstance(cell, str):
                raise _not_numbers(column, row, str(cell)) from None
            arrays.append(listed_numbers(column.iloc[[row]])[0])
    return np.concatenate(arrays), np.array([len(array) for array in arrays])


def _not_numbers(column: pd.Series, row: int, near: str) -> InputError:
    remedy = "Correct it."
    if "..." in near:
        remedy = "The list was shortened when it was printed. Save it again in full."
    return InputError(
        f"line {column.index[row]}: the list in {column.name!r} holds something that is not a "
        f"number, near {near!r:.40}. {remedy}"
    )
