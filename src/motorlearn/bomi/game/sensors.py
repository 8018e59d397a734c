"""The sensors that come with the game. Any iterable of (seconds, vector) is one."""

import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from motorlearn.bomi.reading.played import Phase, played_files, read_segments
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.seeds import stream
from motorlearn.core.words import listed
from motorlearn.io.files import FilePath, located

Reading: TypeAlias = tuple[float, ArrayLike]
Sensor: TypeAlias = Iterable[Reading]

SECONDS_PER_TICK = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "none": None}
"""The units in which a line or a file may give its time."""

_UNREADABLE: Reading = (math.nan, ())
_LONGEST_LINE = 2**16
_WIDE_SEPARATOR = re.compile(r",?[;\s]+")
_LONGEST_STEP = 0.2
_LONGEST_REPLAYED_GAP = 2.0
_MOUSE_RATE = 120


def standard_input(tick: float | None) -> Iterator[Reading]:
    """Yield the lines that another program pipes in."""
    # A file of its own, since Python cannot exit while a thread waits on sys.stdin.
    with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as text:
        yield from lines(text, tick)


def lines(text: IO[str], tick: float | None) -> Iterator[Reading]:
    """Yield lines of numbers: a time in ticks of so many seconds, then the channels.

    Without a tick, lines hold only channels, and each is stamped as it arrives.
    """
    while line := text.readline(_LONGEST_LINE):
        if line.isspace():
            continue
        cells = _WIDE_SEPARATOR.split(line.strip("[](),; \t\r\n"))
        # A comma separates only where nothing else does; elsewhere it is a decimal mark.
        cells = cells[0].split(",") if len(cells) == 1 else [c.replace(",", ".") for c in cells]
        try:
            values = list(map(float, cells))
        except ValueError:
            yield _UNREADABLE
        else:
            yield (time.perf_counter(), values) if tick is None else (values[0] * tick, values[1:])


def replay(path: FilePath, tick: float | None, channels: Sequence[str] = ()) -> Iterator[Reading]:
    """Return the samples of a table or of an earlier game, each to be yielded at its time.

    If the table has columns named as the interface's `channels`, they are taken, in that order.
    """
    from motorlearn.bomi.reading.postures import read_postures

    if played_files(Path(path)):
        return _replayed_game(Path(path))
    table = read_postures(path)
    with located(path):
        if table.time is None or tick is None:
            raise InputError("replay needs a column named time, and a `clock` other than none.")
        times = table.time * tick
        check_clock(times[~np.isnan(times)].tolist())
        if not set(channels) & set(table.channels):
            return _paced(times, table.values)
        if missing := [name for name in channels if name not in table.channels]:
            raise InputError(
                f"it has some of the interface's channels, but not {listed(missing)}. "
                "Name the columns as they were named for calibration."
            )
    return _paced(times, table.values[:, [table.channels.index(name) for name in channels]])


def _replayed_game(folder: Path) -> Iterator[Reading]:
    segments = list(read_segments(folder, *Phase))
    if len({segment.posture.shape[1] for segment in segments}) != 1:
        raise InputError(f"{folder}: this game holds no samples of one sensor to replay.")
    times = np.concatenate([segment.time for segment in segments])
    return _paced(times, np.vstack([segment.posture for segment in segments]))


def _paced(times: Floats, postures: Floats) -> Iterator[Reading]:
    steps = np.nan_to_num(np.diff(times, prepend=times[0])).clip(0, _LONGEST_REPLAYED_GAP)
    due = time.perf_counter() + steps.cumsum()
    for moment, stamp, posture in zip(due, times, postures, strict=True):
        time.sleep(max(moment - time.perf_counter(), 0))
        yield stamp, posture


def mouse(pointer: Callable[[], Sequence[float]], seed: int) -> Iterator[Reading]:
    """Yield the pointer's position, turned, perhaps mirrored, and squeezed along one axis.

    Calibration undoes the squeeze. It is there to fix the principal axes, and so to keep the turn.
    """
    random = stream(seed, "mouse")
    angle, mirror = random.uniform(0, 2 * math.pi), random.choice([-1, 1])
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    hidden_map = np.diag([1, 0.4 * mirror]) @ turn
    while True:
        yield time.perf_counter(), hidden_map @ pointer()
        time.sleep(1 / _MOUSE_RATE)


def check_clock(times: Sequence[float]) -> None:
    """Refuse times that are in another unit than seconds, or are no times at all."""
    steps = np.diff(times)
    rises = steps[steps > 0]
    if len(steps) and np.sum(steps < 0) >= len(rises) / 4:
        raise InputError(
            "the first number of each sample should be its time, but it does not rise steadily. "
            "If piped lines hold only channels, add `clock='none'`."
        )
    if len(steps) and np.median(rises) > _LONGEST_STEP + 1e-6:
        raise InputError(
            f"samples are {np.median(rises):g} s apart, but the game needs at least "
            f"{1 / _LONGEST_STEP:g} a second. If time is in another unit, add `clock='ms'`, us or "
            "ns; if piped lines hold no time, `clock='none'`."
        )
