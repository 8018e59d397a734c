"""COIN: its kernel against plain Numba loops and the authors' output, and its fits to real data."""

import time

import numpy as np

import motorlearn as ml
from benchmarks.measure import SHARED, core_seconds, show
from motorlearn.adaptation.coin.schedule import Schedule
from tests.coin.oracles import (
    DEFAULT,
    ORACLES,
    protocol_of,
    score,
    scores,
    with_schedule,
)
from tests.coin.reference import reference_run

RUTTLE = SHARED / "data/ruttle2021/active_reaches.csv"


def speed():
    oracle = with_schedule(SHARED / "oracles/coin/spontaneous.csv")
    _, perturbations, cues = Schedule.of(oracle, None)
    random = np.random.default_rng(0)
    protocol = protocol_of(oracle)
    outputs = []

    def plain():
        outputs.extend(reference_run(DEFAULT, perturbations, cues, random) for _ in range(8))

    def lanes():
        ml.simulate("coin", protocol, runs=400, workers=1)

    pairs = [(core_seconds(plain, 1) / 8, core_seconds(lanes, 1) / 400) for _ in range(5)]
    slow, fast = np.min(pairs, axis=0)
    show("Plain loops, one run of 340 trials", f"{slow * 1e3:.1f} ms")
    show(f"The kernel ({fast * 1e3:.2f} ms a run)", f"{slow / fast:.1f} x", "at least 25")
    agreement = score(np.array(outputs), oracle["output"], ORACLES["spontaneous"][1])
    show("The plain loops against the authors' output", f"{agreement:.2f}", "under 3")


def oracles():
    for name in ORACLES:
        found = scores(SHARED, name)
        what = f"{name}: the output, and the worst of {len(found)} columns"
        show(what, f"{found['output']:.2f}, {max(found.values()):.2f}", "under 3")


def fits():
    start = time.process_time()
    fit = ml.fit(RUTTLE, "coin", average="mean", workers=1)
    seconds = (time.process_time() - start) / 2
    errors = ", ".join(f"{error:.2f}" for error in fit.seeds["rms_error"])
    show(
        f"ruttle2021's mean, RMS degrees from each seed ({seconds:.1f} s each)", errors, "under 1.9"
    )

    table = ml.read(RUTTLE).table
    people = table[table["participant"].isin(table["participant"].unique()[:4])]
    start = time.process_time()
    fit = ml.fit(people, "coin", workers=1)
    show("One person of 288 trials, one seed", f"{(time.process_time() - start) / 8:.1f} s")
    gaps = np.abs(np.diff(fit.seeds["log_likelihood"].to_numpy().reshape(-1, 2)))
    show(
        "Two seeds' log likelihoods, for four people", f"{gaps.min():.1f} to {gaps.max():.1f} apart"
    )


def main():
    speed()
    oracles()
    fits()


if __name__ == "__main__":
    main()
