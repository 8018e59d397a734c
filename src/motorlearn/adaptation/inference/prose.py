"""The finding of a fit, in words."""

from typing import NamedTuple

import pandas as pd

from motorlearn.adaptation.inference.cautions import listed_parameters
from motorlearn.adaptation.inference.estimates import Fitted
from motorlearn.adaptation.parameters import NOISE
from motorlearn.analysis.estimates import EXCLUDES_ZERO, FIXED, noted, with_interval
from motorlearn.core.words import counted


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
