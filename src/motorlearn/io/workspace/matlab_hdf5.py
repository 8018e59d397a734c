"""MATLAB files of version 7.3, which are HDF5 with every array's dimensions reversed."""

from pathlib import Path

import h5py
import numpy as np
from scipy.sparse import csc_array

from motorlearn.io.workspace.values import Struct, Unread, Value, cells_of, filled_in, plain_array


def read_hdf5(path: Path, an_object: Unread) -> Struct:
    """Return a file's variables by name, with `an_object` in the place of each of its objects."""
    with h5py.File(path) as file:
        # The groups #refs# and #subsystem# hold the insides of cells and objects.
        return {name: _value(file[name], an_object) for name in file if not name.startswith("#")}


def _value(node: h5py.Dataset | h5py.Group, an_object: Unread) -> Value:
    if "MATLAB_object_decode" in node.attrs:
        return an_object
    if "MATLAB_empty" in node.attrs:
        return np.empty((0, 0))
    if "MATLAB_sparse" in node.attrs:
        return _sparse(node)
    if isinstance(node, h5py.Group):
        return _struct(node, an_object)
    array = node[()].T
    if node.attrs.get("MATLAB_class") == b"char":
        rows = [row.astype("<u2").tobytes().decode("utf-16-le") for row in array]
        return plain_array(np.array(rows))
    if array.dtype == object:
        return cells_of((_value(node.file[cell], an_object) for cell in array.flat), array.shape)
    return Unread() if array.dtype.names else plain_array(array)  # Complex numbers have two parts.


def _struct(group: h5py.Group, an_object: Unread) -> Value:
    fields = {name: _value(node, an_object) for name, node in group.items()}
    # In a struct array, each field is a bare array of references, with one for each struct.
    if not fields or any("MATLAB_class" in node.attrs for node in group.values()):
        return fields
    columns = [np.asarray(column) for column in fields.values()]
    rows = zip(*(column.flat for column in columns), strict=True)
    return cells_of((dict(zip(fields, row, strict=True)) for row in rows), columns[0].shape)


def _sparse(group: h5py.Group) -> Value:
    """Return a matrix that is stored column by column, as its nonzero entries and their rows."""
    starts = group["jc"][()]
    shape = (int(group.attrs["MATLAB_sparse"]), len(starts) - 1)
    if "data" not in group:
        return filled_in(csc_array(shape))
    return filled_in(csc_array((group["data"][()], group["ir"][()], starts), shape))
