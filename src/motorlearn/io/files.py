"""Opening users' files, with failures turned into plain messages."""

import hashlib
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from motorlearn.core.errors import InputError

FilePath: TypeAlias = str | PathLike[str]

MAX_FILE_BYTES = 2 * 2**30
"""A file is read into memory whole, and its table takes several times its size."""
MAX_TOML_BYTES = 2**20
"""Far more than any protocol needs, so a larger file is data that were given by mistake."""
_LONGEST_NAME = 255
"""No common file system allows more letters."""

_read_checks: ContextVar[tuple[Callable[[Path], None], ...]] = ContextVar("checks", default=())


def as_path(source: object) -> Path:
    """Return a file's or folder's name as a path, and refuse anything that cannot be one."""
    if not isinstance(source, str | PathLike) or source == "" or "\0" in str(source):
        raise InputError(f"Give the name of a file or folder, not {source!r:.60}.")
    path = Path(source)
    if any(len(part) > _LONGEST_NAME for part in path.parts):
        raise InputError(f"{source!s:.60}...: the name is too long for a file.")
    return path


def existing_file(source: FilePath, limit: int = MAX_FILE_BYTES) -> Path:
    """Return the path of a file that is there, holds something and is not too large.

    Every reader begins here.
    """
    path = as_path(source)
    with reading(path, "a file"):
        if not path.is_file():
            problem = "this is a folder, not a file" if path.is_dir() else "there is no such file"
            raise InputError(f"{problem}. Check the name.")
        size = path.stat().st_size
        if size == 0:
            raise InputError("the file is empty. Save or copy it again.")
        if size > limit:
            raise InputError(f"the file is larger than the limit of {limit / 2**20:,.0f} MB.")
        for check in _read_checks.get():
            check(path)
    return path


@contextmanager
def before_each_read(check: Callable[[Path], None]) -> Iterator[None]:
    """Call `check` with each file that is about to be read in the block, whatever named it."""
    token = _read_checks.set((*_read_checks.get(), check))
    try:
        yield
    finally:
        _read_checks.reset(token)


@contextmanager
def reading(place: object, expected: str) -> Iterator[None]:
    """Name the file in any failure inside the block, which should hold little but the parser.

    Parsers of damaged files raise nearly every kind of exception, so all are caught.

    Args:
        place: The file, or whatever else should begin the message.
        expected: What it should be, such as "a MATLAB file".
    """
    try:
        with located(place):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InputError(
            f"{place}: cannot be read as {expected} ({cause!s:.200}). "
            "Check that the file is whole and of that kind."
        ) from None


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file or place in front of any `InputError` from the block, unless it is there."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(place)):
            raise
        raise type(error)(f"{place}: {error}") from None


def check_version(version: int, newest_known: int) -> None:
    """Refuse a file of ours whose format is newer than this release."""
    if version > newest_known:
        raise InputError("a later motorlearn wrote this file. Upgrade to open it.")


def read_toml(source: FilePath) -> dict[str, Any]:
    """Return the settings in a TOML file. It may begin with a byte-order mark, as Notepad's do."""
    path = existing_file(source, MAX_TOML_BYTES)
    with reading(path, "TOML in UTF-8"):
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def fingerprint(*paths: Path) -> dict[str, str]:
    """Return each file's SHA-256 by its name, which is numbered if it repeats.

    Folders are left out, so that a result can be shared without telling where its data were kept.
    """
    hashes: dict[str, str] = {}
    for number, path in enumerate(dict.fromkeys(paths), 1):
        name = f"{path.name} ({number})" if path.name in hashes else path.name
        hashes[name] = sha256_of(path)
    return hashes


def sha256_of(path: Path) -> str:
    """Return the hash of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
