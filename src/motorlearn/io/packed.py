"""Compressed files, which may unpack to a thousand times their size."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from io import BufferedIOBase, BytesIO
from pathlib import Path

from motorlearn.core.errors import InputError

MAX_UNPACKED_BYTES = 2**28
"""Room for several million rows, yet little enough to unpack in about a second."""
_SLOWER_TO_UNPACK = {".bz2": 8, ".xz": 4}
"""About how many times slower than gzip these are. Their limits are as many times smaller."""

_USUAL_COMPRESSION = 4
"""Room for a large file of measurements to have been compressed by its owner. A judgement."""

_OPENERS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}
_CHUNK_BYTES = 2**20


class TooLargeError(InputError):
    """A file unpacks to more than its limit. Finding that out takes time, so it is done once."""


def unpacked(path: Path, compression: str, most: int | None = None) -> bytes:
    """Return a file's content.

    Args:
        path: The file.
        compression: The ending of its kind: .gz, .bz2 or .xz. With any other, it is read as it is.
        most: Return no more than so many of its first bytes.
    """
    if most is not None:
        with _OPENERS[compression](path) if compression in _OPENERS else path.open("rb") as start:
            return start.read(most)
    if compression not in _OPENERS:
        return path.read_bytes()
    limit = MAX_UNPACKED_BYTES // _SLOWER_TO_UNPACK.get(compression, 1)
    content = BytesIO()
    with _OPENERS[compression](path) as file:
        # These formats do not state their size reliably, so it is counted on the way.
        while content.write(file.read(_CHUNK_BYTES)):
            check_unpacked_size(content.tell(), limit)
    return content.getvalue()


def bare_name(path: Path) -> str:
    """Return a file's name without its endings: "p01" for both p01.csv and p01.csv.gz."""
    return Path(path.stem).stem if path.suffix.casefold() in _OPENERS else path.stem


def check_declared_size(declared: int, path: Path) -> None:
    """Refuse a file of ours whose arrays would take far more bytes than the file itself.

    We store arrays whole and uncompressed, so what we wrote passes at any size.
    """
    stored = path.stat().st_size
    if declared > MAX_UNPACKED_BYTES + _USUAL_COMPRESSION * stored:
        raise TooLargeError(
            f"it declares {declared / 2**20:,.0f} MB of values, but has only {stored:,} bytes. "
            "It is damaged or was compressed afterwards. Copy the original again."
        )


def check_unpacked_size(size: int, limit: int) -> None:
    """Refuse a file whose content would take more than `limit` bytes."""
    if size > limit:
        raise TooLargeError(
            f"it unpacks to more than the limit of {limit / 2**20:,.0f} MB. Save only the data "
            "that are needed, or split them among several files."
        )
