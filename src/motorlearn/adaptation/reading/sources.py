"""Opening a file or a DataFrame, and the notes that are kept while it is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from motorlearn.adaptation.reading.roles import Roles
from motorlearn.adaptation.trials import as_text
from motorlearn.core.errors import InputError
from motorlearn.io.files import existing_file, fingerprint
from motorlearn.io.tables import read_table

MAX_ROWS = 20_000_000
LINE, TARGET, UNSTATED = "line in the file", "angle of the target", "unstated"
"""Columns that are needed only while reading."""


@dataclass
class Notes:
    """What is learned while reading, to be shown with the data."""

    said: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
    roles: Roles = field(default_factory=dict)


def place_of(source: Any) -> str:
    """Return what messages call a source."""
    return "The table" if isinstance(source, pd.DataFrame) else str(source)


def source_names(sources: Sequence[Any]) -> list[str]:
    """Name DataFrames by number, and files by their name or, if all share it, their folder's."""
    paths = [
        Path(str(number) if isinstance(source, pd.DataFrame) else source)
        for number, source in enumerate(sources, 1)
    ]
    if len(paths) > 1 and len({path.name for path in paths}) == 1:
        return [path.absolute().parent.name for path in paths]
    return [path.stem for path in paths]


def open_table(
    source: Any, name: str, sheet: str | None, given: Mapping[str, Any], notes: Notes
) -> tuple[pd.DataFrame, Mapping[str, Any]]:
    """Return a source's table, and the options that name its columns."""
    if isinstance(source, pd.DataFrame):
        table = _plain_frame(source)
    else:
        path = existing_file(source)
        notes.inputs[name + path.suffix] = fingerprint(path)[path.name]
        if path.suffix.casefold() == ".mat":
            from motorlearn.adaptation.reading.matlab import read_matlab

            table, given = read_matlab(path, sheet, given)
        else:
            table = read_table(path, sheet=sheet)
    if not len(table):
        raise InputError("there are no rows of data.")
    return table, given


def _plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a user's DataFrame as a file would give it: numbered rows, named columns, no lists."""
    table = frame.reset_index([name for name in frame.index.names if name and name not in frame])
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1)).dropna(how="all")
    table = table.set_axis(list(map(_column_name, table.columns)), axis=1)
    if table.columns.has_duplicates:
        raise InputError("two columns have the same name. Rename one.")
    for name, column in table.items():
        if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer"):
            table[name] = column.map(as_text, "ignore")
    return table


def _column_name(label: Any) -> str:
    """Return a DataFrame's label as text; after a pivot, that of its innermost level."""
    levels = label if isinstance(label, tuple) else (label,)
    return next(filter(None, (as_text(level).strip() for level in reversed(levels))), "")
