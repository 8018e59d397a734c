"""C and Phi as files or arrays of their own, with or without labels."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from motorlearn.bomi.interface import Interface, checked_synergies
from motorlearn.bomi.options import ReadOptions
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.cells import is_number
from motorlearn.io.columns import normal_name
from motorlearn.io.files import FilePath, located
from motorlearn.io.tables import numbers, read_table

_ROW_LABELS = ("unnamed1", "index", "row", "axis", "synergy", "component", "pc")
"""What a first column is called if it numbers the rows."""
_FEWEST_NUMBERED_JOINTS = 3
"""A first row of just 0, 1 may be weights. An empty corner beside it shows that it is a header."""


def given_matrices(options: ReadOptions) -> tuple[Floats | None, Floats | None]:
    """Return C and Phi, checked, from `cursor_map` and `synergies`. One not given is None."""
    cursor_map = synergies = None
    if "cursor_map" in options:
        cursor_map = _matrix(options["cursor_map"], ("c", "cursormap"))
    if "synergies" in options:
        synergies = _matrix(options["synergies"], ("phi", "synergies"))
    with located(" and ".join(map(str, matrix_files(options))) or "Its interface"):
        # An interface checks its matrices and turns them into arrays.
        if cursor_map is None:
            return None, None if synergies is None else checked_synergies(synergies)
        if synergies is None:
            return Interface(cast(Floats, cursor_map), cast(Floats, cursor_map)).cursor_map, None
        synergies = _in_order_of_joints(synergies, cursor_map)
        interface = Interface(cast(Floats, cursor_map), cast(Floats, synergies))
        return interface.cursor_map, interface.synergies


def matrix_files(options: ReadOptions) -> list[Path]:
    """Return the files among `cursor_map` and `synergies`, each of which may also be an array."""
    given = (options.get("cursor_map"), options.get("synergies"))
    return [Path(source) for source in given if isinstance(source, str | PathLike)]


def _matrix(source: FilePath | ArrayLike, usual_names: Sequence[str]) -> ArrayLike:
    """Return a matrix. A file may hold both C and Phi, as sheets or variables of those names."""
    return _read_matrix(source, usual_names) if isinstance(source, str | PathLike) else source


def _in_order_of_joints(synergies: ArrayLike, cursor_map: ArrayLike) -> ArrayLike:
    """Put Phi's columns in the order of C's, if both matrices name the same joints."""
    if isinstance(synergies, pd.DataFrame) and isinstance(cursor_map, pd.DataFrame):
        joints = cursor_map.columns
        if joints.is_unique and set(joints) == set(synergies.columns):
            return synergies[joints]
    return synergies


def _read_matrix(path: FilePath, usual_names: Sequence[str]) -> pd.DataFrame:
    table = read_table(path, header=None, usual_names=usual_names)
    if len(table.columns) > 1 and _labels_the_rows(table.iloc[:, 0]):
        table = table.iloc[:, 1:]
    if table.empty:
        raise InputError(f"{path}: there are no numbers in it. Check the file.")
    names = [name for name in table.columns if isinstance(name, str)]
    _check_header_is_no_row(names, path)
    matrix = pd.DataFrame({name: numbers(table, name, path) for name in table}, table.index)
    if not names:
        matrix = _without_numbered_header(matrix)
    has_empty_cell = matrix.isna().any(axis=1)
    if has_empty_cell.any():
        raise InputError(
            f"{path}, line {has_empty_cell.idxmax()}: a cell is empty. Fill in the matrix."
        )
    return matrix


def _labels_the_rows(column: pd.Series) -> bool:
    holds_only_words = not any(is_number(str(cell)) for cell in column.dropna())
    return holds_only_words or normal_name(column.name) in _ROW_LABELS


def _check_header_is_no_row(names: list[str], path: FilePath) -> None:
    """Stop if the header is mostly numbers: a typing error made a row of the matrix pass for it."""
    words = [name for name in names if not is_number(name)]
    if 0 < len(words) <= len(names) / 2:
        raise InputError(f"{path}: {words[0]!r:.60} is not a plain number. Correct it.")


def _without_numbered_header(matrix: pd.DataFrame) -> pd.DataFrame:
    """Drop a first row that numbers the joints, and the rows' labels if its corner is empty."""
    if len(matrix) == 1:
        return matrix
    top = matrix.iloc[0].to_numpy()
    has_corner = np.isnan(top[0])
    if has_corner and _counts_up(top[1:]):
        return matrix.iloc[1:, 1:]
    if len(top) >= _FEWEST_NUMBERED_JOINTS and _counts_up(top):
        return matrix.iloc[1:]
    return matrix


def _counts_up(row: Floats) -> bool:
    return len(row) > 1 and row[0] in (0, 1) and bool((np.diff(row) == 1).all())
