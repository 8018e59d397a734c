"""A fit in words: its finding and its methods."""

from typing import NamedTuple

import pandas as pd

from motorlearn.adaptation.inference.averages import RESAMPLES
from motorlearn.adaptation.inference.cautions import listed_parameters
from motorlearn.adaptation.inference.estimates import Fitted
from motorlearn.adaptation.inference.pooling import SPREAD_FREEDOM, SPREAD_SCALES
from motorlearn.adaptation.inference.sampler import CHAINS
from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD
from motorlearn.adaptation.parameters import NOISE
from motorlearn.adaptation.wild import RULE
from motorlearn.analysis.estimates import EXCLUDES_ZERO, FIXED, noted, with_interval
from motorlearn.core.words import counted, listed


class Wording(NamedTuple):
    """How a finding says that a model was fitted, and what it calls a group's values."""

    fitted: str
    group_values: str


MANNERS = {
    "pooled": Wording("by pooled likelihood to", "The median person's values"),
    "likelihood": Wording("by likelihood to", "Their means"),
    "least-squares": Wording("by least squares to", "Their means"),
    "mean": Wording("to the mean curves of", "Estimates"),
    "median": Wording("to the median curves of", "Estimates"),
}
"""Each way in which a fit can be made."""

_MOST_ESTIMATES = 6
_MOST_UNCLEAR_DIFFERENCES = 2
"""With more differences than this, the finding gives only those that exclude zero."""
_DIFFERENT_ANSWERS = 1.5
"""An R-hat at which chains lie further apart than each is wide, so the finding itself must warn."""
_PRIOR = (
    f"a normal prior (SD {PRIOR_SD:g}) about each default, on the logit of the parameter's place "
    "in its range"
)


def fit_finding(model: str, people: int, manner: str, fitted: Fitted, summary: pd.DataFrame) -> str:
    """Lead with the differences if there are any, and otherwise with the estimates.

    Args:
        model: The model's name.
        people: How many participants there are.
        manner: A key of `MANNERS`.
        fitted: The fit.
        summary: The rows of summary.csv.
    """
    wording = MANNERS[manner]
    sentences = [f"The {model} model was fitted {wording.fitted} {counted(people, 'participant')}."]
    differences = summary[summary["level"] == "difference"].dropna(subset="lower")
    if len(differences):
        sentences += _sentences_on_differences(differences)
    else:
        free = summary[(summary["level"] != "difference") & ~noted(summary, FIXED)]
        learning = free[~free["parameter"].isin(NOISE)]
        shown = learning if len(learning) else free
        subject = wording.group_values if people > 1 else "Estimates"
        sentences.append(f"{subject}, with 90% intervals: {_listed_estimates(shown)}")
    r_hat = fitted.estimates.r_hat
    if r_hat is not None and r_hat.max() >= _DIFFERENT_ANSWERS:
        names = listed_parameters(fitted, r_hat >= _DIFFERENT_ANSWERS)
        sentences.append(
            f"Do not rely on this: quite different values of {names} fit these data about as well."
        )
    return " ".join(sentences)


def _sentences_on_differences(differences: pd.DataFrame) -> list[str]:
    clear = differences[noted(differences, EXCLUDES_ZERO)]
    count = f"Differences whose 90% interval excludes zero: {len(clear)} of {len(differences)}."
    shown = clear if len(differences) > _MOST_UNCLEAR_DIFFERENCES else differences
    return [count, f"Estimates: {_listed_estimates(shown)}"] if len(shown) else [count]


def _listed_estimates(rows: pd.DataFrame) -> str:
    """Return "rate (A) 0.21 [0.18, 0.25], ..." to the end of its sentence."""
    entries = []
    for _, row in rows.head(_MOST_ESTIMATES).iterrows():
        name = f"{row.parameter} ({row.group})" if row.group else row.parameter
        entries.append(f"{name} {with_interval(row)}")
    ending = ", and more below." if len(rows) > _MOST_ESTIMATES else "."
    return ", ".join(entries) + ending


def fit_methods(model: str, manner: str, fitted: Fitted, *, set_aside: bool) -> str:
    """Return a paragraph for a paper. `set_aside` says whether any wild trial was left out."""
    sentences = [f"The {model} model was fitted with motorlearn."]
    if fitted.likelihood.least_squares:
        sentences.append(
            "The squared error of the noise-free curve was minimised from many starts, with "
            "errors taken from the model's own output and missing responses skipped."
        )
    else:
        sentences.append(
            "A Kalman filter, linearised about its estimate, gave the likelihood of each response "
            "from the earlier ones, with a constant bias, motor noise and state noise."
        )
    if set_aside:
        sentences.append(f"A response was treated as missing if it lay {RULE}.")
    sentences.append(_how_intervals_were_found(manner))
    if fitted.design.differ:
        sentences.append(
            f"Only {listed(fitted.design.differ)} differed between conditions; states carried over "
            "from one to the next, and differences are paired."
        )
    return " ".join([*sentences, "All intervals are 90%."])


def _how_intervals_were_found(manner: str) -> str:
    if manner == "pooled":
        return (
            "People's parameters were drawn from a normal distribution for each group. Its mean "
            f"had {_PRIOR}. Its variance, common to all groups, had a scaled inverse chi-squared "
            f"prior ({SPREAD_FREEDOM} degrees of freedom; scale {SPREAD_SCALES['logit']:g} for "
            f"rates and retentions, {SPREAD_SCALES['log']:g} otherwise). The posterior was sampled "
            f"with {CHAINS} Markov chains. People's estimates are posterior means, and a group's "
            "values are those of its median person."
        )
    if manner in ("mean", "median"):
        return (
            f"The data were the {manner} curves of people with the same schedule, mirrored where "
            f"the perturbation was. Intervals come from {RESAMPLES} resamples of people."
        )
    posterior = "the posterior"
    if manner == "least-squares":
        posterior += " of the same model with motor and state noise"
    return (
        f"Each person's estimate is their best fit. Their intervals come from {posterior}, under "
        f"{_PRIOR}, and were extended to hold the best fit. A group's values are means, with a "
        "bootstrap over people."
    )
