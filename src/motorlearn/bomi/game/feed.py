"""Reads a sensor on a thread of its own, so that no sample waits for a frame.

Each reading passes three filters: it must be numbers, have the right count of channels, and follow
the last in time. One that fails is counted and skipped.
"""

import math
import queue
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

import numpy as np

from motorlearn.bomi.game.device import Device
from motorlearn.bomi.game.sensors import Reading, Sensor, check_clock
from motorlearn.bomi.interface import MAX_JOINTS
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.files import located

STALL_SECONDS = 1.0
"""A longer silence, or a longer jump of the sensor's clock, is a break in the samples."""

# These are judgements.
_FIRST_SAMPLES = 30
"""The sensor is judged by so many. More would outvote more stray lines, but delay the start."""
_MOST_BAD_AT_FIRST = 5000
"""Room for any greeting that a device prints, but an end to a stream that is never numbers."""
_AGREEING_STAMPS = 3
"""So many samples in a row on a new time are a jump of the clock. Fewer are garbled lines."""
_MOST_WAITING = 20_000
"""A sensor that runs this far ahead of the game is made to wait, so that memory is bounded."""
_LARGEST_VALUE = 1e12
"""A larger value is taken for a garbled line, not for a posture."""

_REMEDY = (
    "Send only numbers, a time and then the channels, or try `sensor='mouse'`. "
    "On a serial port, check `baud`."
)


class Sample(NamedTuple):
    """A good sample.

    Attributes:
        time: Its time on the sensor's clock, in seconds.
        posture: One value a channel, in the sensor's units.
        skipped: How many bad samples came since the last good one.
        follows_break: Whether the sensor stalled since then, or its clock jumped.
    """

    time: float
    posture: Floats
    skipped: int = 0
    follows_break: bool = False


class Feed:
    """A sensor's good samples, in order.

    Attributes:
        channels: The names that the sensor gives its channels, if any.
        skipped: How many samples were bad: no numbers, the wrong count, or a time out of order.
    """

    def __init__(self, sensor: Sensor, width: int | None) -> None:
        """Start reading samples of `width` channels. Without it, the first ones say how many."""
        self.channels = sensor.channels if isinstance(sensor, Device) else ()
        self.skipped = 0
        self._samples: queue.Queue[Sample] = queue.Queue(_MOST_WAITING)
        self._closed = threading.Event()
        self._last_heard: float | None = None
        self._failure: Exception | None = None
        # A daemon, since a sensor may block for ever and cannot be interrupted.
        self._thread = threading.Thread(target=self._read, args=(sensor, width), daemon=True)
        self._thread.start()

    @property
    def has_samples(self) -> bool:
        """Whether samples are waiting to be taken."""
        return not self._samples.empty()

    @property
    def has_ended(self) -> bool:
        """Whether the sensor has ended or failed, and all its samples are taken."""
        return not self._thread.is_alive() and not self.has_samples

    @property
    def is_silent(self) -> bool:
        """Whether the sensor has stalled, and all its samples are taken."""
        return self._has_stalled() and not self.has_samples

    def take(self) -> Iterator[Sample]:
        """Yield the samples that are waiting now. Any that are not asked for go on waiting."""
        for _ in range(self._samples.qsize()):
            yield self._samples.get()

    def raise_any_failure(self) -> None:
        """Raise what ended the sensor, if that was an error."""
        if self._failure:
            raise self._failure

    def close(self) -> None:
        """Let go of the sensor when it next yields."""
        self._closed.set()
        while self.has_samples:  # The thread may be waiting for room.
            self._samples.get()

    def _has_stalled(self) -> bool:
        return self._last_heard is not None and time.monotonic() - self._last_heard > STALL_SECONDS

    def _read(self, sensor: Sensor, width: int | None) -> None:
        """Do the thread's work. An error is kept for the game's thread to raise."""
        samples = self._numeric(sensor)
        samples = self._with_right_channels(samples, width)
        samples = self._in_order(samples)
        reported = 0
        try:
            for sample in samples:
                follows_break = sample.follows_break or self._has_stalled()
                newly_skipped = self.skipped - reported
                reported = self.skipped
                self._samples.put(Sample(sample.time, sample.posture, newly_skipped, follows_break))
                self._last_heard = time.monotonic()
        except Exception as error:
            self._failure = error

    def _numeric(self, sensor: Sensor) -> Iterator[Sample]:
        for reading in sensor:
            if self._closed.is_set():
                return
            if sample := _as_sample(reading):
                yield sample
                continue
            self.skipped += 1
            if self._last_heard is None and self.skipped >= _MOST_BAD_AT_FIRST:
                raise InputError(f"its first {self.skipped:,} samples are bad. {_REMEDY}")

    def _with_right_channels(
        self, samples: Iterator[Sample], expected: int | None
    ) -> Iterator[Sample]:
        with located("The sensor"):
            first = list(islice(samples, _FIRST_SAMPLES))
            if not first:
                raise InputError(f"it ended with no good sample ({self.skipped:,} bad). {_REMEDY}")
            channels = _checked_channels(first, expected)
        for sample in chain(first, samples):
            if len(sample.posture) == channels:
                yield sample
            else:
                self.skipped += 1

    def _in_order(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        """Drop stray time stamps. Where several agree, the clock has jumped: that is a break.

        The very first samples have nothing to follow, so they too are strays until enough agree.
        """
        last: Sample | None = None
        strays: list[Sample] = []
        for sample in samples:
            if last and _follows(sample, last):
                self.skipped += len(strays)
                strays.clear()
                yield sample
                last = sample
                continue
            if strays and not _follows(sample, strays[-1]):
                self.skipped += len(strays)
                strays.clear()
            strays.append(sample)
            if len(strays) == _AGREEING_STAMPS:
                yield strays[0]._replace(follows_break=last is not None)
                yield from strays[1:]
                strays.clear()
                last = sample
        self.skipped += len(strays)


def _as_sample(reading: Reading) -> Sample | None:
    """Return a reading as finite numbers, or None. They are copied: a sensor may reuse a buffer."""
    try:
        stamp, vector = reading
        sample = Sample(float(stamp), np.array(vector, dtype=float).ravel())
        is_finite = math.isfinite(sample.time) and np.abs(sample.posture).max() < _LARGEST_VALUE
    except (TypeError, ValueError, OverflowError):
        return None
    return sample if is_finite else None


def _checked_channels(first: Sequence[Sample], expected: int | None) -> int:
    """Judge a sensor by its first samples, and return how many channels it has."""
    channels = mode(len(sample.posture) for sample in first)
    check_clock([sample.time for sample in first if len(sample.posture) == channels])
    if expected and channels != expected:
        wanted = f"the interface has {expected}"
    elif not 2 <= channels <= MAX_JOINTS:
        wanted = f"2 to {MAX_JOINTS} work"
    else:
        return channels
    raise InputError(
        f"it sends {channels} channels, but {wanted}. Check the sensor, and that `clock` says "
        "whether each line begins with a time."
    )


def _follows(sample: Sample, earlier: Sample) -> bool:
    return 0 <= sample.time - earlier.time <= STALL_SECONDS
