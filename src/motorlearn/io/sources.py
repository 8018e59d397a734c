"""What a user hands to `read`, before any family has said that it is theirs."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import xarray as xr

from motorlearn.core.errors import InputError
from motorlearn.core.result import Result
from motorlearn.io.columns import LIKELY_PARTICIPANT, LIKELY_TRIAL, matching_columns
from motorlearn.io.files import FilePath, as_path, existing_file, sha256_of
from motorlearn.io.packed import TooLargeError, bare_name
from motorlearn.io.results import DATA_TABLE, RESULT_FILE
from motorlearn.io.tables import read_table

Content: TypeAlias = FilePath | pd.DataFrame | xr.Dataset
"""A file or a folder, a table, or the arrays of a simulation."""
TableSource: TypeAlias = FilePath | pd.DataFrame
"""A file that holds a table, or the table itself."""

_HEAD_ROWS = 50
"""Enough rows to show whether several of them belong to one trial."""


class Source:
    """A first look at a file, a folder, a DataFrame or a simulation, which all families share.

    Attributes:
        content: What a reader is then given.
        path: Its path, which exists, or None if it is in memory.
    """

    def __init__(self, given: object) -> None:
        self.content = _content(given)
        self.path: Path | None = None
        if isinstance(self.content, str | PathLike):
            path = as_path(self.content)
            if _is_result_with_table(path):
                path = self.content = path / DATA_TABLE
            self.path = path if path.is_dir() else existing_file(path)

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder."""
        return self.path is not None and self.path.is_dir()

    @property
    def suffix(self) -> str:
        """A file's ending in lower case, such as ".mat"."""
        return self.path.suffix.casefold() if self.path else ""

    @cached_property
    def head(self) -> pd.DataFrame:
        """Its first rows, if it is plainly one table, and otherwise a table of nothing."""
        if isinstance(self.content, pd.DataFrame):
            return self.content.head(_HEAD_ROWS)
        if self.path and not self.is_folder and self.suffix != ".nc":
            try:
                return read_table(self.path, header=None, rows=_HEAD_ROWS, of_samples=True)
            except TooLargeError:
                raise
            except InputError:
                pass  # What else is wrong, or which sheet is meant, is for its reader to say.
        return pd.DataFrame()

    @property
    def column_names(self) -> list[object]:
        """The names of its columns, if it is plainly one table."""
        return list(self.head.columns)

    @property
    def has_a_row_a_trial(self) -> bool:
        """Whether its first rows are each of another trial, so that they cannot be samples."""
        trials = matching_columns(self.column_names, [LIKELY_TRIAL])
        if not trials or not self.head.columns.is_unique:
            return False
        people = matching_columns(self.column_names, [LIKELY_PARTICIPANT])
        return not self.head[[*people, *trials]].astype(str).duplicated().any()


def _is_result_with_table(path: Path) -> bool:
    """Whether a verb left a table here. In anyone's own folder, other files may count too."""
    return path.is_dir() and all((path / name).is_file() for name in (RESULT_FILE, DATA_TABLE))


def _content(given: object) -> Content:
    if isinstance(given, Result):
        data = given.data
        if data is None:
            raise InputError(
                "This result holds no data to read. That takes a run that did not diverge, and for "
                "some models `trajectories=True` or channel trials."
            )
        return data
    if not isinstance(given, str | PathLike | pd.DataFrame):
        raise InputError(f"Give a file name or a DataFrame, not {given!r:.60}.")
    return given


def place_of(source: TableSource, *others: TableSource) -> str:
    """Return what messages call a source, or several together."""
    place = "The table" if isinstance(source, pd.DataFrame) else str(source)
    return f"{place} and the other files" if others else place


def source_names(sources: Sequence[TableSource]) -> list[str]:
    """Name DataFrames by number, and files by their name or, if all share it, their folder's."""
    paths = [
        Path(str(number) if isinstance(source, pd.DataFrame) else source)
        for number, source in enumerate(sources, 1)
    ]
    if len(paths) > 1 and len({path.name for path in paths}) == 1:
        return [path.absolute().parent.name for path in paths]
    return [bare_name(path) for path in paths]


def fingerprint_as(name: str, path: Path) -> dict[str, str]:
    """Return a file's SHA-256 under its name from `source_names`, with the file's own endings."""
    return {name + path.name.removeprefix(bare_name(path)): sha256_of(path)}
