"""Error, coverage and false positives of trial-by-trial fits, on synthetic groups."""

import sys

import numpy as np
import pandas as pd

import motorlearn as ml
from benchmarks.adaptation_reference import (
    CENTRE,
    LEARNING,
    draw_people,
    parameter_values,
    synthetic,
    with_wild_trials,
)
from benchmarks.measure import show

PEOPLE = 64


def run_study(seed):
    """Return every method's estimates of the learning parameters, beside their true values."""
    table, truth = synthetic(PEOPLE, seed)
    wild = with_wild_trials(table, np.random.default_rng([seed, 1]))
    fits = {
        "default": ml.fit(table, by="group", seed=seed),
        "no pooling": ml.fit(table, pool=False, seed=seed),
        "least squares": ml.fit(table, method="least-squares", seed=seed),
        "2% wild": ml.fit(wild, by="group", seed=seed),
    }
    typical = parameter_values(np.array([CENTRE])).iloc[0]

    def true_value(row):
        if row.level == "participant":
            return truth.at[int(row.participant), row.parameter]
        return typical[row.parameter] if row.level == "group" else 0  # The groups are equal.

    rows = pd.concat([fit.parameters.assign(method=method) for method, fit in fits.items()])
    rows = rows[rows.parameter.isin(LEARNING)]
    return rows.assign(study=seed, true=[true_value(row) for row in rows.itertuples()])


def rms_errors(rows):
    return ((rows.estimate - rows.true) ** 2).groupby(rows.parameter).mean()[LEARNING] ** 0.5


def coverage(rows):
    return rows.true.between(rows.lower, rows.upper).groupby(rows.parameter).mean()[LEARNING]


def formatted(values, form):
    return " ".join(format(value, form) for value in values)


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def show_errors(people):
    """Compare the methods with each other, and with giving everyone their group's mean."""
    errors = {method: rms_errors(rows) for method, rows in people.groupby("method", sort=False)}
    default = people[people.method == "default"]
    true_means = default.parameter.map(draw_people(10**6, np.random.default_rng(0)).mean())
    fitted_means = default.groupby(["study", "group", "parameter"]).estimate.transform("mean")
    errors["the true group mean"] = rms_errors(default.assign(estimate=true_means))
    errors["the fitted group mean"] = rms_errors(default.assign(estimate=fitted_means))
    for name, values in errors.items():
        show(f"RMS error, {name}", formatted(values, ".4f"))

    targets = {
        "least squares": "<= 0.333",
        "the true group mean": "< 1",
        "the fitted group mean": "< 1",
    }
    for name, target in targets.items():
        ratios = errors["default"] / errors[name]
        measured = f"{formatted(ratios, '.2f')}; geometric {geometric_mean(ratios):.3f}"
        show(f"Default over {name}", measured, target)
    growth = errors["2% wild"] / errors["default"]
    measured = f"{formatted(growth - 1, '.1%')}; geometric {geometric_mean(growth) - 1:.1%}"
    show("Growth with 2% wild", measured, "< 25%")


def show_coverage(rows):
    for method, people in rows[rows.level == "participant"].groupby("method", sort=False):
        measured = formatted(coverage(people), ".1%")
        show(f"Coverage of people's intervals, {method}", measured, "85-95%")
    default = rows[rows.method == "default"]
    groups = default[default.level == "group"]
    show("Coverage of groups' intervals", formatted(coverage(groups), ".1%"), "85-95%")
    false_positives = 1 - coverage(default[default.level == "difference"])
    measured = f"{formatted(false_positives, '.1%')}; all {false_positives.mean():.1%}"
    show("Equal groups found to differ", measured, "about 10%")


def main(studies):
    rows = pd.concat([run_study(1000 + study) for study in range(studies)], ignore_index=True)
    print(f"{studies} studies of {PEOPLE} synthetic people. Columns: {', '.join(LEARNING)}")
    show_errors(rows[rows.level == "participant"])
    show_coverage(rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
