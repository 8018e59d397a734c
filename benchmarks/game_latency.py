"""Another process pipes in 64 channels at 1,000 Hz: is a sample lost, and how fresh are frames?

It opens a window. Without a screen, use `xvfb-run` or set SDL_VIDEODRIVER=dummy.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import motorlearn as ml
from benchmarks.measure import show
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.game.sensors import lines
from motorlearn.bomi.game.window import FRAME_SECONDS, Window
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import Phase, read_segments
from tests.game.player import as_lines, script

RATE = 1000
CHANNELS = 64
PROTOCOL = GameProtocol(
    sessions=2, trials=6, calibration_time=10, familiarisation_time=2, rest_time=1
)

# It first prints the moment of its time 0, on the clock that all processes share.
SENSOR = """
import sys, time
lines = open(sys.argv[1]).readlines()
start = time.perf_counter()
print(start, flush=True)
for line in lines:
    time.sleep(max(start + float(line.split(maxsplit=1)[0]) - time.perf_counter(), 0))
    print(line, end="", flush=True)
"""


def play_timed(folder, stream):
    """Return when each frame was shown, and when its newest sample was due from the sensor."""
    frames = []
    start = None
    newest = None
    advance = Game.advance
    draw = Window.show

    def sensor():
        nonlocal start
        arguments = [sys.executable, "-c", SENSOR, stream]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
            start = float(process.stdout.readline())
            yield from lines(process.stdout, 1.0)

    def noting_sample(game, stamp, *rest):
        nonlocal newest
        newest = stamp
        return advance(game, stamp, *rest)

    def noting_frame(*arguments):
        draw(*arguments)
        if newest is not None:
            frames.append((time.perf_counter(), start + newest))

    with (
        mock.patch.object(Game, "advance", noting_sample),
        mock.patch.object(Window, "show", noting_frame),
    ):
        ml.play(folder, sensor(), PROTOCOL)
    return np.transpose(frames)


def main():
    samples = list(script(PROTOCOL, rate=RATE, channels=CHANNELS))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "played")
        stream = Path(scratch, "stream.txt")
        stream.write_text(as_lines(samples))
        cpu_before = time.process_time()
        shown, due = play_timed(folder, stream)
        cpu_seconds = time.process_time() - cpu_before
        kept = {
            (stamp, posture.tobytes())
            for segment in read_segments(folder, *Phase)
            for stamp, posture in zip(segment.time, segment.posture, strict=True)
        }
    lost = sum((stamp, posture.tobytes()) not in kept for _, stamp, posture in samples)
    age = shown - due
    seconds = shown[-1] - shown[0]
    show(f"Samples lost or changed, of {len(samples):,}", lost, "0")
    show("Frames whose sample is under one frame old", f"{np.mean(age < FRAME_SECONDS):.2%}", "99%")
    show("Age of a frame's sample, median", f"{1e3 * np.median(age):.1f} ms")
    show("Age of a frame's sample, 99th percentile", f"{1e3 * np.quantile(age, 0.99):.1f} ms")
    show("Frames a second", f"{len(shown) / seconds:.1f}", f"{1 / FRAME_SECONDS:.0f}")
    show("Share of one core", f"{cpu_seconds / seconds:.0%}")


if __name__ == "__main__":
    main()
