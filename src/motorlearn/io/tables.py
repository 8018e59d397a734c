"""Tables as people save them: as text, in a spreadsheet, or from MATLAB or R."""

import io
from collections.abc import Callable, Hashable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import numpy as np
import pandas as pd

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.cells import (
    LARGEST_NUMBER,
    LEADING_ZERO,
    LOST,
    MISSING,
    decimal_mark,
    distinct_texts,
    parse_numbers,
)
from motorlearn.io.files import FilePath, existing_file, located, reading
from motorlearn.io.large_tables import parsed, repeating_words
from motorlearn.io.layout import (
    SAMPLE_ROWS,
    Header,
    find_header,
    find_separator,
    first_rows,
    has_bare_lists,
    with_lists_quoted,
    with_lists_shortened,
)
from motorlearn.io.packed import unpacked
from motorlearn.io.tidying import tidy_table
from motorlearn.io.workspace.records import records
from motorlearn.io.workspace.variables import is_workspace, read_workspace

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""In order of preference: Unicode, and what Excel saves on Western Windows.

Almost any bytes are valid in the last, and each further one could be guessed wrongly.
"""
_LONGEST_LINE = 2**16
"""The bytes that are fetched for each line, where only a file's first lines are wanted."""
_ANY_MESS = 10
"""So high a threshold that charset_normalizer rejects no table for being unlike prose."""


class _Cells(NamedTuple):
    """A file's cells below its header, and its decimal mark, which is "" if it is unknown."""

    header: Header
    body: pd.DataFrame
    mark: str


def read_table(
    path: FilePath,
    *,
    sheet: str | None = None,
    header: bool | None = True,
    rows: int | None = None,
    usual_names: Sequence[str] = (),
    keeps_lost: Callable[[str], bool] = lambda _: False,
    of_samples: bool = False,
) -> pd.DataFrame:
    """Read a table, indexed by line number, without its titles and its empty rows and columns.

    Args:
        path: A text file with any common separator and decimal mark, which may be compressed; a
            workbook; or a file of MATLAB's or R's.
        sheet: The sheet or the variable to read, if several are tables.
        header: Whether a row names the columns. None decides by whether the first is numbers.
            Without one, the columns are numbered from 0.
        rows: Read only about this many.
        usual_names: Patterns for the name of the sheet or variable, which can stand in for `sheet`.
        keeps_lost: Says by a column's name whether #N/A and its like stay in it as text. That is
            for a column in which an empty cell has a meaning, which a failed formula must not get.
        of_samples: Whether it may hold the samples of movements. A struct array then keeps the
            vectors in its fields, and words that repeat may come as categories.
    """
    file = existing_file(path)
    if is_workspace(file):
        with located(file):
            workspace = read_workspace(file)
            if of_samples and (table := records(workspace, sheet)) is not None:
                return table.iloc[:rows]
            return workspace.table(sheet, usual_names, may_be_matrix=not header).iloc[:rows]
    is_workbook = file.suffix.casefold() in _WORKBOOKS
    lines = None if rows is None else rows + SAMPLE_ROWS  # Titles and empty rows come on top.
    with reading(file, "a workbook" if is_workbook else "a text table"):
        if is_workbook:
            from motorlearn.io.workbooks import read_sheet

            cells = _workbook_cells(read_sheet(file, sheet, usual_names, lines), header)
        else:
            cells = _text_cells(file, header, lines, keeps_lost, of_samples)
        first_line = cells.header.data_start + 1
        cells.body.index = pd.RangeIndex(first_line, first_line + len(cells.body))
        keeping_lost = _positions(cells.header, keeps_lost)
        return tidy_table(cells.body, cells.header.names, cells.mark, keeping_lost).iloc[:rows]


def numbers(table: pd.DataFrame, column: Hashable, place: object) -> Floats:
    """Return a column as floats, with NaN for empty cells, and refuse any other cell.

    Args:
        table: A table that is indexed by line number.
        column: The column's name.
        place: The file or participant, for the message.
    """
    cells = table[column]
    if pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_complex_dtype(cells):
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        is_wrong = (values > LARGEST_NUMBER) | (values < -LARGEST_NUMBER)
    else:
        positions, texts = distinct_texts(cells)
        parsed = parse_numbers(texts, decimal_mark(texts))
        values = np.append(parsed, np.nan)[positions]
        is_wrong = np.append(~(np.abs(parsed) <= LARGEST_NUMBER) & (texts != ""), False)[positions]
    if is_wrong.any():
        first = int(is_wrong.argmax())
        raise InputError(
            f"{place}, line {table.index[first]}: {str(cells.iloc[first])!r:.60} in column "
            f"{column!r} is not a plain number. Correct it. Empty the cell only if it is a "
            "measurement that is missing."
        )
    return np.asarray(values)


def _positions(header: Header, is_wanted: Callable[[str], bool]) -> list[int]:
    return [position for position, name in enumerate(header.names or []) if is_wanted(name)]


def _workbook_cells(cells: pd.DataFrame, has_header: bool | None) -> _Cells:
    header = find_header(first_rows(cells), has_header)
    return _Cells(header, cells.iloc[header.data_start :].infer_objects(), mark="")


def _text_cells(
    file: Path,
    has_header: bool | None,
    lines: int | None,
    keeps_lost: Callable[[str], bool],
    of_samples: bool,
) -> _Cells:
    """Work out the layout from the first lines, and then let pandas parse the whole file."""
    content = _as_utf8(file, None if lines is None else lines * _LONGEST_LINE)
    first_lines = list(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8"), SAMPLE_ROWS))
    separator, sample = find_separator(with_lists_shortened(first_lines))
    if has_bare_lists(first_lines, separator):
        content = with_lists_quoted(content)
    header = find_header(sample, has_header)
    data = sample[header.data_start :]
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    likely_mark = "," if separator == ";" else ""
    mark = decimal_mark([cell for row in data for cell in row], otherwise=likely_mark)
    labels = {column for row in data for column, cell in enumerate(row) if LEADING_ZERO.match(cell)}
    width = max(len(row) for row in [header.names or [], *data])
    keeping_lost = _positions(header, keeps_lost)
    # pandas takes columns by position here, though its type stubs allow only names.
    missing: dict[Any, list[str]] = {
        column: list(MISSING - LOST if column in keeping_lost else MISSING)
        for column in range(width)
    }
    words = repeating_words(data) if of_samples else []
    body = parsed(
        content,
        of_samples=of_samples and lines is None,
        sep=r"\s+" if separator == " " else separator,
        decimal="," if mark == "," and separator != "," else ".",
        names=range(width),
        dtype=dict.fromkeys(labels, str) | dict.fromkeys(words, "category"),
        skiprows=header.data_start,
        nrows=lines,
        na_values=missing,
        keep_default_na=False,
        skip_blank_lines=False,  # Messages give line numbers.
        skipinitialspace=True,
    )
    return _Cells(header, body, mark)


def _as_utf8(file: Path, most: int | None) -> bytes:
    """Return a text file's content in UTF-8, without a byte-order mark; or its `most` bytes."""
    content = unpacked(file, file.suffix.casefold(), most)
    if content.isascii() and b"\0" not in content:  # Most are, and then need no copies.
        return content
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=_ANY_MESS)
    # Its own ranking favours what looks like prose, which a misread minus sign does.
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError("this is not a text table. Save it as CSV in UTF-8, or as .xlsx.")
    return str(match).lstrip("\ufeff").encode()
