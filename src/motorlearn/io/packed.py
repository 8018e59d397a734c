"""Compressed files, which may unpack to a thousand times their size."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from io import BufferedIOBase
from pathlib import Path

from motorlearn.core.errors import InputError

MAX_UNPACKED_BYTES = 2**28
"""Room for several million rows, yet little enough to count through in about a second."""

_OPENERS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}
_CHUNK_BYTES = 2**20


def unpacked(path: Path, compression: str) -> bytes:
    """Return a file's content.

    Args:
        path: The file.
        compression: The ending of its kind: .gz, .bz2 or .xz. With any other, it is read as it is.
    """
    if compression not in _OPENERS:
        return path.read_bytes()
    with _OPENERS[compression](path) as file:
        # These formats do not state their size reliably, so it is counted before anything is kept.
        while file.read(_CHUNK_BYTES):
            check_unpacked_size(file.tell(), MAX_UNPACKED_BYTES)
        file.seek(0)
        return file.read()


def bare_name(path: Path) -> str:
    """Return a file's name without its endings: "p01" for both p01.csv and p01.csv.gz."""
    return Path(path.stem).stem if path.suffix.casefold() in _OPENERS else path.stem


def check_unpacked_size(size: int, limit: int) -> None:
    """Refuse a file whose content would take more than `limit` bytes."""
    if size > limit:
        raise InputError(
            f"it unpacks to more than the limit of {limit / 2**20:,.0f} MB. Save only the data "
            "that are needed, or split them among several files."
        )
