"""Telling a cursor recording from a table of trials."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from motorlearn.core.errors import InputError
from motorlearn.io.bomi.columns import has_cursor_columns
from motorlearn.io.files import existing_file, reading
from motorlearn.io.tables import read_table


def holds_recording(source: Any) -> bool:
    """Return whether a file, folder or table holds cursor recordings or an interface."""
    if isinstance(source, xr.Dataset):
        return True
    if isinstance(source, pd.DataFrame):
        return has_cursor_columns(source.columns)
    if Path(source).is_dir():
        return True
    path = existing_file(source)
    match path.suffix.lower():
        case ".nc":
            return True
        case ".mat":
            from motorlearn.io.bomi.matlab import holds_struct

            with reading(path, "a MATLAB file"):
                return holds_struct(path)
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            with suppress(InputError):  # Which sheet is meant is for the reader to ask.
                return has_cursor_columns(read_table(path, header=None, rows=5).columns)
            return False
        case _:
            return has_cursor_columns(read_table(path, header=None, rows=5).columns)
