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
from motorlearn.adaptation.inference.search import best_fit, starting_points


class Constrained(TwoRateReference):
    """The same ranges and order of parameters as ours, in statsmodels' usual way."""

    def transform_params(self, unbounded):
        retention_slow, retention_share, rate_share, rate_fast = 1 / (1 + np.exp(-unbounded[:4]))
        bias, *log_noises = unbounded[4:]
        retentions = [retention_slow, retention_slow * retention_share]
        rates = [rate_fast * rate_share, rate_fast]
        return np.array([*retentions, *rates, bias, *np.exp(log_noises)])

    def untransform_params(self, values):
        retention_slow, retention_fast, rate_slow, rate_fast, bias, *noises = values
        shares = [retention_slow, retention_fast / retention_slow, rate_slow / rate_fast, rate_fast]
        return np.array([*logit(shares), bias, *np.log(noises)])


def time_one_person(data):
    """Return the seconds of each fit, and how much higher our log likelihood is than theirs."""
    likelihood = ml.TwoRate().likelihood(data)
    coordinates = likelihood.coordinates
    [starts] = coordinates.cube_to_values(starting_points(likelihood, seed=0))
    starts = pd.DataFrame(starts, columns=coordinates.parameter_names)[NAMES].to_numpy()
    clamp = (data.table.feedback == "clamp").to_numpy()
    reference = Constrained(data.response, data.table.perturbation.to_numpy(), clamp)
    begun = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        optima = [reference.fit(start, disp=0, maxiter=500, return_params=True) for start in starts]
    their_seconds = time.process_time() - begun
    their_best = np.nanmax([reference.loglike(optimum) for optimum in optima])
    return {
        "statsmodels": their_seconds,
        "the same 8 starts": core_seconds(lambda: best_fit(likelihood, seed=0)),
        "whole ml.fit, with intervals": core_seconds(lambda: ml.fit(data, keep_wild=True)),
        "gain": -best_fit(likelihood, seed=0).costs.min() - their_best,
    }


def against_statsmodels(people=6):
    wide = pd.read_csv(SHARED / "data/ruttle2021/active_reaches.csv")
    names = wide.columns.drop("distortion")[:people]
    each = [ml.read(wide[["distortion", name]], response=name) for name in names]
    timings = pd.DataFrame([time_one_person(data) for data in each])
    theirs = timings["statsmodels"]
    show("statsmodels, one person, 8 starts", f"{theirs.mean():.2f} s")
    for what in ("the same 8 starts", "whole ml.fit, with intervals"):
        ours = timings[what]
        ratios = f"{theirs.sum() / ours.sum():.0f}x (least {(theirs / ours).min():.0f}x)"
        show(f"motorlearn, {what}", f"{ours.mean() * 1e3:.1f} ms, {ratios}", ">= 20x")
    gains = timings["gain"]
    show("Our log likelihood minus theirs", f"{gains.min():.2g} to {gains.max():.2g}", ">= 0")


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
        table, _ = synthetic(2000, 0, np.resize(SCHEDULE, 1000))
        table.round(3).to_csv(file, index=False)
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
