"""Users' DataFrames, in the form in which a file would give them."""

from collections.abc import Collection, Hashable

import pandas as pd

from motorlearn.core.errors import InputError
from motorlearn.io.columns import as_text


def as_if_from_file(frame: pd.DataFrame, *, keeps_lists: bool = False) -> pd.DataFrame:
    """Number a DataFrame's rows from 1, name its columns by text, and make mixed cells text."""
    named_levels = [name for name in frame.index.names if name and name not in frame]
    table = frame.reset_index(named_levels)
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1)).dropna(how="all")
    table = table.set_axis([_column_name(label) for label in table.columns], axis=1)
    if table.columns.has_duplicates:
        raise InputError("two columns have the same name. Rename one.")
    for name, column in table.items():
        is_mixed = pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
        if is_mixed and not (keeps_lists and any(map(is_list, column))):
            table[name] = column.map(as_text, na_action="ignore")
    return table


def is_list(cell: object) -> bool:
    """Return whether a cell holds several values, as a list, a tuple or an array does."""
    return isinstance(cell, Collection) and pd.api.types.is_list_like(cell)


def _column_name(label: Hashable) -> str:
    """Return a DataFrame's label as text; after a pivot, that of its innermost named level."""
    levels = label if isinstance(label, tuple) else (label,)
    texts = [as_text(level).strip() for level in levels]
    return next((text for text in reversed(texts) if text), "")
