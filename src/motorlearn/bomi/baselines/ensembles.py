"""Baselines with a spread, made of the person's own recorded paths.

A bare line would lose on the CRPS to any model with noise, and so be no test at all. An *ensemble*
gives each trial several paths, its members, which are scored as a model's runs are. They come from
the 120 fitted trials that are nearest in time, which for a held-out trial are the last 120. No
trial is ever a member of its own ensemble.

Points are complex numbers here, x + iy, since a product then turns and scales a path at once.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.scores import TrialScore, members_crps, path_error
from motorlearn.core.arrays import Booleans, Floats, Integers

Points: TypeAlias = NDArray[np.complex64]

NEAREST_TRIALS = 120
_TRIALS_AT_ONCE = 20
"""So many share their nearest trials, and are in memory together."""
_ENOUGH_REPEATS = 3
_REPEATS_OTHERWISE = 4
"""With too few repeats among the nearest trials, a template takes this many from all of them."""
_LEAST_REPEATED_SHARE = 0.9
"""The template is left out unless this share of the trials have two fitted repeats."""
_MOST_OF_THE_STRAYING = 0.85
"""The lines predict straightness only if the person's paths show this share of it in the window."""


class Members(NamedTuple):
    """An ensemble for some trials. The last axis is the member, and a missing one is NaN."""

    path: Points
    reaching_error: Floats
    straightness: Floats


Ensemble: TypeAlias = Callable[[Integers], Members]
"""Gives the members for some neighbouring trials."""


def with_residuals(observed: Observed, fitted: Booleans, mean_path: Floats) -> Ensemble:
    """Add to a mean path the residuals of other trials, each turned and scaled onto this one."""
    schedule = observed.schedule
    reach = _points(schedule.target - schedule.start)
    mean = _points(mean_path)
    # Dividing by the reach gives the parts along and across the track, as shares of its length.
    with np.errstate(all="ignore"):
        shares = (_points(observed.path) - mean) / np.where(reach == 0, np.nan, reach)[:, None]

    # Members exist only within the window, which may miss the part of a reach that strays most.
    own = _measured(observed, np.arange(len(observed)), _points(observed.path)[..., None])
    within_window = np.nansum(own.straightness)
    shows_straightness = within_window >= _MOST_OF_THE_STRAYING * np.nansum(observed.straightness)

    def members(trials: Integers) -> Members:
        donors = _nearest(trials, fitted)
        # A gap in a donor is a gap in its member. At a time that hardly any has, the line is bare.
        is_seen = np.isfinite(shares[donors]).sum(axis=0) >= _ENOUGH_REPEATS
        residuals = np.where(is_seen, shares[donors], 0).T
        paths = mean[trials, :, None] + reach[trials, None, None] * residuals
        np.copyto(paths, np.nan, where=(donors == trials[:, None])[:, None])
        found = _measured(observed, trials, paths)
        if not shows_straightness:
            found.straightness[:] = np.nan
        return found

    return members


def template(observed: Observed, fitted: Booleans, otherwise: Ensemble) -> Ensemble | None:
    """Take the recorded paths with the same start and target, or None if reaches do not repeat.

    Each is moved to this trial's first position, by less and less as it nears the target, and keeps
    its recorded errors. What fewer than two repeats show comes from the ensemble `otherwise`.
    """
    schedule = observed.schedule
    ends = np.hstack([schedule.start, schedule.target]).round(6)
    _, reach_of = np.unique(ends, axis=0, return_inverse=True)
    repeats = np.bincount(reach_of[fitted], minlength=len(observed))[reach_of] - fitted
    if np.mean(repeats >= 2) < _LEAST_REPEATED_SHARE:
        return None
    path = _points(observed.path)
    first = _points(observed.first_position)
    left = np.abs(path - _points(schedule.target)[:, None])
    weight = np.minimum(left / np.maximum(schedule.distance, 1e-9)[:, None], 1).astype(np.float32)

    def members(trials: Integers) -> Members:
        found = otherwise(trials)
        nearest = _nearest(trials, fitted)
        for row, trial in enumerate(trials):
            if repeats[trial] < 2:
                continue
            same = np.flatnonzero(fitted & (reach_of == reach_of[trial]))
            same = same[same != trial]
            donors = same[(same >= nearest[0]) & (same <= nearest[-1])]
            if len(donors) < _ENOUGH_REPEATS:
                donors = same[np.argsort(np.abs(same - trial), kind="stable")[:_REPEATS_OTHERWISE]]
            moved = path[donors] + weight[donors] * (first[trial] - first[donors])[:, None]
            recorded = (moved.T, observed.reaching_error[donors], observed.straightness[donors])
            for of_trials, own in zip(found, recorded, strict=True):
                padded = np.full_like(of_trials[row], np.nan)
                padded[..., : len(donors)] = own
                is_shown = np.isfinite(own).sum(axis=-1, keepdims=True) >= 2
                np.copyto(of_trials[row], padded, where=is_shown)
        return found

    return members


