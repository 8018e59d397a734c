"""What a netCDF file would take in memory, checked before any is set aside for it.

Values that were never written take no room on the disk, so a small file can declare any shape.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import h5netcdf
import numpy as np

from motorlearn.io.packed import check_declared_size

_BYTES_OF_A_STRING = 64
"""About what Python takes for a string, apart from its characters."""
_BYTES_OF_A_CHARACTER = 4


def check_netcdf_size(path: Path) -> None:
    """Refuse a file whose variables, in all its groups, declare more than it could hold."""
    # The shapes are netCDF's and not HDF5's, since a variable is padded to its dimensions.
    with h5netcdf.File(path, decode_vlen_strings=False) as file:
        variables = list(_variables(file))
        declared = sum(_count(variable) * _item_bytes(variable) for variable in variables)
        check_declared_size(declared, path)
        # Strings state no length, and xarray makes each as wide as its variable's longest.
        for variable in filter(_has_strings, variables):
            longest = max(map(len, np.asarray(variable[...], dtype=object).flat), default=0)
            declared += _count(variable) * longest * _BYTES_OF_A_CHARACTER
            check_declared_size(declared, path)


def _variables(group: h5netcdf.Group) -> Iterator[h5netcdf.Variable]:
    yield from group.variables.values()
    for inner in group.groups.values():
        yield from _variables(inner)


def _count(variable: h5netcdf.Variable) -> int:
    """Count an empty dimension as 1, so that it cannot hide a huge one beside it."""
    return math.prod(max(int(length), 1) for length in variable.shape)


def _has_strings(variable: h5netcdf.Variable) -> bool:
    return np.dtype(variable.dtype).kind in "OU"


def _item_bytes(variable: h5netcdf.Variable) -> int:
    if _has_strings(variable):
        # Each string that was never written is read as a copy of the fill value.
        return _BYTES_OF_A_STRING + len(variable.attrs.get("_FillValue", ""))
    return int(variable.dtype.itemsize)
