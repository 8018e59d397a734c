"""Running the experiment."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from threadpoolctl import threadpool_limits

from motorlearn.bomi.datasets import interface_to_dataset
from motorlearn.bomi.game import sensors
from motorlearn.bomi.game.feed import Feed
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.options import PlayOptions
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import (
    GameFolder,
    Phase,
    played_files,
    read_segments,
    read_settings,
)
from motorlearn.bomi.reading.protocol import PROTOCOLS
from motorlearn.core.errors import InputError, require_extra
from motorlearn.core.options import checked, declarations, documented
from motorlearn.io.files import FilePath, reading
from motorlearn.io.protocols import ProtocolLike


@dataclass(frozen=True)
class Played:
    """How far a game has come.

    Attributes:
        folder: The recording, which `read` and `fit` take.
        trials: How many trials are finished.
        planned: How many the protocol has.
        score: The player's points.
        skipped: How many bad samples the sensor sent in this sitting.
        ending: What ended this sitting.
    """

    folder: Path
    trials: int
    planned: int
    score: int
    skipped: int
    ending: str

    def __str__(self) -> str:
        if not played_files(self.folder):
            return f"{self.ending} before the first sample, so nothing was recorded."
        advice = " Add `resume=True` to go on." if self.trials < self.planned else ""
        return (
            f"{self.ending}. {self.folder} holds {self.trials:,} of {self.planned:,} trials. "
            f"Score: {self.score:,}. Bad samples skipped: {self.skipped:,}.{advice}"
        )


@documented(declarations(PlayOptions).values())
def play(
    folder: FilePath,
    sensor: sensors.Sensor | FilePath = "mouse",
    protocol: ProtocolLike | None = None,
    **options: Unpack[PlayOptions],
) -> Played:
    """Run the target game in a window, and record every sample.

    The game begins with calibration, unless `interface` or the protocol gives an interface.

    Args:
        folder: A new or empty folder. Its name is the participant's.
        sensor: "mouse", "stdin", a table to replay, or any iterable of (seconds, vector). It is
            read on a thread of its own.
        protocol: A protocol, a mapping or a TOML file. By default the paper's.

    Returns:
        How far the game has come. Its `folder` is what `read` and `fit` take.

    Example:
        <!-- not run -->
        ```python
        played = ml.play("p07", "mouse", {"sessions": 1, "trials": 20})
        ml.fit(played.folder)
        ```
    """
    options = checked(PlayOptions, options)
    interface, clock, seed = options.get("interface"), options["clock"], options.get("seed")
    resume, fullscreen = options["resume"], options["fullscreen"]
    require_extra("pygame", "game", "play")
    from motorlearn.bomi.game.loop import run
    from motorlearn.bomi.game.window import Window

    if not isinstance(folder, str | PathLike):
        raise InputError(f"Give play the name of a folder to record in, not {folder!r:.60}.")
    path = Path(folder)
    plan = PROTOCOLS.read(protocol, **({} if interface is None else {"interface": interface}))
    if resume:
        plan, seed = _resumed(path, plan, seed)
    else:
        _check_unused(path)
    seed = 0 if seed is None else seed
    known = _playable_interface(plan)
    game = Game(plan, known, seed, read_segments(path, Phase.FAMILIARISATION, Phase.TRIAL))
    source = _source(sensor, clock, known.channels if known else ())

    def open_folder() -> GameFolder:
        opened = GameFolder(path, plan, seed)
        if known:
            opened.keep_interface(known)
        return opened

    if game.is_over:
        return Played(path, game.done, game.total, game.score, 0, "The game is finished")
    with Window(fullscreen, grabs_mouse=source is None) as window, threadpool_limits(1, "blas"):
        source = sensors.mouse(lambda: window.pointer, seed) if source is None else source
        feed, stop = Feed(source, known.joints if known else None), "The game was stopped"
        with closing(feed):
            run(game, feed, window, open_folder)
            if feed.has_ended and not game.is_over:
                feed.raise_any_failure()
                stop = stop if window.is_closed else "The sensor ended"
    ending = "The game is finished" if game.is_over else stop
    return Played(path, game.done, game.total, game.score, feed.skipped, ending)


def _source(sensor: Any, clock: str, channels: tuple[str, ...]) -> sensors.Sensor | None:
    """Return the sensor's samples; None for the mouse, which has to wait for the window."""
    tick = sensors.SECONDS_PER_TICK[clock]
    if isinstance(sensor, str) and sensor.casefold() in ("mouse", "stdin", "-"):
        return None if sensor.casefold() == "mouse" else sensors.standard_input(tick)
    if isinstance(sensor, str | PathLike):
        if not Path(sensor).exists():
            raise InputError(
                f"{sensor}: there is no such file. A sensor is stdin, mouse or a file."
            )
        return sensors.replay(sensor, tick, channels)
    if not isinstance(sensor, Iterable):
        raise InputError(f"A sensor must yield (seconds, vector), which {sensor!r:.60} does not.")
    return sensor


def _check_unused(folder: Path) -> None:
    with reading(folder, "a folder"):
        if played_files(folder):
            raise InputError(
                "a recording is there, and is never overwritten. Add `resume=True` to go on with "
                "the same participant, or give a new `folder`."
            )
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise InputError("something else is there. Give a new or empty `folder`.")


def _resumed(folder: Path, asked: GameProtocol, seed: int | None) -> tuple[GameProtocol, int]:
    """Return the protocol and seed of the folder's game, unless others were asked for."""
    if not played_files(folder):
        raise InputError(f"{folder}: there is no game to resume. Check the name.")
    plan, own_seed = read_settings(folder)
    if "interface" not in plan.model_fields_set:
        if next(read_segments(folder, *set(Phase) - {Phase.CALIBRATION}), None):
            raise InputError(f"{folder}: its interface.nc is missing. Copy the whole folder again.")
        if "interface" in asked.model_fields_set:
            plan = plan.replace(interface=asked.interface)
    changed = [
        name
        for name in sorted(asked.model_fields_set)
        if not _same(getattr(asked, name), getattr(plan, name))
    ] + ([] if seed in (None, own_seed) else ["seed"])
    if changed:
        raise InputError(
            f"{folder}: this game began with another setting of {changed[0]}. "
            "Leave that out to resume, or give a new `folder`."
        )
    return plan, own_seed


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, Interface):
        return interface_to_dataset(one).identical(interface_to_dataset(other))
    return bool(one == other)


def _playable_interface(protocol: GameProtocol) -> Interface | None:
    """Refuse a protocol that a person could not play. Return its interface, if it names one."""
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
    if "interface" not in protocol.model_fields_set:
        return None
    interface = protocol.interface
    if interface.mean_posture is None:
        raise InputError("This interface has no mean posture to play from. Use `calibrate`'s.")
    if not interface.is_synthetic and (side := 2 * interface.centre[0]) != protocol.screen:
        raise InputError(
            f"This interface was made for a screen of {side:g} units, not {protocol.screen:g}. "
            "Give `calibrate` the same `protocol`."
        )
    return interface
