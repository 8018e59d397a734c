"""People's errors in a default fit, against least squares' and against the least that is possible.

No estimate has a smaller mean squared error than the posterior mean under the population that
people really came from. That is the *true prior*, which a fit has to learn from the same people.

Usage: python -m benchmarks.adaptation_accuracy [STUDIES]
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import motorlearn as ml
from benchmarks.adaptation_populations import (
    LIKE_RUTTLE,
    LOG_DENSITIES,
    ONE_RATE,
    Population,
    bimodal,
    in_parallel,
    single_rate,
    skewed,
    two_rate,
)
from benchmarks.adaptation_reference import with_wild_trials
from benchmarks.measure import show

REBOUND = np.repeat([0, 30, -30, np.nan], [20, 120, 15, 45])
RELEARNING = np.repeat([0.0, 45, 0, 45], [40, 120, 120, 120])
RAMP = np.concatenate([np.zeros(20), np.linspace(0, 30, 120), np.full(40, 30), np.zeros(40)])
SINE = 15 * np.sin(np.arange(300) * 2 * np.pi / 50)

PRECISE = Population(two_rate(0.99, 0.6, 0.03, 0.25, 2.5, 0.4), (*[0.5] * 4, 0.25, 0.3), REBOUND)
NOISY = Population(single_rate(0.98, 0.08, 6, 0.8), (0.8, 0.8, 0.3, 0.3), RAMP, skewed)
QUICK = Population(single_rate(0.9, 0.3, 3, 1), (0.5, 0.5, 0.25, 0.3), SINE)
CASES = {
    "Two rates, like Ruttle et al.": (LIKE_RUTTLE, 32),
    "Two rates, precise, a short rebound": (PRECISE, 16),
    "Two rates, bimodal, relearning": (replace(PRECISE, schedule=RELEARNING, shape=bimodal), 24),
    "One rate, a step": (ONE_RATE, 32),
    "One rate, skewed and noisy, a ramp": (NOISY, 24),
    "One rate, quick, a sine": (QUICK, 12),
}
FIRST_SEED = 5000

CANDIDATES = 2048
WALKERS = 24
WARM_UP = 200
STEPS = 500


def under_the_true_prior(data, population, random):
    """Return people's posterior means, by differential-evolution Metropolis sampling.

    Each person has two teams of walkers, which start at the likeliest of some draws from the
    population. The teams take turns to step, each by differences between the other's walkers.
    """
    likelihood = ml.model(population.model).likelihood(data)
    people = len(likelihood)
    size = len(population.centre)

    def values(deviations):
        return population.values(
            population.centre + deviations.reshape(-1, size) * population.spread
        )

    def costs(deviations):
        named = {name: column.to_numpy() for name, column in values(deviations).items()}
        cube = likelihood.coordinates.named_to_cube(named)
        return likelihood.cost(cube.reshape(people, -1, likelihood.size))

    def log_posterior(deviations):
        return LOG_DENSITIES[population.shape](deviations) - costs(deviations)

    candidates = population.shape(random, (CANDIDATES, size))
    ranked = np.argsort(costs(np.tile(candidates, (people, 1, 1))))
    teams = [candidates[ranked[:, team : 2 * WALKERS : 2]] for team in (0, 1)]
    densities = [log_posterior(team) for team in teams]
    kept = []
    for step in range(WARM_UP + STEPS):
        own, other, density = teams[step % 2], teams[1 - step % 2], densities[step % 2]
        first, second = random.integers(WALKERS, size=(2, WALKERS))
        proposed = own + random.random() * (other[:, first] - other[:, second])
        new_density = log_posterior(proposed)
        accepted = new_density - density > -random.standard_exponential(density.shape)
        own[accepted] = proposed[accepted]
        density[accepted] = new_density[accepted]
        if step >= WARM_UP:
            kept.append(own.copy())
    draws = values(np.concatenate(kept, axis=1))
    return draws.groupby(np.arange(people).repeat(STEPS * WALKERS)).mean()


def study(population, people, seed):
    """Return a row for each person's each learning parameter, with every method's error."""
    random = np.random.default_rng(seed)
    table, truth = population.draw(people, random)
    true = truth[population.typical.index].stack()

    def fitted(table, **options):
        data = ml.read(table, as_read=True)
        rows = ml.fit(data, population.model, seed=seed, workers=1, **options).parameters
        rows = rows[rows.level == "participant"].astype({"participant": int})
        return rows.set_index(["participant", "parameter"]).loc[true.index]

    default = fitted(table)
    least_squares = fitted(table, method="least-squares")
    best = under_the_true_prior(ml.read(table, as_read=True), population, random)
    estimates = {
        "default": default.estimate,
        "least squares": least_squares.estimate,
        "true prior": best.stack().loc[true.index],
    }
    if population.centre == LIKE_RUTTLE.centre:
        estimates["wild"] = fitted(with_wild_trials(table, random)).estimate
    rows = pd.DataFrame({method: values - true for method, values in estimates.items()})
    rows["covered"] = true.between(default.lower, default.upper)
    rows["covered alone"] = true.between(least_squares.lower, least_squares.upper)
    return rows.rename_axis(["participant", "parameter"])


def show_case(rows):
    def formatted(values, form):
        return " ".join(format(value, form) for value in values)

    def show_ratio(what, first, second, target=""):
        squares = (rows[[first, second]] ** 2).groupby("parameter", sort=False).mean()
        ratios = np.sqrt(squares[first] / squares[second])
        overall = np.exp(np.log(ratios).mean())
        show(f"  {what}", f"{formatted(ratios, '.2f')}; geometric mean {overall:.2f}", target)

    show_ratio("RMS error over least squares'", "default", "least squares", "< 1")
    show_ratio("RMS error over the true prior's", "default", "true prior", "near 1")
    if "wild" in rows:
        show_ratio("RMS error with 2% wild trials over that without", "wild", "default", "< 1.25")
    for what, column in (("People's", "covered"), ("Least squares'", "covered alone")):
        shares = rows[column].groupby("parameter", sort=False).mean()
        show(f"  {what} intervals hold the truth", formatted(shares, ".0%"), "about 90%")


def main(studies=10):
    seeds = range(FIRST_SEED, FIRST_SEED + int(studies))
    for name, (population, people) in CASES.items():
        columns = ", ".join(population.typical.index)
        print(f"{name}: {studies} studies of {people} synthetic people. Columns: {columns}")
        show_case(in_parallel(partial(study, population, people), seeds))


if __name__ == "__main__":
    main(*sys.argv[1:])
