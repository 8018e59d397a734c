"""What must hold before a window opens: of the folder, of a game to resume, and of the protocol."""

from pathlib import Path

from motorlearn.bomi.datasets import interface_to_dataset
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import (
    Phase,
    drafts_in,
    played_files,
    read_segments,
    read_settings,
)
from motorlearn.core.errors import InputError
from motorlearn.io.files import reading


def given_interface(protocol: GameProtocol) -> Interface | None:
    """Return the interface that a protocol names. Its synthetic default is only for models."""
    return protocol.interface if "interface" in protocol.model_fields_set else None


def check_unused(folder: Path) -> None:
    """Refuse a folder that holds anything but the draft of a game that was killed as it began."""
    with reading(folder, "a folder"):
        if played_files(folder):
            raise InputError(
                "a recording is there, and is never overwritten. Add `resume=True` to go on with "
                "the same participant, or give a new `folder`."
            )
        if folder.is_file() or (folder.exists() and set(folder.iterdir()) - set(drafts_in(folder))):
            raise InputError("something else is there. Give a new or empty `folder`.")


def settings_to_resume(
    folder: Path, asked: GameProtocol, asked_seed: int | None
) -> tuple[GameProtocol, int]:
    """Return the protocol and the seed of a folder's game, and refuse to change either.

    Args:
        folder: The game so far.
        asked: The protocol that was given this time. Only the settings that it names count.
        asked_seed: The seed that was given this time, if any.
    """
    if not played_files(folder):
        raise InputError(f"{folder}: there is no game to resume. Check the name.")
    protocol, seed = read_settings(folder)
    if given_interface(protocol) is None:
        after_calibration = [phase for phase in Phase if phase != Phase.CALIBRATION]
        if any(read_segments(folder, *after_calibration)):
            raise InputError(f"{folder}: its interface.nc is missing. Copy the whole folder again.")
        # Its calibration failed or was cut short, so it may still take any interface.
        if given_interface(asked) is not None:
            protocol = protocol.replace(interface=asked.interface)
    changed = [
        name
        for name in sorted(asked.model_fields_set)
        if name != "reference"  # Only simulations use it, so a game does not keep it.
        and not _is_same_setting(getattr(asked, name), getattr(protocol, name))
    ]
    if asked_seed not in (None, seed):
        changed.append("seed")
    if changed:
        raise InputError(
            f"{folder}: this game began with another setting of {changed[0]}. "
            "Leave that out to resume, or give a new `folder`."
        )
    return protocol, seed


def check_playable(protocol: GameProtocol) -> None:
    """Refuse a protocol that a model could be run on, but that a person could not play."""
    if protocol.recorded is not None:
        raise InputError("play draws its own targets. Give a protocol, not a recording's trials.")
    for x, y in (*protocol.targets, protocol.start):
        if not (0 <= x <= protocol.screen and 0 <= y <= protocol.screen):
            raise InputError(
                f"({x:g}, {y:g}) is off the screen, which runs from 0 to {protocol.screen:g}. "
                "Change the protocol's targets, start or screen."
            )
    if protocol.time_limit <= protocol.hold_time:
        raise InputError("time_limit leaves no time to hold a target. Set it above hold_time.")
    interface = given_interface(protocol)
    if interface is not None:
        _check_interface(interface, protocol.screen)


def _check_interface(interface: Interface, screen: float) -> None:
    if interface.mean_posture is None:
        raise InputError("This interface has no mean posture to play from. Use `calibrate`'s.")
    calibrated_screen = 2 * interface.centre[0]
    if not interface.is_synthetic and calibrated_screen != screen:
        raise InputError(
            f"This interface was made for a screen of {calibrated_screen:g} units, not {screen:g}. "
            "Give `calibrate` the same `protocol`."
        )


def _is_same_setting(one: object, other: object) -> bool:
    if isinstance(one, Interface) and isinstance(other, Interface):
        return interface_to_dataset(one).identical(interface_to_dataset(other))
    return one == other
