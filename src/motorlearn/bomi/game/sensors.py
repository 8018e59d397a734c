"""The plain sensors, and how lines and clocks are read. A sensor yields (seconds, vector)."""

import math
import platform
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from motorlearn.bomi.game.hold import ROUNDING
from motorlearn.bomi.reading.played import Phase, played_files, read_segments
from motorlearn.bomi.reading.postures import read_postures
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.progress import note
from motorlearn.core.seeds import stream
from motorlearn.core.words import listed
from motorlearn.io.files import FilePath, located

Reading: TypeAlias = tuple[float, ArrayLike]
"""A time in seconds, and one value for each channel."""
Sensor: TypeAlias = Iterable[Reading]

SECONDS_PER_TICK = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "none": None}
"""The units in which a line or a file may give its time."""

UNREADABLE: Reading = (math.nan, ())
"""Stands for a line that is not numbers, so that it is counted with the other bad samples."""
LONGEST_LINE = 2**16
"""A stream without line ends is cut here, or it would fill the memory."""
_SPACES_OR_SEMICOLON = re.compile(r",?[;\s]+")
_POWERSHELL_ADVICE = (
    "The piped sensor has ended. If the window opened only now, the shell held its samples back, "
    "as Windows PowerShell 5.1 does. Use PowerShell 7.4 or later, or put the whole line in quotes: "
    'cmd /c "my-glove | motorlearn play ..."'
)

_LONGEST_STEP = 0.2
"""Seconds between samples. Longer steps more likely mean another unit than so slow a sensor."""
_MOST_FALLS_FOR_A_RISE = 0.25
"""A clock falls back now and then, when a line is garbled. A channel falls as often as it rises."""
_LONGEST_REPLAYED_GAP = 2.0
"""Seconds to which a longer gap in a replayed file is cut, so that nobody has to sit through it."""

_MOUSE_RATE = 120
"""Samples a second: two for each frame."""
_MOUSE_SQUEEZE = 0.4


def standard_input(tick: float | None) -> Iterator[Reading]:
    """Yield the lines that another program pipes in. See `lines`."""
    # A file of its own, since Python cannot exit while a thread waits on sys.stdin.
    with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as text:
        yield from lines(text, tick)
    # That shell starts us only once the sensor has ended, so this is the first chance to say so.
    if platform.system() == "Windows":
        note(_POWERSHELL_ADVICE)


def lines(text: IO[str], tick: float | None) -> Iterator[Reading]:
    """Yield one reading for each line that is not blank. See `reading_of`."""
    while line := text.readline(LONGEST_LINE):
        if not line.isspace():
            yield reading_of(line, tick)


def reading_of(line: str, tick: float | None) -> Reading:
    """Read one line of numbers.

    Args:
        line: A time, and then the channels.
        tick: The unit of that time, in seconds. With None, the line holds only channels, and is
            stamped as it arrives.
    """
    try:
        values = _numbers(line)
    except ValueError:
        return UNREADABLE
    return seconds_of(values[0], tick), values if tick is None else values[1:]


def seconds_of(stamp: float, tick: float | None) -> float:
    """Return a time stamp in seconds, or the present time if the sensor has no clock."""
    return time.perf_counter() if tick is None else stamp * tick


def replay(path: FilePath, tick: float | None, channels: Sequence[str] = ()) -> Iterator[Reading]:
    """Return the samples of a table or of an earlier game, each to be yielded at its time.

    The file is read and checked at once, before the first sample is asked for.

    Args:
        path: A table with a column of times, or a folder from `play`.
        tick: The unit of a table's times, in seconds.
        channels: The names of the interface's channels. If the table has columns of these names,
            they are taken, in this order.
    """
    if played_files(Path(path)):
        return _replayed_game(Path(path))
    table = read_postures(path)
    with located(path):
        if table.time is None or tick is None:
            raise InputError("replay needs a column named time, and a `clock` other than none.")
        times = table.time * tick
        check_clock(times[~np.isnan(times)].tolist())
        return _paced(times, table.values[:, columns_of(channels, table.channels)])


def mouse(pointer: Callable[[], Sequence[float]], seed: int) -> Iterator[Reading]:
    """Yield the pointer's position, turned, perhaps mirrored, and squeezed along one axis.

    Calibration undoes the squeeze. It is there to fix the principal axes, and so to keep the turn,
    which the player then has to learn.

    Args:
        pointer: Returns where the pointer is now.
        seed: Chooses the turn and the mirror.
    """
    random = stream(seed, "mouse")
    angle = random.uniform(0, 2 * math.pi)
    mirror = random.choice([-1, 1])
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    hidden_map = np.diag([1, _MOUSE_SQUEEZE * mirror]) @ turn
    while True:
        yield time.perf_counter(), hidden_map @ pointer()
        time.sleep(1 / _MOUSE_RATE)


def check_clock(times: Sequence[float]) -> None:
    """Refuse times that are in another unit than seconds, or are no times at all."""
    steps = np.diff(times)
    if not len(steps):
        return
    rises = steps[steps > 0]
    if np.sum(steps < 0) >= _MOST_FALLS_FOR_A_RISE * len(rises):
        raise InputError(
            "the first number of each sample should be its time, but it does not rise steadily. "
            "If lines hold only channels, add `clock='none'`."
        )
    if np.median(rises) > _LONGEST_STEP + ROUNDING:
        raise InputError(
            f"samples are {np.median(rises):g} s apart, but the game needs at least "
            f"{1 / _LONGEST_STEP:g} a second. If time is in another unit, add `clock='ms'`, us or "
            "ns; if lines hold no time, `clock='none'`."
        )


def _numbers(line: str) -> list[float]:
    """Read a line. A comma separates only where nothing else does; elsewhere it marks decimals."""
    cells = _SPACES_OR_SEMICOLON.split(line.strip("[](),; \t\r\n"))
    if len(cells) == 1:
        return [float(cell) for cell in cells[0].split(",")]
    return [float(cell.replace(",", ".")) for cell in cells]


def columns_of(channels: Sequence[str], columns: Sequence[str]) -> slice | list[int]:
    """Return where the channels are among named columns: by name, or else all as they come."""
    if set(channels).isdisjoint(columns):
        return slice(None)
    if missing := [name for name in channels if name not in columns]:
        raise InputError(
            f"it has some of the interface's channels, but not {listed(missing)}. "
            "Name them as they were named for calibration."
        )
    return [columns.index(name) for name in channels]


def _replayed_game(folder: Path) -> Iterator[Reading]:
    segments = list(read_segments(folder, *Phase))
    if len({segment.posture.shape[1] for segment in segments}) != 1:
        raise InputError(f"{folder}: this game holds no samples of one sensor to replay.")
    times = np.concatenate([segment.time for segment in segments])
    return _paced(times, np.vstack([segment.posture for segment in segments]))


def _paced(times: Floats, postures: Floats) -> Iterator[Reading]:
    """Yield samples at the pace of their stamps. Each is due from the start, so no lag adds up."""
    steps = np.nan_to_num(np.diff(times, prepend=times[0])).clip(0, _LONGEST_REPLAYED_GAP)
    due_times = time.perf_counter() + steps.cumsum()
    for due, stamp, posture in zip(due_times, times, postures, strict=True):
        time.sleep(max(due - time.perf_counter(), 0))
        yield stamp, posture
