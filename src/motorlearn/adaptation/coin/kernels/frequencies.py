"""Redrawing the overall frequencies of contexts (β) and of cues (ω).

Both are the top level of a hierarchical Dirichlet process, and are drawn alike. Each count is
thinned to a number of "tables", as in the Chinese restaurant franchise (Teh et al. 2006). An
outcome's tables are then its weight in a Dirichlet draw.
"""

from typing import NamedTuple

from motorlearn.adaptation.coin.kernels.layout import BLOCK, ROW, Trial
from motorlearn.adaptation.coin.kernels.noise import (
    FOR_GAMMA,
    FOR_TABLES,
    LONGEST_READ,
    NORMAL,
    NOVELTY_GAMMA,
    UNIFORM,
    gamma,
    place,
)
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined
from motorlearn.core.lane_functions import log1p
from motorlearn.core.lanes import WIDTH, Lanes, bits, full, load, maximum, sqrt, store, where

_EXACT_TERMS = LONGEST_READ
"""Drawing every term would cost the square of the number of trials."""


class Outcomes(NamedTuple):
    """The contexts or the cues.

    Attributes:
        frequency: The row of the first one's frequency.
        stride: How far apart those rows are.
        counts: The row, in each context's block, that counts the first one.
        most: How many frequencies any particle has, with that of the next new outcome.
        concentration: How closely each context's own probabilities follow the frequencies.
        stickiness: The extra weight on a context's transition to itself.
    """

    frequency: int
    stride: int
    counts: int
    most: int
    concentration: float
    stickiness: float


@inlined
def _tables(noise: Floats, key: int, count: Lanes, theta: Lanes, extra: float) -> Lanes:
    """Draw the sum of Bernoulli(theta / (theta + extra + i)) over i from 0 to count - 1.

    The first terms are drawn one by one, and the rest as one normal variate.
    """
    first = place(key)
    tables = full(noise, 0.0)
    start = theta + extra
    for i in range(_EXACT_TERMS):
        is_counted = count > i
        if not bits(is_counted):
            return tables
        is_new = load(noise, UNIFORM + first + i * WIDTH) * (start + i) <= theta
        tables = where(is_counted & is_new, tables + 1.0, tables)
    rest = maximum(count - _EXACT_TERMS, 0.0)
    middle = start + (_EXACT_TERMS - 0.5)  # The sums over the rest are taken as integrals.
    mean = theta * log1p(rest / middle)
    variance = maximum(mean - theta * theta * rest / (middle * (middle + rest)), 0.0)
    return tables + maximum(mean + sqrt(variance) * load(noise, NORMAL + first), 0.0)


@inlined
def redraw_frequencies(
    particles: Floats, noise: Floats, group: int, trial: Trial, outcomes: Outcomes, known: Lanes
) -> None:
    """Redraw the frequencies of the `known` outcomes that have occurred, and of the next one."""
    all_weights = full(particles, 0.0)
    for j in range(outcomes.most):
        at = group + outcomes.frequency + j * outcomes.stride
        weight = where(known == j, load(noise, NOVELTY_GAMMA + place(trial.key + at)), 0.0)
        if bits(known > j):
            theta = outcomes.concentration * load(particles, at)
            tables = full(particles, 0.0)
            for i in range(trial.candidates):
                counted = group + i * BLOCK + outcomes.counts + j * ROW
                extra = outcomes.stickiness if i == j else 0.0
                key = trial.key + counted + FOR_TABLES
                own = _tables(noise, key, load(particles, counted), theta, extra)
                tables += maximum(own, 1.0) if i == j == 0 else own
            drawn = gamma(noise, trial.key + at + FOR_GAMMA, maximum(tables, 1.0), known > j)
            weight = where(known > j, drawn, weight)
        all_weights += weight
        store(particles, at, weight)
    for j in range(outcomes.most):
        at = group + outcomes.frequency + j * outcomes.stride
        store(particles, at, load(particles, at) / all_weights)
