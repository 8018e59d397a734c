import math
import os
import warnings

import numpy as np
import pygame
import pytest

import motorlearn as ml
from motorlearn.bomi.game.window import Window


def test_plain_pygame_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.delattr(pygame, "IS_CE")
    monkeypatch.delattr(pygame.draw, "aacircle")
    with pytest.raises(ml.InputError, match="pip uninstall pygame pygame-ce"):
        ml.play(tmp_path / "p", [])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("chosen", "asked"), [(None, "permonitorv2"), ("unaware", "unaware")])
def test_dpi_awareness_is_asked_for_before_the_display_starts(monkeypatch, chosen, asked):
    hint = "SDL_WINDOWS_DPI_AWARENESS"
    monkeypatch.setenv(hint, str(chosen))
    if chosen is None:
        monkeypatch.delenv(hint)
    seen = []
    init = pygame.display.init
    monkeypatch.setattr(pygame.display, "init", lambda: (seen.append(os.getenv(hint)), init()))
    with Window(fullscreen=False, grabs_mouse=False):
        assert seen[0] == asked


def answer_vsync(monkeypatch, answer):
    """Stand in for a graphics driver, and return the list of what it is asked for."""
    asked = []
    set_mode = pygame.display.set_mode

    def answering(size, flags, vsync=0):
        asked.append(vsync)
        if vsync and answer == "refuses":
            raise pygame.error("could not enable vsync")
        if vsync and answer == "imitates":
            warnings.warn("no fast renderer available", Warning, stacklevel=1)
        return set_mode(size, flags)

    monkeypatch.setattr(pygame.display, "set_mode", answering)
    return asked


@pytest.mark.parametrize("fullscreen", [False, True])
@pytest.mark.parametrize("answer", ["grants", "refuses", "imitates"])
def test_vsync_is_asked_for_but_not_needed(monkeypatch, answer, fullscreen):
    SimulatedScreen(monkeypatch, 60)
    asked = answer_vsync(monkeypatch, answer)
    with Window(fullscreen, grabs_mouse=False):
        assert pygame.display.get_surface() is not None
    assert asked == ([1] if answer == "grants" else [1, 0])


class SimulatedScreen:
    """A clock that only drawing and waiting advance, with a screen that refreshes by it."""

    def __init__(self, monkeypatch, rate, upload_seconds=0.001):
        self.rate = rate
        self.upload_seconds = upload_seconds
        self.now = 0.0
        monkeypatch.setattr("motorlearn.bomi.game.window.time", self)
        monkeypatch.setattr(pygame.display, "flip", self.flip)
        monkeypatch.setattr(pygame.display, "get_current_refresh_rate", lambda: int(rate))

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1e-6)

    def flip(self):
        self.now = math.ceil((self.now + self.upload_seconds) * self.rate) / self.rate


def test_vsync_is_given_up_where_it_would_cost_frames(monkeypatch):
    SimulatedScreen(monkeypatch, 60, upload_seconds=0.008)
    asked = answer_vsync(monkeypatch, "grants")
    with Window(fullscreen=False, grabs_mouse=False):
        assert asked == [1, 0]


@pytest.mark.parametrize(("rate", "frames"), [(59.94, 59.94), (75, 75), (119.9, 59.95), (144, 72)])
def test_with_vsync_a_frame_is_drawn_just_before_the_screen_takes_it(monkeypatch, rate, frames):
    screen = SimulatedScreen(monkeypatch, rate)
    answer_vsync(monkeypatch, "grants")
    monkeypatch.setattr("motorlearn.bomi.game.window.draw_frame", lambda *_: screen.sleep(0.002))
    moments = []
    with Window(fullscreen=False, grabs_mouse=False) as window:
        for _ in range(300):
            begun = screen.now
            window.show(None)
            moments.append((begun, screen.now))
            window.await_frame()
    begun, shown = np.transpose(moments[1:])
    assert max(shown - begun) < 0.008
    np.testing.assert_allclose(np.diff(shown), 1 / frames)
