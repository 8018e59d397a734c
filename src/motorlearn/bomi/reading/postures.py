"""Tables of postures: free movement to calibrate on, or a stream to replay."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from motorlearn.bomi.interface import MAX_JOINTS
from motorlearn.bomi.reading.played import Phase, played_files, read_segments
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.columns import SENSOR_TIME, holds_numbers, matching_columns, normal_name
from motorlearn.io.files import FilePath, fingerprint
from motorlearn.io.tables import numbers, read_table

_LABELS = ("sample|frame|row|id|participant|subject|session|trial",)
"""Columns that are never channels. A glove's "index" is a finger, so its values must decide."""
_MOST_COLUMNS = 2 * MAX_JOINTS
"""This leaves room for times and labels. A wider table probably has one column a posture."""
_JUDGED_CELLS = 100
"""How many cells show whether a column is a channel."""
_FEWEST_TICKS = 15
"""A joint may well rise for a few samples; a column must do so this often to be a clock."""
_TICKS_PER_RESTART = 50
"""A clock may restart once in this many ticks; a joint turns back more often. A judgement."""


@dataclass(frozen=True, eq=False)
class Postures:
    """The postures in a table, apart from its times and labels.

    Attributes:
        values: One row a posture, with NaN where a cell is empty.
        channels: The columns' names; none if the table has no header.
        time: The column of times, in the table's own unit, if there is one.
        remarks: What was left out.
        inputs: The hashes of the files that were read.
    """

    values: Floats
    channels: tuple[str, ...] = ()
    time: Floats | None = None
    remarks: tuple[str, ...] = ()
    inputs: dict[str, str] = field(default_factory=dict)


def read_postures(source: FilePath | pd.DataFrame, sheet: str | None = None) -> Postures:
    """Read a table with one column a channel, or the calibration in a folder from `play`."""
    if isinstance(source, pd.DataFrame):
        return _from_table(source, "The postures", {})
    if not isinstance(source, str | PathLike):
        raise InputError(f"Give the postures as a file name or a DataFrame, not {source!r:.60}.")
    path = Path(source)
    if files := played_files(path):
        return _from_game(path, files)
    return _from_table(read_table(path, sheet=sheet, header=None), path, fingerprint(path))


def _from_game(folder: Path, files: list[Path]) -> Postures:
    """Return the postures of the last calibration that was finished."""
    segments = read_segments(folder, Phase.CALIBRATION)
    finished = [segment for segment in segments if segment.completes(Phase.CALIBRATION)]
    if not finished:
        raise InputError(f"{folder}: this game has no finished calibration. Give a table.")
    last = finished[-1]
    calibration_files = [path for path in files if Phase.CALIBRATION in path.name]
    return Postures(last.posture, time=last.time, inputs=fingerprint(calibration_files[-1]))


def _from_table(table: pd.DataFrame, place: object, inputs: dict[str, str]) -> Postures:
    _check_columns(table, place)
    has_header = not isinstance(table.columns, pd.RangeIndex)
    labels = matching_columns(table.columns, _LABELS)
    named_clocks = matching_columns(table.columns, [SENSOR_TIME])
    channels: dict[str, Floats] = {}
    left_out: list[str] = []
    time = None
    for position, column in enumerate(table.columns, 1):
        name = str(column) if has_header else f"column {position}"
        if column in labels or not _holds_measurements(table[column]):
            left_out.append(name)
            continue
        values = numbers(table, column, place)
        if column in named_clocks or _only_rises(values):
            left_out.append(name)
            # A clock that is named as one is preferred to a column that may only count the rows.
            if time is None or column in named_clocks or normal_name(column) == "t":
                time = values
        else:
            channels[name] = values
    remark = f"Left out as times, counters, labels or empty columns: {', '.join(left_out)}."
    return Postures(
        values=np.array(list(channels.values())).reshape(len(channels), len(table)).T,
        channels=tuple(channels) if has_header else (),
        time=time,
        remarks=(remark,) if left_out else (),
        inputs=inputs,
    )


def _check_columns(table: pd.DataFrame, place: object) -> None:
    if len(table.columns) > _MOST_COLUMNS:
        raise InputError(
            f"{place}: there are {len(table.columns):,} columns, but at most {MAX_JOINTS} channels "
            "are taken. Give one row a posture and one column a channel."
        )
    if not table.columns.is_unique:
        raise InputError(f"{place}: two columns have the same name. Give each its own.")


def _holds_measurements(column: pd.Series) -> bool:
    """Judge a column by how its first cells are written, so that True and False are no numbers."""
    first_cells = column.dropna().head(_JUDGED_CELLS)
    return not first_cells.empty and holds_numbers(first_cells.astype(str))


def _only_rises(values: Floats) -> bool:
    """Tell a clock or counter, which may restart, from a joint, which goes both ways."""
    steps = np.diff(values[~np.isnan(values)])
    rises = np.sum(steps > 0)
    falls = np.sum(steps < 0)
    return bool(rises >= _FEWEST_TICKS and falls <= rises / _TICKS_PER_RESTART)
