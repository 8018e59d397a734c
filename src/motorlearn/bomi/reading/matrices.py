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
            "Give C with `cursor_map` and Phi with `synergies`."
        )
    sources = (cursor_map, synergies)
    files = [str(source) for source in sources if isinstance(source, str | PathLike)]
    c: Any
    phi: Any
    c, phi = (_read_matrix(s) if isinstance(s, str | PathLike) else s for s in sources)
    if _same_names(c, phi):
        phi = phi[c.columns]
    with located(" and ".join(files) or "Its interface"):
        return Interface(c, phi)


def _read_matrix(path: str | PathLike[str]) -> pd.DataFrame:
    table = read_table(path, header=None)
    if len(table.columns) > 1 and _is_labels(table.iloc[:, 0]):
        table = table.iloc[:, 1:]
    if table.empty:
        raise InputError(f"{path}: there are no numbers in it. Check the file.")
    names = [name for name in table if isinstance(name, str)]
    words = [name for name in names if not is_number(name)]
    if words and 2 * len(words) <= len(names):  # A row with a typing error, taken for the header.
        raise InputError(f"{path}: {words[0]!r:.60} is not a plain number. Correct it.")
    matrix = pd.DataFrame({name: numbers(table, name, path) for name in table}, table.index)
    if not names:  # Joints may be headed by their numbers, with an empty corner above row labels.
        top = matrix.iloc[0].to_numpy()
        corner = int(np.isnan(top[0]))
        if len(matrix) > 1 and _counts_up(top[corner:], fewest=2 if corner else 3):
            matrix = matrix.iloc[1:, corner:]
    if (empty := matrix.isna().any(axis=1)).any():
        raise InputError(f"{path}, line {empty.idxmax()}: a cell is empty. Fill in the matrix.")
    return matrix


def _same_names(c: Any, phi: Any) -> bool:
    """Return whether both matrices name the same joints, in whatever order."""
    framed = isinstance(c, pd.DataFrame) and isinstance(phi, pd.DataFrame)
    return framed and c.columns.is_unique and set(c.columns) == set(phi.columns)


def _is_labels(column: pd.Series) -> bool:
    words = not any(is_number(str(cell)) for cell in column.dropna())
    return words or normal_name(column.name) in _ROW_LABELS


def _counts_up(row: np.ndarray, fewest: int) -> bool:
    return len(row) >= fewest and row[0] in (0, 1) and bool((np.diff(row) == 1).all())
