"""What a user hands to `read`, before any family has said that it is theirs."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import xarray as xr

from motorlearn.core.errors import InputError
from motorlearn.core.result import Result
from motorlearn.io.files import FilePath, as_path, existing_file
from motorlearn.io.packed import TooLargeError
from motorlearn.io.results import DATA_TABLE, RESULT_FILE
from motorlearn.io.tables import read_table

Content: TypeAlias = FilePath | pd.DataFrame | xr.Dataset
"""A file or a folder, a table, or the arrays of a simulation."""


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
            if _is_simulation(path):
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
    def column_names(self) -> list[object]:
        """The names of its columns, if it is plainly one table. Only its top is examined."""
        if isinstance(self.content, pd.DataFrame):
            return list(self.content.columns)
        if self.path and not self.is_folder and self.suffix != ".nc":
            try:
                return list(read_table(self.path, header=None, rows=5).columns)
            except TooLargeError:
                raise
            except InputError:
                pass  # What else is wrong, or which sheet is meant, is for its reader to say.
        return []


def _is_simulation(path: Path) -> bool:
    """Whether `simulate` left a table here. In anyone's own folder, other files may count too."""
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
