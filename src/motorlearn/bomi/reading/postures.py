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
from motorlearn.io.cells import is_number
from motorlearn.io.files import FilePath, fingerprint, located
from motorlearn.io.tables import normal_name, numbers, read_table

# A glove's fingers may be called "t" and "index", so those are judged by their values.
_TIMES = {
    stem + unit
    for stem in ("t", "time", "timestamp", "elapsed", "")
    for unit in ("", "s", "sec", "seconds", "ms", "millis", "us", "micros")
} - {"", "s", "t"}
_LABELS = {"sample", "frame", "row", "id", "participant", "subject", "session", "trial"}
_MOST_COLUMNS = 2 * MAX_JOINTS
_LEAST_TICKS = 15


@dataclass(frozen=True, eq=False)
class Postures:
    """What a table holds.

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
    segments = read_segments(folder, Phase.CALIBRATION)
    whole = [segment for segment in segments if segment.completes(Phase.CALIBRATION)]
    if not whole:
        raise InputError(f"{folder}: this game has no finished calibration. Give a table.")
    last = [path for path in files if Phase.CALIBRATION in path.name][-1]
    return Postures(whole[-1].posture, time=whole[-1].time, inputs=fingerprint(last))


def _from_table(table: pd.DataFrame, place: object, inputs: dict[str, str]) -> Postures:
    with located(place):
        if table.shape[1] > _MOST_COLUMNS:
            raise InputError(
                f"there are {table.shape[1]:,} columns, but at most {MAX_JOINTS} channels are "
                "taken. Give one row a posture and one column a channel."
            )
        if not table.columns.is_unique:
            raise InputError("two columns have the same name. Give each its own.")
    named = not isinstance(table.columns, pd.RangeIndex)
    channels: dict[str, Floats] = {}
    clocks: list[Floats] = []
    others: list[str] = []
    for position, (column, cells) in enumerate(table.items(), 1):
        name = str(column) if named else f"column {position}"
        if normal_name(name) in _LABELS or not _holds_numbers(cells):
            others.append(name)
            continue
        values = numbers(table, column, place)
        if normal_name(name) in _TIMES or _only_rises(values):
            clocks.insert(0 if normal_name(name) in {"t", *_TIMES} else len(clocks), values)
            others.append(name)
        else:
            channels[name] = values
    remark = f"Left out as times, counters, labels or empty columns: {', '.join(others)}."
    return Postures(
        np.array(list(channels.values())).reshape(len(channels), len(table)).T,
        tuple(channels) if named else (),
        clocks[0] if clocks else None,
        (remark,) if others else (),
        inputs,
    )


def _holds_numbers(cells: pd.Series) -> bool:
    filled = cells.dropna().head(100)
    return 2 * sum(is_number(str(cell).strip()) for cell in filled) > len(filled)


def _only_rises(values: Floats) -> bool:
    """Tell a clock or counter, which may restart, from a joint, which goes both ways."""
    steps = np.diff(values[~np.isnan(values)])
    rises, falls = np.sum(steps > 0), np.sum(steps < 0)
    return bool(rises >= _LEAST_TICKS and falls <= rises / 50)
