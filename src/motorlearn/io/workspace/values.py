"""The few forms that a variable takes here, whichever program saved it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_MOST_SPARSE_ENTRIES = 10**7
"""A sparse matrix is filled in if that takes no more than 80 MB."""

Value: TypeAlias = "np.ndarray | Struct | Unread"
"""An array has at least two dimensions, as in MATLAB, and holds numbers, text or other values.

One that holds other values is a cell array, a struct array or a list of R's.
"""
Struct: TypeAlias = dict[str, Value]
"""Values by name: a struct, a named list, or a whole file."""


class Table(Struct):
    """A MATLAB table or an R data frame: a struct whose fields are its columns."""


@dataclass(frozen=True)
class Unread:
    """A value that is not read, such as a function.

    Attributes:
        needs_mat_io: Whether it may hold data that the package mat-io could read, were it there.
    """

    needs_mat_io: bool = False


def cells_of(values: Iterable[Value], shape: tuple[int, ...] = (-1, 1)) -> np.ndarray:
    """Return an array with one value in each cell, without NumPy's merging them into one."""
    return np.fromiter(values, dtype=object).reshape(shape)


def plain_array(values: np.ndarray | pd.api.extensions.ExtensionArray) -> np.ndarray:
    """Return numbers or labels as a value. What is missing is NaN, or empty text."""
    shape = values.shape if values.ndim > 1 else (-1, 1)
    if isinstance(values, np.ndarray) and values.dtype.kind in "biufcU":
        # MATLAB stores small whole numbers in single bytes, in which sums would overflow.
        is_whole = values.dtype.kind in "biu"
        return np.asarray(values, dtype=np.int64 if is_whole else None).reshape(shape)
    column = pd.Series(values.ravel())
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan).reshape(shape)
    return column.astype("str").to_numpy(dtype=str, na_value="").reshape(shape)


def filled_in(matrix: "csc_array") -> Value:
    """Return a sparse matrix as an ordinary one, unless it is too large for that."""
    if math.prod(matrix.shape) > _MOST_SPARSE_ENTRIES:
        return Unread()
    return plain_array(matrix.toarray())


def with_row_names(table: Table, index: pd.Index) -> Table:
    """Put the names of a table's rows in its first column, unless they only count them."""
    if not pd.api.types.is_string_dtype(index) or all(name.isdigit() for name in index):
        return table
    return Table({"row names": plain_array(index.to_numpy()), **table})
