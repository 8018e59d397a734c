"""NumPy's archives of arrays, read without trusting the sizes that they declare."""

import math
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from motorlearn.io.packed import check_declared_size


def read_npz(path: Path) -> dict[str, np.ndarray]:
    """Return the arrays of an .npz file by name, in the order in which they were saved.

    `np.load` would allocate whatever a header declares, and leaves a damaged file open, which on
    Windows then cannot be replaced.
    """
    with ZipFile(path) as archive:
        check_declared_size(sum(member.file_size for member in archive.infolist()), path)
        return {name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()}


def _array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        is_version_1 = npy.read_magic(member) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(member)
        if math.prod(shape) * max(dtype.itemsize, 1) > archive.getinfo(name).file_size:
            raise ValueError("it declares more values than it holds")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
