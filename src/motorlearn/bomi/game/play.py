"""Running the experiment."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Unpack

from threadpoolctl import threadpool_limits

from motorlearn.bomi.game import sensors
from motorlearn.bomi.game.checks import (
    check_playable,
    check_unused,
    given_interface,
    settings_to_resume,
)
from motorlearn.bomi.game.connect import open_markers, open_sensor
from motorlearn.bomi.game.events import Events
from motorlearn.bomi.game.feed import Feed
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.options import PlayOptions
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import GameFolder, Phase, played_files, read_segments
from motorlearn.bomi.reading.protocol import PROTOCOLS
from motorlearn.core.errors import InputError, require_extra
from motorlearn.core.options import checked, declarations, documented
from motorlearn.io.files import FilePath
from motorlearn.io.protocols import ProtocolLike

_FINISHED = "The game is finished"
_STOPPED = "The game was stopped"
_SENSOR_ENDED = "The sensor ended"


@dataclass(frozen=True)
class GameProgress:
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
) -> GameProgress:
    """Run the target game in a window, and record every sample.

    The game begins with calibration, unless `interface` or the protocol gives an interface.

    Args:
        folder: A new or empty folder. Its name is the participant's.
        sensor: "serial:PORT", "lsl:NAME", "mouse", "stdin", a table to replay, or any iterable
            of (seconds, vector). It is read on a thread of its own.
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
    require_extra("pygame", "game", "play")
    if not isinstance(folder, str | PathLike):
        raise InputError(f"Give play the name of a folder to record in, not {folder!r:.60}.")
    folder = Path(folder)
    protocol, seed = _protocol_and_seed(folder, protocol, options)
    check_playable(protocol)
    interface = given_interface(protocol)
    earlier = read_segments(folder, Phase.FAMILIARISATION, Phase.TRIAL)
    game = Game(protocol, interface, seed, earlier)
    if game.is_over:
        return _played(folder, game, skipped=0, ending=_FINISHED)
    return _sitting(folder, game, sensor, seed, options)


def _protocol_and_seed(
    folder: Path, source: ProtocolLike | None, options: PlayOptions
) -> tuple[GameProtocol, int]:
    changes = {"interface": options["interface"]} if "interface" in options else {}
    protocol = PROTOCOLS.read(source, **changes)
    if options["resume"]:
        return settings_to_resume(folder, protocol, options.get("seed"))
    check_unused(folder)
    return protocol, options.get("seed", 0)


def _sitting(
    folder: Path, game: Game, sensor: object, seed: int, options: PlayOptions
) -> GameProgress:
    """Open the window, and play for as long as the game, the sensor and the player last."""
    # Imported here, because pygame is an extra.
    from motorlearn.bomi.game.loop import run_game
    from motorlearn.bomi.game.window import Window

    channels = game.interface.channels if game.interface else ()
    width = game.interface.joints if game.interface else None
    with ExitStack() as in_use:
        # BLAS is held to one thread, since its own would compete with the sensor's and the game's.
        in_use.enter_context(threadpool_limits(1, "blas"))
        # The markers come first, to give a recorder time to find them.
        events = Events(open_markers(sensor, options, in_use))
        readings = open_sensor(sensor, options, channels, in_use)
        if readings is None:
            window = in_use.enter_context(Window(options["fullscreen"], grabs_mouse=True))
            mouse = sensors.mouse(lambda: window.pointer, seed)
            feed = in_use.enter_context(closing(Feed(mouse, width)))
        else:
            # Reading begins at once, or a port's small buffer would overflow as the window opens.
            feed = in_use.enter_context(closing(Feed(readings, width)))
            window = in_use.enter_context(Window(options["fullscreen"], grabs_mouse=False))
        run_game(game, feed, window, events, partial(_opened_folder, folder, game, seed))
        if game.is_over:
            ending = _FINISHED
        elif feed.has_ended:
            feed.raise_any_failure()
            ending = _STOPPED if window.is_closed else _SENSOR_ENDED
        else:
            ending = _STOPPED
    return _played(folder, game, feed.skipped, ending)


def _opened_folder(folder: Path, game: Game, seed: int) -> GameFolder:
    opened = GameFolder(folder, game.protocol, seed)
    if game.interface:
        opened.keep_interface(game.interface)
    return opened


def _played(folder: Path, game: Game, skipped: int, ending: str) -> GameProgress:
    return GameProgress(folder, game.trials_done, game.trials_planned, game.score, skipped, ending)
