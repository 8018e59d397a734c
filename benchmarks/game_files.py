"""Reading a whole experiment from `play`, and calibrating."""

import tempfile
from pathlib import Path

import pandas as pd
from sklearn.decomposition import PCA

import motorlearn as ml
from benchmarks.measure import core_seconds, in_new_process, show
from motorlearn.bomi.calibration import calibration
from motorlearn.bomi.game.rules import Game
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import GameFolder
from tests.game.player import free_movement, script


def record(folder):
    """Write the paper's 480 trials, of 5 s each, with 19 channels at 60 Hz."""
    protocol = GameProtocol(trial_duration=5)
    game = Game(protocol, protocol.interface, seed=0)
    files = GameFolder(folder, protocol, 0)
    files.keep_interface(protocol.interface)
    for _, time, posture in script(protocol, interface=protocol.interface, rate=60):
        if segment := game.advance(time, posture):
            files.add(segment)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "played")
        record(folder)
        show("Reading 480 trials", f"{core_seconds(lambda: ml.read(folder)):.2f} s")

        table = Path(scratch, "postures.csv")
        pd.DataFrame(free_movement(4500, 19)).add_prefix("joint ").to_csv(table, index=False)
        show("ml.calibrate, 4,500 x 19", f"{core_seconds(lambda: ml.calibrate(table)):.2f} s")
        seconds, _ = in_new_process("-m", "motorlearn", "calibrate", table, cwd=scratch)
        show("motorlearn calibrate, with its report", f"{seconds:.1f} s")

    postures = free_movement(75_000, 64)
    ours = core_seconds(lambda: calibration(postures, 5))
    theirs = core_seconds(lambda: PCA(whiten=True).fit_transform(postures))
    show("Calibration with its checks, 75,000 x 64", f"{ours:.2f} s")
    show("... as a multiple of scikit-learn's bare PCA", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    main()
