"""Measuring 100,000 synthetic raw reaches, beside pandas' reading of the same file.

Run it as `python -m benchmarks.raw_reaches [REACHES]`.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import motorlearn as ml
from benchmarks.measure import in_new_process, show

TRIALS = 200
SAMPLES = 60
LAYOUTS = ("one row a sample", "lists in cells")
_MEASURE = """
import sys, motorlearn as ml
for path in sys.argv[1:]:
    ml.measure(ml.read(path, distance=10))
"""


def one_person(seed):
    """Return the trials of a rotation study, and a second of minimum-jerk movement in each."""
    rng = np.random.default_rng(seed)
    trial = np.arange(1, TRIALS + 1)
    target = 45 * rng.integers(8, size=TRIALS)
    rotation = np.where(trial > 40, 30, 0)
    hand = target - rotation * (1 - 0.9 ** np.maximum(trial - 41, 0)) + rng.normal(0, 3, TRIALS)
    clock = np.arange(SAMPLES) / SAMPLES
    phase = np.clip((clock - 0.3) / 0.6, 0, 1)
    radius = 10 * phase**3 * (10 - 15 * phase + 6 * phase**2)
    path = np.outer(np.exp(1j * np.radians(hand)), radius)
    noise = rng.normal(size=(3, TRIALS, SAMPLES))
    signals = np.array([clock + 0.0005 * noise[0], path.real, path.imag])
    signals[1:] += 0.01 * noise[1:]
    return np.column_stack([trial, target, rotation]).tolist(), signals.round(4)


def write(folder, reaches):
    """Write the same reaches in both layouts."""
    paths = {name: Path(folder) / f"{name} {reaches}.csv" for name in LAYOUTS}
    with paths[LAYOUTS[0]].open("w") as rows, paths[LAYOUTS[1]].open("w") as lists:
        for file in (rows, lists):
            file.write("participant,trial,target,rotation,time,hand_x,hand_y\n")
        for person in range(reaches // TRIALS):
            trials, signals = one_person(person)
            for trial, own in zip(trials, signals.swapaxes(0, 1).tolist(), strict=True):
                start = f"p{person:03d},{','.join(map(str, trial))},"
                texts = [list(map(str, signal)) for signal in own]
                rows.writelines(f"{start}{t},{x},{y}\n" for t, x, y in zip(*texts, strict=True))
                lists.write(start + ",".join(f'"[{",".join(one)}]"' for one in texts) + "\n")
    return paths


def ratio_to_pandas(path, repeats=7):
    """Return the best processor seconds of each, taken in turns."""
    calls = (lambda: pd.read_csv(path), lambda: ml.measure(ml.read(path, distance=10)))
    seconds = np.empty((repeats, len(calls)))
    for repeat, which in np.ndindex(seconds.shape):
        start = time.process_time()
        calls[which]()
        seconds[repeat, which] = time.process_time() - start
    return seconds.min(axis=0)


def main(reaches=100_000):
    with tempfile.TemporaryDirectory() as folder:
        files = {count: write(folder, count) for count in (TRIALS, reaches // 4, reaches)}
        for name in LAYOUTS:
            ratio_to_pandas(files[TRIALS][name], 1)  # It compiles.
            _, idle = in_new_process("-c", _MEASURE, files[TRIALS][name])
            for count in (reaches // 4, reaches):
                path = files[count][name]
                megabytes = path.stat().st_size / 2**20
                # The small file goes first, so that all code is loaded before the peak.
                _, peak = in_new_process("-c", _MEASURE, files[TRIALS][name], path)
                what = f"{name}: memory over the file, {count:,} reaches ({megabytes:.0f} MB)"
                show(what, f"{(peak - idle) / megabytes:.1f} x", "about the same")
            theirs, ours = ratio_to_pandas(path)
            what = f"{name}: {ours:.2f} s over pandas' {theirs:.2f} s"
            show(what, f"{ours / theirs:.2f} x", "at most 2")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
