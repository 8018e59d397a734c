"""What the data and a fit cannot tell."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.equations import NOISE
from motorlearn.adaptation.inference.estimates import Estimates
from motorlearn.adaptation.inference.pooling import WORST_R_HAT
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.estimates import ON_LOWER_BOUND, ON_UPPER_BOUND, UNDETERMINED, noted
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.words import counted, listed

_DIFFERENT_ANSWERS = 1.5


def wild_cautions(data: Trials, wild: Booleans, aside: Booleans | None = None) -> Iterator[str]:
    """Say how many trials are wild, whose, and what became of them."""
    if not wild.any():
        return
    counts = data.total(wild)
    worst = [
        f"{data.participants[i]}: {counts[i]:.0f}" for i in np.argsort(-counts)[:3] if counts[i]
    ]
    fate = "The likelihood sets them aside; least squares does not."
    if aside is not None:
        fate = (
            "They were set aside; `keep_wild=True` keeps them."
            if aside.any()
            else "They were kept, and may distort the fit."
        )
    share = wild.sum() / np.isfinite(data.response).sum()
    yield (
        f"Wild trials: {wild.sum():,} ({100 * share:.2g}% of responses; most in "
        f"{', '.join(worst)}). {fate}"
    )


def doubt(problem: Problem, estimates: Estimates) -> str:
    """Return a sentence for the finding if the chains found quite different answers."""
    if estimates.disagreement is None or estimates.disagreement.max() < _DIFFERENT_ANSWERS:
        return ""
    names = _named(problem, estimates.disagreement >= _DIFFERENT_ANSWERS)
    return f" Do not rely on this: quite different values of {names} fit these data about as well."


def _named(problem: Problem, marked: Booleans) -> str:
    """List the parameters of the marked axes."""
    names = np.array([axis.parameter.name for axis in problem.coordinates.axes])
    return listed(list(dict.fromkeys(names[marked])))


def fit_cautions(
    problem: Problem, estimates: Estimates, parameters: pd.DataFrame, pool: bool | None
) -> Iterator[str]:
    """Say what these data and this method cannot tell."""
    people = parameters[parameters["level"] == "participant"]
    if estimates.own_share is not None and estimates.disagreement is not None:
        yield from _pooling_cautions(problem, estimates.own_share, estimates.disagreement)
    elif problem.filtered and pool is None and len(estimates.people) > 1:
        yield "There are too few people to pool, so each was fitted alone."
    if len(bound := people[noted(people, ON_LOWER_BOUND, ON_UPPER_BOUND)]):
        counts = bound.groupby("parameter", sort=False)["participant"].nunique()
        yield (
            "Some best fits lie on a bound, where the estimate says little and the interval more: "
            + ", ".join(f"{name} ({counted(n, 'participant')})" for name, n in counts.items())
            + "."
        )
    if vague := _vague(parameters):
        yield (
            f"These data say little about {listed(vague)}: the interval spans much of the range, "
            "and depends on it. More people or another schedule would help; see `recover`."
        )
    differences = int((parameters["level"] == "difference").sum())
    if differences > 2:
        yield (
            f"Of {differences} differences, about {differences / 10:.1f} would exclude zero by "
            "chance. Rely on those that you had planned to test."
        )
    if np.isnan(estimates.group_draws).any():
        yield "A group or schedule with one person has no interval."


def _pooling_cautions(problem: Problem, own_share: Floats, disagreement: Floats) -> Iterator[str]:
    yield (
        "People's estimates are pulled towards their group, so do not run a t-test on them: "
        "rely on the differences that `by` gives, with their own intervals."
    )
    if weak := _named(problem, own_share < 0.5):
        yield f"For {weak}, a person's estimate says more about the group than about that person."
    if unsettled := _named(problem, disagreement > WORST_R_HAT):
        yield (
            f"The sampler's chains disagree on {unsettled} (R-hat up to "
            f"{disagreement.max():.2f}), so those intervals are rough. The data may not determine "
            "them: try another seed, `fix`, or a simpler model."
        )


def _vague(parameters: pd.DataFrame) -> Sequence[str]:
    """Return the learning parameters that are not determined for a group, or the only person."""
    groups = parameters[parameters["level"] == "group"]
    rows = groups if len(groups) else parameters
    return [
        name for name in rows["parameter"][noted(rows, UNDETERMINED)].unique() if name not in NOISE
    ]
