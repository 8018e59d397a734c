"""A scripted player. It knows the target by playing its own copy of the game."""

import numpy as np

from motorlearn.bomi.calibration import calibration, cursor_at
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.reading.played import Phase

REACTION_SECONDS = 0.2


def free_movement(count=2000, channels=6, seed=0):
    """Synthetic postures in degrees, whose variance falls from one direction to the next."""
    random = np.random.default_rng(seed)
    directions, _ = np.linalg.qr(random.standard_normal((channels, channels)))
    spreads = 20 / np.arange(1, channels + 1)
    return 45 + (random.standard_normal((count, channels)) * spreads) @ directions.T


def script(protocol, *, interface=None, seed=0, earlier=(), rate=50, channels=6):
    """Yield (stage, time, posture) until the game is over."""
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
        yield stage, time, posture
        segment = game.advance(time, posture)
        if segment and segment.completes(Phase.CALIBRATION):
            game.interface = calibration(segment.posture, protocol.screen).interface


def as_lines(samples):
    return "".join(" ".join(map(str, [time, *posture])) + "\n" for _, time, posture in samples)


def as_sensor(samples):
    return [(time, posture) for _, time, posture in samples]
