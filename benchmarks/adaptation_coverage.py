"""False differences and the coverage of groups' intervals, in populations unlike the prior's.

Usage: python -m benchmarks.adaptation_coverage [STUDIES [PATTERN]]

Only the conditions whose names match the regular expression PATTERN are run, such as `two-rate`.
"""

import re
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import motorlearn as ml
from benchmarks.adaptation_populations import LIKE_RUTTLE, ONE_RATE, bimodal, in_parallel, skewed
from benchmarks.measure import show

# Each group's people, and their standard deviation in logits.
EQUAL_GROUPS = {
    "16 of SD 0.6, twice": [(16, 0.6), (16, 0.6)],
    "16 of SD 1.0 and 16 of 0.4": [(16, 1.0), (16, 0.4)],
    "8 of SD 0.6 and 24 of 0.6": [(8, 0.6), (24, 0.6)],
    "8 of SD 1.0 and 24 of 0.4": [(8, 1.0), (24, 0.4)],
}
NEARLY_IDENTICAL = 0.03
FIRST_SEED = 5000
"""The priors were chosen on seeds below 1,000."""


def populations(usual):
    """Return each kind of group with its size, by name."""
    alike = replace(usual, spread=(NEARLY_IDENTICAL,) * len(usual.spread))
    return {
        "32 normal people": (usual, 32),
        "32 skewed people": (replace(usual, shape=skewed), 32),
        "32 bimodal people": (replace(usual, shape=bimodal), 32),
        **{f"{people} near-identical people": (alike, people) for people in (8, 32)},
    }


def fitted(table, population, level, seed, **options):
    """Return the learning parameters' rows of one level, marked if the fit did not converge."""
    fit = ml.fit(ml.read(table, as_read=True), population.model, seed=seed, workers=1, **options)
    rows = fit.parameters
    rows = rows[(rows.level == level) & rows.parameter.isin(population.typical.index)]
    return rows.assign(stopped=any("work limit" in caution for caution in fit.cautions))


def null_study(usual, groups, seed):
    """Compare two groups whose typical person is the same."""
    random = np.random.default_rng(seed)
    parts = []
    for name, (people, spread) in zip("AB", groups, strict=True):
        table, _ = usual.with_spread(spread).draw(people, random)
        parts.append(table.assign(group=name, participant=name + table.participant.astype(str)))
    return fitted(pd.concat(parts), usual, "difference", seed, by="group").assign(true=0.0)


def group_study(population, people, seed):
    table, _ = population.draw(people, np.random.default_rng(seed))
    rows = fitted(table, population, "group", seed)
    return rows.assign(true=rows.parameter.map(population.typical))


def show_shares(what, marked, rows, target):
    each = marked.groupby(rows.parameter, sort=False).mean()
    shares = " ".join(f"{share:.0%}" for share in each)
    measured = f"{shares}; all {marked.mean():.1%}; {rows.stopped.mean():.0%} unconverged"
    show(what, measured, target)


def main(studies=100, pattern=""):
    seeds = range(FIRST_SEED, FIRST_SEED + int(studies))
    for usual in (ONE_RATE, LIKE_RUTTLE):
        print(f"{studies} synthetic {usual.model} studies each: {', '.join(usual.typical.index)}")
        for name, groups in EQUAL_GROUPS.items():
            if re.search(pattern, f"{usual.model}, {name}"):
                rows = in_parallel(partial(null_study, usual, groups), seeds)
                is_false = ~rows.true.between(rows.lower, rows.upper)
                show_shares(f"False differences, {name}", is_false, rows, "<= 14%")
        for name, (population, people) in populations(usual).items():
            if re.search(pattern, f"{usual.model}, {name}"):
                rows = in_parallel(partial(group_study, population, people), seeds)
                holds = rows.true.between(rows.lower, rows.upper)
                show_shares(f"The typical person is covered, {name}", holds, rows, ">= 84%")


if __name__ == "__main__":
    main(*sys.argv[1:])
