"""The hold rule on a real person and on synthetic gloves, against a fixed `hold_speed`.

Its constants were chosen on sessions 1-4, and on a glove at 60 Hz with 0.2 degrees of jitter.
"""

import numpy as np

import motorlearn as ml
from benchmarks.measure import SHARED, show
from motorlearn.bomi.calibration import cursor_at
from tests.game.player import stepped_glove
from tests.game.test_hold import captured_trials, first_capture, in_degrees

RULES = {"default": None, "hold_speed 0.15": 0.15}
GLOVES = [(60, 0.2), (30, 0.2), (250, 0.2), (60, 0.5), (60, 1.0)]
"""Samples a second, and degrees of jitter before rounding."""
SEEDS = range(100, 150)


def share_captured(person, rate, jitter, speed, hold_speed=None):
    """Rest on the target for 1 s, or cross it at a speed, with the person's own interface."""
    times = np.arange(0, 0.7 / speed if speed else 1, 1 / rate)
    captured = []
    for seed in SEEDS:
        interface = in_degrees(person, seed)
        path = np.outer(speed * (times - times.mean()), (np.cos(seed), np.sin(seed)))
        postures = interface.mean_posture + np.degrees(
            path @ np.linalg.pinv(interface.cursor_map.T)
        )
        cursor = cursor_at(interface, stepped_glove(jitter, seed)(postures)).tolist()
        captured.append(first_capture(times, cursor, interface.centre, hold_speed=hold_speed))
    return f"{np.mean([time is not None for time in captured]):.0%}"


def main():
    [person] = ml.read(SHARED / "data" / "hml-subject-1" / "data_save_01.mat").people
    for rule, hold_speed in RULES.items():
        early, late = np.reshape(captured_trials(person, hold_speed=hold_speed), (2, -1)).sum(1)
        show(f"Subject 1, {rule}: captured in sessions 1-4 and 5-8", f"{early} + {late} of 480")
    for rate, jitter in GLOVES:
        glove = f"{rate} Hz, {jitter} degrees"
        still = [share_captured(person, rate, jitter, 0, limit) for limit in RULES.values()]
        show(f"{glove}: still for 1 s, by each rule", ", ".join(still))
        sweeps = [share_captured(person, rate, jitter, speed) for speed in (0.2, 0.3, 0.5, 1, 2)]
        show(f"{glove}: crossing at 0.2, 0.3, 0.5, 1 and 2 units/s", ", ".join(sweeps))


if __name__ == "__main__":
    main()
