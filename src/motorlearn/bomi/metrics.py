"""What is measured of a recording: its two errors, and its paths on a common clock."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from motorlearn.bomi.recording import LONGEST_BRIDGED_GAP, Recording
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import check_count

WINDOW = (0.3, 3.5)
"""The seconds of each trial over which paths are compared by default. It holds the whole movement
of subject 1 of Kamboj et al. (2024), without the long hold that follows."""
AVERAGED = 10
"""Learning curves are moving averages over this many trials, as in that paper."""
_SPACING = 0.1
"""The seconds between the times at which paths are compared."""
_MOST_TIMES = 60
"""A longer window is sampled more thinly, so that a fit's time and memory stay bounded."""
_ON_START = 0.5
_USUALLY = 0.9
"""Targets were captured if this share of the trials begin within `_ON_START` of their start."""
_ROUNDING = 1e-9


def reaching_error(recording: Recording) -> Floats:
    """Return each trial's distance to the target at its first sample from `error_time` on (RE).

    A shorter trial gives its last sample. One with a gap at that time gives NaN.
    """
    sample = recording.error_sample
    error = np.linalg.norm(recording.cursor[sample] - recording.target, axis=1)
    late = recording.time[sample] > recording.error_time + LONGEST_BRIDGED_GAP
    return np.where(late, np.nan, error)


def straightness(recording: Recording) -> Floats:
    """Return each trial's widest miss of the line from start to target, over its length (SoT).

    It is NaN where start and target coincide, or a trial has too few samples to show a path.
    """
    schedule = recording.schedule
    offset = recording.cursor - recording.target[recording.sample_trial]
    direction = schedule.direction[recording.sample_trial]
    off_line = np.abs(offset[:, 0] * direction[:, 1] - offset[:, 1] * direction[:, 0])
    widest = np.maximum.reduceat(off_line, recording.edges[:-1])
    return np.where(recording.counts > 2, widest / schedule.distance, np.nan)


def paths(recording: Recording, times: Floats) -> Floats:
    """Return the cursor at these times of each trial, as (trial, time, axis).

    It is NaN in a long gap, and after the trial's end unless trials end on entering the target.
    """
    found = np.full((len(recording), len(times), 2), np.nan)
    for trial, (first, stop) in enumerate(pairwise(recording.edges)):
        stamps = recording.time[first:stop]
        cursor = recording.cursor[first:stop]
        # There is a gap before each sample and one after the last. That one is endless, unless the
        # trial ended on the target, where the cursor is then taken to stay.
        end = stamps[-1] if recording.entry_radius else np.inf
        gaps = np.diff(stamps, prepend=0, append=end)
        is_bridged = gaps[np.searchsorted(stamps, times)] <= LONGEST_BRIDGED_GAP
        known = is_bridged | np.isin(times, stamps, kind="sort")
        for axis in range(2):
            found[trial, known, axis] = np.interp(times[known], stamps, cursor[:, axis])
    return found


def first_positions(recording: Recording) -> Floats:
    """Return each trial's first sample, in a game whose targets were captured; else its start.

    Where trials end short of their targets, the first sample tells how the last trial went. A
    baseline that knew it would beat even the true model, which runs free.
    """
    first = recording.edges[:-1]
    is_prompt = recording.time[first] <= _SPACING
    begun = np.where(is_prompt[:, None], recording.cursor[first], recording.start)
    is_on_start = np.linalg.norm(begun - recording.start, axis=1) <= _ON_START
    return begun if is_on_start.mean() >= _USUALLY else recording.start


def smoothed(values: Floats, trials: int = AVERAGED) -> Floats:
    """Return the paper's moving average along the first axis: value i is of trials i to i + 9.

    As in the authors' code, the last full window is dropped. Missing trials are passed over.
    """
    means = pd.DataFrame(values.reshape(len(values), -1)).rolling(trials, min_periods=1).mean()
    return np.asarray(means.to_numpy()[trials - 1 : -1].reshape(-1, *values.shape[1:]))


def averaged(values: ArrayLike) -> Floats:
    """Return the centred moving average along the first axis, with one value for every trial."""
    windows = pd.DataFrame(np.asarray(values, float)).rolling(AVERAGED, center=True, min_periods=1)
    return windows.mean().to_numpy().reshape(np.shape(values))


@dataclass(frozen=True)
class Observed:
    """All that a fit sees of a recording. Missing values are NaN.

    Attributes:
        schedule: The trials.
        times: The seconds of each trial at which `path` is given.
        path: The cursor, as (trial, time, axis).
        first_position: Where a baseline may take each trial to begin; see `first_positions`.
        reaching_error: One value a trial.
        straightness: One value a trial.
    """

    schedule: Schedule
    times: Floats
    path: Floats
    first_position: Floats
    reaching_error: Floats
    straightness: Floats

    @classmethod
    def of(cls, recording: Recording, window: tuple[float, float] = WINDOW) -> "Observed":
        """Measure a recording, with paths every 0.1 s of the window, but at most 60 times."""
        first = window[0]
        last = min(window[1], float(recording.duration.max()))
        if last < first:
            raise InputError(
                f"no trial lasts into the window {window[0]:g} to "
                f"{window[1]:g} s. Check that time is in seconds, or change `window`."
            )
        # In whole tenths, so that participants whose trials differ in length share their times.
        spacing = _SPACING * max(1, np.ceil((last - first) / _SPACING / (_MOST_TIMES - 1)))
        times = np.round(np.arange(first, last + _ROUNDING, spacing), 9)
        return cls(
            schedule=recording.schedule,
            times=times,
            path=paths(recording, times),
            first_position=first_positions(recording),
            reaching_error=reaching_error(recording),
            straightness=straightness(recording),
        )

    def __len__(self) -> int:
        return len(self.schedule)

    def first(self, count: int) -> "Observed":
        """Return the first `count` trials."""
        return Observed(
            schedule=self.schedule.first(count),
            times=self.times,
            path=self.path[:count],
            first_position=self.first_position[:count],
            reaching_error=self.reaching_error[:count],
            straightness=self.straightness[:count],
        )

    def fitted_trials(self, hold_out: int | None) -> Booleans:
        """Mark the trials that remain once the last `hold_out` sessions are set aside.

        None sets aside a quarter of the sessions, or of the trials if there is one session.
        """
        sessions = np.unique(self.schedule.session)
        if hold_out is None and len(sessions) == 1:
            return np.arange(len(self)) < 0.75 * len(self)
        count = max(1, len(sessions) // 4) if hold_out is None else hold_out
        check_count(f"With {len(sessions)} sessions, `hold_out`", count, 0, len(sessions) - 1)
        last_fitted = sessions[-1 - count]
        return np.asarray(self.schedule.session <= last_fitted)
