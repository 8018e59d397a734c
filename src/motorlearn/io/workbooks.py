"""The cells of a spreadsheet, as a person sees them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from motorlearn.core.errors import InputError, unknown
from motorlearn.io.cells import UNCALCULATED
from motorlearn.io.columns import matching_columns
from motorlearn.io.layout import SAMPLE_ROWS, count_numbers, first_rows
from motorlearn.io.sheet_outlines import Outline, outlines

_NOTES_RATIO = 20
"""A sheet with this many times fewer numbers than the fullest holds only notes. A judgement."""
_MOST_EMPTY_CELLS = 2_000_000
"""A mostly empty rectangle of more cells than this takes over a second to read."""


def read_sheet(
    path: Path, sheet: str | None, usual_names: Sequence[str], lines: int | None
) -> pd.DataFrame:
    """Return a sheet's cells from A1 on. An error is its text, such as #REF!, as in a CSV file.

    Args:
        path: The workbook.
        sheet: The sheet that the user names. Without it, the only one that holds a table.
        usual_names: Patterns for the name of the sheet to take, if several hold tables.
        lines: Read only this many rows.
    """
    known = outlines(path)
    for name, outline in known.items():
        _check_no_stray_cell(name, outline)
    with CalamineWorkbook.from_path(path) as book:
        name = _chosen_sheet(book, sheet, usual_names)
        outline = known.get(name, Outline())
        is_excel = path.suffix.casefold() != ".ods"
        loaded = book.get_sheet_by_name(name, load_merged_cells=is_excel)
    cells = _cells(loaded, lines)
    for row, column in outline.uncalculated:
        cells[row : row + 1, column : column + 1] = UNCALCULATED
    for (top, left), (bottom, right) in loaded.merged_cell_ranges if is_excel else outline.merged:
        _spread(cells[top : bottom + 1, left : right + 1])
    return pd.DataFrame(cells, dtype=object)


def _check_no_stray_cell(name: str, sheet: Outline) -> None:
    """Stop if a sheet spans more cells than it has bytes, so that nearly all must be empty."""
    if sheet.rows * sheet.columns > max(_MOST_EMPTY_CELLS, sheet.stored_bytes):
        which = f"the sheet {name!r}" if name else "a sheet"
        raise InputError(
            f"{which} reaches row {sheet.rows:,} and column {sheet.columns:,}, but is "
            "nearly empty. Delete the stray cell, which Ctrl+End finds, and save it again."
        )


def _chosen_sheet(book: CalamineWorkbook, wanted: str | None, usual_names: Sequence[str]) -> str:
    sheets = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        if wanted not in sheets:
            raise unknown("sheet", wanted, sheets)
        return wanted
    sheets = matching_columns(sheets, usual_names) or sheets
    if len(sheets) == 1:
        return sheets[0]
    counts = {}
    for name in sheets:
        top = _cells(book.get_sheet_by_name(name, load_merged_cells=False), SAMPLE_ROWS)
        counts[name] = count_numbers(first_rows(pd.DataFrame(top, dtype=object)))
    tables = [name for name in sheets if counts[name] > max(counts.values()) / _NOTES_RATIO]
    if len(tables) > 1:
        raise InputError(
            f"several sheets hold tables ({', '.join(tables)}). Choose one with `sheet`."
        )
    return tables[0] if tables else sheets[0]


def _cells(sheet: CalamineSheet, lines: int | None) -> np.ndarray:
    rows = sheet.to_python(skip_empty_area=False, nrows=lines, preserve_errors=True)
    return np.array([[_plain(cell) for cell in row] for row in rows], dtype=object, ndmin=2)


def _plain(cell: object) -> object:
    if isinstance(cell, float):  # A spreadsheet stores participant 101 as 101.0.
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, CellError):
        return cell.value
    return np.nan if cell == "" else cell


def _spread(merged: np.ndarray) -> None:
    """Give a merged range's value to all its cells, of which only the first stores it."""
    if merged.size:
        value = merged[0, 0]
        # Text that spans columns is a title, which would pass for the header if it were repeated.
        merged[:, : 1 if isinstance(value, str) else None] = value
