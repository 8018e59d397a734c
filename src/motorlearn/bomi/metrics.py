"""What is measured of a recording: its two errors, and its paths on a common clock."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from motorlearn.bomi.protocol import Schedule
from motorlearn.bomi.recording import LONGEST_BRIDGED_GAP, Recording
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import check_count

WINDOW = (0.3, 3.5)
_SPACING = 0.1
_MOST_TIMES = 60
AVERAGED = 10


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
    schedule, trial = recording.schedule, recording.sample_trial
    offset, direction = recording.cursor - recording.target[trial], schedule.direction[trial]
    off_line = np.abs(offset[:, 0] * direction[:, 1] - offset[:, 1] * direction[:, 0])
    widest = np.maximum.reduceat(off_line, recording.edges[:-1])
    return np.where(recording.counts > 2, widest / schedule.distance, np.nan)


def paths(recording: Recording, times: Floats) -> Floats:
    """Return the cursor at these times of each trial, as (trial, time, axis).

    It is NaN in a long gap, and after the trial's end unless trials end on entering the target.
    """
    found = np.full((len(recording), len(times), 2), np.nan)
    for trial, (first, stop) in enumerate(zip(recording.edges, recording.edges[1:], strict=False)):
        stamps, cursor = recording.time[first:stop], recording.cursor[first:stop]
        after = np.searchsorted(stamps, times)
        gaps = np.diff(stamps, prepend=0, append=stamps[-1] if recording.entry_radius else np.inf)
        known = (gaps[after] <= LONGEST_BRIDGED_GAP) | np.isin(times, stamps, kind="sort")
        for axis in range(2):
            found[trial, known, axis] = np.interp(times[known], stamps, cursor[:, axis])
    return found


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
    """All that a fit sees of a recording. Missing values are NaN."""

    schedule: Schedule
    times: Floats
    path: Floats
    reaching_error: Floats
    straightness: Floats

    @classmethod
    def of(cls, recording: Recording, window: tuple[float, float] = WINDOW) -> "Observed":
        """Measure a recording, with paths every 0.1 s of the window, but at most 60 times."""
        last = min(window[1], float(recording.duration.max()))
        if last < window[0]:
            raise InputError(
                f"no trial lasts into the window {window[0]:g} to "
                f"{window[1]:g} s. Check that time is in seconds, or change `window`."
            )
        # In whole tenths, so that participants whose trials differ in length share their times.
        spacing = _SPACING * max(1, np.ceil((last - window[0]) / _SPACING / (_MOST_TIMES - 1)))
        times = np.round(np.arange(window[0], last + 1e-9, spacing), 9)
        return cls(
            recording.schedule,
            times,
            paths(recording, times),
            reaching_error(recording),
            straightness(recording),
        )

    def __len__(self) -> int:
        return len(self.schedule)

    def first(self, count: int) -> "Observed":
        """Return the first trials."""
        measures = (self.path[:count], self.reaching_error[:count], self.straightness[:count])
        return Observed(self.schedule.first(count), self.times, *measures)

    def fitted_trials(self, hold_out: int | None) -> Booleans:
        """Mark the trials that remain once the last `hold_out` sessions are set aside.

        None sets aside a quarter of the sessions, or of the trials if there is one session.
        """
        sessions = np.unique(self.schedule.session)
        if hold_out is None and len(sessions) == 1:
            return np.arange(len(self)) < 0.75 * len(self)
        count = max(1, len(sessions) // 4) if hold_out is None else hold_out
        check_count(f"With {len(sessions)} sessions, `hold_out`", count, 0, len(sessions) - 1)
        return np.asarray(self.schedule.session <= sessions[-1 - count])
