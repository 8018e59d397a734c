"""A struct array whose fields hold vectors, as a table with lists in its cells."""

import numpy as np
import pandas as pd

from motorlearn.io.columns import POSITION
from motorlearn.io.tidying import numbers_or_text
from motorlearn.io.workspace.arrays import is_cell_array
from motorlearn.io.workspace.flattening import Address
from motorlearn.io.workspace.values import cells_of
from motorlearn.io.workspace.variables import Workspace, only_table

_AXES = ("x", "y", "z")
_FEWEST_SAMPLES = 4
"""A shorter vector is a point, such as a target's."""


def records(workspace: Workspace, sheet: str | None) -> pd.DataFrame | None:
    """Return the one struct array or table that has vectors in its fields, if there is any."""
    arrays = {address: workspace.arrays[address] for address in workspace.within(sheet)}
    ragged = [address for address, array in arrays.items() if _holds_vectors(array)]
    if not ragged:
        return None
    holders = [one for one in workspace.tables if any(own[: len(one)] == one for own in ragged)]
    holder = only_table(holders or list(dict.fromkeys(address[:-1] for address in ragged)))
    inside = {one: array for one, array in arrays.items() if one[: len(holder)] == holder}
    own = [address for address in ragged if address in inside]
    nested = [one for one in own if any(map(is_cell_array, arrays[one].flat))]
    anchor = (nested or own)[0]
    shape = arrays[anchor].shape
    columns = {one: array.ravel() for one, array in inside.items() if array.shape == shape}
    position = np.arange(shape[0]).repeat(shape[1]) if min(shape) > 1 else None
    if nested:
        counts = [cell.size if is_cell_array(cell) else 0 for cell in columns[anchor]]
        position = np.arange(len(counts)).repeat(counts)
        columns = {one: _of_inner_structs(cells, counts) for one, cells in columns.items()}
    rows = len(columns[anchor])
    # A single value beside the array, such as the person's name, holds for all of it.
    for address, array in arrays.items():
        if array.size == 1 and address[:-1] == holder[: len(address) - 1]:
            columns.setdefault(address, array.ravel().repeat(rows))

    table: dict[str, object] = {} if position is None else {POSITION: position + 1}
    for address, cells in columns.items():
        for name, column in _by_axis(_name(address, list(columns)), cells).items():
            table.setdefault(name, column)
    return pd.DataFrame(table).set_axis(pd.RangeIndex(1, rows + 1))


def _holds_vectors(array: np.ndarray) -> bool:
    return is_cell_array(array) and any(
        isinstance(cell, np.ndarray) and (cell.size >= _FEWEST_SAMPLES or _holds_vectors(cell))
        for cell in array.flat
    )


def _of_inner_structs(cells: np.ndarray, counts: list[int]) -> np.ndarray:
    """Give a field one entry for each inner struct. An outer struct's own value is repeated."""
    entries: list[np.ndarray] = []
    for cell, count in zip(cells, counts, strict=True):
        own = np.asarray(cell)
        entries += map(np.asarray, own.flat) if own.size == count else [own] * count
    return cells_of(entries).ravel()


def _name(address: Address, all_addresses: list[Address]) -> str:
    """Name a field by its last part, but the x in a struct of only coordinates by both: hand_x."""
    siblings = [one[-1].casefold() for one in all_addresses if one[:-1] == address[:-1]]
    return "_".join(address[-2:]) if set(siblings) <= set(_AXES) else address[-1]


def _by_axis(name: str, cells: np.ndarray) -> dict[str, pd.Series]:
    """Return a field as a column or, if it holds points or paths, as one for each axis."""
    if not is_cell_array(cells):
        return {name: numbers_or_text(pd.Series(cells))}
    filled = [cell for cell in cells if cell.size]
    if all(cell.size == 1 for cell in filled):
        singles = [cell.item() if cell.size else None for cell in cells]
        return {name: numbers_or_text(pd.Series(singles))}
    for width in (2, 3):
        if all(cell.ndim == 2 and width in cell.shape for cell in filled):
            by_axis = [cell.T if cell.shape[-1] == width else cell for cell in cells]
            columns: dict[str, pd.Series] = {}
            for index, axis in enumerate(_AXES[:2]):
                own = cells_of(cell[index] if cell.size else cell for cell in by_axis)
                columns |= _by_axis(f"{name}_{axis}", own.ravel())
            return columns
    return {name: pd.Series(cells)}
