"""A scripted player. It knows the target by playing its own copy of the game."""

import numpy as np

from motorlearn.bomi.calibration import calibration, cursor_at
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.game.window import Window
from motorlearn.bomi.reading.played import Phase, read_segments, read_settings

REACTION_SECONDS = 0.2


def free_movement(count=2000, channels=6, seed=0):
    """Synthetic postures in degrees, whose variance falls from one direction to the next."""
    random = np.random.default_rng(seed)
    directions, _ = np.linalg.qr(random.standard_normal((channels, channels)))
    spreads = 20 / np.arange(1, channels + 1)
    return 45 + (random.standard_normal((count, channels)) * spreads) @ directions.T


def stepped_glove(jitter=0.2, seed=0):
    """Return what a synthetic glove makes of postures: it adds jitter, and rounds to degrees."""
    random = np.random.default_rng(seed)
    return lambda posture: np.round(posture + random.normal(0, jitter, np.shape(posture)))


def script(protocol, *, interface=None, seed=0, earlier=(), rate=50, channels=6, glove=None):
    """Yield (stage, time, posture) until the game is over, with postures as any glove has them."""
    game = Game(protocol, interface, seed, earlier)
    random = np.random.default_rng(1)
    free = iter(free_movement(int(protocol.calibration_time * rate) + 2, channels))
    posture = None if interface is None else interface.mean_posture
    tick = 0
    while not game.is_over:
        stage = game.stage
        if stage.phase == Phase.CALIBRATION:
            posture = next(free)
        elif stage.target and game.elapsed > REACTION_SECONDS:
            error = stage.target - cursor_at(game.interface, posture)
            wobble = random.normal(0, 2 * np.linalg.norm(error) / np.sqrt(rate), 2)
            step = 4 * (error + wobble) / rate * game.interface.joint_unit
            posture = posture + np.linalg.pinv(game.interface.cursor_map) @ step
        # Rounded, as a sensor would print them.
        time = round(tick / rate, 4)
        posture = posture.round(4)
        tick += 1
        sensed = glove(posture) if glove else posture
        yield stage, time, sensed
        segment = game.advance(time, sensed)
        if segment and segment.completes(Phase.CALIBRATION):
            game.interface = calibration(segment.posture, protocol.screen).interface


def rest_of_game(folder):
    protocol, seed = read_settings(folder)
    earlier = read_segments(folder, *Phase)
    return list(script(protocol, interface=protocol.interface, seed=seed, earlier=earlier))


def on_each_frame(monkeypatch, watch):
    show = Window.show

    def watched(window, game, message=()):
        show(window, game, message)
        watch(game, message)

    monkeypatch.setattr(Window, "show", watched)


def as_lines(samples):
    return "".join(" ".join(map(str, [time, *posture])) + "\n" for _, time, posture in samples)


def as_sensor(samples):
    return [(time, posture) for _, time, posture in samples]
