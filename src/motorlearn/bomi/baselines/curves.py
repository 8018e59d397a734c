"""Learning curves that are drawn, not learned: an exponential, and a constant."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.scores import Scoreboard, TrialScore
from motorlearn.core.arrays import Booleans, Floats

_CURVE_PARAMETERS = 3
_QUANTILES = 200
"""A curve's scatter is this many evenly spaced quantiles, whatever the number of trials."""
_LEAST_CENTRE = 1e-3
"""Trials are divided by the curve, so it is kept above this share of their mean."""
_TINY = 1e-12

# The fit can have several minima, so it starts from the best point of a coarse grid.
_RATE_GRID_POINTS = 40
_SLOWEST_DECAY = 0.1
"""The grid's rates run from this over the whole experiment, nearly a line, to 1 a trial."""


class Exponential(NamedTuple):
    """The curve size exp(-rate i) + floor, over trials i from 0."""

    size: float
    rate: float
    floor: float


def curve_scores(observed: Observed, fitted: Booleans) -> Scoreboard:
    """Fit each curve to the `fitted` trials, and score it on all."""
    scores: Scoreboard = {}
    for measure in ("reaching_error", "straightness"):
        values = getattr(observed, measure)
        training = np.where(fitted, values, np.nan)
        if np.isfinite(training).sum() <= _CURVE_PARAMETERS:
            continue
        size, rate, floor = exponential(training)
        curves = {
            "exponential": size * np.exp(-rate * np.arange(len(values))) + floor,
            "constant": np.ones(len(values)),  # Its level comes with its scatter.
        }
        for baseline, curve in curves.items():
            score = _crps_with_scatter(values, training, curve)
            scores.setdefault(baseline, {})[f"crps_{measure}"] = score
    return scores


def exponential(values: Floats) -> Exponential:
    """Return the least-squares curve through one value a trial, passing over any NaN.

    For a given rate the size and floor are a linear regression, so only the rate is searched.
    """
    trials = np.flatnonzero(np.isfinite(values))

    def design(log_rate: float) -> Floats:
        return np.column_stack([np.exp(-np.exp(log_rate) * trials), np.ones(len(trials))])

    def size_and_floor(columns: Floats) -> Floats:
        return np.asarray(np.linalg.lstsq(columns, values[trials])[0])

    def loss(log_rate: float) -> float:
        columns = design(log_rate)
        return float(np.sum((columns @ size_and_floor(columns) - values[trials]) ** 2))

    slowest = np.log(_SLOWEST_DECAY / len(values))
    grid, spacing = np.linspace(slowest, 0, _RATE_GRID_POINTS, retstep=True)
    nearest = min(grid, key=loss)
    log_rate = minimize_scalar(loss, bounds=(nearest - spacing, nearest + spacing)).x
    size, floor = size_and_floor(design(log_rate))
    return Exponential(float(size), float(np.exp(log_rate)), float(floor))


def _crps_with_scatter(values: Floats, training: Floats, curve: Floats) -> TrialScore:
    """Score a curve as a distribution: the training trials' ratios to it give its scatter.

    A bare curve would lose on the CRPS to any model with noise, and so be no test at all.
    """
    centre = np.maximum(curve, _LEAST_CENTRE * np.nanmean(training) + _TINY)
    ratios = np.nanquantile(training / centre, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    # CRPS = mean |X - y| - mean |X - X'| / 2, where X is the centre times a ratio.
    from_observed = np.abs(centre[:, None] * ratios - values[:, None]).mean(axis=1)
    between_draws = centre * np.abs(ratios[:, None] - ratios).mean()
    terms = from_observed - between_draws / 2
    return TrialScore(np.nan_to_num(terms), np.isfinite(values).astype(float))
