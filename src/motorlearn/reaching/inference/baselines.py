"""Three ways to predict a reach with no model of learning. A model should beat them."""

import numpy as np
from scipy.optimize import least_squares

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.reaching.inference.observed import Observed, Paths
from motorlearn.reaching.inference.stages import LAST_TRIALS, Course

MINIMUM_JERK = "baseline: minimum jerk"
PREVIOUS_TRIAL = "baseline: previous trial"
BLOCK_MEAN = "baseline: block mean"


def baseline_paths(person: Observed, fitted: Booleans) -> dict[str, Paths]:
    """Return each baseline's prediction of every recorded trial, from the `fitted` ones."""
    straight = minimum_jerk(person, fitted)
    predictions = {PREVIOUS_TRIAL: _previous_trial(person), BLOCK_MEAN: _block_mean(person, fitted)}
    # Where one has nothing to go on, it predicts the straight reach.
    return {MINIMUM_JERK: straight} | {
        name: Paths(
            *(
                np.where(np.isnan(own), other, own)
                for own, other in zip(paths, straight, strict=True)
            )
        )
        for name, paths in predictions.items()
    }


def minimum_jerk(person: Observed, fitted: Booleans) -> Paths:
    """Return a straight reach with no force on the walls, whose start and duration are fitted."""

    def shape(timing: Floats) -> Floats:
        share = ((person.times - timing[0]) / timing[1]).clip(0, 1)
        return np.asarray(share**3 * (10 - 15 * share + 6 * share**2))

    # The squared error over trials is that from their mean, but for a constant.
    observed = _mean((person.paths.forward / person.distance)[:, fitted])
    limits = person.window * np.array([[-1, 0.1], [1, 10]])

    def misses(timing: Floats) -> Floats:
        return np.nan_to_num(shape(timing) - observed)

    timing = least_squares(misses, [0, person.window], bounds=(limits[0], limits[1])).x
    forward = np.outer(shape(timing), person.distance)
    return Paths(np.zeros_like(forward), forward, np.where(person.channel, 0, np.nan))


def _previous_trial(person: Observed) -> Paths:
    """Predict each trial by the last recorded one of its kind, whether that was fitted or not."""
    predicted = Paths(*(np.full_like(signal, np.nan) for signal in person.paths))
    for kind in (person.channel, ~person.channel):
        trials = np.flatnonzero(kind)
        for own, observed in zip(predicted, person.paths, strict=True):
            own[..., trials[1:]] = observed[..., trials[:-1]]
    return predicted


def _block_mean(person: Observed, fitted: Booleans) -> Paths:
    """Predict each trial by the mean of the fitted ones of its kind in its block.

    A block with none takes the last fitted trials in the same field, or else in any.
    """
    course = Course.of(person)
    cells = 2 * course.blocks + course.kind
    predicted = Paths(*(np.full_like(signal, np.nan) for signal in person.paths))
    for cell in np.unique(cells):
        members = cells == cell
        first = members.argmax()
        of_kind = fitted & (course.kind == course.kind[first])
        in_field = of_kind & (course.field == course.field[first])
        sources = np.flatnonzero(fitted & members)
        if not len(sources):
            sources = np.flatnonzero(in_field if in_field.any() else of_kind)[-LAST_TRIALS:]
        for own, observed in zip(predicted, person.paths, strict=True):
            own[..., members] = _mean(observed[..., sources])[..., None]
    return predicted


def _mean(values: Floats) -> Floats:
    """Average over trials, without `np.nanmean`'s warning where all are missing."""
    counts = np.isfinite(values).sum(axis=-1)
    return np.asarray(np.nansum(values, axis=-1) / np.where(counts, counts, np.nan))
