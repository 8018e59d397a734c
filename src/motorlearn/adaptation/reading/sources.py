"""Opening a file or a DataFrame as a table, before anything is known about its columns."""

from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import Notes
from motorlearn.adaptation.reading.roles import recognised
from motorlearn.adaptation.reading.workspace import read_variables
from motorlearn.core.errors import InputError
from motorlearn.io.columns import as_text, normal_name
from motorlearn.io.files import FilePath, existing_file, fingerprint
from motorlearn.io.packed import bare_name
from motorlearn.io.tables import read_table
from motorlearn.io.workspace.variables import is_workspace

TableSource: TypeAlias = FilePath | pd.DataFrame
"""A file that holds a table, or the table itself."""


def place_of(source: TableSource, *others: TableSource) -> str:
    """Return what messages call a source, or several together."""
    place = "The table" if isinstance(source, pd.DataFrame) else str(source)
    return f"{place} and the other files" if others else place


def source_names(sources: Sequence[TableSource]) -> list[str]:
    """Name DataFrames by number, and files by their name or, if all share it, their folder's."""
    paths = [
        Path(str(number) if isinstance(source, pd.DataFrame) else source)
        for number, source in enumerate(sources, 1)
    ]
    if len(paths) > 1 and len({path.name for path in paths}) == 1:
        return [path.absolute().parent.name for path in paths]
    return [bare_name(path) for path in paths]


def open_table(
    source: TableSource, name: str, options: ReadOptions, notes: Notes
) -> tuple[pd.DataFrame, ReadOptions]:
    """Open a source, and note its file's hash under `name`.

    Returns:
        Its table, indexed by line number, and the options that apply to that table. They differ
        from those given only where a MATLAB or R file's variables were stacked into columns.
    """
    if isinstance(source, pd.DataFrame):
        table = _as_if_from_file(source)
    else:
        path = existing_file(source)
        endings = path.name.removeprefix(bare_name(path))
        notes.inputs[name + endings] = fingerprint(path)[path.name]
        if is_workspace(path):
            table, options = read_variables(path, options, notes)
        else:
            keeps_lost = partial(_may_be_perturbation, options)
            table = read_table(path, sheet=options.get("sheet"), keeps_lost=keeps_lost)
    if not len(table):
        raise InputError("there are no rows of data.")
    return table, options


def _may_be_perturbation(options: ReadOptions, name: str) -> bool:
    if "perturbation" in options:
        return normal_name(name) == normal_name(options["perturbation"])
    return bool(recognised([name], "perturbation"))


def _as_if_from_file(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a user's DataFrame as a file would give it: numbered rows, named columns, no lists."""
    named_levels = [name for name in frame.index.names if name and name not in frame]
    table = frame.reset_index(named_levels)
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1)).dropna(how="all")
    table = table.set_axis([_column_name(label) for label in table.columns], axis=1)
    if table.columns.has_duplicates:
        raise InputError("two columns have the same name. Rename one.")
    for name, column in table.items():
        if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer"):
            table[name] = column.map(as_text, na_action="ignore")
    return table


def _column_name(label: Hashable) -> str:
    """Return a DataFrame's label as text; after a pivot, that of its innermost named level."""
    levels = label if isinstance(label, tuple) else (label,)
    texts = [as_text(level).strip() for level in levels]
    return next((text for text in reversed(texts) if text), "")
