"""C and Phi as files or arrays of their own, with or without labels."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.bomi.interface import Interface
from motorlearn.core.errors import InputError
from motorlearn.io.cells import is_number
from motorlearn.io.files import located
from motorlearn.io.tables import normal_name, numbers, read_table

_ROW_LABELS = ("unnamed1", "index", "row", "axis", "synergy", "component", "pc")
"""What a first column is called if it numbers the rows."""


def interface_from_matrices(cursor_map: Any, synergies: Any) -> Interface:
    """Return the interface that two matrix files, or arrays, describe."""
    if cursor_map is None or synergies is None:
        raise InputError(
            "a table of cursor samples needs its interface too. "
            "Give C with --cursor-map FILE and Phi with --synergies FILE."
        )
    sources = (cursor_map, synergies)
    files = [str(source) for source in sources if isinstance(source, str | PathLike)]
    c, phi = (_read_matrix(s) if isinstance(s, str | PathLike) else s for s in sources)
    with located(" and ".join(files) or "Its interface"):
        return Interface(c, phi)


def _read_matrix(path: str | PathLike[str]) -> np.ndarray:
    table = read_table(path, header=None)
    if len(table.columns) > 1 and _is_labels(table.iloc[:, 0]):
        table = table.iloc[:, 1:]
    if table.empty:
        raise InputError(f"{path}: there are no numbers in it. Check the file.")
    matrix = np.column_stack([numbers(table, column, path) for column in table])
    lines = table.index
    if all(isinstance(name, int) for name in table):  # Joints may be headed by their numbers.
        corner = int(np.isnan(matrix[0, 0]))
        if len(matrix) > 1 and _counts_up(matrix[0, corner:], fewest=2 if corner else 3):
            matrix, lines = matrix[1:, corner:], lines[1:]
    if (empty := np.isnan(matrix).any(axis=1)).any():
        raise InputError(f"{path}, line {lines[empty][0]}: a cell is empty. Fill in the matrix.")
    return matrix


def _is_labels(column: pd.Series) -> bool:
    words = not any(is_number(str(cell)) for cell in column.dropna())
    return words or normal_name(column.name) in _ROW_LABELS


def _counts_up(row: np.ndarray, fewest: int) -> bool:
    return len(row) >= fewest and row[0] in (0, 1) and bool((np.diff(row) == 1).all())
