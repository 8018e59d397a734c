"""A fit in words: its finding, its cautions and its methods."""

from typing import Any

import pandas as pd

from motorlearn.adaptation.compiler.equations import NOISE
from motorlearn.adaptation.inference.averages import RESAMPLES
from motorlearn.adaptation.inference.coordinates import PRIOR_SD
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.pooling import SPREAD_FREEDOM, SPREAD_SCALES
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.inference.sampler import CHAINS
from motorlearn.adaptation.wild import RULE
from motorlearn.analysis.estimates import FIXED, with_interval
from motorlearn.core.words import counted, listed

_MOST_IN_FINDING = 6
_MANNERS = {
    "pooled": ("by pooled likelihood to", "The median person's values"),
    "likelihood": ("by likelihood to", "Their means"),
    "least-squares": ("by least squares to", "Their means"),
    "mean": ("to the mean curves of", "Estimates"),
    "median": ("to the median curves of", "Estimates"),
}
_PRIOR = (
    f"a normal prior (SD {PRIOR_SD:g}) about each default, on the logit of the parameter's place "
    "in its range"
)


def fit_finding(model: str, people: int, how: str, summary: pd.DataFrame) -> str:
    """Lead with the differences if there are any, and otherwise with the estimates."""
    manner, whose = _MANNERS[how]
    opening = f"The {model} model was fitted {manner} {counted(people, 'participant')}."
    differences = summary[summary["level"] == "difference"].dropna(subset="lower")
    if len(differences):
        clear = differences[differences["note"] != ""]
        count = f"Differences whose 90% interval excludes zero: {len(clear)} of {len(differences)}."
        shown = clear if len(differences) > 2 else differences
        return f"{opening} {count}" + f" Estimates: {_each(shown)}" * bool(len(shown))
    rows = summary[(summary["note"] != FIXED) & (summary["level"] != "difference")]
    learning = rows[~rows["parameter"].isin(NOISE)]
    whose = whose if people > 1 else "Estimates"
    return f"{opening} {whose}, with 90% intervals: {_each(learning if len(learning) else rows)}"


def _each(summary: pd.DataFrame) -> str:
    rows: list[Any] = list(summary.head(_MOST_IN_FINDING).itertuples())
    values = [f"{r.parameter}{f' ({r.group})' if r.group else ''} {with_interval(r)}" for r in rows]
    return ", ".join(values) + (", and more below." if len(summary) > len(rows) else ".")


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
    elif how in ("mean", "median"):
        sentences.append(
            f"The data were the {how} curves of people with the same schedule, mirrored where the "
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
