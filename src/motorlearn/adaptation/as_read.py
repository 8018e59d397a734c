"""The data as they were read: the schedule in one line, the sample, and what each column was.

Some misreadings leave no trace in the responses. Only the experimenter can see those, and only if
the result says what it took the experiment to be.
"""

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.adaptation.trials import LEFT_OUT, Trials
from motorlearn.core.words import counted, listed

READING = {"reading": "How the data were read"}
"""The heading under which every result shows `reading_table`."""
_SELECTIONS = {
    "excluded": "Excluded by name",
    "only": "Included were only",
    "dropped": "Rows left out",
    "trials": "Trials used",
    "zeros": "Responses of exactly zero",
    "baseline": "Baseline",
}
"""The topics of `Trials.reading` that leave out or change responses, as a paper introduces them."""

# What one line has room for.
_MOST_RUNS = 7
_MOST_VALUES = 5


def reading_table(data: Trials) -> pd.DataFrame:
    """Return what was taken for what."""
    return pd.DataFrame(list(data.reading.items()), columns=["what", "read as"])


def axis_labels(data: Trials) -> xr.Dataset:
    """Return a result's arrays, which only tell its figures of the response and the targets."""
    targets = pd.Series(data.target).groupby(data.person).nunique().max()
    return xr.Dataset(attrs={"response": data.response_name, "unit": data.unit, "targets": targets})


def trials_a_person(data: Trials) -> str:
    """Return "120 trials" or "100 to 120 trials"."""
    counts = np.diff(data.stretches).ravel()
    fewest = "" if counts.min() == counts.max() else f"{counts.min():,} to "
    return fewest + counted(counts.max(), "trial")


def sample_in_words(data: Trials) -> str:
    """Return sentences for a paper: who was analysed, and all that reading left out."""
    people = len(data.participants)
    missing = int(np.isnan(data.response).sum())
    each = f" each ({len(data.table):,} in all)" if people > 1 else ""
    unit = f", in {data.unit}" if data.unit else ""
    sentences = [
        f"The sample was {counted(people, 'participant')} with {trials_a_person(data)}{each}.",
        f"Responses were missing on {counted(missing, 'trial')}."
        if missing
        else "No response was missing.",
    ]
    if data.response_name != "response" or unit:
        sentences.append(f"The response was {data.response_name}{unit}.")
    sentences += [
        f"{opening}: {data.reading[topic]}."
        for topic, opening in _SELECTIONS.items()
        if topic in data.reading
    ]
    sentences += [caution for caution in data.cautions if caution.startswith(LEFT_OUT)]
    return " ".join(sentences)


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
