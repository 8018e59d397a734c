"""Whether a file holds cursor recordings."""

from collections.abc import Mapping

import xarray as xr

from motorlearn.analysis.family import Recognition
from motorlearn.bomi.reading.columns import has_cursor_columns, joint_columns
from motorlearn.io.files import reading
from motorlearn.io.sources import Source


def recognise(source: Source, options: Mapping[str, object]) -> Recognition:
    """Say whether a file, folder or table holds cursor recordings or an interface."""
    if _holds_recordings(source) or "cursor_map" in options:
        return Recognition.YES
    if not has_cursor_columns(source.column_names) or source.has_a_row_a_trial:
        return Recognition.NO
    # Without joints, a time, an x and a y could as well be a hand's.
    return Recognition.YES if joint_columns(source.head) else Recognition.LIKELY


def _holds_recordings(source: Source) -> bool:
    if source.path and source.suffix == ".mat":
        from motorlearn.bomi.reading.matlab import holds_struct

        with reading(source.path, "a MATLAB file"):
            if holds_struct(source.path):
                return True
    # No other family keeps its data as arrays or as a folder.
    is_arrays = isinstance(source.content, xr.Dataset) or source.suffix == ".nc"
    return is_arrays or source.is_folder
