"""Reads a sensor on a thread of its own, so that no sample waits for a frame."""

import math
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import mode
from typing import NamedTuple

import numpy as np

from motorlearn.bomi.game.sensors import Sensor, check_clock
from motorlearn.bomi.interface import MAX_JOINTS
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.files import located

STALL_SECONDS = 1.0
"""A longer silence, or a longer jump of the sensor's clock, is a break in the samples."""

_FIRST_SAMPLES = 30
_MOST_BAD_AT_FIRST = 5000
_AGREEING_STAMPS = 3
_MOST_WAITING = 20_000
_LARGEST_VALUE = 1e12
_REMEDY = "Send only numbers, a time and then the channels, or try `sensor='mouse'`."


class Sample(NamedTuple):
    """A good sample, with the number of bad ones and any break since the one before."""

    time: float
    posture: Floats
    skipped: int = 0
    follows_break: bool = False


class Feed:
    """A sensor's good samples, in order.

    Attributes:
        skipped: How many samples were bad: no numbers, the wrong count, or a time out of order.
    """

    def __init__(self, sensor: Sensor, channels: int | None) -> None:
        """Start reading. Without `channels`, the first samples say how many there are."""
        self.skipped = 0
        self._samples: queue.Queue[Sample] = queue.Queue(_MOST_WAITING)
        self._closed = threading.Event()
        self._heard: float | None = None
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._read, args=(sensor, channels), daemon=True)
        self._thread.start()

    @property
    def has_ended(self) -> bool:
        """Whether the sensor has ended or failed, and all its samples are taken."""
        return not self._thread.is_alive() and not self.is_waiting

    @property
    def is_silent(self) -> bool:
        """Whether the sensor has stalled, and all its samples are taken."""
        return self._has_stalled() and not self.is_waiting

    @property
    def is_waiting(self) -> bool:
        """Whether samples are waiting to be taken."""
        return not self._samples.empty()

    def take(self) -> Iterator[Sample]:
        """Yield the samples that are waiting now."""
        for _ in range(self._samples.qsize()):
            yield self._samples.get()

    def raise_any_failure(self) -> None:
        """Raise what ended the sensor, if that was an error."""
        if self._failure:
            raise self._failure

    def close(self) -> None:
        """Let go of the sensor when it next yields."""
        self._closed.set()
        while self.is_waiting:  # The thread may be waiting for room.
            self._samples.get()

    def _has_stalled(self) -> bool:
        return self._heard is not None and time.monotonic() - self._heard > STALL_SECONDS

    def _read(self, sensor: Sensor, channels: int | None) -> None:
        counted = 0
        try:
            for sample in self._in_order(self._checked(self._numeric(sensor), channels)):
                follows_break = sample.follows_break or self._has_stalled()
                skipped, counted = self.skipped - counted, self.skipped
                self._samples.put(Sample(sample.time, sample.posture, skipped, follows_break))
                self._heard = time.monotonic()
        except Exception as error:
            self._failure = error

    def _numeric(self, sensor: Sensor) -> Iterator[Sample]:
        for reading in sensor:
            if self._closed.is_set():
                return
            try:
                stamp, vector = reading
                sample = Sample(float(stamp), np.array(vector, dtype=float).ravel())
                if math.isfinite(sample.time) and np.abs(sample.posture).max() < _LARGEST_VALUE:
                    yield sample
                    continue
            except (TypeError, ValueError, OverflowError):
                pass
            self.skipped += 1
            if self._heard is None and self.skipped >= _MOST_BAD_AT_FIRST:
                raise InputError(f"its first {self.skipped:,} samples are bad. {_REMEDY}")

    def _checked(self, samples: Iterator[Sample], channels: int | None) -> Iterator[Sample]:
        """Judge the sensor by its first samples, then pass those with the right channels."""
        with located("The sensor"):
            first = list(islice(samples, _FIRST_SAMPLES))
            if not first:
                raise InputError(f"it ended with no good sample ({self.skipped:,} bad). {_REMEDY}")
            width = mode(len(sample.posture) for sample in first)
            check_clock([sample.time for sample in first if len(sample.posture) == width])
            if not 2 <= width <= MAX_JOINTS or width != (channels or width):
                needed = f"the interface has {channels}" if channels else f"2 to {MAX_JOINTS} work"
                raise InputError(
                    f"it sends {width} channels, but {needed}. Check the sensor, and that `clock` "
                    "says whether each line begins with a time."
                )
        for part in (first, samples):
            for sample in part:
                if len(sample.posture) == width:
                    yield sample
                else:
                    self.skipped += 1

    def _in_order(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        """Drop stray time stamps. Where several agree, the clock has jumped: that is a break."""
        last: float | None = None
        strays: list[Sample] = []
        for sample in samples:
            if last is not None and 0 <= sample.time - last <= STALL_SECONDS:
                self.skipped += len(strays)
                strays.clear()
                yield sample
                last = sample.time
                continue
            if strays and not 0 <= sample.time - strays[-1].time <= STALL_SECONDS:
                self.skipped += len(strays)
                strays.clear()
            strays.append(sample)
            if len(strays) == _AGREEING_STAMPS:
                yield strays.pop(0)._replace(follows_break=last is not None)
                yield from strays
                strays.clear()
                last = sample.time
        self.skipped += len(strays)
