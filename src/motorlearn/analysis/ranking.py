"""Paired comparison of models: how far each is behind the best, and whether the data can tell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from motorlearn.core.arrays import Floats
from motorlearn.core.intervals import tails
from motorlearn.core.words import listed

SCORE_COLUMNS = ("participant", "model", "score", "split", "value", "standard_error")

BEST = "best"
WORSE = "worse"
TIE = "cannot tell"

FEWEST_PEOPLE = 3
"""With fewer, a difference's interval is over trials, and says nothing of other people."""
OVER_TRIALS = "With so few participants, the intervals are over trials and speak of them alone."
"""The caution that says so."""


class Difference(NamedTuple):
    """How far one contender is behind another, with its interval. Above zero it is worse."""

    estimate: float
    lower: float
    upper: float

    @classmethod
    def paired(cls, differences: Floats, level: float) -> "Difference":
        """Return the mean of independent paired differences, with Student's t interval."""
        count = len(differences)
        standard_error = differences.std(ddof=1) / np.sqrt(count)
        return cls.with_error(differences.mean(), standard_error, count, level)

    @classmethod
    def with_error(
        cls, estimate: float, standard_error: float, count: int, level: float
    ) -> "Difference":
        """Return an estimate whose standard error comes from `count` independent pairs."""
        margin = float(standard_errors_to_an_end(count, level) * standard_error)
        return cls(estimate, estimate - margin, estimate + margin)

    @property
    def is_clear(self) -> bool:
        """Whether the whole interval lies above zero."""
        return self.lower > 0

    @property
    def verdict(self) -> str:
        """The verdict on a contender that is this far behind the best."""
        return WORSE if self.is_clear else TIE


def standard_errors_to_an_end(count: ArrayLike, level: float) -> Floats:
    """Return Student's t for the interval of a mean of `count` values."""
    return np.asarray(stdtrit(np.asarray(count) - 1.0, tails(level)[1]))


def cannot_tell(best: str, rivals: Sequence[str]) -> str:
    """Return the clause that states a tie."""
    return f"the data cannot tell {best} from {listed(rivals)}"