def ensemble_scores(
    observed: Observed, ensemble: Ensemble, mean_path: Floats | None = None
) -> dict[str, TrialScore]:
    """Score an ensemble as a model is. Its path error is that of `mean_path`, or of its own mean.

    A score is left out unless the ensemble has one for every observation, since contenders must be
    judged on the same ones.
    """
    terms: dict[str, list[Floats]] = {name: [] for name in Members._fields}
    means = []
    for first in range(0, len(observed), _TRIALS_AT_ONCE):
        trials = np.arange(first, min(first + _TRIALS_AT_ONCE, len(observed)))
        members = ensemble(trials)
        is_member = np.isfinite(members.path)[:, :, None]
        by_axis = np.stack([members.path.real, members.path.imag], axis=2)
        with np.errstate(all="ignore"):
            means.append(by_axis.sum(axis=-1, where=is_member) / is_member.sum(axis=-1))
        measured = members._asdict() | {"path": np.where(is_member, by_axis, np.float32(np.nan))}
        for name, values in measured.items():
            terms[name].append(members_crps(getattr(observed, name)[trials], values))

    mean_path = np.concatenate(means) if mean_path is None else mean_path
    scores = {"path_error": path_error(observed, mean_path)}
    for name, parts in terms.items():
        known = np.isfinite(getattr(observed, name)).reshape(len(observed), -1)
        of_trials = np.concatenate(parts).reshape(known.shape)
        scores[f"crps_{name}"] = TrialScore(of_trials.sum(axis=1, where=known), known.sum(axis=1))
    return {
        name: score
        for name, score in scores.items()
        if score.count.any() and np.isfinite(score.total).all()
    }


@np.errstate(all="ignore")  # A trial that starts on its target has no straightness.
def _measured(observed: Observed, trials: Integers, paths: Points) -> Members:
    """Read reaching error and straightness from paths of (trial, time, member)."""
    schedule = observed.schedule
    times = observed.times
    offset = paths - _points(schedule.target[trials])[:, None, None]
    reach = _points(schedule.target[trials] - schedule.start[trials])
    straightness = np.fmax.reduce(np.abs((offset / reach[:, None, None]).imag), axis=1)

    place = np.interp(schedule.error_time[trials], times, np.arange(len(times)))
    before = offset[np.arange(len(trials)), np.floor(place).astype(int)]
    after = offset[np.arange(len(trials)), np.ceil(place).astype(int)]
    error = np.abs(before + (place % 1)[:, None] * (after - before))
    # Paths that stop short of the time of reaching error, or begin after it, say nothing of it.
    if not times[0] <= np.median(schedule.error_time) <= times[-1] + np.diff(times).max(initial=0):
        error[:] = np.nan
    return Members(paths, error, straightness)


def _nearest(trials: Integers, fitted: Booleans) -> Integers:
    """Return the fitted trials that are nearest to these. The fitted ones always come first."""
    count = int(fitted.sum())
    first = trials[len(trials) // 2] - NEAREST_TRIALS // 2
    first = max(min(first, count - NEAREST_TRIALS), 0)
    return np.arange(first, min(first + NEAREST_TRIALS, count))


def _points(pairs: Floats) -> Points:
    return np.asarray(pairs[..., 0] + 1j * pairs[..., 1], np.complex64)
