"""Every command and its function: first use, usual size and ten times that, with peak memory.

Inputs are synthetic. Name some cases, as in `python -m benchmarks.commands "fit table"`, to run
only those.
"""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import motorlearn as ml
from benchmarks.measure import best_seconds, in_new_process

STUDY = 'model = "hml"\nruns = 32\n[grid]\nk_p = {{ first = 0.5, last = 5, count = {} }}\n'
DESIGNS = """model = "hml"
runs = {}
measures = ["trials_to_criterion"]
protocol = {{ trial_duration = 3 }}
grid.order = ["worst", {{ cycles = 5 }}]
"""

# Each case: its command, for a size factor n if it has one, and its function at the usual size.
CASES = {
    "inspect table": (lambda n: f"inspect table{n}.csv", lambda: ml.inspect("table1.csv")),
    "fit table": (lambda n: f"fit table{n}.csv", lambda: ml.fit("table1.csv")),
    "compare table": (lambda n: f"compare table{n}.csv", lambda: ml.compare("table1.csv")),
    "simulate two-rate": (
        lambda n: f"simulate two-rate --runs {32 * n}",
        lambda: ml.simulate("two-rate", runs=32),
    ),
    "recover two-rate": (
        lambda n: f"recover two-rate --participants {20 * n}",
        lambda: ml.recover("two-rate"),
    ),
    "measure table": (lambda n: f"measure table{n}.csv", lambda: ml.measure("table1.csv")),
    "inspect recording": (lambda n: f"inspect cursor{n}", lambda: ml.inspect("cursor1")),
    "fit recording": (lambda n: f"fit cursor{n}", lambda: ml.fit("cursor1")),
    "compare recording": (lambda n: f"compare cursor{n}", lambda: ml.compare("cursor1")),
    "simulate hml": (
        lambda n: f"simulate hml --runs {4 * n}",
        lambda: ml.simulate("hml", runs=4, trajectories=True),
    ),
    "simulate adp": (
        lambda n: f"simulate adp --runs {100 * n}",
        lambda: ml.simulate("adp", runs=100),
    ),
    "sweep": (lambda n: f"sweep study{n}.toml", lambda: ml.sweep("study1.toml")),
    "calibrate": (lambda n: f"calibrate postures{n}.csv", lambda: ml.calibrate("postures1.csv")),
    "measure recording": (lambda n: f"measure cursor{n}", lambda: ml.measure("cursor1")),
    "fit hml-extended": (
        lambda n: f"fit cursor{n} --model hml-extended",
        lambda: ml.fit("cursor1", "hml-extended"),
    ),
    "sweep designs": (lambda n: f"sweep designs{n}.toml", lambda: ml.sweep("designs1.toml")),
    "fit reaches": (
        lambda n: f"fit reaches{n}/reaches.csv",
        lambda: ml.fit("reaches1/reaches.csv"),
    ),
    "measure reaches": (
        lambda n: f"measure reaches{n}/reaches.csv",
        lambda: ml.measure("reaches1/reaches.csv"),
    ),
    "compare reaches": (
        lambda n: f"compare reaches{n}/reaches.csv",
        lambda: ml.compare("reaches1/reaches.csv"),
    ),
    "fit coin": (
        lambda n: f"fit person{n}.csv --model coin",
        lambda: ml.fit("person1.csv", "coin"),
    ),
    "recover hml": ("recover hml --like cursor1", None),
    "demo": ("demo", None),
    "reproduce bian2020": ("reproduce bian2020", lambda: ml.reproduce("bian2020")),
}


def write_inputs(n):
    ml.simulate("two-rate", runs=32 * n, seed=n).data.to_csv(f"table{n}.csv", index=False)
    protocol = {"sessions": 8 * n, "trial_duration": 4.5}
    runs = ml.simulate("hml", protocol, parameters={"delay": 0.5}, trajectories=True, seed=n)
    ml.save(runs, f"cursor{n}")
    Path(f"study{n}.toml").write_text(STUDY.format(60 * n))
    Path(f"designs{n}.toml").write_text(DESIGNS.format(32 * n))
    ml.simulate("two-rate", runs=n, seed=n).data.to_csv(f"person{n}.csv", index=False)
    curl = {"trials": 90 * n, "field": "curl", "strength": 15, "channel_every": 10}
    reaches = {"blocks": [{"trials": 10 * n}, curl], "distance": 0.1}
    ml.save(ml.simulate("internal-model", reaches, trajectories=True, seed=n), f"reaches{n}")
    random = np.random.default_rng(n)
    postures = random.normal(size=(4500 * n, 19)) @ random.normal(size=(19, 19))
    np.savetxt(f"postures{n}.csv", postures, fmt="%.4f", delimiter=",")


def command(line, **environment):
    with tempfile.TemporaryDirectory() as scratch:
        arguments = ["-m", "motorlearn", *line.split(), "--out", Path(scratch, "out")]
        return in_new_process(*arguments, env=os.environ | environment)


def row(name, line, function, baseline):
    usual = line(1) if callable(line) else line
    with tempfile.TemporaryDirectory() as empty:
        first, _ = command(usual, NUMBA_CACHE_DIR=empty)
        seconds, megabytes = command(usual, NUMBA_CACHE_DIR=empty)
    cells = [f"{first:.1f}", f"{seconds:.1f} ({seconds / baseline:.1f}×)", f"{megabytes:.0f}"]
    cells.append(f"{best_seconds(function, 1):.2g}" if function else "")
    cells += "{:.1f} {:.0f}".format(*command(line(10))).split() if callable(line) else ["", ""]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs(1)
        write_inputs(10)
        imports = "import numpy, pandas, xarray, matplotlib.figure"
        baseline = min(in_new_process("-c", imports)[0] for _ in range(3))
        print(f"Baseline, `{imports}`: {baseline:.2f} s")
        print(f"--help: {in_new_process('-m', 'motorlearn', '--help')[0]:.2f} s")
        fit = ml.fit("table1.csv")
        for name, function in {
            "read": lambda: ml.read("table1.csv"),
            "save": lambda: ml.save(fit, "saved", overwrite=True),
            "load": lambda: ml.load("saved"),
            "plot": lambda: ml.plot(fit),
        }.items():
            print(f"ml.{name}, for a table's fit: {best_seconds(function):.2g} s")
        print("| Case | First use (s) | Command (s) | MB | Function (s) | Ten times (s) | MB |")
        for name in sys.argv[1:] or CASES:
            row(name, *CASES[name], baseline)


if __name__ == "__main__":
    main()
