"""A sensor that prints lines of numbers on a serial port, as an Arduino does."""

import re
import time
from contextlib import suppress

import serial
from serial.tools.list_ports import comports

from motorlearn.bomi.game.device import WAIT_SECONDS, Device
from motorlearn.bomi.game.sensors import LONGEST_LINE, UNREADABLE, Reading, reading_of
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed

_LINE_END = re.compile(rb"[\r\n]")
_MID_LINE_SECONDS = 0.02
"""A port that is silent for this long is between lines. USB adapters hold bytes back for 16 ms."""


class SerialPort(Device):
    """The lines of a serial port, which are those that `sensors.reading_of` takes."""

    def __init__(self, name: str, baud: int, tick: float | None) -> None:
        """Open the port, or say why that cannot be done and which ports there are."""
        super().__init__()
        self._name = name
        self._baud = baud
        self._tick = tick
        self._port: serial.Serial | None = None
        self._connect()

    def _connect(self) -> None:
        try:
            self._port = serial.serial_for_url(
                self._name, self._baud, timeout=WAIT_SECONDS, exclusive=True
            )
            time.sleep(_MID_LINE_SECONDS)
            # The tail of a line can pass for a whole one: "5 46" for "45 46".
            self._began_mid_line = self._port.in_waiting > 0
        except Exception as error:  # Each system, and each kind of port, has errors of its own.
            self._disconnect()
            ports = listed(sorted(port.device for port in comports())) or "none"
            raise InputError(
                f"this port cannot be opened ({error}). Check that the sensor is plugged in, that "
                f"you may use the port, and that no other program has it. Ports here: {ports}."
            ) from None
        self._unfinished = b""

    def _read(self) -> list[Reading]:
        if self._port is None:
            time.sleep(WAIT_SECONDS)
            with suppress(InputError):
                self._connect()
            return []
        try:
            # All that waits is taken at once. Line by line, pyserial would ask for each byte.
            received = self._port.read(self._port.in_waiting or 1)
        except OSError:
            self._disconnect()
            return [UNREADABLE] if self._unfinished.strip() else []
        *lines, self._unfinished = _LINE_END.split(self._unfinished + received)
        if lines and self._began_mid_line:
            self._began_mid_line = False
            del lines[0]
        readings = [
            reading_of(line.decode("utf-8-sig", "replace"), self._tick)
            for line in lines
            if line.strip()
        ]
        if len(self._unfinished) > LONGEST_LINE:
            self._unfinished = b""
            self._began_mid_line = True
            readings.append(UNREADABLE)
        return readings

    def _disconnect(self) -> None:
        if self._port is not None:
            with suppress(OSError):
                self._port.close()
        self._port = None
