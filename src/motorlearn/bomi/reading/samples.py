"""The cleaning that every format of recording shares."""

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import counted

_SAME_START = 0.1
"""Seconds by which the first samples of trials may differ, on a clock that restarts."""
_LATEST_START = 10.0
_COUNTED_FRAMES = 10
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
    remarks: tuple[str, ...] = (),
) -> Recording:
    """Build a recording without the samples that lack a time or position, on trials' own clocks."""
    trial = np.repeat(np.arange(len(counts)), counts)
    stamped = ~np.isnan(time)
    whole = stamped & ~np.isnan(cursor).any(axis=1)
    counts = np.bincount(trial[whole], minlength=len(counts))
    if not whole.any():
        raise InputError(f"{participant} has no sample with both a time and a cursor position.")
    if np.abs(time[stamped]).max() > 1e15:
        raise InputError("some times are far too large. Give time in seconds.")
    first = np.full(len(counts), np.inf)
    np.minimum.at(first, trial[stamped], time[stamped])
    if _runs_on(first[counts > 0]):
        remarks += ("Time does not restart in each trial, so it counts from the first sample.",)
        time = np.round(time - first[trial], 6)
    if (early := whole & (time < 0)).any():
        remarks += (
            f"Left out {counted(int(early.sum()), 'sample')} from before a trial's time 0.",
        )
        counts = counts - np.bincount(trial[early], minlength=len(counts))
    if np.median(counts) > _COUNTED_FRAMES and not (time[whole] % 1).any():
        raise InputError(
            "all times are whole numbers, so they are frames or milliseconds. "
            "Give time in seconds, or name a column of milliseconds time_ms."
        )
    if not whole.all():
        remarks += (
            f"Left out {counted(int(np.sum(~whole)), 'sample')} without a time or position.",
        )
    if not counts.all():
        remarks += (f"Left out {counted(np.sum(counts == 0), 'trial')} without samples.",)
    trials, samples = counts > 0, whole & ~early
    return Recording(
        participant,
        interface,
        session[trials],
        start[trials],
        target[trials],
        counts[trials],
        time[samples],
        cursor[samples],
        None if joints is None else joints[samples],
        remarks=remarks,
    )


def _runs_on(first: Floats) -> bool:
    """Return whether trials' first times come from a clock that did not restart for each."""
    usual = np.median(first)
    alike = len(first) > 1 and np.median(np.abs(first - usual)) < _SAME_START
    return bool(abs(usual) > _LATEST_START or (usual > 0.5 and not alike))
