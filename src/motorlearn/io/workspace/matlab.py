"""The variables of a MATLAB file of any version.

SciPy reads versions 4 to 7, and h5py version 7.3. Only MATLAB's objects need mat-io, an extra.
"""

import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.io.matlab import MatlabFunction, MatlabOpaque
from scipy.sparse import csc_array

from motorlearn.io.workspace.matlab_contents import contents_of
from motorlearn.io.workspace.values import (
    Struct,
    Table,
    Unread,
    Value,
    cells_of,
    filled_in,
    plain_array,
    with_row_names,
)

_CLASSES_OF_DATA = {"table", "timetable", "string", "categorical"}
"""The objects that are worth mat-io. Others, such as a date or a figure, are left unread."""


def read_matlab(path: Path) -> Struct:
    """Return a file's variables by name."""
    contents = contents_of(path)
    needs_mat_io = bool(contents.classes & _CLASSES_OF_DATA)
    # Both libraries warn of each object that they cannot convert, which is then listed as unread.
    with warnings.catch_warnings(action="ignore"):
        if needs_mat_io and find_spec("matio"):
            from matio import load_from_mat

            saved = load_from_mat(path, spmatrix=False)
            an_object = Unread()
        else:
            an_object = Unread(needs_mat_io)
            if contents.is_hdf5:
                from motorlearn.io.workspace.matlab_hdf5 import read_hdf5

                return read_hdf5(path, an_object)
            saved = loadmat(path, spmatrix=False)
    # Names such as __header__ describe the file. SciPy may file an object under the name "None".
    names = contents.names or [name for name in saved if not name.startswith("_")]
    return {name: _value(saved[name], an_object) if name in saved else an_object for name in names}


def _value(saved: object, an_object: Unread) -> Value:
    """Convert what SciPy or mat-io returns. `an_object` stands for an object that they left raw."""
    if isinstance(saved, MatlabOpaque):
        return an_object
    if isinstance(saved, np.ndarray) and not isinstance(saved, MatlabFunction):
        return _array(saved, an_object)
    if isinstance(saved, pd.Categorical):
        return plain_array(saved)
    if isinstance(saved, pd.DataFrame):
        columns = {str(name): _column(column, an_object) for name, column in saved.items()}
        return with_row_names(Table(columns), saved.index)
    if isinstance(saved, csc_array):
        return filled_in(saved)
    if getattr(saved, "classname", None) == "table":
        return _older_table(vars(saved)["properties"], an_object)
    return Unread()


def _array(saved: np.ndarray, an_object: Unread) -> Value:
    shape = saved.shape if saved.ndim > 1 else (-1, 1)
    if fields := saved.dtype.names:
        structs: list[Struct] = [
            {name: _value(entry[name], an_object) for name in fields} for entry in saved.flat
        ]
        return structs[0] if len(structs) == 1 else cells_of(structs, shape)
    if saved.dtype == object:
        return cells_of((_value(cell, an_object) for cell in saved.flat), shape)
    return plain_array(saved)


def _column(column: pd.Series, an_object: Unread) -> Value:
    if column.dtype == object:
        return _array(column.to_numpy(), an_object)
    return plain_array(column.array)


def _older_table(properties: dict[str, np.ndarray], an_object: Unread) -> Table:
    """Put together a table from a release that stored no version number, which mat-io expects."""
    names = [str(name.item()) for name in properties["varnames"].flat]
    columns = [_value(column, an_object) for column in properties["data"].flat]
    row_names = pd.Index([name.item() for name in properties["rownames"].flat])
    return with_row_names(Table(zip(names, columns, strict=True)), row_names)
