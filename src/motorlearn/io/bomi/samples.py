"""The cleaning that every format of recording shares."""

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError


def without_missing(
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
    first = np.full(len(counts), np.inf)
    np.minimum.at(first, trial[stamped], time[stamped])
    if np.median(first[counts > 0]) > 0.5 or np.median(first[counts > 0]) < -1e3:
        remarks += ("Time does not restart in each trial, so it counts from the first sample.",)
        time = np.round(time - first[trial], 6)
    if (early := whole & (time < 0)).any():
        remarks += (f"{early.sum():,} samples from before their trial's time 0 are left out.",)
        counts = counts - np.bincount(trial[early], minlength=len(counts))
    if not whole.all():
        remarks += (f"{np.sum(~whole):,} samples without a time or position are left out.",)
    if not counts.all():
        remarks += (f"{np.sum(counts == 0):,} trials without samples are left out.",)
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
