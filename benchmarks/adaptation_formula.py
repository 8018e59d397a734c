"""Formulas: a slope's coverage, false interactions, agreement with `by`, and a real crossed design.

Usage: python -m benchmarks.adaptation_formula [STUDIES [PATTERN]]

Only the parts whose names match the regular expression PATTERN are run, such as `slopes`. The
synthetic people are simulated here, without motorlearn.
"""

import re
import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import norm

import motorlearn as ml
from benchmarks.adaptation_populations import ONE_RATE, in_parallel
from benchmarks.measure import SHARED, show

KNOWN = {"bias": 0, "motor_noise": 3, "state_noise": 0.5}
SPREAD = 0.7
AGE_SD = 15
STEP = np.repeat([0.0, 30, 0], [20, 100, 40])
TWICE = np.repeat([0.0, 30, 0, 30], [10, 40, 40, 40])
EXPOSURES = np.repeat(["neither", "first", "neither", "second"], [10, 40, 40, 40])
FIRST_SEED = 5000


def trials(people, rate_logits, schedule, random):
    """Return single-rate people's long table. Their rates' logits are (person, trial or 1)."""
    count = len(people)
    retention = expit(random.normal(logit(0.97), SPREAD, count))
    rates = expit(logit(0.1) + np.broadcast_to(rate_logits, (count, len(schedule))))
    state = np.zeros(count)
    responses = []
    for rotation, rate in zip(schedule, rates.T, strict=True):
        responses.append(state + random.normal(0, KNOWN["motor_noise"], count))
        state = retention * state + rate * (rotation - responses[-1])
        state += random.normal(0, KNOWN["state_noise"], count)
    table = people.loc[people.index.repeat(len(schedule))].reset_index(names="participant")
    return table.assign(rotation=np.tile(schedule, count), response=np.transpose(responses).ravel())


def aged(slope, random, count=40):
    """People whose rate's logit changes by `slope` with each `AGE_SD` years."""
    age = random.normal(50, AGE_SD, count)
    logits = slope * (age - 50) / AGE_SD + random.normal(0, SPREAD, count)
    return trials(pd.DataFrame({"age": age}), logits[:, None], STEP, random)


def crossed(random, *, sizes=(16, 16), spreads=(1, 1), group=0.0, savings=(0.0, 0.0)):
    """Two groups who adapt twice. `spreads` multiplies each one's, and the rest are in logits."""
    own = np.repeat(spreads, sizes)
    logits = np.repeat([0, group], sizes) + random.normal(0, SPREAD * own)
    change = np.repeat(savings, sizes) + random.normal(0, 0.2 * own)
    people = pd.DataFrame({"group": np.repeat(["control", "patient"], sizes)})
    table = trials(people, logits[:, None] + np.outer(change, EXPOSURES == "second"), TWICE, random)
    return table.assign(exposure=np.tile(EXPOSURES, len(people)))


def fitted(table, seed, **options):
    return ml.fit(ml.read(table, as_read=True), "single-rate", seed=seed, workers=1, **options)


def coefficient(fit, term):
    rows = fit.coefficients[fit.coefficients.term.str.startswith(term)]
    return rows.assign(stopped=any("work limit" in caution for caution in fit.cautions))


def slope_study(slope, seed):
    table = aged(slope, np.random.default_rng(seed))
    return coefficient(fitted(table, seed, formula="rate ~ age", fix=KNOWN), "age")


def interaction_study(settings, seed):
    table = crossed(np.random.default_rng(seed), **settings)
    fit = fitted(table, seed, formula="rate ~ group * exposure", fix=KNOWN)
    return coefficient(fit, "group x exposure")


def slopes(seeds):
    for number, slope in enumerate((0, 0.5)):
        rows = in_parallel(partial(slope_study, slope), [s + number * len(seeds) for s in seeds])
        estimate, lower, upper = (AGE_SD * rows[name] for name in ("estimate", "lower", "upper"))
        covered = ((lower <= slope) & (slope <= upper)).mean()
        show(f"A slope of {slope} is covered", f"{covered:.1%}", "85% to 95%")
        show("  Mean estimate and width", f"{estimate.mean():.3f}, {(upper - lower).mean():.2f}")
        show("  Unconverged", f"{rows.stopped.mean():.1%}")


def interactions(seeds):
    cases = {
        "16 and 16, both main effects": {"group": 0.5, "savings": (0.4, 0.4)},
        "24 alike and 8 varied": {"sizes": (24, 8), "spreads": (0.6, 1.5), "group": 0.5},
    }
    for name, settings in cases.items():
        rows = in_parallel(partial(interaction_study, settings), seeds)
        excluded = ((rows.lower > 0) | (rows.upper < 0)).mean()
        claimed = rows.note.str.contains("excludes zero").mean()
        show(f"False interactions, {name}", f"{excluded:.1%}", "<= 14%")
        show("  Claimed after the checks; unconverged", f"{claimed:.1%}; {rows.stopped.mean():.1%}")


def monte_carlo_error(rows):
    """Return that of each row's median, from its 90% interval and its effective sample size."""
    sd = (rows.upper - rows.lower) / (2 * norm.ppf(0.95))
    return np.sqrt(np.pi / 2 / rows.ess) * sd


def agreement_study(seed):
    table, _ = ONE_RATE.draw(32, np.random.default_rng(seed))
    table["group"] = np.take(["A", "B"], table.participant % 2)
    by, formula = (
        fitted(table, seed, **options).parameters.query("level != 'participant' and ess > 0")
        for options in ({"by": "group"}, {"formula": "~ group"})
    )
    error = np.hypot(monte_carlo_error(by), monte_carlo_error(formula))
    widths = (formula.upper - formula.lower) / (by.upper - by.lower)
    return pd.DataFrame({"gap": (formula.estimate - by.estimate) / error, "widths": widths})


def agreement(seeds):
    rows = in_parallel(agreement_study, seeds[:10])
    gaps = f"{np.sqrt((rows.gap**2).mean()):.2f}, {rows.gap.abs().max():.1f}"
    show(f"~ group minus by, in MC errors (RMS, largest of {len(rows)})", gaps, "about 1, < 4")
    show("  Ratio of their intervals' widths", f"{rows.widths.mean():.3f}", "about 1")


def liddy(_):
    """All 91 cycles of Liddy et al. (2026), with the schedule of the authors' own model."""
    from matio import load_from_mat

    people = load_from_mat(SHARED / "data/liddy2026/results_model_published.mat")["DataTable"]
    lengths = [10, 40, 1, 20, 20]
    schedule = pd.DataFrame(
        {
            "perturbation": np.repeat([0, 45, 0, 0, 45], lengths),
            "feedback": np.repeat(["normal", "clamp", "none", "normal", "clamp"], lengths),
            "exposure": np.repeat(["neither", "first", "first", "neither", "second"], lengths),
            "break_follows": np.isin(np.arange(1, 92), [10, 30, 50, 70]),
        }
    )
    table = pd.concat(
        schedule.assign(participant=number, group=one.Group, response=np.ravel(one.HA_Cycle))
        for number, one in people.iterrows()
    )
    formulas = ["rate ~ group * exposure", "retention ~ group"]
    print(ml.fit(table.reset_index(drop=True), "single-rate", formula=formulas))


def main(studies=200, pattern=""):
    seeds = range(FIRST_SEED, FIRST_SEED + int(studies))
    for part in (slopes, interactions, agreement, liddy):
        if re.search(pattern, part.__name__):
            part(seeds)


if __name__ == "__main__":
    main(*sys.argv[1:])
