"""Trial-by-trial fits against statsmodels, and their growth with people and trials."""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

import motorlearn as ml
from benchmarks.adaptation_reference import NAMES, SCHEDULE, TwoRateReference, synthetic
from benchmarks.measure import SHARED, core_seconds, in_new_process, show
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.inference.search import best_fit, starting_points


class Constrained(TwoRateReference):
    """The same ranges and order of parameters as ours, in statsmodels' usual way."""

    def transform_params(self, z):
        slow, share, part, fast = 1 / (1 + np.exp(-z[:4]))
        return np.array([slow, slow * share, fast * part, fast, z[4], *np.exp(z[5:])])

    def untransform_params(self, p):
        return np.array([*logit([p[0], p[1] / p[0], p[2] / p[3], p[3]]), p[4], *np.log(p[5:])])


def against_statsmodels(people=6):
    wide = pd.read_csv(SHARED / "data/ruttle2021/active_reaches.csv")
    theirs, search, whole, gains = [], [], [], []
    for name in wide.columns[1 : 1 + people]:
        data = ml.read(wide[["distortion", name]], response=name)
        problem, table = Problem.of(data, ml.TwoRate()), data.table
        order = [[axis.parameter.name for axis in problem.coordinates.axes].index(n) for n in NAMES]
        starts = problem.coordinates.values(starting_points(problem, 0)[0])[:, order]
        clamp = (table.feedback == "clamp").to_numpy()
        reference = Constrained(data.response, table.perturbation.to_numpy(), clamp)
        begun = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            optima = [reference.fit(s, disp=0, maxiter=500, return_params=True) for s in starts]
        theirs.append(time.process_time() - begun)
        search.append(core_seconds(lambda problem=problem: best_fit(problem, 0)))
        whole.append(core_seconds(lambda data=data: ml.fit(data, keep_wild=True)))
        gains.append(
            -best_fit(problem, 0).costs[0, 0] - np.nanmax([*map(reference.loglike, optima)])
        )
    show("statsmodels, one person, 8 starts", f"{np.mean(theirs):.2f} s")
    for what, ours in (("the same 8 starts", search), ("whole ml.fit, with intervals", whole)):
        ratios = np.divide(theirs, ours)
        measured = (
            f"{np.mean(ours) * 1e3:.1f} ms, {sum(theirs) / sum(ours):.0f}x (least "
            f"{min(ratios):.0f}x)"
        )
        show(f"motorlearn, {what}", measured, ">= 20x")
    show("Our log likelihood minus theirs", f"{min(gains):.2g} to {max(gains):.2g}", ">= 0")


def growth(sizes):
    for people, trials in sizes:
        table, _ = synthetic(people, 0, np.resize(SCHEDULE, trials))
        begun = time.process_time()
        ml.fit(table, workers=1)
        seconds = time.process_time() - begun
        each = seconds / (people * trials) * 1e6
        show(
            f"Pooled fit, {people} people x {trials} trials",
            f"{seconds:.1f} s, {each:.0f} us a trial",
        )


def largest():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "trials.csv"
        synthetic(2000, 0, np.resize(SCHEDULE, 1000))[0].round(3).to_csv(file, index=False)
        seconds, peak = in_new_process("-m", "motorlearn", "fit", file, "--out", f"{folder}/out")
    show(
        "`motorlearn fit`, 2,000 x 1,000, file to report",
        f"{seconds:.0f} s, {peak:.0f} MB",
        "< 1 GB",
    )


if __name__ == "__main__":
    parts = sys.argv[1:] or ["statsmodels", "growth", "largest"]
    if "statsmodels" in parts:
        against_statsmodels()
    if "growth" in parts:
        growth([(100, 250), (400, 250), (100, 1000), (400, 1000)])
    if "largest" in parts:
        largest()
