"""Peak memory of the sweep command as its grid grows tenfold, and what a sweep adds in time."""

import tempfile
from pathlib import Path

import numpy as np

import motorlearn as ml
from benchmarks.measure import core_seconds, in_new_process, show

STUDY = 'model = "hml"\nruns = 128\ngrid.eta = {{ first = 1, last = 10, count = {cells} }}'


def peak_megabytes(cells):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(STUDY.format(cells=cells))
        _, megabytes = in_new_process("-m", "motorlearn", "sweep", "study.toml", cwd=folder)
    return megabytes


def main():
    peak_megabytes(2)  # Compiling needs memory of its own.
    small = peak_megabytes(60)
    large = peak_megabytes(600)
    show("Peak memory, 60 cells of 128 runs", f"{small:.0f} MB")
    show("Peak memory, 600 cells of 128 runs", f"{large:.0f} MB")
    show("  ratio", f"{large / small:.2f}", "flat")

    etas = np.linspace(1, 10, 30)
    study = {"model": "hml", "runs": 128, "grid": {"eta": etas}}
    swept = core_seconds(lambda: ml.sweep(study, workers=1), repeats=1)
    bare = core_seconds(
        lambda: ml.simulate("hml", parameters={"eta": etas}, runs=128, workers=1), repeats=1
    )
    show("Time of a sweep, against simulating the same runs", f"{swept / bare:.2f}")


if __name__ == "__main__":
    main()
