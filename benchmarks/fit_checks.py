"""How often the checks of a fit are wrong, on synthetic studies from a simulator of their own.

Arguments: the number of well-specified studies (400), and of each kind of savings study (100).
"""

import itertools
import sys

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import binomtest

import motorlearn as ml
from benchmarks.measure import show

FIRST_SEED = 500_000  # No threshold was chosen on these.
SIZES = (1, 2, 3, 4, 8, 16, 32)
# Each state's typical retention and rate.
STATES = {"single-rate": [(0.97, 0.12)], "two-rate": [(0.995, 0.03), (0.7, 0.2)]}
SPREAD = 0.4  # Between people, in logits.


def schedule_of(*blocks):
    """Return one row a trial, from blocks of (trials, perturbation, feedback, exposure)."""
    columns = ("perturbation", "feedback", "exposure")
    parts = [
        pd.DataFrame(dict(zip(columns, values, strict=False)), index=range(trials))
        for trials, *values in blocks
    ]
    table = pd.concat(parts, ignore_index=True)
    return table.assign(trial=table.index + 1)


def savings_schedule(between="neither"):
    """Return two exposures. `between` is the label of the baseline and the washout."""
    return schedule_of(
        (40, 0, "normal", between),
        (80, 30, "normal", "first"),
        (80, 0, "normal", between),
        (80, 30, "normal", "second"),
    )


SCHEDULES = {
    "rebound": schedule_of(
        (30, 0, "normal"), (100, 30, "normal"), (12, -30, "normal"), (40, 0, "clamp")
    ),
    "ramp": schedule_of((20, 0, "normal"), (90, np.linspace(0, 20, 90), "normal"), (30, 0, "none")),
    "clamp": schedule_of((20, 0, "normal"), (80, 4, "clamp"), (20, 0, "none")),
    "short": schedule_of((8, 0, "normal"), (24, 15, "normal"), (8, 0, "normal")),
    "random": schedule_of((200, np.random.default_rng(0).choice([-12, 0, 12], 200), "normal")),
}


def simulate(model, schedule, people, random, gain=1.0, washout_gain=1.0):
    """Return the table of trials of people who follow a linear model, with both kinds of noise.

    Their rates are multiplied by `gain` in a second exposure, and by `washout_gain` wherever there
    is no perturbation.
    """
    typical = logit(STATES[model]).T[:, :, None]
    retention, rate = expit(random.normal(typical, SPREAD, (*typical.shape[:2], people)))
    motor_noise = random.lognormal(np.log(3), 0.3, people)
    state_noise = random.lognormal(np.log(0.4), 0.3, people)
    bias = random.normal(0, 1, people)
    states = np.zeros_like(rate)
    responses = []
    for trial in schedule.itertuples():
        response = states.sum(axis=0) + bias + random.normal(0, motor_noise)
        errors = {"normal": trial.perturbation - response, "clamp": trial.perturbation, "none": 0}
        factor = gain if getattr(trial, "exposure", "") == "second" else 1
        factor *= 1 if trial.perturbation else washout_gain
        states = retention * states + factor * rate * errors[trial.feedback]
        states += random.normal(0, state_noise, states.shape)
        responses.append(response)
    own = np.transpose(responses)
    tables = [schedule.assign(participant=f"p{n}", response=own[n]) for n in range(people)]
    return pd.concat(tables, ignore_index=True)


def read(table):
    """Read a synthetic table, whose signs and units need no question."""
    return ml.read(table, sign="same", as_read=True)


def verdict(fit):
    """Return the worst verdict of a fit's checks."""
    found = set(fit.checks.verdict)
    return next((word for word in ("fails", "misses", "passes") if word in found), "not checked")


def share(outcomes):
    ends = binomtest(sum(outcomes), len(outcomes)).proportion_ci(0.9)
    return f"{np.mean(outcomes):.1%} [{ends.low:.1%}, {ends.high:.1%}] of {len(outcomes)}"


def well_specified(studies):
    # Seven sizes, five schedules and two models: every 70 studies hold each combination once.
    kinds = zip(*map(itertools.cycle, (SIZES, SCHEDULES, STATES)), strict=False)
    rows = []
    for seed, (people, schedule, model) in enumerate(itertools.islice(kinds, studies), FIRST_SEED):
        table = simulate(model, SCHEDULES[schedule], people, np.random.default_rng(seed))
        fit = ml.fit(read(table), model, seed=seed)
        rows.append((people, verdict(fit)))
    outcomes = pd.DataFrame(rows, columns=["people", "verdict"])
    print(pd.crosstab(outcomes.verdict, outcomes.people))
    show("Well-specified studies that fail", share(outcomes.verdict == "fails"), "< 2%")


def savings(what, target, studies, model, between="neither", **gains):
    """Show how often a single-rate fit of 12 people claims that the rate changed."""
    claims = []
    for seed in range(FIRST_SEED, FIRST_SEED + studies):
        table = simulate(model, savings_schedule(between), 12, np.random.default_rng(seed), **gains)
        data = read(table)
        fit = ml.fit(data, "single-rate", by="exposure", differ="rate", seed=seed)
        [difference] = fit.parameters.query("level == 'difference'").itertuples()
        is_right_way = difference.estimate > 0 or "gain" not in gains
        claims.append("excludes zero" in difference.note and is_right_way)
    show(what, share(claims), target)


def main(studies=400, savings_studies=100):
    print("Shares come with their 90% intervals.")
    well_specified(studies)
    for model in STATES:
        savings(f"False savings, {model} people", "<= 12%", savings_studies, model)
        savings(f"A 40% gain found, {model} people", ">= 90%", savings_studies, model, gain=1.4)
    mislabelled = ("<= 12%", savings_studies, "two-rate", "first")
    savings("False savings, washout labelled first", *mislabelled)
    savings("  and with rates 30% lower in the washout", *mislabelled, washout_gain=0.7)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
