"""The further built-in models: what generalisation costs, and whether each model is recovered.

Run it as `python -m benchmarks.adaptation_library [cost] [coverage] [confusion]`.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import motorlearn as ml
from benchmarks.measure import core_seconds, in_new_process, show

_RANDOM = np.random.default_rng(0)
_SIZES = np.outer([-1, 1], [2, 4, 8, 16, 32, 64]).ravel()


def around(count):
    return tuple(_RANDOM.permutation(np.arange(count) * 360 / count).tolist())


def probed(targets):
    everywhere = {"target": around(targets)}
    blocks = [
        {"trials": 72, "columns": everywhere},
        {"trials": 60, "perturbation": 30, "columns": {"target": 90}},
        {"trials": 72, "feedback": "none", "columns": everywhere},
    ]
    return {"blocks": blocks, "repeat": 2}


def clamps():
    """Return short runs of clamps of every size, each followed by unseen trials."""
    blocks = []
    for size in np.concatenate([_RANDOM.permutation(_SIZES) for _ in range(3)]).tolist():
        blocks.append({"trials": 10, "perturbation": size, "feedback": "clamp"})
        blocks.append({"trials": 4, "feedback": "none"})
    return {"blocks": blocks}


def rotations():
    sizes = _RANDOM.choice([-4, -2, 0, 2, 4], 500).tolist()
    return {"blocks": [{"trials": 500, "perturbation": tuple(sizes)}]}


def timed():
    gaps = tuple(_RANDOM.choice([4, 4, 4, 4, 6, 20, 90], 280).tolist())
    block = {"trials": 280, "perturbation": (0,) * 20 + (30,) * 100 + (-30,) * 20}
    return {"blocks": [block | {"columns": {"seconds_after": gaps}}]}


CLAMPS = clamps()
DESIGNS = {
    "generalisation": probed(12),
    "explicit-implicit": "savings",
    "relevance": CLAMPS,
    "pea": CLAMPS,
    "premo": CLAMPS,
    "piece": rotations(),
    "single-rate": timed(),
    "two-rate": timed(),
}


def cost():
    for targets in (24, 72):
        table = ml.simulate("generalisation", probed(targets), runs=20).data
        data = ml.read(table)
        models = ("single-rate", "generalisation")
        warm = [core_seconds(partial(ml.fit, data, model), 1) for model in models]
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder) / "data.csv", index=False)
            command = ("-m", "motorlearn", "fit", "data.csv", "--model")
            shell = [in_new_process(*command, model, cwd=folder)[0] for model in models]
        for how, (single, ours) in {"function, warm": warm, "command": shell}.items():
            what = f"{targets} targets, {how}: {ours:.1f} s over single-rate's {single:.1f} s"
            show(what, f"{ours / single:.1f} x", "at most 3 for 24")


def coverage():
    for model, protocol in DESIGNS.items():
        accuracy = ml.recover(model, protocol, participants=20, experiments=15, seed=3).accuracy
        accuracy = accuracy.set_index("parameter")
        determined = accuracy.loc[accuracy["determined"] >= 0.5, "coverage"]
        shares = f"{determined.min():.0%} to {determined.max():.0%}"
        show(f"{model}: people's intervals hold the truth", shares, "84% to 97%")
        print(accuracy[["coverage", "determined"]].T.round(2).to_string(), flush=True)


def confusion():
    models = ["single-rate", "relevance", "pea", "premo", "piece"]
    both = {"blocks": [*CLAMPS["blocks"][:48], {**rotations()["blocks"][0]}]}
    result = ml.recover(models, both, participants=10, experiments=6, seed=3)
    print(result.confusion.round(2).to_string(), flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("cost", "coverage", "confusion"):
        {"cost": cost, "coverage": coverage, "confusion": confusion}[part]()
