"""The finding of a fit, in words."""

from typing import NamedTuple

import pandas as pd

from motorlearn.adaptation.as_read import schedule_in_words
from motorlearn.adaptation.inference.checks import Checked
from motorlearn.adaptation.inference.estimates import Fitted
from motorlearn.adaptation.inference.formula_prose import on_coefficients, on_columns
from motorlearn.adaptation.inference.plan import Plan
from motorlearn.adaptation.parameters import NOISE
from motorlearn.analysis.checks import FAILS, failure_in_words, outcome_in_words
from motorlearn.analysis.estimates import (
    CONTRAST_FAILS,
    EXCLUDES_ZERO,
    FIXED,
    MODEL_FAILS,
    noted,
    with_interval,
)
from motorlearn.core.intervals import percent
from motorlearn.core.words import counted, listed


class _Wording(NamedTuple):
    """How a finding says that a model was fitted, and what it calls a group's values."""

    fitted: str
    group_values: str


_MANNERS = {
    "pooled": _Wording("by pooled likelihood to", "The typical person's values"),
    "likelihood": _Wording("by likelihood to", "Their means"),
    "least-squares": _Wording("by least squares to", "Their means"),
    "mean": _Wording("to the mean curves of", "Estimates"),
    "median": _Wording("to the median curves of", "Estimates"),
}

CAUSES = (
    "Either the schedule was misread, or people did something that the model lacks. Look for "
    "unseen or clamped trials (`feedback`, `no_feedback`, `clamp`, `clamp_error`, `schedule`), and "
    "at what was measured (`response_is_error`, `perturbation_scale`, `gain_of`, `baseline`)."
)
_MOST_ESTIMATES = 6
_MOST_UNCLEAR_DIFFERENCES = 2
"""With more differences than this, the finding gives only those that are claimed."""
_MOST_OBJECTIONS = 2
_DIFFERENT_ANSWERS = 1.2
"""From this R-hat the finding itself warns. It is a judgement: the variance between the chains is
then nearly half that within them, so another seed could give another answer."""


def fit_finding(plan: Plan, fitted: Fitted, checks: Checked, summary: pd.DataFrame) -> str:
    """Say any failure first, then the schedule as read, the estimates, and how the checks went.

    Args:
        plan: What was fitted.
        fitted: The fit.
        checks: What the checks made of it.
        summary: The rows of summary.csv.
    """
    model = plan.model.name
    people = counted(len(plan.data.participants), "participant")
    sentences = [
        *failure_in_words(model, checks.views, CAUSES),
        schedule_in_words(plan.data),
        f"The {model} model was fitted {_MANNERS[plan.manner].fitted} {people}.",
        *on_columns(plan.design),
    ]
    differences = summary[summary["level"] == "difference"].dropna(subset="lower")
    if len(differences):
        sentences += _on_differences(differences, checks, plan)
    else:
        sentences += _on_estimates(summary, plan)
    if of_formulas := on_coefficients(fitted, checks.coefficients):
        warnings = _on_disagreement(checks.coefficients)
        sentences += [*of_formulas, *(one for one in warnings if one not in sentences)]
    return " ".join([*sentences, *outcome_in_words(checks.views, plan.design.group_names)])


def _on_estimates(summary: pd.DataFrame, plan: Plan) -> list[str]:
    free = summary[(summary["level"] != "difference") & ~noted(summary, FIXED)]
    learning = free[~free["parameter"].isin(NOISE)]
    shown = learning if len(learning) else free
    is_alone = len(plan.data.participants) == 1
    subject = "Estimates" if is_alone else _MANNERS[plan.manner].group_values
    if shown["lower"].notna().any():
        return _quoted(f"{subject}, with {percent(plan.options['level'])} intervals", shown)
    return [
        *_quoted(subject, shown),
        "There are no intervals, since an average curve's come from resampling people, and a group "
        "has only one. Without `average`, each person has their own.",
    ]


def _on_differences(differences: pd.DataFrame, checks: Checked, plan: Plan) -> list[str]:
    level = plan.options["level"]
    if noted(differences, MODEL_FAILS).any():
        return ["No difference is claimed from a model that fails."]
    failed = [contrast for contrast in checks.contrasts if contrast.check.verdict == FAILS]
    sentences = [contrast.objection for contrast in failed[:_MOST_OBJECTIONS]]
    if len(failed) > _MOST_OBJECTIONS:
        sentences.append("More checks of differences fail; see below.")
    standing = differences[~noted(differences, CONTRAST_FAILS)]
    if standing.empty:
        return sentences
    clear = standing[noted(standing, EXCLUDES_ZERO)]
    which = "Other differences" if failed else "Differences"
    sentences.append(
        f"{which} whose {percent(level)} interval excludes zero: {len(clear)} of {len(standing)}."
    )
    shown = clear if len(standing) > _MOST_UNCLEAR_DIFFERENCES else standing
    subject = "Estimates, in each parameter's own unit" if plan.design.terms else "Estimates"
    return [*sentences, *_quoted(subject, shown)] if len(shown) else sentences


def _quoted(subject: str, rows: pd.DataFrame) -> list[str]:
    """Quote the first estimates, and warn of any among them on which the chains disagree."""
    quoted = rows.head(_MOST_ESTIMATES)
    entries = []
    for _, row in quoted.iterrows():
        name = f"{row.parameter} ({row.group})" if row.group else row.parameter
        # An interval has no width where every person, or nearly every resample, is on one bound.
        remark = " (on a bound, with no interval)" if row.lower == row.upper else ""
        entries.append(f"{name} {with_interval(row)}{remark}")
    ending = ", and more below." if len(rows) > len(quoted) else "."
    return [f"{subject}: {', '.join(entries)}{ending}", *_on_disagreement(quoted)]


def _on_disagreement(rows: pd.DataFrame) -> list[str]:
    unsettled = list(rows.loc[rows["r_hat"] >= _DIFFERENT_ANSWERS, "parameter"].unique())
    if not unsettled:
        return []
    return [
        f"Do not rely on this: quite different values of {listed(unsettled)} fit these data about "
        "as well."
    ]
