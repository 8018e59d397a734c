"""A fit in words: its finding, its cautions and its methods."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.equations import NOISE
from motorlearn.adaptation.trials import Trials, listed
from motorlearn.adaptation.wild import RULE
from motorlearn.core.arrays import Booleans
from motorlearn.inference.adaptation.averages import RESAMPLES
from motorlearn.inference.adaptation.coordinates import PRIOR_SD
from motorlearn.inference.adaptation.design import Design
from motorlearn.inference.adaptation.estimates import Estimates
from motorlearn.inference.adaptation.problem import Problem
from motorlearn.inference.adaptation.sampler import (
    CHAINS,
    SPREAD_FREEDOM,
    SPREAD_SCALES,
    WORST_R_HAT,
)
from motorlearn.inference.adaptation.tables import AT_BOUND, FIXED

_DIFFERENT_ANSWERS = 1.5
_PRIOR = (
    f"a normal prior (SD {PRIOR_SD:g}) about each default, on the logit of the parameter's place "
    "in its range"
)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def interval(row: Any) -> str:
    """Return an estimate with its interval, in enough digits to tell the ends apart."""
    width = row.upper - row.lower
    if not width > 0:
        return f"{row.estimate:.4g}"
    digits = int(np.clip(1 - np.floor(np.log10(width)), 0, 6))
    return f"{row.estimate:.{digits}f} [{row.lower:.{digits}f}, {row.upper:.{digits}f}]"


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
            "They were set aside; --keep-wild keeps them."
            if aside.any()
            else "They were kept, and may distort the fit."
        )
    share = wild.sum() / np.isfinite(data.response).sum()
    yield (
        f"Wild trials: {wild.sum():,} ({share:.1%} of responses; most in {', '.join(worst)}). "
        f"{fate}"
    )


def fit_finding(model: str, people: int, how: str, summary: pd.DataFrame) -> str:
    """Lead with the differences if there are any, and otherwise with the estimates."""
    manner = {"pooled": "by pooled likelihood to"}.get(how, f"by {how} to")
    manner = f"to the {how} of" if how.endswith("curves") else manner
    opening = f"The {model} model was fitted {manner} {counted(people, 'participant')}"
    differences = summary[summary["level"] == "difference"].dropna(subset="lower")
    if len(differences):
        clear = differences[differences["note"] != ""]
        shown = clear if len(differences) > 2 else differences
        each = [f"{r.parameter!s}, {r.group!s}: {interval(r)}" for r in shown.head(5).itertuples()]
        return (
            f"{opening}. Differences whose 90% interval excludes zero: {len(clear)} of "
            f"{len(differences)}"
            + (f" ({'; '.join(each)}{'; ...' * (len(shown) > 5)})." if each else ".")
        )
    rows = summary[(summary["note"] != FIXED) & (summary["level"] != "difference")]
    learning = rows[~rows["parameter"].isin(NOISE)]
    each = [
        f"{row.parameter}{f' ({row.group})' if row.group else ''} {interval(row)}"
        for row in (learning if len(learning) else rows).head(6).itertuples()
    ]
    whose = (
        ""
        if people == 1 or how.endswith("curves")
        else "the typical person's "
        if how == "pooled"
        else "mean "
    )
    return f"{opening}. With 90% intervals: {whose}{', '.join(each)}."


def doubt(estimates: Estimates) -> str:
    """Return a sentence for the finding if the chains found quite different answers."""
    if estimates.disagreement is None or estimates.disagreement.max() < _DIFFERENT_ANSWERS:
        return ""
    return " Do not rely on this: quite different parameters fit these data about as well."


def fit_cautions(
    problem: Problem, estimates: Estimates, parameters: pd.DataFrame, pool: bool | None
) -> Iterator[str]:
    """Say what these data and this method cannot tell."""
    axes = problem.coordinates.axes
    people = parameters[parameters["level"] == "participant"]
    if estimates.own_share is not None and estimates.disagreement is not None:
        weak = {
            a.parameter.name: None
            for a, s in zip(axes, estimates.own_share, strict=True)
            if s < 0.5
        }
        yield (
            "People's estimates are pulled towards their group, so do not run a t-test on them: "
            "--by gives a difference with its own interval."
            + (
                f" For {listed(list(weak))}, a person's value says more about the group than "
                "about that person."
                if weak
                else ""
            )
        )
        if unsettled := {
            a.parameter.name: None
            for a, r in zip(axes, estimates.disagreement, strict=True)
            if r > WORST_R_HAT
        }:
            yield (
                f"The sampler's chains disagree on {listed(list(unsettled))} (R-hat up to "
                f"{estimates.disagreement.max():.2f}), so those intervals are rough. The data may "
                "not determine them: try another seed, --fix, or a simpler model."
            )
    elif problem.filtered and pool is None and len(estimates.people) > 1:
        yield "There are too few people to pool, so each was fitted alone."
    if len(bound := people[people["note"] == AT_BOUND]):
        counts = bound.groupby("parameter", sort=False)["participant"].nunique()
        yield (
            "Some best fits lie on a bound, where the estimate says little and the interval more: "
            + ", ".join(f"{name} ({counted(n, 'participant')})" for name, n in counts.items())
            + "."
        )
    if vague := _vague(problem, parameters):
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


def _vague(problem: Problem, parameters: pd.DataFrame) -> Sequence[str]:
    """Return the learning parameters whose top-level interval covers over 40% of their range."""
    top = parameters[parameters["level"] != "difference"]
    top = top[top["level"] == top["level"].iloc[0]]
    vague = []
    for p in problem.coordinates.space.free:
        ends = top.loc[top["parameter"] == p.name, ["lower", "upper"]].to_numpy(float)
        on_scale = np.log if p.scale == "log" else np.asarray
        if (
            p.name not in NOISE
            and (np.diff(on_scale(ends)) > 0.4 * np.diff(on_scale(p.range))).any()
        ):
            vague.append(p.name)
    return vague


def fit_methods(model: str, how: str, problem: Problem, design: Design, set_aside: bool) -> str:
    """Return a paragraph for a paper."""
    sentences = [f"The {model} model was fitted with motorlearn."]
    if problem.filtered:
        sentences.append(
            "A Kalman filter, linearised about its estimate, gave the likelihood of each response "
            "from the earlier ones, with a constant bias, motor noise and state noise."
        )
    else:
        sentences.append(
            "The squared error of the noise-free curve was minimised from many starts, with "
            "errors taken from the model's own output and missing responses skipped."
        )
    if set_aside:
        sentences.append(f"A response was treated as missing if it lay {RULE}.")
    if how == "pooled":
        sentences.append(
            "People's parameters were drawn from a normal distribution for each group. Its mean "
            f"had {_PRIOR}. Its variance, common to all groups, had a scaled inverse chi-squared "
            f"prior ({SPREAD_FREEDOM} degrees of freedom; scale {SPREAD_SCALES['logit']:g} for "
            f"rates and retentions, {SPREAD_SCALES['log']:g} otherwise). The posterior was sampled "
            f"with {CHAINS} Markov chains. People's estimates are posterior means, and a group's "
            "values are those of its median person."
        )
    elif how.endswith("curves"):
        sentences.append(
            f"The data were the {how} of people with the same schedule, mirrored where the "
            f"perturbation was. Intervals come from {RESAMPLES} resamples of people."
        )
    else:
        noisy = "" if problem.filtered else " of the same model with motor and state noise"
        sentences.append(
            "Each person's estimate is their best fit. Their intervals come from the posterior"
            f"{noisy}, under {_PRIOR}, and were extended to hold the best fit. A group's values "
            "are means, with a bootstrap over people."
        )
    if design.differ:
        sentences.append(
            f"Only {listed(design.differ)} differed between conditions; states carried over from "
            "one to the next, and differences are paired."
        )
    return " ".join([*sentences, "All intervals are 90%."])
