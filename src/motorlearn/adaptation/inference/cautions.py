"""What the data and a fit cannot tell."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.estimates import Fitted
from motorlearn.adaptation.inference.pooling import WORST_R_HAT
from motorlearn.adaptation.parameters import NOISE
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.estimates import ON_LOWER_BOUND, ON_UPPER_BOUND, UNDETERMINED, noted
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.words import counted, listed

_MOST_NAMED_PEOPLE = 3
_LOWEST_RELIABILITY = 0.5
"""Below this, a person's pooled estimate owes more to their group than to their own trials."""
_FEW_DIFFERENCES = 2
"""So few are taken to have been planned, and need no word on multiple comparisons."""


def wild_cautions(data: Trials, wild: Booleans, aside: Booleans | None = None) -> Iterator[str]:
    """Say how many trials are wild, whose, and what became of them.

    Args:
        data: People's trials.
        wild: The rows that are wild.
        aside: The rows that a fit left out, or None if nothing was fitted.
    """
    if not wild.any():
        return
    counts = data.total(wild)
    most = np.argsort(-counts)[:_MOST_NAMED_PEOPLE]
    whose = [f"{data.participants[i]}: {counts[i]:.0f}" for i in most if counts[i]]
    if aside is None:
        fate = "The likelihood sets them aside; least squares does not."
    elif aside.any():
        fate = "They were set aside; `keep_wild=True` keeps them."
    else:
        fate = "They were kept, and may distort the fit."
    share = wild.sum() / np.isfinite(data.response).sum()
    yield (
        f"Wild trials: {wild.sum():,} ({100 * share:.2g}% of responses; most in "
        f"{', '.join(whose)}). {fate}"
    )


def fit_cautions(fitted: Fitted, parameters: pd.DataFrame, pool: bool | None) -> Iterator[str]:
    """Say what these data and this method cannot tell.

    Args:
        fitted: The fit.
        parameters: Its rows of parameters.csv.
        pool: The user's option, or None if they left it to the number of people.
    """
    estimates = fitted.estimates
    if estimates.reliability is not None and estimates.r_hat is not None:
        yield from _pooling_cautions(fitted, estimates.reliability, estimates.r_hat)
    elif pool is None and not fitted.likelihood.least_squares and estimates.person_count > 1:
        yield "There are too few people to pool, so each was fitted alone."

    people = parameters[parameters["level"] == "participant"]
    on_a_bound = people[noted(people, ON_LOWER_BOUND, ON_UPPER_BOUND)]
    if len(on_a_bound):
        counts = on_a_bound.groupby("parameter", sort=False)["participant"].nunique()
        which = ", ".join(f"{name} ({counted(n, 'participant')})" for name, n in counts.items())
        yield (
            "Some best fits lie on a bound, where the estimate says little and the interval more: "
            f"{which}."
        )
    if undetermined := _undetermined(parameters):
        yield (
            f"These data say little about {listed(undetermined)}: the interval spans much of the "
            "range, and depends on it. More people or another schedule would help; see `recover`."
        )
    differences = int((parameters["level"] == "difference").sum())
    if differences > _FEW_DIFFERENCES:
        by_chance = differences / 10  # One 90% interval in ten misses a true difference of zero.
        yield (
            f"Of {differences} differences, about {by_chance:.1f} would exclude zero by "
            "chance. Rely on those that you had planned to test."
        )
    if np.isnan(estimates.group_draws).any():
        yield "A group or schedule with one person has no interval."


def listed_parameters(fitted: Fitted, marked: Booleans) -> str:
    """Name the parameters of the marked axes, each once. It is "" if none is marked."""
    names = np.array(fitted.likelihood.coordinates.parameter_names)
    return listed(list(dict.fromkeys(names[marked])))


def _pooling_cautions(fitted: Fitted, reliability: Floats, r_hat: Floats) -> Iterator[str]:
    yield (
        "People's estimates are pulled towards their group, so do not run a t-test on them: "
        "rely on the differences that `by` gives, with their own intervals."
    )
    if weak := listed_parameters(fitted, reliability < _LOWEST_RELIABILITY):
        yield f"For {weak}, a person's estimate says more about the group than about that person."
    if unsettled := listed_parameters(fitted, r_hat > WORST_R_HAT):
        yield (
            f"The sampler's chains disagree on {unsettled} (R-hat up to {r_hat.max():.2f}), so "
            "those intervals are rough. The data may not determine them: try another seed, `fix`, "
            "or a simpler model."
        )


def _undetermined(parameters: pd.DataFrame) -> list[str]:
    """Return the learning parameters that are not determined for a group, or the only person."""
    groups = parameters[parameters["level"] == "group"]
    rows = groups if len(groups) else parameters
    names = rows.loc[noted(rows, UNDETERMINED), "parameter"].unique()
    return [name for name in names if name not in NOISE]
