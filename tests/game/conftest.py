import pytest

from tests.game.devices import confine_lsl


@pytest.fixture(autouse=True)
def _no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("motorlearn.bomi.game.loop._FAREWELL_SECONDS", 0.0)


@pytest.fixture(scope="session", autouse=True)
def _no_network(tmp_path_factory):
    confine_lsl(tmp_path_factory.mktemp("lsl"))
