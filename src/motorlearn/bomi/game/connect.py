"""From the name that a user gives a sensor to its readings."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path

from motorlearn.bomi.game import sensors
from motorlearn.bomi.game.device import Device
from motorlearn.bomi.options import PlayOptions
from motorlearn.core.errors import InputError, require_extra
from motorlearn.io.files import located

_DEVICES = {"serial": "serial:COM3 or serial:/dev/ttyACM0", "lsl": "lsl:Glove"}
"""The prefixes that name a device, each with an example."""


def open_sensor(
    sensor: object, options: PlayOptions, channels: Sequence[str], in_use: ExitStack
) -> sensors.Sensor | None:
    """Return what a sensor will yield; or None for the mouse, which has to wait for the window.

    Args:
        sensor: As `play` takes it.
        options: Those of `play`.
        channels: The names of the interface's channels, if there is one yet.
        in_use: It is given whatever must be closed after the game.
    """
    tick = sensors.SECONDS_PER_TICK[options["clock"]]
    if _device_kind(sensor):
        return in_use.enter_context(closing(_device(str(sensor), options["baud"], tick, channels)))
    if isinstance(sensor, str) and sensor.casefold() == "mouse":
        return None
    if isinstance(sensor, str) and sensor.casefold() in ("stdin", "-"):
        return sensors.standard_input(tick)
    if isinstance(sensor, str | PathLike):
        if not Path(sensor).exists() or Path(sensor).is_char_device():  # Such as a bare port.
            raise InputError(
                f"{sensor}: there is no such file to replay. "
                "A sensor is serial:PORT, lsl:NAME, stdin, mouse or a file."
            )
        return sensors.replay(sensor, tick, channels)
    if not isinstance(sensor, Iterable):
        raise InputError(f"A sensor must yield (seconds, vector), which {sensor!r:.60} does not.")
    return sensor


def open_markers(
    sensor: object, options: PlayOptions, in_use: ExitStack
) -> Callable[[str], None] | None:
    """Return what sends a marker, or None. Only a game that asks for LSL touches the network."""
    if not (options["markers"] or _device_kind(sensor) == "lsl"):
        return None
    require_extra("pylsl", "sensors", "Lab Streaming Layer")
    from motorlearn.bomi.game.lsl import MarkerOutlet

    return in_use.enter_context(closing(MarkerOutlet())).send


def _device_kind(sensor: object) -> str | None:
    if not isinstance(sensor, str):
        return None
    kind = sensor.partition(":")[0].casefold()
    return kind if kind in _DEVICES else None


def _device(sensor: str, baud: int, tick: float | None, channels: Sequence[str]) -> Device:
    """Connect to a device. Its module is imported only now, because its library is an extra."""
    kind, _, name = (part.strip() for part in sensor.partition(":"))
    kind = kind.casefold()
    with located(sensor):
        if not name:
            raise InputError(f"say which, as in {_DEVICES[kind]}.")
        if kind == "serial":
            require_extra("serial", "sensors", "a serial port")
            from motorlearn.bomi.game.serial_port import SerialPort

            return SerialPort(name, baud, tick)
        from motorlearn.bomi.game.lsl import Stream

        return Stream(name, tick, channels)
