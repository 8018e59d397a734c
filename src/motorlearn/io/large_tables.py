"""Parsing text tables of millions of samples, in little more memory than their numbers take."""

import io
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from motorlearn.io.cells import MISSING
from motorlearn.io.layout import SAMPLE_ROWS, Rows

_CHUNK_BYTES = 2**21
"""A chunk of about this size stays in the processor's cache while pandas splits it."""
_SPARE_ROOM = 2
"""Later rows may be shorter than the first, and so be more than those suggest."""
_CUT_OUT = "[list]"
_FEW_WORDS = 10
_WORD = re.compile(r"[^\W\d]")
_NOT_WORDS = MISSING | {"True", "False", "TRUE", "FALSE", "true", "false", "inf", "Inf"}
"""What pandas reads as a number or a flag, though it begins with a letter."""


def parsed(content: bytes, *, of_samples: bool, **options: Any) -> pd.DataFrame:
    """Parse a table with the options of `read_csv`, giving each column one type throughout.

    A large table of samples takes one of two short cuts, which give up on anything irregular.
    """
    table = None
    if of_samples and len(content) > _CHUNK_BYTES:
        has_lists = b'"[' in content[:_CHUNK_BYTES]
        table = _around_lists(content, options) if has_lists else _in_chunks(content, options)
    return _at_once(content, options) if table is None else table


def _at_once(content: bytes, options: dict[str, Any]) -> pd.DataFrame:
    table: pd.DataFrame = pd.read_csv(io.BytesIO(content), low_memory=False, **options)
    return table


def _around_lists(content: bytes, options: dict[str, Any]) -> pd.DataFrame | None:
    """Cut out the quoted lists, which are most of the file, parse the rest, and put them back."""
    lists: list[str] = []
    rest = []
    start = 0
    while start < len(content):
        end = content.find(b"\n", start + _CHUNK_BYTES) + 1 or len(content)
        pieces = str(memoryview(content)[start:end], "utf-8").split('"')
        if len(pieces) % 2 == 0:  # A cell goes on over several lines.
            return None
        quoted = pieces[1::2]
        lists += [cell for cell in quoted if cell[:1] == "["]
        pieces[1::2] = [_CUT_OUT if cell[:1] == "[" else cell for cell in quoted]
        rest.append('"'.join(pieces))
        start = end
    table = _at_once("".join(rest).encode(), options)
    texts: pd.DataFrame = table.select_dtypes("str")
    cells = texts.to_numpy(dtype=object, copy=True)
    was_list = cells == _CUT_OUT
    if was_list.sum() != len(lists):
        return None
    cells[was_list] = np.array(lists, dtype=object)
    for name, column in zip(texts.columns, cells.T, strict=True):
        table[name] = pd.array(column, dtype="str")
    return table


def _in_chunks(content: bytes, options: dict[str, Any]) -> pd.DataFrame | None:
    """Parse some rows at a time, with the numbers going straight to their final place."""
    rows = 1 + content.count(b"\n", 0, _CHUNK_BYTES)
    room = _SPARE_ROOM * rows * (1 + len(content) // _CHUNK_BYTES)  # Unused, it costs no memory.
    numbers: dict[Any, np.ndarray] = {}
    others: dict[Any, list[pd.Series]] = {}
    done = 0
    with pd.read_csv(io.BytesIO(content), chunksize=rows, low_memory=False, **options) as chunks:
        for chunk in chunks:
            if done + len(chunk) > room:
                return None
            for name, part in chunk.items():
                if part.dtype.kind not in "if":
                    others.setdefault(name, []).append(part.copy())
                    continue
                values = part.to_numpy()
                if name not in numbers:
                    numbers[name] = np.empty(room, values.dtype)
                elif not np.can_cast(values.dtype, numbers[name].dtype):
                    numbers[name] = numbers[name].astype(float)
                numbers[name][done : done + len(values)] = values
            done += len(chunk)
    if numbers.keys() & others.keys() or any(map(_differ_in_type, others.values())):
        return None
    columns: dict[Any, Any] = {name: values[:done] for name, values in numbers.items()}
    columns |= {name: _joined(parts) for name, parts in others.items()}
    return pd.DataFrame(dict(sorted(columns.items())), copy=False)


def _differ_in_type(parts: Iterable[pd.Series]) -> bool:
    return len({part.dtype.name for part in parts}) > 1


def _joined(parts: list[pd.Series]) -> pd.Series:
    if not isinstance(parts[0].dtype, pd.CategoricalDtype):
        return pd.concat(parts, ignore_index=True)
    # The labels of a chunk that is empty have no type.
    labels = [part.cat.set_categories(part.cat.categories.astype("str")) for part in parts]
    return pd.Series(union_categoricals(labels))


def repeating_words(rows: Rows) -> list[int]:
    """Return the columns that begin with a few words, which are read faster as categories."""
    columns = enumerate(zip(*rows, strict=False)) if len(rows) > SAMPLE_ROWS / 2 else []
    return [
        position
        for position, cells in columns
        if len(set(cells)) <= _FEW_WORDS
        and all(map(_WORD.match, set(cells)))
        and not set(cells) & _NOT_WORDS
    ]
