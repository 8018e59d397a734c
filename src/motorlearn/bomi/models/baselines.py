"""Curves with no theory of learning, which a model should beat to be worth its parameters."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.scores import TrialScore, path_error
from motorlearn.core.arrays import Booleans, Floats

_QUANTILES = 200


def baseline_scores(observed: Observed, fitted: Booleans) -> dict[str, dict[str, TrialScore]]:
    """Fit each baseline to the `fitted` trials, and score it on all, by name and score."""
    scores: dict[str, dict[str, TrialScore]] = {}
    if np.isfinite(observed.path[fitted]).any():
        line = minimum_jerk(observed, fitted)
        scores["minimum-jerk"] = {"path_error": path_error(observed, line)}
    for name in ("reaching_error", "straightness"):
        values = getattr(observed, name)
        seen = np.where(fitted, values, np.nan)
        if np.isfinite(seen).sum() > 3:
            size, rate, floor = exponential(seen)
            curve = size * np.exp(-rate * np.arange(len(values))) + floor
            for baseline, centre in (("exponential", curve), ("constant", np.ones(len(values)))):
                centre = np.maximum(centre, 1e-3 * np.nanmean(seen) + 1e-12)
                scores.setdefault(baseline, {})[f"crps_{name}"] = _scatter_crps(
                    values, seen, centre
                )
    return scores


def minimum_jerk(observed: Observed, fitted: Booleans) -> Floats:
    """Return the straight, minimum-jerk paths whose one start time and duration fit best."""
    schedule, times = observed.schedule, observed.times
    reach = schedule.target - schedule.start
    # Squared error is quadratic in the share of the way at each time, so sum over trials once.
    moved = np.einsum("ntk,nk->nt", observed.path - schedule.start[:, None], reach)
    known = np.isfinite(moved) & fitted[:, None]
    linear, quadratic = np.where(known, moved, 0).sum(axis=0), schedule.distance**2 @ known

    def share(timing: Floats) -> Floats:
        t = np.clip((times - timing[0]) / max(abs(timing[1]), 1e-9), 0, 1)
        return np.asarray(10 * t**3 - 15 * t**4 + 6 * t**5)

    def loss(timing: Floats) -> float:
        return float(quadratic @ share(timing) ** 2 - 2 * linear @ share(timing))

    grid = [np.array([a, b]) * times[-1] for a in np.arange(-5, 10) / 10 for b in (0.1, 0.3, 1, 2)]
    best = minimize(loss, min(grid, key=loss), method="Nelder-Mead").x
    return np.asarray(schedule.start[:, None] + share(best)[:, None] * reach[:, None])


def exponential(values: Floats) -> tuple[float, float, float]:
    """Return (A, rate, B) of the least-squares curve A exp(-rate i) + B, with i from 0."""
    trial = np.flatnonzero(np.isfinite(values))

    def solved(log_rate: float) -> tuple[float, Floats]:
        design = np.column_stack([np.exp(-np.exp(log_rate) * trial), np.ones(len(trial))])
        weights = np.linalg.lstsq(design, values[trial])[0]
        return float(np.sum((design @ weights - values[trial]) ** 2)), weights

    grid, spacing = np.linspace(np.log(0.1 / len(values)), 0, 40, retstep=True)
    near = min(grid, key=lambda log_rate: solved(log_rate)[0])
    best = minimize_scalar(lambda r: solved(r)[0], bounds=(near - spacing, near + spacing)).x
    size, floor = solved(best)[1]
    return float(size), float(np.exp(best)), float(floor)


def _scatter_crps(values: Floats, seen: Floats, centre: Floats) -> TrialScore:
    """Score a curve as a distribution: the fitted trials' ratios to it give its scatter.

    A bare curve would lose on the CRPS to any model with noise, and so be no test at all.
    """
    ratios = np.nanquantile(seen / centre, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    spread = np.abs(ratios[:, None] - ratios).mean()
    terms = np.abs(centre[:, None] * ratios - values[:, None]).mean(axis=1) - centre * spread / 2
    return TrialScore(np.nan_to_num(terms), np.isfinite(values).astype(float))
