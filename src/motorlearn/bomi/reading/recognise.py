"""Whether a file holds cursor recordings."""

from collections.abc import Mapping

import xarray as xr

from motorlearn.analysis.family import Recognition
from motorlearn.bomi.options import ReadOptions
from motorlearn.bomi.reading.columns import (
    has_cursor_columns,
    joint_columns,
    names_cursor_and_target,
)
from motorlearn.core.options import declarations
from motorlearn.io.files import reading
from motorlearn.io.sources import Source


def recognise(source: Source, options: Mapping[str, object]) -> Recognition:
    """Say whether a file, folder or table holds cursor recordings or an interface."""
    if _holds_recordings(source) or "cursor_map" in options:
        return Recognition.YES
    if not has_cursor_columns(source.column_names) or source.has_a_row_a_trial:
        return Recognition.NO
    if joint_columns(source.head):
        return Recognition.YES
    # Without joints, a time, an x and a y could as well be a hand's, unless they are named as the
    # cursor's and nothing speaks for another kind of data.
    has_only_our_options = options.keys() <= declarations(ReadOptions).keys()
    if has_only_our_options and names_cursor_and_target(source.column_names):
        return Recognition.VERY_LIKELY
    return Recognition.LIKELY


def _holds_recordings(source: Source) -> bool:
    if source.path and source.suffix == ".mat":
        from motorlearn.bomi.reading.matlab import holds_struct

        with reading(source.path, "a MATLAB file"):
            if holds_struct(source.path):
                return True
    # No other family keeps its data as arrays or as a folder.
    is_arrays = isinstance(source.content, xr.Dataset) or source.suffix == ".nc"
    return is_arrays or source.is_folder
