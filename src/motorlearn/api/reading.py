"""From files and DataFrames to a family's data."""

from collections.abc import Sequence
from os import PathLike
from pkgutil import resolve_name
from typing import Any, TypeAlias

import pandas as pd

from motorlearn.api.catalogue import check_options, option_names
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data, Family
from motorlearn.core.result import Result
from motorlearn.io.bomi.recognise import holds_recording
from motorlearn.io.files import FilePath

Source: TypeAlias = FilePath | pd.DataFrame | Result
DataLike: TypeAlias = Data | Source | Sequence[Source]

_READERS = {
    "bomi": "motorlearn.io.bomi.recordings:read_recordings",
    "adaptation": "motorlearn.io.adaptation.trials:read_trials",
}


def read(source: DataLike, /, **options: Any) -> Data:
    """Read cursor recordings or a table of trials, whichever the source holds.

    Args:
        source: A file, a DataFrame or a simulation's result, or a list of them.
        **options: How to read it, where the source does not say. See the file formats.
    """
    if isinstance(source, Data):
        if options:
            raise InputError(f"These data are already read. Give {', '.join(options)} to `read`.")
        return source
    sources = [_unwrap(one) for one in (source if isinstance(source, list | tuple) else [source])]
    kinds = {"cursor_map" in options or holds_recording(one) for one in sources}
    if len(kinds) != 1:
        raise InputError("Give one or more sources, either all cursor recordings or all tables.")
    family: Family = "bomi" if kinds.pop() else "adaptation"
    reader = resolve_name(_READERS[family])
    check_options(options, option_names(reader), family)
    data: Data = reader(sources, **options)
    object.__setattr__(data, "read_with", options)  # Data are frozen from here on.
    return data


def _unwrap(source: object) -> Any:
    if isinstance(source, Result):
        if source.data is None:
            raise InputError(
                "This result holds no data to read. That takes a run that did not diverge, and "
                "trajectories=True for a cursor model or channel trials for a reaching model."
            )
        return source.data
    if not isinstance(source, str | PathLike | pd.DataFrame):
        raise InputError(f"Give a file name or a DataFrame, not {source!r:.60}.")
    return source
