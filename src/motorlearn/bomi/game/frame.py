"""One picture of the game: a square board, with a heading above it and a progress bar below.

Sizes are shares of the board's side, chosen by eye, so the picture scales with its window.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import pygame

from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.reading.played import Phase

_BACKGROUND = "#14181d"
_BOARD = "#1e242b"
_GRID = "#46505a"
_TEXT = "#f0f0f0"
# Okabe and Ito's orange and sky blue, as in the reports.
_TARGET = "#E69F00"
_CURSOR = "#56B4E9"
_FILLED = 0
"""To pygame, a circle with a line of no width is a disc."""

_INSTRUCTIONS = {
    Phase.CALIBRATION: "Move in as many ways as you can, without straining",
    Phase.FAMILIARISATION: "Move the cursor around freely",
    Phase.HOMING: "Hold the cursor in the target to begin",
    Phase.TRIAL: "Reach the target and hold still",
    Phase.REST: "Rest",
}
_FREE_MOVEMENT = (Phase.CALIBRATION, Phase.FAMILIARISATION)


def draw_frame(surface: pygame.Surface, game: Game, message: Sequence[str]) -> None:
    """Draw a game as it stands, or a message in the place of its board. One that is over needs one.

    Args:
        surface: The whole window.
        game: What to draw.
        message: A headline and any further lines, or nothing.
    """
    frame = _Frame(surface, game)
    if message:
        frame.draw_notice(message)
    else:
        if game.stage.phase in (Phase.CALIBRATION, Phase.REST):
            frame.draw_notice([f"{math.ceil(game.stage.limit - game.elapsed)} s"])
        else:
            frame.draw_grid()
            frame.draw_target()
            frame.draw_cursor()
        frame.draw_instruction()
    frame.draw_heading()
    frame.draw_progress()


def forget_lettering() -> None:
    """Let go of the text that has been rendered, before pygame shuts down."""
    _lettering.cache_clear()


class _Frame:
    """A blank board, laid out for the window's present size, and what can be drawn on it."""

    def __init__(self, surface: pygame.Surface, game: Game) -> None:
        self._surface = surface
        self._game = game
        side = int(min(0.92 * surface.get_width(), 0.8 * surface.get_height()))
        self._board = pygame.Rect(0, 0, side, side).move_to(center=surface.get_rect().center)
        self._pixels_a_unit = side / game.protocol.screen
        self._line_height = max(side // 20, 8)
        self._gap = self._line_height // 2
        surface.fill(_BACKGROUND)
        surface.fill(_BOARD, self._board)

    def draw_notice(self, lines: Sequence[str]) -> None:
        headline, *details = lines
        x, middle = self._board.center
        self._write(headline, size=1.6, center=(x, middle - 0.5 * self._line_height))
        for number, text in enumerate(details, 1):
            y = middle + (1.2 * number + 0.5) * self._line_height
            self._write(text, size=0.8, center=(x, y))

    def draw_grid(self) -> None:
        screen = self._game.protocol.screen
        step = 10 ** math.floor(math.log10(screen / 2))  # So there are 2 to 20 squares a side.
        places = [step * number for number in range(math.ceil(screen / step))]
        for place in (*places, screen):
            pygame.draw.line(
                self._surface, _GRID, self._pixel(place, 0), self._pixel(place, screen)
            )
            pygame.draw.line(
                self._surface, _GRID, self._pixel(0, place), self._pixel(screen, place)
            )

    def draw_target(self) -> None:
        """Draw any target as a ring, which fills from its centre while it is held."""
        game = self._game
        if not (game.hold and game.stage.target):
            return
        centre = self._pixel(*game.stage.target)
        radius = min(game.protocol.target_radius, game.protocol.screen) * self._pixels_a_unit
        pygame.draw.aacircle(self._surface, _TARGET, centre, radius, width=3)
        pygame.draw.aacircle(self._surface, _TARGET, centre, radius * game.hold.progress, _FILLED)

    def draw_cursor(self) -> None:
        """Draw the cursor as a dot, or as a ring at the edge if it is really off the screen."""
        cursor = self._game.cursor
        if not cursor:
            return
        x, y = (min(max(position, 0), self._game.protocol.screen) for position in cursor)
        width = _FILLED if (x, y) == cursor else 2
        pygame.draw.aacircle(
            self._surface, _CURSOR, self._pixel(x, y), self._line_height / 4, width
        )

    def draw_instruction(self) -> None:
        below = (self._board.centerx, self._board.bottom + 2.4 * self._gap)
        game = self._game
        if game.hold and game.holds_keep_failing:
            self._write(_hold_advice(game), size=0.7, midtop=below)
        else:
            self._write(_INSTRUCTIONS[game.stage.phase], size=0.9, midtop=below)

    def draw_heading(self) -> None:
        y = self._board.top - self._gap
        self._write(_heading(self._game), size=1, bottomleft=(self._board.left, y))
        self._write(f"Score {self._game.score:,}", size=1, bottomright=(self._board.right, y))

    def draw_progress(self) -> None:
        board = self._board
        bar = pygame.Rect(board.left, board.bottom + self._gap, board.width, self._gap // 2)
        self._surface.fill(_GRID, bar)
        self._surface.fill(_TEXT, bar.move_to(width=round(bar.width * _progress(self._game))))

    def _pixel(self, x: float, y: float) -> tuple[float, float]:
        """Return where a point in grid units lies in the window, whose y runs downwards."""
        scale = self._pixels_a_unit
        return self._board.left + x * scale, self._board.bottom - y * scale

    def _write(self, text: str, size: float, **anchor: tuple[float, float]) -> None:
        """Write text of `size` line heights, placed by a point of its `pygame.Rect`."""
        letters = _lettering(text, round(size * self._line_height))
        self._surface.blit(letters, letters.get_rect(**anchor))


def _heading(game: Game) -> str:
    if game.is_over:
        return ""
    stage = game.stage
    if stage.phase in _FREE_MOVEMENT:
        return stage.phase.capitalize()
    session = f"Session {stage.session} of {game.protocol.sessions}"
    if stage.phase == Phase.REST:
        return f"{session} is next"
    trial_in_session = (stage.trial - 1) % game.protocol.trials + 1
    return f"{session}, trial {trial_in_session} of {game.protocol.trials}"


def _hold_advice(game: Game) -> str:
    """Return two lines: for the player, and for the experimenter."""
    remedy = "set a high hold_speed"
    if game.protocol.hold_speed is not None:
        remedy = f"leave out hold_speed ({game.protocol.hold_speed:g})"
    return (
        "Holds keep failing. Keep quite still, in the middle of the target.\n"
        f"Experimenter: if the hand is still, check the sensor or {remedy}."
    )


def _progress(game: Game) -> float:
    """Return the share that is done: of the time for free movement, and else of all the trials."""
    if not game.is_over and game.stage.phase in _FREE_MOVEMENT:
        return game.elapsed / game.stage.limit
    return game.trials_done / game.trials_planned


@lru_cache(maxsize=32)
def _lettering(text: str, size: int) -> pygame.Surface:
    font = pygame.font.Font(None, size)
    font.align = pygame.FONT_CENTER
    return font.render(text, True, _TEXT)
