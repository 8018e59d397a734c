"""The bootstrap over people."""

import numpy as np
from scipy.special import ndtri

from motorlearn.analysis.ranking import standard_errors_to_an_end
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.intervals import tails

RESAMPLES = 2000
"""An end of a 95% interval is then steady to about 0.06 standard errors."""


def times_drawn(people: int, random: np.random.Generator) -> Integers:
    """Return how often each person is in each resample, as (resample, person)."""
    return random.multinomial(people, np.full(people, 1 / people), RESAMPLES)


def widened_bootstrap(resampled: Floats, people: int, level: float) -> Floats:
    """Stretch a bootstrap (resample, axis) about its median, since few people make it too narrow.

    For a mean of n people, its interval is about z standard errors, with a variance that divides by
    n. Student's is t standard errors, and divides by n - 1. The stretch is their ratio.
    """
    t_over_z = standard_errors_to_an_end(people, level) / ndtri(tails(level)[1])
    factor = t_over_z * np.sqrt(people / (people - 1))
    centre = np.median(resampled, axis=0)
    stretched: Floats = centre + factor * (resampled - centre)
    return stretched
