"""Work out from a table's first lines what separates its cells and where its data begin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from statistics import median_high
from typing import NamedTuple, TypeAlias

import pandas as pd

from motorlearn.core.errors import InputError
from motorlearn.io.cells import MISSING, is_number

Rows: TypeAlias = list[list[str]]
"""The first rows of a table, as trimmed text."""

SAMPLE_ROWS = 100
"""How many rows the layout is judged by: enough to get past a title and an export's preamble."""

_SAMPLE_COLUMNS = 100
"""How many cells of each row are searched for numbers, so that a very wide table stays quick."""
_LATEST_HEADER = 6
"""A row of nothing but names is surely the header only among this many first full rows.

Further down it is more likely to be a second file's header. The number is a judgement.
"""
_SEPARATORS = "\t;|, "
"""In order of preference. The space stands for any run of spaces and tabs."""
_LIST = r"\[(?=[^\[\]]*\d\.?[,;\s]+[-+.\d])[-+.,;\s\deEnNaA]*(\]|\Z)"
"""Several numbers in square brackets. The first lines may end before the brackets do."""
_SEVERAL_NUMBERS = re.compile(r"\[\]$|([-+.\deE]+[,;\s]+){3}[-+.\d]")
"""A list that was shortened, or the start of one without brackets."""
_LONGEST_CELL = 2**30
"""Python's own limit of 128 kB is less than a list of samples may take."""


class Header(NamedTuple):
    """The top of a table.

    Attributes:
        names: The columns' names, or None if no row holds them.
        data_start: How many rows stand above the data.
    """

    names: list[str] | None
    data_start: int


def first_rows(cells: pd.DataFrame) -> Rows:
    """Return the top of a spreadsheet as text."""
    head = cells.head(SAMPLE_ROWS).fillna("").to_numpy()
    return [[str(cell).strip() for cell in row] for row in head]


def with_lists_shortened(lines: list[str]) -> list[str]:
    """Empty the lists in cells, whose own separators would pass for the table's."""
    return io.StringIO(re.sub(_LIST, "[]", "".join(lines))).readlines()


def has_bare_lists(lines: list[str], separator: str) -> bool:
    """Return whether lists hold the table's separator, and have no quotes around them."""
    text = "".join(lines)
    lists = re.finditer(_LIST, text)
    return '"[' not in text and any(separator in match[0] for match in lists)


def with_lists_quoted(content: bytes) -> bytes:
    """Put quotes around every list, which makes it one cell."""
    return re.sub(_LIST.encode(), rb'"\g<0>"', content)


def find_separator(lines: list[str]) -> tuple[str, Rows]:
    """Return the separator that yields the most numbers, and the lines split at it."""
    splits = {separator: _split(lines, separator) for separator in _SEPARATORS}
    dividing = [separator for separator, rows in splits.items() if _width(rows) > 1]
    best = max(dividing, key=lambda separator: count_numbers(splits[separator]), default=",")
    if best == " ":  # A name such as "Subject 1" yields a number too, but spoils the rows' widths.
        # Decimal commas can give even rows as well, but no first row of names that is as wide.
        rivals = [s for s in dividing if s == "\t" or len(splits[s][0]) == _width(splits[s])]
        best = max([" ", *rivals], key=lambda separator: _even_rows(splits[separator]))
    # Lists in cells yield yet more numbers, but no row of names is as wide as they are.
    best = next((one for one in dividing if _names_lists(splits[one])), best)
    return best, splits[best]


def _names_lists(rows: Rows) -> bool:
    """Return whether most rows have cells with lists, below a row of names that is as wide."""
    width = _width(rows)
    whole = [row[:_SAMPLE_COLUMNS] for row in rows if len(row) == width]
    lists = [sum(bool(_SEVERAL_NUMBERS.match(cell)) for cell in row) for row in whole]
    return not lists[0] and not count_numbers(whole[:1]) and median_high(lists) > 1


def _split(lines: Iterable[str], separator: str) -> Rows:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    usual_limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    finally:
        csv.field_size_limit(usual_limit)


def _width(rows: Rows) -> int:
    return median_high([len(row) for row in rows if any(row)] or [0])


def _even_rows(rows: Rows) -> int:
    return [len(row) for row in rows].count(_width(rows))


def count_numbers(rows: Rows) -> int:
    """Count the cells that are numbers. "1," is none, or "1, 2" would be split at its space."""
    cells = (cell for row in rows for cell in row[:_SAMPLE_COLUMNS])
    return sum(is_number(cell) and not cell.endswith(",") for cell in cells)


def find_header(sample: Rows, has_header: bool | None) -> Header:
    """Find the columns' names and the first row of data, below any titles and empty rows.

    Titles are told from the table by filling few cells. The data begin where the columns of numbers
    do, and the header is the fullest row above them.

    Args:
        sample: The table's first rows.
        has_header: Whether a row names the columns. None decides by whether a row as wide as the
            table stands above the data.
    """
    filled = {row: sum(map(bool, cells)) for row, cells in enumerate(sample) if any(cells)}
    if not filled:
        raise InputError("there is no table in its first lines. Check the file.")
    width = median_high(filled.values())
    full_rows = [row for row, count in filled.items() if count > width / 2]
    numeric = {row: _which_are_numbers(sample[row]) for row in full_rows}
    first = _first_row_of_data(numeric, width)
    above = [row for row in full_rows if row < first]
    if has_header is None:
        has_header = any(len(sample[row]) >= width for row in above)
    if not has_header:
        # A whole row with some numbers is mistyped data, and is kept so that the error is reported.
        mistyped = [row for row in above if filled[row] >= width and any(numeric[row].values())]
        return Header(None, min([first, *mistyped]))
    # With nothing above the data, the names are themselves numbers, such as participants 101, 102.
    header_row = max(above, key=lambda row: min(filled[row], width), default=first)
    return Header(sample[header_row], header_row + 1)


def _which_are_numbers(cells: list[str]) -> dict[int, bool]:
    """Say of each column that has a value in this row whether the value is a number."""
    return {column: is_number(cell) for column, cell in enumerate(cells) if cell not in MISSING}


def _first_row_of_data(numeric: dict[int, dict[int, bool]], width: int) -> int:
    """Return the first row that holds numbers, and no words where most rows hold numbers.

    Args:
        numeric: `_which_are_numbers` for each row that is not a title, by the row's position.
        width: How many cells a typical row fills.
    """
    rows = list(numeric)
    counts = Counter(column for row in rows for column, number in numeric[row].items() if number)
    numeric_columns = [column for column, count in counts.items() if count >= len(rows) / 2]
    # A title such as "Exported, 2024" can pass for data, but not above a row of nothing but names.
    rows_of_names = [
        row
        for row in rows[:_LATEST_HEADER]
        if len(numeric[row]) >= width and not any(numeric[row].values())
    ]
    names_row = min(rows_of_names, default=-1)
    for row, cells in numeric.items():
        fits = all(cells.get(column, True) for column in numeric_columns)
        if row > names_row and fits and any(cells.values()):
            return row
    return rows[-1]
