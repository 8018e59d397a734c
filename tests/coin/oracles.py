"""The settings of the authors' program's output, and the score of agreement with it."""

import numpy as np
import pandas as pd

import motorlearn as ml

DEFAULT = {parameter.name: parameter.default for parameter in ml.COIN.parameters}
_NAMES = ("sigma_q", "mu_a", "sigma_a", "sigma_d", "alpha", "rho", "sigma_m")
CUED = dict(zip(_NAMES, (0.05, 0.9, 0.01, 0.01, 50, 0.1, 0.05), strict=True), alpha_e=0.5)
WIDE = dict(zip(_NAMES, (0.1591, 0.7996, 0.69, 0.00014, 31, 0.3297, 0.0641), strict=True))
E1 = dict(zip(_NAMES, (0.1234, 0.8827, 0.018, 0.0076, 120, 0.2699, 0.0901), strict=True))
SHIFTED = {"sigma_b": 1 / 70}

ORACLES = {
    "spontaneous": ({}, 80),
    "evoked": ({}, 32),
    "savings": ({}, 32),
    "cues": (CUED, 32),
    "bias": (SHIFTED, 96),
    "wide": (WIDE, 96),
    "bias-onset": (SHIFTED, 160),
    "wide-onset": (WIDE, 160),
}
"""Each file's parameters, and how many runs it is the mean of."""


def with_schedule(path):
    """Read a file, in which an empty perturbation is a channel."""
    table = pd.read_csv(path)
    feedback = np.where(table["perturbation"].isna(), "clamp", "normal")
    return table.assign(perturbation=table["perturbation"].fillna(0), feedback=feedback)


def protocol_of(table):
    columns = table.columns.intersection(["perturbation", "feedback", "cue"])
    return ml.TrialProtocol.of(table[columns].assign(break_follows=0))


def score(runs, mean, count):
    """Return the RMS over trials of z, between runs (run, trial) and a mean of `count` others."""
    variance = runs.var(axis=0) * (1 / count + 1 / len(runs)) + 1e-8
    return float(np.sqrt(np.mean((runs.mean(axis=0) - mean) ** 2 / variance)))


def scores(shared, name, runs=1000, **changes):
    """Return the score of each column of a file."""
    oracle = with_schedule(shared / "oracles" / "coin" / f"{name}.csv")
    values, count = ORACLES[name]
    sets = pd.DataFrame([DEFAULT | values | changes])
    arrays = ml.COIN().simulate(protocol_of(oracle), sets, range(runs), 0, trajectories=True)
    first, second = (arrays["context_probability"].sel(context=number) for number in (1, 2))
    ours = {**arrays.data_vars, "p_first": first, "p_second": second}
    return {
        column: score(ours[column].to_numpy()[0].astype(float), oracle[column], count)
        for column in oracle.columns.intersection(list(ours))
    }
