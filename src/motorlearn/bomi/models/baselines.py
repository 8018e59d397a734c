"""Curves with no theory of learning, which a model should beat to be worth its parameters."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.scores import Scoreboard, TrialScore, path_error
from motorlearn.core.arrays import Booleans, Floats

_CURVE_PARAMETERS = 3
_QUANTILES = 200
"""A curve's scatter is this many evenly spaced quantiles, whatever the number of trials."""
_LEAST_CENTRE = 1e-3
"""Trials are divided by the curve, so it is kept above this share of their mean."""
_TINY = 1e-12

# Both fits can have several minima, so each starts from the best point of a coarse grid.
_ONSET_GRID = np.arange(-5, 10) / 10
_DURATION_GRID = (0.1, 0.3, 1, 2)
"""Both are shares of the last time that is scored."""
_SHORTEST_DURATION = 1e-9
_RATE_GRID_POINTS = 40
_SLOWEST_DECAY = 0.1
"""The grid's rates run from this over the whole experiment, nearly a line, to 1 a trial."""


class Exponential(NamedTuple):
    """The curve size exp(-rate i) + floor, over trials i from 0."""

    size: float
    rate: float
    floor: float


def baseline_scores(observed: Observed, fitted: Booleans) -> Scoreboard:
    """Fit each baseline to the `fitted` trials, and score it on all."""
    scores: Scoreboard = {}
    if np.isfinite(observed.path[fitted]).any():
        line = minimum_jerk(observed, fitted)
        scores["minimum-jerk"] = {"path_error": path_error(observed, line)}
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


def minimum_jerk(observed: Observed, fitted: Booleans) -> Floats:
    """Return the straight, minimum-jerk paths whose one onset and duration fit best.

    At a share t of its duration, such a movement has gone 10 t^3 - 15 t^4 + 6 t^5 of the way (Flash
    and Hogan 1985, Journal of Neuroscience 5:1688). The paths are (trial, time, axis).
    """
    schedule = observed.schedule
    times = observed.times
    reach = schedule.target - schedule.start
    # The squared error of going a share s of the way is s^2 |reach|^2 - 2 s reach . moved, plus a
    # constant. So the trials need to be summed only once for each time.
    along = np.einsum("ntk,nk->nt", observed.path - schedule.start[:, None], reach)
    known = np.isfinite(along) & fitted[:, None]
    linear = np.where(known, along, 0).sum(axis=0)
    quadratic = schedule.distance**2 @ known

    def share_of_the_way(timing: Floats) -> Floats:
        onset, duration = timing
        t = np.clip((times - onset) / max(abs(duration), _SHORTEST_DURATION), 0, 1)
        return np.asarray(10 * t**3 - 15 * t**4 + 6 * t**5)

    def loss(timing: Floats) -> float:
        share = share_of_the_way(timing)
        return float(quadratic @ share**2 - 2 * linear @ share)

    grid = [np.array(timing) * times[-1] for timing in product(_ONSET_GRID, _DURATION_GRID)]
    best = minimize(loss, min(grid, key=loss), method="Nelder-Mead").x
    return np.asarray(schedule.start[:, None] + share_of_the_way(best)[:, None] * reach[:, None])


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
