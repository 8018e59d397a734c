"""The game's window. It shows a game and decides nothing."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Sequence
from statistics import median
from typing import Self

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # Standard output is for the summary.

import pygame

from motorlearn.bomi.game.frame import draw_frame, forget_lettering
from motorlearn.bomi.game.rules import Game
from motorlearn.core.errors import InputError

FRAME_SECONDS = 1 / 60

_WIDTH_TO_HEIGHT = 0.93
_SHARE_OF_DESKTOP = 0.8
"""The window's height, which leaves room for its title and the task bar."""
_LEAD_SECONDS = 0.005
"""With vsync, a frame is to be ready this long before the screen takes it.

A judgement: less would show fresher samples, but miss more refreshes.
"""
_TRIAL_FRAMES = 7
"""Vsync is tried on so many blank frames: enough to outvote a hiccup, too few to be noticed."""
_TOLERANCE_SECONDS = 0.001
_POLL_SECONDS = 0.004
"""The pointer is read several times a frame, since the mouse as a sensor is sampled that often."""
_INVISIBLE_DRIVERS = ("offscreen", "dummy")


class Window:
    """A window, open for the length of a `with` block.

    Attributes:
        is_closed: Whether the player has closed it, or pressed Escape or Ctrl-C.
        pointer: The mouse's position, from -1 to 1 along each side.
    """

    def __init__(self, fullscreen: bool, grabs_mouse: bool) -> None:
        _check_pygame_ce()
        try:
            self._has_vsync = _open_display(fullscreen)
        except pygame.error as error:
            pygame.quit()
            raise InputError(f"No window can be opened ({error}). Play on a desktop.") from None
        pygame.font.init()
        pygame.display.set_caption("motorlearn (Esc stops)")
        pygame.mouse.set_visible(False)
        pygame.event.set_grab(grabs_mouse)
        self.is_closed = False
        self.pointer = (0.0, 0.0)
        self._frame_seconds = _whole_refreshes() if self._has_vsync else FRAME_SECONDS
        self._frame_due = time.perf_counter()

    def __enter__(self) -> Self:
        self._earlier_handler = None
        if threading.current_thread() is threading.main_thread():
            # A KeyboardInterrupt could strike while a trial is being saved.
            self._earlier_handler = signal.signal(signal.SIGINT, lambda *_: self.close())
        return self

    def __exit__(self, *_: object) -> None:
        forget_lettering()
        pygame.quit()
        if self._earlier_handler is not None:
            signal.signal(signal.SIGINT, self._earlier_handler)

    def close(self) -> None:
        """Ask the game to stop. The window itself stays until its block ends."""
        self.is_closed = True

    def show(self, game: Game, message: Sequence[str] = ()) -> None:
        """Draw a frame. The lines of a message take the place of the board."""
        surface = pygame.display.get_surface()
        assert surface is not None
        draw_frame(surface, game, message)
        drawn = time.perf_counter()
        pygame.display.flip()
        if self._has_vsync:
            # Samples grow old while a frame waits for the screen, so the next is begun later.
            self._frame_due += max(time.perf_counter() - drawn - _LEAD_SECONDS, 0)

    def await_frame(self, hurry: bool = False) -> None:
        """Attend to the keyboard and mouse until the next frame is due, or in a hurry just once."""
        now = time.perf_counter()
        # A late frame is not made up for by a burst of early ones.
        self._frame_due = now if hurry else max(self._frame_due + self._frame_seconds, now)
        self._read_input()
        while (seconds_left := self._frame_due - time.perf_counter()) > 0:
            time.sleep(min(seconds_left, _POLL_SECONDS))
            self._read_input()

    def _read_input(self) -> None:
        for event in pygame.event.get():
            is_escape = event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
            if is_escape or event.type == pygame.QUIT:
                self.close()
        x, y = pygame.mouse.get_pos()
        width, height = pygame.display.get_window_size()
        self.pointer = (2 * x / width - 1, 1 - 2 * y / height)


def _check_pygame_ce() -> None:
    """Refuse plain pygame, which is imported by the same name but lacks what we draw with."""
    if not getattr(pygame, "IS_CE", False):
        # The two share their files, so removing only one would leave the other broken.
        raise InputError(
            "play needs pygame-ce, but plain pygame is installed in its place. Run: "
            "python -m pip uninstall pygame pygame-ce, and then: python -m pip install pygame-ce"
        )


def _open_display(fullscreen: bool) -> bool:
    """Open the window, and return whether its frames wait for the screen's refresh (vsync)."""
    # Otherwise Windows stretches and blurs the picture on a scaled screen. Others ignore this.
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    pygame.display.init()
    # Without a screen, SDL falls back on a driver that shows nothing. That must be asked for.
    if pygame.display.get_driver() in _INVISIBLE_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
        raise pygame.error("there is no display")
    _, desktop_height = pygame.display.get_desktop_sizes()[0]
    height = int(_SHARE_OF_DESKTOP * desktop_height)
    size = (0, 0) if fullscreen else (int(_WIDTH_TO_HEIGHT * height), height)
    flags = pygame.FULLSCREEN if fullscreen else pygame.RESIZABLE
    if _opens_with_vsync(size, flags) and _keeps_pace():
        return True
    pygame.display.quit()
    pygame.display.init()
    pygame.display.set_mode(size, flags)
    return False


def _opens_with_vsync(size: tuple[int, int], flags: int) -> bool:
    # pygame warns if there is only a software renderer, which can do no more than imitate vsync.
    with warnings.catch_warnings(record=True, action="always") as complaints:
        try:
            pygame.display.set_mode(size, flags, vsync=1)
        except pygame.error:
            return False
    return not complaints


def _keeps_pace() -> bool:
    """Try whether frames reach the screen within their lead. If not, vsync would halve the rate."""
    waits = []
    for _ in range(_TRIAL_FRAMES):
        time.sleep(_whole_refreshes() - _LEAD_SECONDS)
        drawn = time.perf_counter()
        pygame.display.flip()
        waits.append(time.perf_counter() - drawn)
    return median(waits) < _LEAD_SECONDS + _TOLERANCE_SECONDS


def _whole_refreshes() -> float:
    """Return the seconds that a frame lasts with vsync: the most refreshes that fit in a usual one.

    SDL gives 59.94 Hz as 59, and an unknown rate as 0. To err fast is safe, since the screen then
    sets the pace.
    """
    rate = (pygame.display.get_current_refresh_rate() or 1 / FRAME_SECONDS) + 1
    return max(int(FRAME_SECONDS * rate), 1) / rate
