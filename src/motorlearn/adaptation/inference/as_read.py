"""The schedule as it was read, in one line.

Some misreadings leave no trace in the responses. Only the experimenter can see those, and only if
the result says what it took the experiment to be.
"""

import numpy as np
import pandas as pd

from motorlearn.adaptation.trials import Trials
from motorlearn.core.words import counted, listed

# What one line has room for.
_MOST_RUNS = 7
_MOST_VALUES = 5


def schedule_in_words(data: Trials) -> str:
    """Return a sentence on the longest schedule, and on whether everyone had it."""
    longest = int(np.diff(data.stretches).argmax())
    first, end = data.stretches[longest]
    schedule = data.table.iloc[first:end]
    seen = schedule["perturbation"].where(schedule["feedback"] != "none", 0) + 0.0  # No -0.
    parts = [_runs_in_words(schedule["feedback"], seen)]
    if breaks := int((schedule["break_follows"] > 0).sum()):
        parts.append(counted(breaks, "break"))
    if (data.table["feedback"] == "normal").all():
        parts.append("the cursor taken to follow the hand on all")
    whose = ""
    if _others_differ(data, first):
        whose = f" for participant {data.participants[longest]} (others' differ)"
    elif (data.mirror < 0).any():
        parts.append("mirrored for some people")
    return f"Schedule as read{whose}: {'; '.join(parts)}."


def _runs_in_words(feedback: "pd.Series[str]", perturbation: "pd.Series[float]") -> str:
    """List the runs of like trials or, if they are too many, the kinds of trial."""
    starts_run = (feedback != feedback.shift()) | (perturbation != perturbation.shift())
    is_short = starts_run.sum() <= _MOST_RUNS
    parts = perturbation.groupby(starts_run.cumsum() if is_short else feedback, sort=False)
    phrases: list[str] = []
    for _, values in parts:
        count = f"{len(values):,}" if phrases else counted(len(values), "trial")
        phrases.append(f"{count} {_kind_in_words(feedback[values.index[0]], values)}")
    ending = "" if is_short else f", with {counted(int(starts_run.sum()) - 1, 'change')}"
    return ", ".join(phrases) + ending


def _kind_in_words(feedback: str, perturbations: "pd.Series[float]") -> str:
    if feedback == "none":
        return "without feedback"
    values = [f"{value:.4g}" for value in np.unique(perturbations)]
    sizes = listed(values) if len(values) <= _MOST_VALUES else f"{values[0]} to {values[-1]}"
    return f"clamped at {sizes}" if feedback == "clamp" else f"at {sizes}"


def _others_differ(data: Trials, first: int) -> bool:
    """Return whether anyone departs from the schedule that starts on this row, mirrors apart."""
    same_trial = first + np.arange(len(data.table)) - data.stretches[data.person, 0]
    feedback = data.table["feedback"].cat.codes.to_numpy()
    perturbation = data.table["perturbation"].to_numpy() * data.mirror
    return any((column != column[same_trial]).any() for column in (feedback, perturbation))
