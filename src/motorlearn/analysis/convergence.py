"""Whether Markov chains have run for long enough to be trusted.

*R-hat* compares the variation between chains with that within them, and is 1 if they agree. The
*effective sample size* (ESS) is the number of independent draws that theirs are worth. Both are
taken from the draws' ranks, so they mean the same on any scale and for any tails.

See Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), Bayesian Analysis 16:667-718.
"""

import threading
from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Booleans, Floats

DIAGNOSTIC_COLUMNS = ("r_hat", "ess")
"""The last columns of parameters.csv. They are empty where an interval was not sampled."""

_TAIL = 0.05
"""The tail ESS is that of the quantiles this far from either end, as its authors define it."""
_one_thread = threading.Lock()


class Standard(NamedTuple):
    """The highest R-hat and the lowest ESS at which chains count as converged."""

    r_hat: float
    ess: float


FOR_GROUPS = Standard(r_hat=1.01, ess=400)
"""What those authors recommend. It holds for groups and differences, on which findings rest."""
FOR_PEOPLE = Standard(r_hat=1.05, ess=0)
"""A judgement for the many lesser quantities, the worst of which would take far longer."""


class Diagnostics(NamedTuple):
    """How well the chains agree on each of some quantities.

    Attributes:
        r_hat: The rank-normalised split R-hat.
        ess: The smaller of the bulk ESS, which serves estimates, and the tail ESS, which serves the
            ends of intervals. It is NaN if it was not asked for.
    """

    r_hat: Floats
    ess: Floats

    def meet(self, standard: Standard) -> Booleans:
        """Mark the quantities that have converged."""
        has_enough = (self.ess >= standard.ess) | (standard.ess == 0)
        return (self.r_hat <= standard.r_hat) & has_enough

    def at(self, *index: int) -> tuple[float, float]:
        """Return one quantity's R-hat and ESS."""
        return float(self.r_hat[index]), float(self.ess[index])


def diagnose(draws: Floats, *, with_ess: bool = True) -> Diagnostics:
    """Return the diagnostics (...) of draws (..., chain, draw). The ESS takes half the time."""
    from arviz_stats.base.array import array_stats  # Slow to import, and only samplers need it.

    # ArviZ swaps the process's warning filters, which two threads at once could leave switched off.
    with _one_thread, np.errstate(divide="ignore", invalid="ignore"):
        r_hat = array_stats.rhat(draws, method="rank")
        ess = np.full_like(r_hat, np.nan)
        if with_ess:
            bulk = array_stats.ess(draws, method="bulk")
            ess = np.minimum(bulk, array_stats.ess(draws, method="tail", prob=_TAIL))
    # Chains that never moved give 0 / 0, which must not pass for agreement.
    return Diagnostics(np.where(np.isnan(r_hat), np.inf, r_hat), ess)


def plain_r_hat(draws: Floats) -> Floats:
    """Return the split R-hat of the same draws, not of their ranks: a far quicker first look."""
    from arviz_stats.base.array import array_stats

    with np.errstate(divide="ignore", invalid="ignore"):
        r_hat: Floats = array_stats.rhat(draws, method="split")
    return r_hat


def rounded_up(r_hat: float) -> str:
    """Return an R-hat as text that never understates it."""
    return f"{np.ceil(1000 * r_hat) / 1000:.3f}"
