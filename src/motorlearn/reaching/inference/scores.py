"""How far predicted reaches lie from a person's, on the fitted trials and on held-out ones."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.analysis.ranking import SCORE_COLUMNS
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.reaching.inference.observed import Observed, Paths
from motorlearn.reaching.inference.stages import Course
from motorlearn.reaching.metrics import CM_A_METRE

SCORES = {"path_error": "cm", "force_error": "N", "index_error": ""}
"""Each score with its unit. Lower is better."""
FITTED = "fitted"
HELD_OUT = "held_out"
LATER = "later"
AFTER_EFFECT = "after_effect"


class Errors(NamedTuple):
    """One contender's errors in one score and split, on each trial that has one."""

    model: str
    score: str
    split: str
    values: Floats


def trial_errors(person: Observed, paths: Paths) -> dict[str, Floats]:
    """Return each of `SCORES` on each recorded trial, or NaN where it does not apply.

    Path error is the RMS distance within a free reach, force error the RMS difference in force
    within a channel trial, and index error the absolute difference in its adaptation index.
    """
    lateral, forward, index = (one - other for one, other in zip(paths, person.paths, strict=True))
    return {
        "path_error": np.where(
            person.channel, np.nan, CM_A_METRE * _rms(np.hypot(lateral, forward))
        ),
        "force_error": np.where(person.channel, _rms(lateral), np.nan),
        "index_error": np.abs(index),
    }


def errors_of(
    person: Observed, predictions: Mapping[str, Paths], split: str, scored: Booleans | bool = True
) -> Iterator[Errors]:
    """Yield each contender's errors on the `scored` trials."""
    for model, paths in predictions.items():
        for score, values in trial_errors(person, paths).items():
            if (is_known := np.isfinite(values) & scored).any():
                yield Errors(model, score, split, values[is_known])


def alternately(
    person: Observed, predict: Callable[[Booleans], Mapping[str, Paths]]
) -> dict[str, Paths]:
    """Predict the odd trials of each kind from the even ones, and the even from the odd."""
    is_odd = Course.of(person).is_odd
    from_odd, from_even = predict(is_odd), predict(~is_odd)
    return {name: from_even[name].where(is_odd, paths) for name, paths in from_odd.items()}


def score_table(people: Mapping[str, list[Errors]]) -> pd.DataFrame:
    """Return scores.csv: each person's mean over trials, with its standard error."""
    rows = [
        (name, model, score, split, values.mean(), pd.Series(values).sem())
        for name, errors in people.items()
        for model, score, split, values in errors
    ]
    return pd.DataFrame(rows, columns=list(SCORE_COLUMNS))


def _rms(differences: Floats) -> Floats:
    counts = np.isfinite(differences).sum(axis=0)
    return np.asarray(np.sqrt(np.nansum(differences**2, axis=0) / np.where(counts, counts, np.nan)))
