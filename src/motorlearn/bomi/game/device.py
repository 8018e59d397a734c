"""What the sensors that can be unplugged have in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator

from motorlearn.bomi.game.sensors import Reading

WAIT_SECONDS = 0.1
"""A device waits this long for a sample, and then sees whether the game has ended."""


class Device(ABC):
    """A sensor that we connect to ourselves. It never ends: if it is lost, it is looked for again.

    Meanwhile it yields nothing, so the game pauses as it does for any silent sensor.

    Attributes:
        channels: The names of its channels, if it gives any.
    """

    channels: tuple[str, ...] = ()

    def __init__(self) -> None:
        self._is_closed = False
        # It is read on the feed's thread, but closed on the game's.
        self._in_use = threading.Lock()

    def __iter__(self) -> Iterator[Reading]:
        while True:
            with self._in_use:
                if self._is_closed:
                    return
                readings = self._read()
            yield from readings

    def close(self) -> None:
        """Let go of the device, so that another program or game can have it."""
        self._is_closed = True
        with self._in_use:
            self._disconnect()

    @abstractmethod
    def _read(self) -> list[Reading]:
        """Wait briefly, and return all that has come. If the device is lost, look for it once."""

    @abstractmethod
    def _disconnect(self) -> None:
        """Drop the connection, if there is one."""
