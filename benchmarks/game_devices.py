"""A synthetic player at 1,000 Hz, on a virtual serial port and over LSL: is a sample lost?

The command plays in another process, in real time, and its game is then fitted. Like a real port,
the virtual one drops what it has no room for. LSL stays on this computer. This does not run on
Windows. Without a screen, use `xvfb-run` or set SDL_VIDEODRIVER=dummy.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

import motorlearn as ml
from benchmarks.measure import show
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import Phase, read_segments
from tests.game.devices import Outlet, VirtualPort, confine_lsl
from tests.game.player import script

RATE = 1000
CHANNELS = 19
SETTINGS = {"sessions": 2, "trials": 12, "calibration_time": 5, "rest_time": 1}
START_SECONDS = 10
"""Time enough for the command to start and connect."""


def play_and_fit(name, device, samples, folder):
    flags = [f"--set={setting}={value}" for setting, value in SETTINGS.items()]
    command = [sys.executable, "-m", "motorlearn", "play", "--sensor", device.name, "--out", folder]
    with subprocess.Popen([*command, *flags], stderr=subprocess.DEVNULL) as game:
        time.sleep(START_SECONDS)
        start = time.perf_counter()
        for sample in samples:
            time.sleep(max(start + sample[1] - time.perf_counter(), 0))
            with suppress(BlockingIOError):
                device.send([sample])
        with suppress(subprocess.TimeoutExpired):
            game.wait(START_SECONDS)
        game.terminate()
    kept = np.vstack([segment.posture for segment in read_segments(folder, *Phase)])
    is_same = np.array_equal(kept, [posture for *_, posture in samples])
    show(f"{name}: samples lost, of {len(samples):,}", len(samples) - len(kept), "0")
    show(f"{name}: every value is as it was sent", "yes" if is_same else "no", "yes")
    estimates = ml.fit(folder).parameters.estimate
    show(f"{name}: parameters fitted", f"{np.isfinite(estimates).sum()} of {len(estimates)}")


def main():
    samples = list(script(GameProtocol(**SETTINGS), rate=RATE, channels=CHANNELS))
    with tempfile.TemporaryDirectory() as scratch:
        confine_lsl(Path(scratch))
        port = VirtualPort(Path(scratch, "glove"))
        os.set_blocking(port.near, False)
        play_and_fit("Serial", port, samples, Path(scratch, "serial"))
        play_and_fit("LSL", Outlet(channels=CHANNELS), samples, Path(scratch, "lsl"))


if __name__ == "__main__":
    main()
