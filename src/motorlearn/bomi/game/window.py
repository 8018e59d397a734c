"""The game's window. It shows a game and decides nothing."""

import math
import os
import signal
import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # Standard output is for the summary.

import pygame

from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.reading.played import Phase
from motorlearn.core.errors import InputError

FRAME_SECONDS = 1 / 60

_SIZE = (800, 860)
_POLL_SECONDS = 0.004
_INVISIBLE_DRIVERS = ("offscreen", "dummy")
# Okabe and Ito's orange and sky blue, as in the reports.
_BACKGROUND, _BOARD, _GRID, _TEXT = "#14181d", "#1e242b", "#46505a", "#f0f0f0"
_TARGET, _CURSOR = "#E69F00", "#56B4E9"
_INSTRUCTIONS = {
    Phase.CALIBRATION: "Move in as many ways as you can, without straining",
    Phase.FAMILIARISATION: "Move the cursor around freely",
    Phase.HOMING: "Hold the cursor in the target to begin",
    Phase.TRIAL: "Reach the target and hold still",
    Phase.REST: "Rest",
}


class Window:
    """A window, open for the length of a `with` block.

    Attributes:
        is_closed: Whether the player has closed it, or pressed Escape or Ctrl-C.
        pointer: The mouse's position, from -1 to 1 along each side.
    """

    def __init__(self, fullscreen: bool, grabs_mouse: bool) -> None:
        try:
            pygame.display.init()
            driver = pygame.display.get_driver()
            if driver in _INVISIBLE_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
                raise pygame.error("there is no display")
            height = min(_SIZE[1], int(0.9 * pygame.display.get_desktop_sizes()[0][1]))
            size = (0, 0) if fullscreen else (_SIZE[0], height)
            pygame.display.set_mode(size, pygame.FULLSCREEN if fullscreen else pygame.RESIZABLE)
        except pygame.error as error:
            pygame.quit()
            raise InputError(f"No window can be opened ({error}). Play on a desktop.") from None
        pygame.font.init()
        pygame.display.set_caption("motorlearn (Esc stops)")
        pygame.mouse.set_visible(False)
        pygame.event.set_grab(grabs_mouse)
        self.is_closed, self.pointer = False, (0.0, 0.0)
        self._due = time.perf_counter()

    def __enter__(self) -> Self:
        self._on_interrupt = None
        if threading.current_thread() is threading.main_thread():
            # A KeyboardInterrupt could strike while a trial is being saved.
            self._on_interrupt = signal.signal(signal.SIGINT, lambda *_: self.close())
        return self

    def __exit__(self, *_: object) -> None:
        _lettering.cache_clear()
        pygame.quit()
        if self._on_interrupt is not None:
            signal.signal(signal.SIGINT, self._on_interrupt)

    def close(self) -> None:
        self.is_closed = True

    def wait(self, hurry: bool = False) -> None:
        """Attend to the keyboard and mouse until the next frame is due, or in a hurry once."""
        self._due = max(0 if hurry else self._due + FRAME_SECONDS, time.perf_counter())
        while True:
            for event in pygame.event.get():
                escape = event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
                if escape or event.type == pygame.QUIT:
                    self.close()
            (x, y), (width, height) = pygame.mouse.get_pos(), pygame.display.get_window_size()
            self.pointer = (2 * x / width - 1, 1 - 2 * y / height)
            if (left := self._due - time.perf_counter()) <= 0:
                return
            time.sleep(min(left, _POLL_SECONDS))

    def show(self, game: Game, message: Sequence[str] = ()) -> None:
        """Draw a frame. The lines of a message take the place of the board."""
        surface = pygame.display.get_surface()
        assert surface is not None
        frame = _Frame(surface, game)
        if message or game.stage.phase in (Phase.CALIBRATION, Phase.REST):
            frame.notice(message or [f"{math.ceil(game.stage.limit - game.elapsed)} s"])
        else:
            frame.play()
        frame.surroundings(instruct=not message)
        pygame.display.flip()


class _Frame:
    """One picture of a game, laid out for the window's present size."""

    def __init__(self, surface: pygame.Surface, game: Game) -> None:
        self.surface, self.game = surface, game
        side = int(min(0.92 * surface.width, 0.8 * surface.height))
        self.board = pygame.Rect(0, 0, side, side).move_to(center=surface.get_rect().center)
        self.scale, self.line = side / game.protocol.screen, max(side // 20, 8)
        surface.fill(_BACKGROUND)
        surface.fill(_BOARD, self.board)

    def notice(self, lines: Sequence[str]) -> None:
        for n, text in enumerate(lines):
            y = self.board.centery + (1.2 * n - 0.5) * self.line + (self.line if n else 0)
            self._write(text, 0.8 if n else 1.6, center=(self.board.centerx, y))

    def play(self) -> None:
        game, screen = self.game, self.game.protocol.screen
        step = 10 ** math.floor(math.log10(screen / 2))
        for at in (*(step * n for n in range(math.ceil(screen / step))), screen):
            pygame.draw.line(self.surface, _GRID, self._pixel(at, 0), self._pixel(at, screen))
            pygame.draw.line(self.surface, _GRID, self._pixel(0, at), self._pixel(screen, at))
        if game.hold and game.stage.target:
            centre = self._pixel(*game.stage.target)
            radius = min(game.protocol.target_radius, screen) * self.scale
            pygame.draw.aacircle(self.surface, _TARGET, centre, radius, 3)
            pygame.draw.aacircle(self.surface, _TARGET, centre, radius * game.hold.share)
        if game.cursor:
            x, y = (min(max(at, 0), screen) for at in game.cursor)
            ring = 0 if (x, y) == game.cursor else 2  # Hollow where it is really off the screen.
            pygame.draw.aacircle(self.surface, _CURSOR, self._pixel(x, y), self.line / 4, ring)

    def surroundings(self, instruct: bool) -> None:
        game, board, gap = self.game, self.board, self.line // 2
        heading, share = "", game.done / game.total
        if not game.is_over:
            stage, protocol = game.stage, game.protocol
            heading = f"Session {stage.session} of {protocol.sessions}"
            if stage.phase in (Phase.CALIBRATION, Phase.FAMILIARISATION):
                heading, share = stage.phase.capitalize(), game.elapsed / stage.limit
            elif stage.phase == Phase.REST:
                heading += " is next"
            else:
                heading += f", trial {(stage.trial - 1) % protocol.trials + 1} of {protocol.trials}"
            if instruct:
                below = (board.centerx, board.bottom + 2.4 * gap)
                self._write(_INSTRUCTIONS[stage.phase], 0.9, midtop=below)
        self._write(heading, 1, bottomleft=(board.left, board.top - gap))
        self._write(f"Score {game.score:,}", 1, bottomright=(board.right, board.top - gap))
        bar = pygame.Rect(board.left, board.bottom + gap, board.width, gap // 2)
        self.surface.fill(_GRID, bar)
        self.surface.fill(_TEXT, bar.move_to(width=round(bar.width * share)))

    def _pixel(self, x: float, y: float) -> tuple[float, float]:
        return self.board.left + x * self.scale, self.board.bottom - y * self.scale

    def _write(self, text: str, size: float, **place: tuple[float, float]) -> None:
        letters = _lettering(text, round(size * self.line))
        self.surface.blit(letters, letters.get_rect(**place))


@lru_cache(maxsize=32)
def _lettering(text: str, size: int) -> pygame.Surface:
    return pygame.font.Font(None, size).render(text, True, _TEXT)
