"""The objects in R's files: a workspace (.RData, .rda), or a single object (.rds)."""

import re
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from rdata.conversion import DEFAULT_CLASS_MAP, SimpleConverter
from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectInfo, RObjectType, parse_data

from motorlearn.io.files import MAX_FILE_BYTES
from motorlearn.io.packed import check_unpacked_size, unpacked
from motorlearn.io.workspace.values import (
    Struct,
    Table,
    Unread,
    Value,
    cells_of,
    plain_array,
    with_row_names,
)

_COMPRESSIONS = {b"\x1f\x8b": ".gz", b"BZ": ".bz2", b"\xfd7": ".xz"}
"""R gives a file the same ending however it is compressed, so its first two bytes must tell."""
_SEQUENCES = (b"compact_intseq", b"compact_realseq")
"""R stores a sequence such as 1:1e9 as its length, start and step, which rdata then writes out."""
_BYTES_A_TERM = 48
"""What rdata needs for that: a Python integer and two references to it."""


def read_r(path: Path) -> Struct:
    """Return a file's objects by name. The one object of an .rds file is called "data"."""
    with path.open("rb") as file:
        content = unpacked(path, _COMPRESSIONS.get(file.read(2), ""))
    expanders = dict(DEFAULT_ALTREP_MAP)
    for kind in _SEQUENCES:
        expanders[kind] = partial(_sequence, kind)
    # rdata warns of every class that it does not know, and then returns the plain values.
    with warnings.catch_warnings(action="ignore"):
        parsed = parse_data(content, altrep_constructor_dict=expanders)
        is_workspace = content.startswith(b"RD")
        objects = dict(_named_objects(parsed.object)) if is_workspace else {"data": parsed.object}
        return {
            name: _converted(RData(parsed.versions, parsed.extra, saved))
            for name, saved in objects.items()
            if not name.startswith(".")  # R hides these, such as .Random.seed.
        }


def _sequence(kind: bytes, state: RObject) -> tuple[RObjectInfo, object]:
    check_unpacked_size(int(state.value[0]) * _BYTES_A_TERM, MAX_FILE_BYTES)
    return DEFAULT_ALTREP_MAP[kind](state)


def _named_objects(link: RObject) -> Iterator[tuple[str, RObject]]:
    """Follow a workspace, which is a chain of links that each have a name and an object."""
    while link.info.type is RObjectType.LIST:
        assert link.tag is not None
        symbol = link.tag.referenced_object or link.tag
        saved, link = link.value
        yield symbol.value.value.decode(errors="replace"), saved


def _converted(saved: RData) -> Value:
    """Convert one object, so that a fitted model or a plot that rdata fails on spoils no other."""
    converter = SimpleConverter(
        {**DEFAULT_CLASS_MAP, "data.frame": _table}, default_encoding="utf8"
    )
    try:
        value = _value(converter.convert(saved))
    except Exception:
        return Unread()
    # A list with a class, such as a fitted model, may hold a copy of the data that it was given.
    return Unread() if saved.object.info.object and type(value) is dict else value


def _table(columns: Mapping[str, object], attributes: Mapping[str, object]) -> Table:
    """Build a data frame. rdata's own cannot have a column of lists."""
    table = Table({str(name): _value(column) for name, column in columns.items()})
    return with_row_names(table, pd.Index(np.asarray(attributes["row.names"])))


def _value(saved: object) -> Value:
    match saved:
        case Table():
            return saved
        case dict():
            return {str(name): _value(item) for name, item in saved.items()}
        case list():
            return cells_of(map(_value, saved))
        case xr.DataArray():
            return _labelled_array(saved)
        case np.ma.MaskedArray():  # Whole numbers or flags, of which some are NA.
            return plain_array(np.where(saved.mask, np.nan, saved.data))
        case np.ndarray() | pd.Categorical():
            return plain_array(saved)
        case None:
            return np.empty((0, 0))
    return Unread()


def _labelled_array(saved: xr.DataArray) -> Value:
    """Return a matrix as a table if its columns have names of their own, unlike p1, p2."""
    values = plain_array(saved.to_numpy())
    names = [str(name) for name in saved[saved.dims[-1]].to_numpy()]
    if saved.ndim != 2 or all(re.search(r"\d", name) for name in names):
        return values
    return Table({name: values[:, [column]] for column, name in enumerate(names)})
