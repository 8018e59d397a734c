"""Telling a cursor recording from a table of trials."""

from pathlib import Path
from typing import Any

import xarray as xr


def holds_recording(source: Any) -> bool:
    """Return whether a source holds cursor recordings."""
    if isinstance(source, xr.Dataset):
        return True
    return isinstance(source, str | Path) and Path(source).name.startswith("data_save")
