"""The loop that joins the sensor, the rules, the window and the disk."""

import time
from collections.abc import Callable, Sequence

from motorlearn.bomi.calibration import calibration
from motorlearn.bomi.game.feed import Feed
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.game.window import Window
from motorlearn.bomi.reading.played import GameFolder, Phase, Segment
from motorlearn.core.progress import note
from motorlearn.io.files import located

_FAREWELL_SECONDS = 1.0


def run(game: Game, feed: Feed, window: Window, open_folder: Callable[[], GameFolder]) -> None:
    """Play until the game, the sensor or the window ends. Whatever ends it, what came is saved.

    The folder is opened at the first good sample, so that a wrong sensor leaves nothing behind.
    """
    while not (feed.is_waiting or feed.has_ended or window.is_closed):
        window.show(game, ["Waiting for the sensor", *_skipped(feed)])
        window.wait()
    if not feed.is_waiting:
        return
    folder = open_folder()
    ended: list[Segment] = []
    try:
        while not (game.is_over or feed.has_ended or window.is_closed):
            _advance(game, feed, ended)
            # The picture comes first, so that the disk never holds back the next target.
            window.show(game, _message(game, feed))
            hurry = bool(ended) and feed.is_waiting
            while ended:
                _keep(ended.pop(0), game, folder)
            window.wait(hurry)
        if not game.is_over:
            for sample in feed.take():  # Never shown, so they are kept but finish nothing.
                game.record(sample.time, sample.posture, sample.skipped)
    finally:
        for segment in filter(None, [*ended, game.interrupt()]):
            _keep(segment, game, folder)
    leave = time.monotonic() + _FAREWELL_SECONDS
    while game.is_over and not window.is_closed and time.monotonic() < leave:
        window.wait()


def _advance(game: Game, feed: Feed, ended: list[Segment]) -> None:
    """Play the waiting samples, but only up to a stage's end, which is saved before any more."""
    for sample in feed.take():
        if sample.follows_break and (segment := game.pause()):
            ended.append(segment)
        if segment := game.advance(sample.time, sample.posture, sample.skipped):
            ended.append(segment)
        if ended:
            return
    if feed.is_silent and (segment := game.pause()):
        ended.append(segment)


def _message(game: Game, feed: Feed) -> Sequence[str]:
    if game.is_over:
        return ["Finished", "Thank you"]
    if feed.is_silent:
        return [
            "Paused",
            "The sensor is silent. The game goes on when it is back.",
            *_skipped(feed),
        ]
    return []


def _skipped(feed: Feed) -> list[str]:
    return [f"Bad samples so far: {feed.skipped:,}"] if feed.skipped else []


def _keep(segment: Segment, game: Game, folder: GameFolder) -> None:
    folder.add(segment)
    stage = segment.stage
    if segment.completes(Phase.CALIBRATION):
        with located("Calibration"):
            made = calibration(segment.posture, game.protocol.screen)
        folder.keep_interface(made.interface)
        game.interface = made.interface
        note(f"Calibrated on {len(made.cursor):,} postures of {made.interface.joints} channels.")
        for caution in made.cautions:
            note(f"Caution: {caution}")
    elif stage.phase == Phase.TRIAL:
        seconds = segment.time[-1] - segment.time[0]
        note(f"Trial {stage.trial} of {game.total}: {segment.outcome} after {seconds:.1f} s.")
