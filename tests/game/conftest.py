import pytest


@pytest.fixture(autouse=True)
def _no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("motorlearn.bomi.game.loop._FAREWELL_SECONDS", 0.0)
