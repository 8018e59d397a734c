"""A study's own file, and the files that it names."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, overload

from motorlearn.core.errors import InputError
from motorlearn.io.files import FilePath, fingerprint, located, read_toml
from motorlearn.io.results import RESULT_FILE

NoFile = TypeVar("NoFile")


class StudyFiles:
    """Reads a study, finds the files that it names, and remembers them all for the record."""

    def __init__(self, source: FilePath | Mapping[str, object]) -> None:
        """Start from a study's TOML file, or from a mapping with the same keys."""
        if not isinstance(source, Mapping | str | PathLike):
            raise InputError(f"Give a study's TOML file or a mapping, not {source!r:.60}.")
        self._source = source
        self._folder = Path()
        self._named: list[Path] = []
        if not isinstance(source, Mapping):
            self._folder = Path(source).parent
            self._named.append(Path(source))

    def read_keys(self) -> dict[str, Any]:
        """Return what the study says, unchecked."""
        if isinstance(self._source, Mapping):
            return {str(key): value for key, value in self._source.items()}
        return read_toml(self._source)

    def located(self) -> AbstractContextManager[None]:
        """Put the study's file, if it has one, in front of any `InputError` from a block."""
        return nullcontext() if isinstance(self._source, Mapping) else located(self._source)

    @overload
    def find(self, given: FilePath) -> Path: ...
    @overload
    def find(self, given: NoFile) -> Path | NoFile: ...
    def find(self, given: object) -> object:
        """Return a file's name as a path from the study's folder, and anything else as it is."""
        if not isinstance(given, str | PathLike):
            return given
        path = self._folder / given
        self._named.append(path)
        return path

    def fingerprints(self) -> dict[str, str]:
        """Return the SHA-256 of every file so far. A result's folder counts as the file in it."""
        paths = [path / RESULT_FILE if path.is_dir() else path for path in self._named]
        return fingerprint(*filter(Path.is_file, paths))
