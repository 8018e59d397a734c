"""The shapes that a file's arrays may have, and their way into a table."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from motorlearn.io.columns import as_text
from motorlearn.io.tidying import numbers_or_text


def is_cell_array(array: np.ndarray) -> bool:
    """Return whether an array's entries are themselves arrays."""
    return bool(array.dtype == object)


def is_vector(array: np.ndarray) -> bool:
    """Return whether an array is one row or one column, of several numbers or labels."""
    return array.size == max(array.shape) > 1 and not is_cell_array(array)


def is_matrix(array: np.ndarray) -> bool:
    """Return whether an array has several rows and several columns, of numbers or labels."""
    return array.ndim == 2 and min(array.shape) > 1 and not is_cell_array(array)


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Join arrays end to end. If some hold text, numbers become text too, and NaN empty text."""
    if len({part.dtype.kind == "U" for part in parts}) > 1:
        parts = [part if part.dtype.kind == "U" else _as_texts(part) for part in parts]
    return np.concatenate(parts, axis=None)


def _as_texts(numbers: np.ndarray) -> np.ndarray:
    texts = ["" if np.isnan(number) else as_text(number) for number in numbers.ravel().tolist()]
    return np.array(texts, dtype=str)


def as_table(columns: Iterable[tuple[Hashable, np.ndarray]]) -> pd.DataFrame:
    """Return named vectors as a text file would give them, with their rows numbered from 1."""
    table = pd.DataFrame({name: numbers_or_text(pd.Series(own.ravel())) for name, own in columns})
    return table.set_axis(table.index + 1)
