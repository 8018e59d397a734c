"""What a user hands to `read`, before any family has said that it is theirs."""

from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import xarray as xr

from motorlearn.core.errors import InputError
from motorlearn.core.result import Result
from motorlearn.io.files import FilePath, as_path, existing_file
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
            # What is wrong with a file, or which sheet is meant, is for its reader to say.
            with suppress(InputError):
                return list(read_table(self.path, header=None, rows=5).columns)
        return []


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
