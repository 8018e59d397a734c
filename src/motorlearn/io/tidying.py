"""Turn the cells below a header into a table of named columns of numbers or text."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import InputError
from motorlearn.io.cells import (
    LEADING_ZERO,
    LOST,
    MISSING,
    decimal_mark,
    distinct_texts,
    is_error,
    is_number,
    parse_numbers,
)

_LONG_LIST = re.compile(r"[\[(]?[-+.,;e\d\s]{60}")
_TOTALS = ("total", "grand total", "sum", "mean", "average")
"""What begins a row of summaries at the foot of a spreadsheet."""


def tidy_table(
    body: pd.DataFrame, names: list[str] | None, mark: str, keeping_lost: Collection[object]
) -> pd.DataFrame:
    """Drop remarks and what is empty, clean the columns of text, and name the columns.

    Args:
        body: The cells below the header, indexed by line, with columns numbered from 0.
        names: The header's cells. Without them, the columns that remain are numbered from 0.
        mark: The file's decimal mark, or "" to find each column's own.
        keeping_lost: The positions of the columns in which `LOST` cells stay as text.
    """
    # Every kind of remark puts text in the first column.
    if len(body.columns) and not pd.api.types.is_numeric_dtype(body.iloc[:, 0]):
        body = _without_remarks(body, names)
    cleaned = {
        position: numbers_or_text(column, mark, keeps_lost=position in keeping_lost)
        for position, column in body.items()
    }
    body = pd.DataFrame(cleaned, index=body.index, copy=False)
    used_columns = np.array([_has_a_value(column) for _, column in body.items()], dtype=bool)
    used_rows = ~_is_empty_row(body)
    if names is None:
        return body.loc[used_rows, used_columns].set_axis(range(used_columns.sum()), axis=1)
    if used_columns[len(names) :].any():
        line = body.index[int(_is_empty_row(body.iloc[:, len(names) :]).argmin())]
        raise InputError(
            f"line {line} has more cells than the header has names. Name every column, and put "
            "quotes around any value that holds the separator."
        )
    kept = _unique_names(names, used_columns)
    table = body[list(kept)].rename(columns=kept)
    return table if used_rows.all() else table.loc[used_rows]


def _has_a_value(column: pd.Series) -> bool:
    return bool(column.head(1).count() or column.count())  # The first test is nearly free.


def _is_empty_row(cells: pd.DataFrame) -> Booleans:
    """Mark the rows without any value. One full column of numbers settles it, and is quickest."""
    if any(not column.hasnans for _, column in cells.select_dtypes("number").items()):
        return np.zeros(len(cells), dtype=bool)
    return cells.isna().all(axis=1).to_numpy()


def _unique_names(names: list[str], used_columns: Booleans) -> dict[int, str]:
    """Name each column that has a name or a value, by its position. A second "a" is "a (2)"."""
    positions, texts = distinct_texts(pd.Series(names, dtype=object), missing=())
    seen: Counter[str] = Counter()
    unique = {}
    for column, name in enumerate(texts[positions][: len(used_columns)]):
        seen[name] += 1
        if name:
            unique[column] = name if seen[name] == 1 else f"{name} ({seen[name]})"
        elif used_columns[column]:
            unique[column] = f"unnamed {column + 1}"
    return unique


def _without_remarks(body: pd.DataFrame, names: list[str] | None) -> pd.DataFrame:
    """Drop comment lines, notes and totals below the table, and the headers of joined files."""
    stands_alone = _is_empty_row(body.iloc[:, 1:])
    _, texts = distinct_texts(pd.Series(body.iloc[:, 0].unique()))
    telling = {*_TOTALS, *(name.casefold() for name in (names or [])[:1])}
    if not stands_alone.any() and telling.isdisjoint(map(str.casefold, texts)):
        return body
    positions, texts = distinct_texts(body.iloc[:, 0])
    comments = [text.startswith("#") and not is_error(text) for text in texts]
    is_comment = np.array([*comments, False])[positions]
    is_remark: Booleans = is_comment & stands_alone
    if len(body.columns) > 1:  # In a single column every cell stands alone.
        is_remark |= _footer(positions, texts, stands_alone)
    if names:
        begins_as_header = np.append(texts == names[0], False)[positions]
        if begins_as_header.any():
            rows = body[begins_as_header].iloc[:, : len(names)].astype(object).fillna("")
            is_header = (rows.map(lambda cell: str(cell).strip()) == names).all(axis=1)
            is_remark[begins_as_header] |= is_header.to_numpy()
    return body.loc[~is_remark]


def _footer(positions: Integers, texts: np.ndarray, stands_alone: Booleans) -> Booleans:
    """Mark the unbroken run of notes, totals and empty rows that ends the table.

    Args:
        positions: The first column, as `distinct_texts` gives it.
        texts: Its texts.
        stands_alone: Whether the rest of each row is empty.
    """
    is_words = np.array([not is_number(text) for text in texts] + [True])[positions]
    is_total = np.isin([text.casefold() for text in [*texts, ""]], _TOTALS)[positions]
    # A "mean" that begins many rows is a label, as for a group's average curve.
    occurs_once = np.bincount(positions + 1)[positions + 1] == 1
    could_be_footer = (stands_alone & is_words) | (is_total & occurs_once)
    return np.logical_and.accumulate(could_be_footer[::-1])[::-1]


def numbers_or_text(column: pd.Series, mark: str = "", *, keeps_lost: bool = False) -> pd.Series:
    """Return a column as numbers if it holds nothing else, and otherwise as trimmed text."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    if column.dtype == "str" and len(column) and _LONG_LIST.match(str(column.iloc[0])):
        return column  # Its cells are long and all differ, and their own parser trims them.
    if isinstance(column.dtype, pd.CategoricalDtype):
        words = pd.Series(column.cat.categories)
        if numbers_or_text(words, mark, keeps_lost=keeps_lost).equals(words):
            return column
    positions, texts = distinct_texts(column, MISSING - LOST if keeps_lost else MISSING)
    is_given = texts != ""
    if all(is_number(text) and not LEADING_ZERO.match(text) for text in texts[is_given]):
        values = parse_numbers(texts, mark or decimal_mark(texts[is_given]))
        if not np.isnan(values[is_given]).any():
            return pd.Series(np.append(values, np.nan)[positions], column.index)
    labels = pd.array(np.where(is_given, texts, np.nan), dtype="str")
    return pd.Series(labels.take(positions, allow_fill=True), column.index)
