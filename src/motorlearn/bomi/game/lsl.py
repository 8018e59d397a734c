"""Lab Streaming Layer (LSL): a stream as the sensor, and an outlet for the game's events."""

import math
import platform
import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from motorlearn.bomi.game.device import WAIT_SECONDS, Device
from motorlearn.bomi.game.feed import STALL_SECONDS
from motorlearn.bomi.game.sensors import Reading, columns_of, seconds_of
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed

try:
    import pylsl
    from pylsl.util import LostError
    from pylsl.util import TimeoutError as NoAnswerError
except RuntimeError:
    raise InputError(
        "pylsl is installed, but cannot load its library, liblsl. In a conda environment, run: "
        "conda install -c conda-forge liblsl. Elsewhere, get it for your system from "
        "https://github.com/sccn/liblsl/releases, and set the variable PYLSL_LIB to its file."
    ) from None

MARKER_STREAM = "motorlearn"

_SEARCH_SECONDS = 1.0
"""pylsl's own default. In under half of it, some streams may not answer."""
_SEARCHES = 5
"""A sensor's program that was started together with the game has this many to appear in."""
_ANSWER_SECONDS = 3.0
"""A stream that was found, but does not answer in this time, is given up."""
_LONGEST_OVERLAP = 0.25
"""Seconds by which a chunk's stamps may fall back. LSL counts them backwards from the moment at
which the chunk was sent, so a chunk that is sent early overlaps the one before."""
_DELIVERY_SECONDS = 0.2
"""The last markers are given this long to leave, since closing an outlet drops what it holds."""


class Stream(Device):
    """The samples of an LSL stream, with the time stamps that its sender gave them."""

    def __init__(self, name: str, tick: float | None, wanted: Sequence[str]) -> None:
        """Find the stream and subscribe to it, or say which streams there are.

        Args:
            name: Its name, or its source ID.
            tick: The unit of its stamps in seconds, or None to stamp samples as they arrive.
            wanted: The names of the interface's channels. If the stream has channels with these
                labels, they are taken, in this order.
        """
        super().__init__()
        self._name = name
        self._tick = tick
        self._wanted = wanted
        self._latest = -math.inf
        try:
            self._connect(_only_stream(name))
        except (LostError, NoAnswerError):
            raise InputError(
                "this stream was found, but does not answer. Check its program and any firewall."
            ) from None
        # If its program is restarted with the channels in another order, this one still holds.
        self._wanted = self.channels

    def _connect(self, found: pylsl.StreamInfo) -> None:
        if found.channel_format() == pylsl.cf_string:
            raise InputError("this stream carries text, as markers do. Name a stream of numbers.")
        inlet = pylsl.StreamInlet(found)
        labels = _labels(inlet.info(_ANSWER_SECONDS))
        columns = columns_of(self._wanted, labels)
        inlet.open_stream(_ANSWER_SECONDS)
        self.channels = tuple(np.array(labels, dtype=object)[columns])
        self._columns = columns
        self._found = found
        self._inlet = inlet
        self._last_heard = time.monotonic()

    def _read(self) -> list[Reading]:
        try:
            values, stamps = self._inlet.pull_chunk(WAIT_SECONDS, min_samples=1, as_numpy=True)
        except LostError:
            time.sleep(WAIT_SECONDS)
            stamps = ()
        if len(stamps):
            self._last_heard = time.monotonic()
            return list(zip(map(self._seconds, stamps), values[:, self._columns], strict=True))
        if time.monotonic() - self._last_heard > STALL_SECONDS:
            self._look_for_successor()
        return []

    def _seconds(self, stamp: float) -> float:
        """Return a sample's time. Where chunks overlap it stands still, so that none is dropped."""
        seconds = seconds_of(stamp, self._tick)
        if not 0 < self._latest - seconds < _LONGEST_OVERLAP:
            self._latest = seconds
        return self._latest

    def _look_for_successor(self) -> None:
        """Turn to a new stream of the same name from the same computer, if there is just one.

        liblsl does that itself only if the source ID is the same, and often it is not.
        """
        streams = [
            stream
            for stream in _called(self._name, pylsl.resolve_streams(_SEARCH_SECONDS))
            if stream.hostname() == self._found.hostname()
        ]
        is_back = self._inlet.samples_available()
        if len(streams) == 1 and streams[0].uid() != self._found.uid() and not is_back:
            with suppress(LostError, NoAnswerError):
                self._connect(streams[0])

    def _disconnect(self) -> None:
        self._inlet = None  # pylsl disconnects an inlet when the last reference to it goes.


class MarkerOutlet:
    """A stream of text, one sample an event, which LabRecorder saves beside the other streams."""

    def __init__(self) -> None:
        # With a steady source ID, a recorder finds the stream again when a game is resumed.
        source = f"{MARKER_STREAM}@{platform.node()}"
        self._outlet = pylsl.StreamOutlet(
            pylsl.StreamInfo(MARKER_STREAM, "Markers", 1, pylsl.IRREGULAR_RATE, "string", source)
        )

    def send(self, marker: str) -> None:
        """Send a marker, stamped now on this computer's LSL clock."""
        self._outlet.push_sample([marker])

    def close(self) -> None:
        """Withdraw the stream."""
        if self._outlet.have_consumers():
            time.sleep(_DELIVERY_SECONDS)
        del self._outlet


def _only_stream(name: str) -> pylsl.StreamInfo:
    for _ in range(_SEARCHES):
        streams = pylsl.resolve_streams(_SEARCH_SECONDS)
        if matches := _called(name, streams):
            break
    else:
        others = [_described(stream) for stream in streams if stream.name() != MARKER_STREAM]
        raise InputError(
            "no stream has this name. Start the sensor's program first, and check any firewall. "
            f"Streams found: {listed(sorted(others), most=20) or 'none'}."
        )
    if len(matches) > 1:
        raise InputError(
            f"{len(matches)} streams have this name: {listed(sorted(map(_described, matches)))}. "
            "Give a source ID in place of the name, or stop the others."
        )
    return matches[0]


def _called(name: str, streams: Sequence[pylsl.StreamInfo]) -> list[pylsl.StreamInfo]:
    return [stream for stream in streams if name in (stream.name(), stream.source_id())]


def _described(stream: pylsl.StreamInfo) -> str:
    return f"{stream.name()!r} (source ID {stream.source_id()!r}, on {stream.hostname()})"


def _labels(stream: pylsl.StreamInfo) -> list[str]:
    """Return the channels' labels, if each has one of its own."""
    labels = stream.get_channel_labels() or []
    is_complete = len(labels) == len(set(labels) - {None}) == stream.channel_count()
    return labels if is_complete else []
