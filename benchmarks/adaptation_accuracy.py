"""Error, coverage and false positives of trial-by-trial fits, on synthetic groups."""

import sys

import numpy as np
import pandas as pd

import motorlearn as ml
from benchmarks.adaptation_reference import CENTRE, LEARNING, SPREAD, natural, synthetic
from benchmarks.measure import show

PEOPLE = 64


def people(fit, truth):
    rows = fit.parameters.query("level == 'participant' and parameter in @LEARNING")
    true = truth.stack().loc[list(zip(rows.participant.astype(int), rows.parameter, strict=True))]
    return rows.assign(true=true.to_numpy())


def errors(rows):
    return ((rows.estimate - rows.true) ** 2).groupby(rows.parameter).mean()[LEARNING] ** 0.5


def coverage(rows):
    return rows.true.between(rows.lower, rows.upper).groupby(rows.parameter).mean()[LEARNING]


def each(values, form):
    return " ".join(format(value, form) for value in values)


def geometric(values):
    return np.exp(np.log(values).mean())


def main(studies):
    rows = {"default": [], "no pooling": [], "least squares": [], "2% wild": []}
    groups, differences = [], []
    typical = natural(np.array([CENTRE])).iloc[0]
    for seed in range(1000, 1000 + studies):
        table, truth = synthetic(PEOPLE, seed)
        fits = {"default": ml.fit(table, by="group", seed=seed)}
        summary = fits["default"].summary.query("parameter in @LEARNING")
        groups.append(summary[summary.level == "group"].assign(true=summary.parameter.map(typical)))
        differences.append(summary[summary.level == "difference"].assign(true=0))
        random = np.random.default_rng([seed, 1])
        hit = random.random(len(table)) < 0.02
        wild = table.assign(response=table.response.mask(hit, random.uniform(-180, 180, len(hit))))
        fits["2% wild"] = ml.fit(wild, by="group", seed=seed)
        fits["no pooling"] = ml.fit(table, pool=False, seed=seed)
        fits["least squares"] = ml.fit(table, method="least-squares", seed=seed)
        for name, fit in fits.items():
            rows[name].append(people(fit, truth).assign(study=seed))
    rows = {name: pd.concat(parts, ignore_index=True) for name, parts in rows.items()}
    error = {name: errors(table) for name, table in rows.items()}
    means = natural(np.random.default_rng(0).normal(CENTRE, SPREAD, (10**6, 6))).mean()
    everyone = rows["default"].assign(estimate=lambda table: table.parameter.map(means))
    error["the true group mean"] = errors(everyone)
    fitted = rows["default"].groupby(["study", "group", "parameter"]).estimate.transform("mean")
    error["the fitted group mean"] = errors(rows["default"].assign(estimate=fitted))

    print(f"{studies} studies of {PEOPLE} synthetic people. Columns: {', '.join(LEARNING)}")
    for name, values in error.items():
        show(f"RMS error, {name}", each(values, ".4f"))
    targets = {
        "least squares": "<= 0.333",
        "the true group mean": "< 1",
        "the fitted group mean": "< 1",
    }
    for name, target in targets.items():
        ratios = error["default"] / error[name]
        show(
            f"Default over {name}",
            f"{each(ratios, '.2f')}; geometric {geometric(ratios):.3f}",
            target,
        )
    growth = error["2% wild"] / error["default"]
    show(
        "Growth with 2% wild",
        f"{each(growth - 1, '.1%')}; geometric {geometric(growth) - 1:.1%}",
        "< 25%",
    )
    for name, table in rows.items():
        show(f"Coverage of people's intervals, {name}", each(coverage(table), ".1%"), "85-95%")
    show(
        "Coverage of groups' intervals",
        each(coverage(pd.concat(groups, ignore_index=True)), ".1%"),
        "85-95%",
    )
    false = 1 - coverage(pd.concat(differences, ignore_index=True))
    show(
        "Equal groups found to differ", f"{each(false, '.1%')}; all {false.mean():.1%}", "about 10%"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
