"""What the data and a fit cannot tell."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.coefficients import COEFFICIENT
from motorlearn.adaptation.inference.estimates import Fitted
from motorlearn.adaptation.inference.tables import population_table
from motorlearn.adaptation.inference.terms import INTERCEPT
from motorlearn.adaptation.parameters import NOISE
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.convergence import FOR_GROUPS, FOR_PEOPLE, Standard
from motorlearn.analysis.estimates import (
    EXCLUDES_ZERO,
    ON_LOWER_BOUND,
    ON_UPPER_BOUND,
    UNDETERMINED,
    noted,
)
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
        parameters: Its rows of parameters.csv, with those of any coefficients.
        pool: The user's option, or None if they left it to the number of people.
    """
    estimates = fitted.estimates
    yield from _convergence_cautions(parameters, population_table(fitted))
    if estimates.reliability is not None:
        yield from _pooling_cautions(fitted, estimates.reliability)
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
    is_effect = (parameters["level"] == COEFFICIENT) & (parameters["group"] != INTERCEPT)
    tested = int((is_effect | (parameters["level"] == "difference")).sum())
    if tested > _FEW_DIFFERENCES and noted(parameters, EXCLUDES_ZERO).any():
        what = "differences and coefficients" if is_effect.any() else "differences"
        yield (
            f"Of {tested} {what}, about {tested * (1 - estimates.level):.1f} would exclude zero by "
            "chance. Rely on those that you had planned to test."
        )
    if np.isnan(estimates.group_draws).any():
        yield "A group or schedule with one person has no interval."


def _pooling_cautions(fitted: Fitted, reliability: Floats) -> Iterator[str]:
    coordinates = fitted.likelihood.coordinates
    is_weak = reliability < _LOWEST_RELIABILITY
    names = np.array(coordinates.parameter_names)[is_weak]
    if weak := [p.name for p in coordinates.space.declared if p.name in names]:
        yield (
            f"For {listed(weak)}, a person's estimate says more about the group than about that "
            "person. Do not test or correlate people's estimates: use `by` or `formula`."
        )


def _convergence_cautions(parameters: pd.DataFrame, population: pd.DataFrame) -> Iterator[str]:
    """Say what the chains had reached, wherever their work limit came before their standard."""
    is_person = parameters["level"] == "participant"
    shortfalls = []
    if len(rows := _unconverged(parameters[~is_person], FOR_GROUPS)):
        levels = listed([f"{level}s" for level in rows["level"].unique()])
        shortfalls.append(f"For {levels}, {_shortfall(rows, FOR_GROUPS)}.")
    if len(rows := _unconverged(parameters[is_person], FOR_PEOPLE)):
        people = counted(rows["participant"].nunique(), "participant")
        shortfalls.append(f"For {people}, {_shortfall(rows, FOR_PEOPLE)}.")
    if len(rows := _unconverged(population, FOR_PEOPLE)):
        shortfalls.append(f"For the spread between people, {_shortfall(rows, FOR_PEOPLE)}.")
    if shortfalls:
        yield (
            f"The sampler reached its work limit before it converged. {' '.join(shortfalls)} Those "
            "intervals are rough: see how far another `seed` moves them. If the data hardly "
            "determine a parameter, `fix` it or try a simpler model."
        )


def _unconverged(rows: pd.DataFrame, standard: Standard) -> pd.DataFrame:
    """Return the rows that were sampled, and fall short of the standard."""
    return rows[(rows["r_hat"] > standard.r_hat) | (rows["ess"] < standard.ess)]


def _shortfall(rows: pd.DataFrame, standard: Standard) -> str:
    names = listed(list(rows["parameter"].unique()))
    reached = f"R-hat is up to {rows['r_hat'].max():.3f} (the aim is {standard.r_hat:g})"
    if standard.ess:
        ess = int(rows["ess"].min())
        reached += f" and the effective sample size down to {ess} (the aim is {standard.ess:g})"
    return f"{reached} in {names}"


def _undetermined(parameters: pd.DataFrame) -> list[str]:
    """Return the learning parameters that are not determined for a group, or the only person."""
    groups = parameters[parameters["level"] == "group"]
    rows = groups if len(groups) else parameters
    names = rows.loc[noted(rows, UNDETERMINED), "parameter"].unique()
    return [name for name in names if name not in NOISE]
