"""Speed and memory of the model-free reaching learner: `python -m benchmarks.reaching_speed`."""

import tempfile

import numpy as np
from threadpoolctl import threadpool_limits

import motorlearn as ml
from benchmarks.measure import best_seconds, core_seconds, in_new_process, show
from tests.reaching import reference

RUNS = 256
FIELDS = {"divergent": (reference.DIVERGENT, 0.03), "velocity": (reference.VELOCITY, 0.3)}


def against_numpy(field):
    a, limit = FIELDS[field]
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        plain = core_seconds(lambda: reference.run(a, rng.standard_normal((50, 1000, 2)), limit))
    ours = core_seconds(lambda: ml.simulate("adp", field, runs=RUNS, workers=1)) / RUNS
    show(f"50 trials, {field} field: NumPy step loop", f"{1e3 * plain:.0f} ms")
    show(f"  ml.simulate, a run of {RUNS} on one core", f"{1e3 * ours:.2f} ms")
    show("  times as fast", f"{plain / ours:.0f}", "at least 100")


def two_cores():
    one, two = (
        best_seconds(lambda n=n: ml.simulate("adp", runs=RUNS, workers=n), 5) for n in (1, 2)
    )
    show("Two cores against one", f"{one / two:.2f}", "at least 1.7")


def memory():
    for trajectories in (False, True):
        for runs in (RUNS, 10 * RUNS):
            code = f"import motorlearn as ml; ml.simulate('adp', {runs=}, {trajectories=})"
            show(
                f"Peak memory, {runs=}, {trajectories=}", f"{in_new_process('-c', code)[1]:.0f} MB"
            )


def commands():
    show("ml.simulate, one run", f"{1e3 * best_seconds(lambda: ml.simulate('adp')):.0f} ms")
    for words in ("simulate adp", "simulate adp --runs 500", "reproduce bian2020"):
        with tempfile.TemporaryDirectory() as folder:
            seconds, _ = in_new_process("-m", "motorlearn", *words.split(), cwd=folder)
        show(f"motorlearn {words}", f"{seconds:.1f} s")


if __name__ == "__main__":
    for name in FIELDS:
        against_numpy(name)
    two_cores()
    memory()
    commands()
