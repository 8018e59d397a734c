"""The cleaning that every format of recording shares."""

from collections.abc import Sequence

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import counted

TIME_DECIMALS = 6
"""Times that come from a subtraction are rounded to microseconds, or 2 s might fall short of 2."""

# Some labs restart the clock for each trial, but record only from a cue; others let it run. These
# judgements, in seconds, tell them apart by the time of a typical trial's first sample.
_PROMPT_START = 0.5
"""Up to this, the clock restarted."""
_LATEST_START = 10.0
"""Beyond this, it did not."""
_SAME_START = 0.1
"""In between, it restarted if trials' first samples typically differ by less than this."""

_LARGEST_TIME = 1e15
"""Far beyond any clock in seconds, even one that counts from 1970."""
_MOST_WHOLE_SECONDS = 10
"""Whole-number times in trials with more samples than this are frames, or milliseconds."""


def clean_recording(
    participant: str,
    interface: Interface,
    *,
    session: Integers,
    start: Floats,
    target: Floats,
    counts: Integers,
    time: Floats,
    cursor: Floats,
    joints: Floats | None,
    remarks: Sequence[str] = (),
) -> Recording:
    """Build a recording without the samples that lack a time or position, on trials' own clocks.

    The arguments are those of `Recording`, except that `time` and `cursor` may hold NaN, and the
    clock need not restart. Whatever is left out or changed is added to the remarks.
    """
    remarks = list(remarks)
    trial = np.repeat(np.arange(len(counts)), counts)
    has_time = ~np.isnan(time)
    is_complete = has_time & ~np.isnan(cursor).any(axis=1)
    if not is_complete.any():
        raise InputError(f"{participant} has no sample with both a time and a cursor position.")
    if np.abs(time[has_time]).max() > _LARGEST_TIME:
        raise InputError("some times are far too large. Give time in seconds.")

    first_time = np.full(len(counts), np.inf)
    np.minimum.at(first_time, trial[has_time], time[has_time])
    has_samples = np.bincount(trial[is_complete], minlength=len(counts)) > 0
    if _clock_runs_on(first_time[has_samples]):
        remarks.append("Time does not restart in each trial, so it counts from the first sample.")
        time = np.round(time - first_time[trial], TIME_DECIMALS)

    is_early = is_complete & (time < 0)
    is_kept = is_complete & ~is_early
    counts = np.bincount(trial[is_kept], minlength=len(counts))
    _check_seconds(time[is_complete], counts)
    left_out = [
        (np.count_nonzero(is_early), "sample", "from before a trial's time 0"),
        (np.count_nonzero(~is_complete), "sample", "without a time or position"),
        (np.count_nonzero(counts == 0), "trial", "without samples"),
    ]
    for count, noun, reason in left_out:
        if count:
            remarks.append(f"Left out {counted(int(count), noun)} {reason}.")

    kept_trials = counts > 0
    return Recording(
        participant,
        interface,
        session=session[kept_trials],
        start=start[kept_trials],
        target=target[kept_trials],
        counts=counts[kept_trials],
        time=time[is_kept],
        cursor=cursor[is_kept],
        joints=None if joints is None else joints[is_kept],
        remarks=tuple(remarks),
    )


def _clock_runs_on(first_times: Floats) -> bool:
    """Return whether trials' first times come from a clock that did not restart for each."""
    usual = np.median(first_times)
    if abs(usual) > _LATEST_START:
        return True
    start_alike = len(first_times) > 1 and np.median(np.abs(first_times - usual)) < _SAME_START
    return bool(usual > _PROMPT_START and not start_alike)


def _check_seconds(time: Floats, counts: Integers) -> None:
    if np.median(counts) > _MOST_WHOLE_SECONDS and not (time % 1).any():
        raise InputError(
            "all times are whole numbers, so they are frames or milliseconds. "
            "Give time in seconds, or name a column of milliseconds time_ms."
        )
