"""What a MATLAB file says that it holds, checked before any memory is set aside for it.

A reader allocates the shape that an array declares, so a damaged file of 200 bytes can ask for all
the memory there is. The layout of versions 5 to 7 is in MathWorks' "MAT-File Format". Version 7.3
is HDF5.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scipy.io.matlab import matfile_version, whosmat

from motorlearn.io.files import MAX_FILE_BYTES
from motorlearn.io.packed import check_unpacked_size

# SciPy's numbers for the versions.
_VERSIONS_5_TO_7 = 1
_VERSION_7_3 = 2

_HEADER_BYTES = 128
_TAG_BYTES = 8
# The types of element.
_ARRAY = 14
_COMPRESSED = 15
# The classes of array.
_STRUCT = 2
_OLD_OBJECT = 3
_SPARSE = 5
_OBJECT = 17

_MOST_UNSTORED_ENTRIES = 10_000
"""Each entry takes a byte or more, except in a struct array without fields, which is small."""
_BEST_COMPRESSION = 1032
"""The greatest ratio that zlib can reach."""


@dataclass
class Contents:
    """A MATLAB file in outline.

    Attributes:
        is_hdf5: Whether it is of version 7.3.
        names: Its variables. A file of version 4, which holds only matrices, lists none.
        classes: The classes of the objects in it, at any depth, such as "table".
    """

    is_hdf5: bool = False
    names: list[str] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)


def contents_of(path: Path) -> Contents:
    """Return a file's outline, and refuse one that declares more than it holds or may hold."""
    version, _ = matfile_version(path)
    if version == _VERSION_7_3:
        return _hdf5_contents(path)
    if version == _VERSIONS_5_TO_7:
        return _Elements(memoryview(path.read_bytes())).contents()
    shapes = [shape for _, shape, kind in whosmat(path, chars_as_strings=False) if kind != "sparse"]
    if sum(map(math.prod, shapes)) > path.stat().st_size:
        raise _overstated()
    return Contents()


def _overstated() -> ValueError:
    return ValueError("it declares more values than it holds")


def _hdf5_contents(path: Path) -> Contents:
    import h5py

    contents = Contents(is_hdf5=True)
    sizes = []

    def visit(_: str, node: h5py.Dataset | h5py.Group) -> None:
        if isinstance(node, h5py.Dataset):
            sizes.append(node.nbytes)
        if "MATLAB_object_decode" in node.attrs:
            contents.classes.add(node.attrs["MATLAB_class"].decode())

    with h5py.File(path) as file:
        file.visititems(visit)
        contents.names = [name for name in file if not name.startswith("#")]
    if sum(sizes) > _BEST_COMPRESSION * path.stat().st_size:
        raise _overstated()
    check_unpacked_size(sum(sizes), MAX_FILE_BYTES)
    return contents


class _Elements:
    """Walks a file of versions 5 to 7, in which each element is a type, a size and its bytes."""

    def __init__(self, file: memoryview) -> None:
        self._order = "<" if bytes(file[:_HEADER_BYTES]).endswith(b"IM") else ">"
        self._body = file[_HEADER_BYTES:]
        self._contents = Contents()

    def contents(self) -> Contents:
        variables = list(self._split(self._body))
        sizes = [self._unpacked_size(kind, data) for kind, data in variables]
        check_unpacked_size(sum(sizes), MAX_FILE_BYTES)
        for (kind, data), size in zip(variables, sizes, strict=True):
            if kind == _COMPRESSED:
                array = zlib.decompressobj().decompress(data, _TAG_BYTES + size)
                data = memoryview(array)[_TAG_BYTES:]
            if name := self._checked_name(data):
                self._contents.names.append(name)
        return self._contents

    def _split(self, data: memoryview) -> Iterator[tuple[int, memoryview]]:
        start = 0
        while start + _TAG_BYTES <= len(data):
            kind, size = struct.unpack_from(f"{self._order}II", data, start)
            if small_size := kind >> 16:  # Up to four bytes are kept within the tag.
                yield kind & 0xFFFF, data[start + 4 : start + 4 + small_size]
                start += _TAG_BYTES
                continue
            start += _TAG_BYTES
            # Octave overstates some arrays by a few bytes, which readers pass over.
            if start + size > len(data) + _TAG_BYTES:
                raise _overstated()
            yield kind, data[start : start + size]
            start += size if kind == _COMPRESSED else size + -size % _TAG_BYTES

    def _unpacked_size(self, kind: int, data: memoryview) -> int:
        if kind != _COMPRESSED:
            return len(data)
        tag = zlib.decompressobj().decompress(data, _TAG_BYTES)
        return int(struct.unpack(f"{self._order}II", tag)[1])

    def _checked_name(self, array: memoryview) -> str:
        """Check an array and all arrays inside it, and return its name."""
        if not array:
            return ""
        (_, flags), *parts = self._split(array)
        array_class = struct.unpack_from(f"{self._order}I", flags)[0] & 0xFF
        if array_class == _OBJECT:
            name, _, object_class = (bytes(data).decode() for _, data in parts[:3])
            self._contents.classes.add(object_class)
        else:
            (_, dimensions), (_, raw_name) = parts[:2]
            name = bytes(raw_name).decode("latin-1")
            shape = struct.unpack(f"{self._order}{len(dimensions) // 4}I", dimensions)
            most_entries = max(len(array), _MOST_UNSTORED_ENTRIES)
            fields = self._count_fields(parts) if array_class in (_STRUCT, _OLD_OBJECT) else 1
            if array_class != _SPARSE and math.prod(shape) * fields > most_entries:
                raise _overstated()
        for kind, data in parts:
            if kind == _ARRAY:
                self._checked_name(data)
        return name

    def _count_fields(self, parts: list[tuple[int, memoryview]]) -> int:
        """Return how many values each struct has, or 1 if it has none."""
        # Before the values come the width of a field's name, and then all the names.
        *_, width, names = (data for kind, data in parts if kind != _ARRAY)
        [letters] = struct.unpack(f"{self._order}I", width)
        return max(len(names) // max(int(letters), 1), 1)
