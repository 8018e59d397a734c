"""The samples' times, as seconds from each trial's go signal."""

import re

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.questions import Answer
from motorlearn.io.columns import normal_name
from motorlearn.reaching.options import ReadOptions
from motorlearn.reaching.reading.columns import number_or_column, recognised
from motorlearn.reaching.reading.notes import Notes
from motorlearn.reaching.samples import Samples

_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6}
_NAMED_UNITS = {
    "ms": "ms|msec|millis|milliseconds",
    "us": "us|micros",
    "s": "secs?|seconds",
}
# Rigs take 5 to 1,000 samples a second, so the usual step shows the unit. A step of about 1 could
# also count frames, and one of hundreds could be microseconds.
_LONGEST_STEP_IN_SECONDS = 0.25
_STEPS_IN_MILLISECONDS = (1.5, 200)
_JUDGED_SAMPLES = 100_000
_MOST_SHARE_BACKWARDS = 0.2
"""Beyond this share of reaches, a clock that runs backwards is no fault but a misreading."""


def in_seconds(
    samples: Samples, trials: pd.DataFrame, column: str | None, options: ReadOptions, notes: Notes
) -> Samples:
    """Return the samples with their times in seconds from the go signal."""
    if "sample_rate" in options:
        if "time_unit" in options:
            raise InputError("give either `sample_rate` or `time_unit`.")
        per_second = options["sample_rate"]
        if column and not (np.diff(samples["time"][:_JUDGED_SAMPLES]) % 1 == 0).all():
            raise InputError(f"{column!r} holds times, and not frames. Leave out `sample_rate`.")
        notes.reading["time"] = f"{column or 'the samples'} counted, at {per_second:g} a second"
    else:
        unit = options.get("time_unit") or _unit(samples, str(column), notes)
        per_second = _PER_SECOND[unit]
        notes.reading["time"] += f", in {unit}"
    zero = _go_times(samples, trials, options, notes)
    time = samples["time"] - zero.repeat(samples.counts) if zero.any() else samples["time"]
    return samples.changed(time=time if per_second == 1 else time / per_second)


def counted_frames(samples: Samples) -> Floats:
    """Number each trial's samples from 0, for a file that has no times."""
    return samples.positions.astype(float)


def runs_backwards(samples: Samples, trials: pd.DataFrame) -> Booleans:
    """Mark the trials within which time falls. Stop if many do, or if it mostly stands still."""
    time = samples["time"]
    falls = np.flatnonzero(time[1:] < time[:-1]) + 1
    is_faulty = np.zeros(len(trials), dtype=bool)
    is_faulty[samples.trial_of(falls[~np.isin(falls, samples.edges)])] = True
    if is_faulty.sum() > _MOST_SHARE_BACKWARDS * np.count_nonzero(samples.counts):
        first = trials.iloc[is_faulty.argmax()]
        raise InputError(
            f"time runs backwards within many trials, first in trial {first['trial']} of "
            f"participant {first['participant']}. Check `time`. If several reaches share a trial "
            "number, name what tells them apart with `block` or `participant`."
        )
    if np.mean(np.diff(time[:_JUDGED_SAMPLES]) == 0) > 0.45:
        raise InputError(
            "most samples share their time with another. If several reaches share a trial number, "
            "name what tells them apart with `block` or `participant`. If the times were rounded, "
            "`ignore` them and give the `sample_rate`."
        )
    return is_faulty


def _unit(samples: Samples, column: str, notes: Notes) -> str:
    for unit, pattern in _NAMED_UNITS.items():
        if re.fullmatch(f"(.*(time|stamp|elapsed)|t)?({pattern})", normal_name(column)):
            return unit
    steps = np.diff(samples["time"][:_JUDGED_SAMPLES])
    step = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    if step <= _LONGEST_STEP_IN_SECONDS:
        return "s"
    shortest, longest = _STEPS_IN_MILLISECONDS
    if not shortest < step <= longest:
        names = {"s": "seconds", "ms": "milliseconds", "us": "microseconds"}
        answers = [Answer(f"they are {name}", {"time_unit": unit}) for unit, name in names.items()]
        if step == 1:
            answers.append(Answer("they count frames, say 60 a second", {"sample_rate": 60}))
        notes.ask("What is the unit of time?", f"{column!r} rises by {step:g} a sample.", answers)
    return "ms"


def _go_times(samples: Samples, trials: pd.DataFrame, options: ReadOptions, notes: Notes) -> Floats:
    """Return the time of each trial's go signal on the samples' clock, or NaN if it has none."""
    first = samples.first("time")
    last = samples.last("time")
    is_recorded = samples.counts > 0
    begins_after_last = first[is_recorded][1:] >= last[is_recorded][:-1]
    # A clock that restarts begins near 0, so no later than a trial lasts.
    is_late = np.nanmedian(first) > np.nanmedian(last - first)
    runs_on = is_late or (len(begins_after_last) > 0 and begins_after_last.mean() > 0.5)
    given = options.get("go")
    if given is None:
        go: Floats = np.zeros(len(trials))
        said = (
            "each trial's first sample, since the clock does not restart" if runs_on else "time 0"
        )
        if unused := recognised(trials.columns, "go"):
            notes.cautions.append(
                f"Reaction times count from {said}. If {unused[0]!r} is the time of the go signal, "
                f"add `go={unused[0]!r}`."
            )
    else:
        go, column = number_or_column(trials, "go", given)
        said = f"column {column}" if column else f"time {go[0]:g}"
        if np.isnan(go[is_recorded]).all():
            raise InputError(f"`go` names {column!r}, which holds no number.")
    # A small time before the first sample of a running clock must be counted within the trial.
    is_small = np.nanmedian(go) < np.nanmedian(last - first)
    if runs_on and (given is None or (is_small and np.mean((go < first)[is_recorded]) > 0.5)):
        go = go + first
        said += "" if given is None else ", counted from each trial's first sample"
    if given is not None and np.mean((go < last)[is_recorded]) < 0.5:
        raise InputError(
            "`go` lies after the last sample of most trials. Give it in the samples' unit of time."
        )
    notes.reading["go signal"] = said
    return np.where(is_recorded, go, 0)
