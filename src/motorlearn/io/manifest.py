"""The list of what we wrote in a result's folder, by which our files are told from the user's.

Each line is a file's SHA-256 and its name, as `sha256sum` writes them. A name alone would not do,
since a user may edit a table or put another in its place.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from motorlearn.io.files import sha256_of

MANIFEST = ".motorlearn-files"

_LINE = re.compile(r"^(?:([0-9a-f]{64})  )?(.+)$", re.MULTILINE)


class Entry(NamedTuple):
    """A file's SHA-256, which is "" in a folder from 0.1.0, and its name within the folder."""

    sha256: str
    name: str

    def is_unchanged_in(self, folder: Path) -> bool:
        """Return whether the file is there just as we wrote it."""
        path = folder / self.name
        return path.is_file() and not path.is_symlink() and sha256_of(path) == self.sha256


def is_sidecar(path: Path) -> bool:
    """Return whether macOS keeps another file's attributes here, as on drives not of its format."""
    return path.name.startswith("._")


def entries_for(folder: Path) -> list[Entry]:
    """Return an entry for every file in a folder, at any depth."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not is_sidecar(path))
    return [Entry(sha256_of(path), path.relative_to(folder).as_posix()) for path in files]


def read_manifest(folder: Path) -> list[Entry]:
    """Return the entries of a folder's manifest, if it has one, but none that leads out of it."""
    if not (folder / MANIFEST).is_file():
        return []
    text = (folder / MANIFEST).read_text(encoding="utf-8", errors="replace")
    entries = (Entry(*line) for line in _LINE.findall(text.replace("\0", "")))
    inside = folder.resolve()
    return [entry for entry in entries if inside in (folder / entry.name).resolve().parents]


def write_manifest(folder: Path, entries: Iterable[Entry], scratch: Path) -> None:
    """Replace a folder's manifest in one step, by way of another folder on the same disk."""
    lines = (f"{sha256}  {name}\n" if sha256 else f"{name}\n" for sha256, name in entries)
    (scratch / MANIFEST).write_text("".join(lines), encoding="utf-8")
    (scratch / MANIFEST).replace(folder / MANIFEST)
