"""The loop that joins the sensor, the rules, the window and the disk."""

import time
from collections.abc import Callable, Sequence

from motorlearn.bomi.calibration import calibration
from motorlearn.bomi.game.events import Events
from motorlearn.bomi.game.feed import Feed
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.game.window import Window
from motorlearn.bomi.reading.played import GameFolder, Phase, Segment
from motorlearn.core.progress import note
from motorlearn.io.files import located

_FAREWELL_SECONDS = 1.0


def run_game(
    game: Game, feed: Feed, window: Window, events: Events, open_folder: Callable[[], GameFolder]
) -> None:
    """Play until the game, the sensor or the window ends. Whatever ends it, what came is saved.

    The folder is opened at the first good sample, so that a wrong sensor leaves nothing behind.
    """
    _await_first_sample(game, feed, window)
    if not feed.has_samples:
        return
    folder = open_folder()
    unsaved: list[Segment] = []

    def keep(ended: Segment | None) -> None:
        """Take a stage as soon as it ends, so that an error cannot lose it."""
        if ended:
            unsaved.append(ended)
            events.stage_ends(ended)

    try:
        while not (game.is_over or feed.has_ended or window.is_closed):
            _play_waiting_samples(game, feed, events, keep)
            # The picture comes first, so that the disk never holds back the next target.
            window.show(game, _message(game, feed))
            is_behind = bool(unsaved) and feed.has_samples
            while unsaved:
                _save(unsaved.pop(0), game, folder, feed.channels)
            window.await_frame(hurry=is_behind)
        if not game.is_over:
            for sample in feed.take():  # Never shown, so they are kept but finish nothing.
                game.record(sample.time, sample.posture, sample.skipped)
    finally:
        keep(game.interrupt())
        for segment in unsaved:
            _save(segment, game, folder, feed.channels)
        events.sitting_ends(is_finished=game.is_over)
    if game.is_over:
        _linger(window)


def _await_first_sample(game: Game, feed: Feed, window: Window) -> None:
    while not (feed.has_samples or feed.has_ended or window.is_closed):
        lines = ["Waiting for the sensor", *_bad_sample_lines(feed)]
        if feed.skipped:
            lines.append("It must send numbers. On a serial port, check the baud rate.")
        window.show(game, lines)
        window.await_frame()


def _linger(window: Window) -> None:
    """Leave the last frame up for long enough to be read."""
    deadline = time.monotonic() + _FAREWELL_SECONDS
    while not window.is_closed and time.monotonic() < deadline:
        window.await_frame()


def _play_waiting_samples(
    game: Game, feed: Feed, events: Events, keep: Callable[[Segment | None], None]
) -> None:
    """Play up to the end of a stage at most, since the next may need what saving that one makes."""

    def pause() -> None:
        keep(game.pause())
        events.pause()

    for sample in feed.take():
        if sample.follows_break:
            pause()
        events.go_on(sample.time)
        if not game.has_stage_begun:
            events.stage_begins(game.stage, sample.time)
        if ended := game.advance(sample.time, sample.posture, sample.skipped):
            keep(ended)
            return
    if feed.is_silent:
        pause()


def _message(game: Game, feed: Feed) -> list[str]:
    """Return the lines to show in place of the board, if any."""
    if game.is_over:
        return ["Finished", "Thank you"]
    if feed.is_silent:
        reason = "The sensor is silent. The game goes on when it is back."
        return ["Paused", reason, *_bad_sample_lines(feed)]
    return []


def _bad_sample_lines(feed: Feed) -> list[str]:
    return [f"Bad samples so far: {feed.skipped:,}"] if feed.skipped else []


def _save(segment: Segment, game: Game, folder: GameFolder, channels: Sequence[str]) -> None:
    """Save a stage and report it. A finished calibration also gives the game its interface."""
    folder.add(segment)
    if segment.completes(Phase.CALIBRATION):
        _calibrate(segment, game, folder, channels)
    elif segment.stage.phase == Phase.TRIAL:
        seconds = segment.time[-1] - segment.time[0]
        note(
            f"Trial {segment.stage.trial} of {game.trials_planned}: "
            f"{segment.outcome} after {seconds:.1f} s."
        )


def _calibrate(
    free_movement: Segment, game: Game, folder: GameFolder, channels: Sequence[str]
) -> None:
    with located("Calibration"):
        made = calibration(free_movement.posture, game.protocol.screen, channels=channels)
    folder.keep_interface(made.interface)
    game.interface = made.interface
    note(f"Calibrated on {len(made.cursor):,} postures of {made.interface.joints} channels.")
    for caution in made.cautions:
        note(f"Caution: {caution}")
