"""How often `measure` finds what is not there, how its intervals cover, and how fast it is.

    python -m benchmarks.trial_measures [null] [coverage] [speed]

The people are synthetic, and are made here. `speed` needs MNE: python -m pip install mne
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy import signal, stats

import motorlearn as ml
from benchmarks.measure import core_seconds, show
from motorlearn.adaptation.measuring.study import Study
from motorlearn.adaptation.measuring.testing import cluster_table
from motorlearn.adaptation.measuring.timecourse import fit_timecourses
from motorlearn.adaptation.options import MeasureOptions
from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.analysis import clusters
from motorlearn.core.options import checked

STUDIES = 500
RATE, ASYMPTOTE = 0.06, 20


def study(random, sizes, spreads=(1, 1), learning=1, skewed=False, exposure=120):
    """People with four biased targets, slow drift, a gain of their own and some lost trials."""
    perturbation = np.repeat([0.0, 30, 0], [40, exposure, 40])
    trials = len(perturbation)
    group = np.arange(len(sizes)).repeat(sizes)
    people = len(group)
    spread = np.take(spreads, group)[:, None]
    shape = (people, 1)
    gain = random.exponential(size=shape) - 1 if skewed else random.normal(size=shape)
    curve = ASYMPTOTE * signal.lfilter([0, RATE], [1, RATE - 1], perturbation / 30)
    drift = signal.lfilter([1], [1, -0.9], random.normal(0, 0.7, (people, trials)))
    target = random.permuted(np.tile(np.arange(4), (people, trials // 4, 1)), axis=2)
    target = target.reshape(people, trials)
    response = learning * curve * (1 + 0.2 * spread * gain)
    response += spread * (drift + random.normal(0, 3, drift.shape))
    response += np.take_along_axis(random.normal(0, 2, (people, 4)), target, axis=1)
    response[random.random(response.shape) < 0.03] = np.nan
    table = {
        "participant": pd.Categorical(np.arange(people).repeat(trials).astype(str)),
        "trial": np.tile(np.arange(1, trials + 1), people),
        "perturbation": np.tile(perturbation, people),
        "feedback": pd.Categorical(["normal"] * response.size, FEEDBACK),
        "break_follows": 0,
        "response": response.ravel(),
        "target": 90 * target.ravel(),
        "group": group.repeat(trials),
    }
    return ml.Trials(pd.DataFrame(table))


NULLS = {
    "within a group of 10 (every flip)": {"sizes": [10], "learning": 0},
    "within a group of 24": {"sizes": [24], "learning": 0},
    "between 6 and 6 (every shuffle)": {"sizes": [6, 6]},
    "between 16 and 16, skewed": {"sizes": [16, 16], "skewed": True},
    "between 8 and 24, the few twice as variable": {"sizes": [8, 24], "spreads": (2, 1)},
    "between three groups of 12, corrected": {"sizes": [12] * 3, "spreads": (1, 1, 1)},
}


def null():
    for number, (name, design) in enumerate(NULLS.items()):
        random = np.random.default_rng(number)
        by = {"by": "group"} if len(design["sizes"]) > 1 else {}
        rejected = 0
        for seed in range(STUDIES):
            options = checked(MeasureOptions, {"permutations": 999, "seed": seed, **by})
            found = cluster_table(Study.of(study(random, **design), options))
            rejected += (found["p_holm" if by else "p"] <= 0.05).any()
        show(f"False clusters {name}", f"{rejected / STUDIES:.1%}", "at most 6.5%")


def coverage(studies=STUDIES):
    for people in (6, 12, 40):
        random = np.random.default_rng(people)
        held = []
        for seed in range(studies):
            options = checked(MeasureOptions, {"seed": seed})
            table, _ = fit_timecourses(Study.of(study(random, [people]), options))
            rows = table[table["phase"] == "exposure 1"]
            held.append((rows["lower"] < [RATE, ASYMPTOTE]) & (rows["upper"] > [RATE, ASYMPTOTE]))
        rate, asymptote = np.mean(held, axis=0)
        what = f"90% intervals of {people} people hold the rate; the asymptote"
        show(what, f"{rate:.0%}; {asymptote:.0%}")


def speed():
    from mne import stats as mne

    random = np.random.default_rng(0)
    for people, points in ((16, 80), (40, 600)):
        first, second = signal.lfilter([1], [1, -0.8], random.normal(size=(2, people, points)))
        second += 1.5 * np.linspace(0, 1, points)
        ours = {"stretch": np.zeros(points), "draws": 9999, "random": random}
        theirs = {"n_permutations": 10_000, "verbose": "error"}
        within = stats.t.ppf(0.975, people - 1)
        between = stats.t.ppf(0.975, 2 * people - 2)
        pairs = {
            "within": (
                partial(clusters.against_zero, second, **ours),
                partial(mne.permutation_cluster_1samp_test, second, within, **theirs),
            ),
            "between": (
                partial(clusters.between_groups, first, second, **ours),
                partial(
                    mne.permutation_cluster_test,
                    [second, first],
                    between,
                    stat_fun=mne.ttest_ind_no_p,
                    **theirs,
                ),
            ),
        }
        for name, (own, other) in pairs.items():
            t, found, *_ = other()
            masses = sorted(t[cluster].sum() for cluster in found)
            np.testing.assert_allclose(sorted(cluster.mass for cluster in own()), masses)
            ratio = core_seconds(other, 1) / core_seconds(own)
            what = f"Clusters {name}, {people} people a group and {points} cycles, against MNE"
            show(what, f"{ratio:.0f} times", "at least 2")

    small, large = (study(random, [people] * 2, exposure=720) for people in (24, 240))
    seconds = [core_seconds(partial(ml.measure, data, by="group"), 1) for data in (small, large)]
    show("measure of 48 people and 800 trials", f"{seconds[0]:.2f} core-s")
    show("Ten times the people", f"{seconds[1] / seconds[0]:.1f} times")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("null", "coverage", "speed"):
        {"null": null, "coverage": coverage, "speed": speed}[part]()
