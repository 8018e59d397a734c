"""A file's variables as one flat list of arrays, however they were nested.

A struct array becomes one array for each field, with one entry for each struct. So `people(3).hand`
is the third cell of the array whose address is ("people", "hand"). A cell array of structs or of
tables is treated alike, and a cell array of single values becomes an ordinary array.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from motorlearn.io.workspace.arrays import is_cell_array, joined
from motorlearn.io.workspace.values import Struct, Table, Unread, Value, cells_of

Address: TypeAlias = tuple[str, ...]
"""The names that lead to a value: its variable's, and then each field's. The file's own is ()."""
_Found: TypeAlias = Iterator[tuple[Address, np.ndarray | Unread]]

_NUMBERED_PERSON = re.compile(r"(participant|subject|subj|sub|pp|p|s)[_ ]?\d+", re.IGNORECASE)
_EMPTY = np.empty((0, 0))


def flattened(value: Value, address: Address, tables: list[Address]) -> _Found:
    """Yield every array in a value. Each table or struct array that is met is added to `tables`."""
    if isinstance(value, dict):
        if isinstance(value, Table):
            tables.append(address)
        people = _numbered_people(value)
        if people:
            yield from flattened(cells_of(people.values()), address, tables)
        for name, inner in value.items():
            if name not in people:
                yield from flattened(inner, (*address, name), tables)
    elif isinstance(value, Unread) or not is_cell_array(value):
        yield address, value
    elif value.size == 1:
        yield from flattened(value.flat[0], address, tables)
    else:
        yield from _field_by_field(value, address, tables)


def _field_by_field(cells: np.ndarray, address: Address, tables: list[Address]) -> _Found:
    flat = [dict(flattened(cell, address, [])) for cell in cells.flat]
    fields = list(dict.fromkeys(field for own in flat for field in own))
    if any(field != address for field in fields):
        tables.append(address)
    for field in fields:
        entries = [own.get(field, _EMPTY) for own in flat]
        arrays = [entry for entry in entries if isinstance(entry, np.ndarray)]
        if len(arrays) < len(entries):
            yield field, next(entry for entry in entries if isinstance(entry, Unread))
        elif any(array.size > 1 for array in arrays):
            yield field, cells_of(arrays, cells.shape)
        elif any(array.size for array in arrays):
            singles = [array if array.size else np.array(np.nan) for array in arrays]
            yield field, joined(singles).reshape(cells.shape)


def _numbered_people(struct: Struct) -> dict[str, Struct]:
    """Return the fields such as p01 and p02 that each hold a struct, with that name put inside."""
    people: dict[str, Struct] = {
        name: {"participant": np.array([[name]]), **inner}
        for name, inner in struct.items()
        if isinstance(inner, dict) and _NUMBERED_PERSON.fullmatch(name)
    }
    return people if len(people) > 1 else {}
