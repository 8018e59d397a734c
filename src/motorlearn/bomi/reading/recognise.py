"""Whether a file holds cursor recordings."""

from collections.abc import Mapping

import xarray as xr

from motorlearn.analysis.family import Recognition
from motorlearn.bomi.reading.columns import has_cursor_columns
from motorlearn.io.files import reading
from motorlearn.io.sources import Source


def recognise(source: Source, options: Mapping[str, object]) -> Recognition:
    """Say whether a file, folder or table holds cursor recordings or an interface."""
    if source.path and source.suffix == ".mat":
        from motorlearn.bomi.reading.matlab import holds_struct

        with reading(source.path, "a MATLAB file"):
            is_ours = holds_struct(source.path)
    else:
        is_stored = isinstance(source.content, xr.Dataset) or source.suffix == ".nc"
        is_ours = is_stored or source.is_folder or has_cursor_columns(source.column_names)
    return Recognition.YES if is_ours or "cursor_map" in options else Recognition.NO
