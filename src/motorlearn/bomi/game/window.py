"""The game's window. It shows a game and decides nothing."""

import os
import signal
import threading
import time
from collections.abc import Sequence
from typing import Self

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # Standard output is for the summary.

import pygame

from motorlearn.bomi.game.frame import draw_frame, forget_lettering
from motorlearn.bomi.game.rules import Game
from motorlearn.core.errors import InputError

FRAME_SECONDS = 1 / 60

_WIDTH = 800
_HEIGHT = 860
_MOST_OF_DESKTOP = 0.9
"""On a small screen, the window leaves room for its title and the task bar."""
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
        try:
            _open_display(fullscreen)
        except pygame.error as error:
            pygame.quit()
            raise InputError(f"No window can be opened ({error}). Play on a desktop.") from None
        pygame.font.init()
        pygame.display.set_caption("motorlearn (Esc stops)")
        pygame.mouse.set_visible(False)
        pygame.event.set_grab(grabs_mouse)
        self.is_closed = False
        self.pointer = (0.0, 0.0)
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
        pygame.display.flip()

    def await_frame(self, hurry: bool = False) -> None:
        """Attend to the keyboard and mouse until the next frame is due, or in a hurry just once."""
        now = time.perf_counter()
        # A late frame is not made up for by a burst of early ones.
        self._frame_due = now if hurry else max(self._frame_due + FRAME_SECONDS, now)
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


def _open_display(fullscreen: bool) -> None:
    pygame.display.init()
    # Without a screen, SDL falls back on a driver that shows nothing. That must be asked for.
    if pygame.display.get_driver() in _INVISIBLE_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
        raise pygame.error("there is no display")
    if fullscreen:
        pygame.display.set_mode((0, 0), pygame.FULLSCREEN)
    else:
        _, desktop_height = pygame.display.get_desktop_sizes()[0]
        height = min(_HEIGHT, int(_MOST_OF_DESKTOP * desktop_height))
        pygame.display.set_mode((_WIDTH, height), pygame.RESIZABLE)
