"""Fits to reaches in force fields: their cost on real people, and their coverage on synthetic.

Run it as `python -m benchmarks.reaching_fits [PARTICIPANTS]`.
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import motorlearn as ml
from benchmarks.measure import SHARED, core_seconds, show
from motorlearn.reaching.inference.compare import jobs_for
from motorlearn.reaching.inference.observed import observed_people
from motorlearn.reaching.protocol import ReachingProtocol

FOLDER = SHARED / "data" / "avraham2017"
MODELS = (ml.ADP(), ml.InternalModel())
RUNS = 16


def costs():
    reading = {"length_unit": "cm", "distance": 10, "only": "group=ND"}
    data = ml.read(FOLDER / "samples.csv.gz", schedule=FOLDER / "trials.csv", **reading)
    people = observed_people(data)
    # The paper's arm takes the longest time step, and so is the hardest baseline.
    protocol = ReachingProtocol.of(people[0].fields, 0.1)
    one_run = core_seconds(partial(ml.simulate, "adp", protocol, runs=RUNS, workers=1)) / RUNS
    for model in MODELS:
        runs = [
            core_seconds(partial(job.best_fit, np.ones(len(person.trials), bool)), 1) / one_run
            for person in people
            for job in jobs_for(person, [model], seed=0)
        ]
        what = f"{model.name}: a point estimate, in simulated runs of {1000 * one_run:.0f} ms"
        show(what, f"{min(runs):.1f} to {max(runs):.1f}", "at most 15")
    seconds = []
    for workers in (None, 1, None):  # The first call warms the workers.
        start = time.perf_counter()
        ml.fit(data, workers=workers)
        seconds.append(time.perf_counter() - start)
    show(f"Ten people in {seconds[2]:.1f} s; one core takes", f"{seconds[1] / seconds[2]:.1f} x")


def coverage(participants):
    for model in MODELS:
        for name, distance in (("curl", 0.1), ("curl", 0.25), ("divergent", 0.25)):
            protocol = ml.protocol(model, name, distance=distance)
            result = ml.recover(model, protocol, participants=participants, seed=7)
            accuracy = result.accuracy.set_index("parameter")
            what = f"{model.name}, {name}, {100 * distance:g} cm: intervals that hold the truth"
            show(what, f"{accuracy['coverage'].mean():.0%}", "84% to 97% in the curl field")
            shares = pd.DataFrame(accuracy[["coverage", "determined"]]).T
            print(shares.round(2).to_string(), *result.cautions, sep="\n", flush=True)


if __name__ == "__main__":
    costs()
    coverage(int(sys.argv[1]) if sys.argv[1:] else 40)
