"""The measures and recordings of a model that gives the cursor's path within each trial."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from motorlearn.bomi.blocks import (
    FAR,
    Measures,
    Played,
    Samples,
    by_lane,
    check_trajectory_size,
)
from motorlearn.bomi.derived.batch import Batch, sample_times
from motorlearn.bomi.labels import SPEED_SECONDS
from motorlearn.bomi.movement import GameTrial
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.core.arrays import Booleans, Floats, Integers


class _Reach(NamedTuple):
    """What is measured of one trial, with one entry a lane. Or of all, as (trial, lane)."""

    last_step: Integers
    end_distance: Floats
    reaching_error: Floats
    straightness: Floats
    accuracy: Floats
    sampled: Floats
    """The cursor at the times that were asked for, as (time, axis, lane)."""


class Paths:
    """Runs a model's `move`, and measures each trial's path up to where the trial ends.

    Args:
        batch: The runs.
        times: The seconds of each trial at which to note the cursor.
        traced_lanes: How many of the first lanes keep every step, for their trajectories.

    Attributes:
        played: What a fit needs of the runs.
    """

    @np.errstate(all="ignore")  # A run that diverges overflows, and is marked.
    def __init__(
        self, batch: Batch, times: Floats | Sequence[float], traced_lanes: int = 0
    ) -> None:
        self._batch = batch
        self._traces: list[list[Floats]] = [[] for _ in range(traced_lanes)]
        error_times = batch.schedules[0].error_time
        reaches = []
        traced_steps = 0
        for number, path in enumerate(batch.cursors()):
            reach = _measured(batch.trials[number], path, error_times[number], times)
            reaches.append(reach)
            batch.note_errors(number, reach.reaching_error)
            for lane, trace in enumerate(self._traces):
                trace.append(path[: reach.last_step[lane] + 1, :, lane].astype(np.float32))
                traced_steps += len(trace[-1])
            check_trajectory_size((traced_steps, 2))
        self._reaches = _Reach(*(np.array(field) for field in zip(*reaches, strict=True)))

        # A path is cut where it diverges, so its end tells.
        bounded = self._reaches.end_distance < batch.trials[0].divergence_radius
        if batch.forward_model_error is not None:
            bounded &= batch.forward_model_error < FAR
        self.played = Played(
            diverged=np.asarray(~bounded.all(axis=0)),
            reaching_error=self._reaches.reaching_error,
            forward_model_error=batch.forward_model_error,
            straightness=self._reaches.straightness,
            path=self._reaches.sampled,
        )

    @np.errstate(all="ignore")
    def measures(self, protocol: GameProtocol) -> Measures:
        """Return what a simulation reports. The `times` must have been its checkpoints."""
        reaches = self._reaches
        entry_radius = self._batch.schedules[0].entry_radius
        duration = sample_times(reaches.last_step, self._batch.mover.time_step)
        by_trial: dict[str, Floats | Booleans] = {
            "reaching_error": reaches.reaching_error,
            "straightness": reaches.straightness,
        }
        if self.played.forward_model_error is not None:
            by_trial["forward_model_error"] = self.played.forward_model_error
        if protocol.recorded is None:
            by_trial["speed"] = SPEED_SECONDS / np.where(duration > 0, duration, np.nan)
            by_trial["accuracy"] = reaches.accuracy
        if entry_radius or self._traces:
            by_trial["duration"] = duration
        if entry_radius:
            by_trial["timed_out"] = (reaches.end_distance > entry_radius) & ~self.played.diverged

        measures = {name: by_lane(values, "trial") for name, values in by_trial.items()}
        if protocol.checkpoints:
            distance = np.linalg.norm(reaches.sampled - self._batch.targets[:, None], axis=2)
            near = distance[:, :, None] <= np.reshape(protocol.success_radii, (-1, 1))
            measures["success"] = by_lane(near.astype(np.float32), "trial", "checkpoint", "radius")
        if self._traces:
            measures["cursor"] = xr.Variable(("lane", "step", "axis"), self._trajectories())
        return measures | {"diverged": by_lane(self.played.diverged)}

    def _trajectories(self) -> Floats:
        """Return (lane, step, axis), with trials end to end and NaN after a lane's last."""
        joined = [np.concatenate(trace) for trace in self._traces]
        cursor = np.full((len(joined), max(map(len, joined)), 2), np.nan, np.float32)
        for lane, steps in enumerate(joined):
            cursor[lane, : len(steps)] = steps
        return cursor


def samples(time_step: float, run: xr.Dataset) -> Samples:
    """Return a run's trajectory as a recording, with a sample at 0 s and after every step."""
    counts = np.round(run["duration"].to_numpy() / time_step).astype(int) + 1
    steps = np.concatenate([np.arange(count) for count in counts])
    cursor = run["cursor"].to_numpy()[: len(steps)]
    return Samples(counts, sample_times(steps, time_step), cursor, joints=None)


def _measured(
    trial: GameTrial, path: Floats, error_time: float, times: Floats | Sequence[float]
) -> _Reach:
    """Measure one trial's paths, of (time, axis, lane)."""
    over = trial.is_over(path)
    over[-1] = True
    last_step = over.argmax(axis=0)
    end = path[last_step, :, np.arange(len(last_step))].T
    # From its trial's end on, a lane rests at its last position, whatever the model did next.
    counts = np.arange(len(path))[:, None] <= last_step
    if not counts.all():
        path = np.where(counts[:, None], path, end)

    line = trial.target - trial.start
    length = np.hypot(*line)
    offset = path - trial.target
    deviation = np.abs(offset[:, 0] * line[1] - offset[:, 1] * line[0]) / length
    mean_square = (deviation**2).sum(axis=0, where=counts) / (last_step + 1)
    at_error_time = _interpolated(trial, path, [error_time])[0]
    return _Reach(
        last_step=last_step,
        end_distance=np.hypot(*(end - trial.target)),
        reaching_error=np.hypot(*(at_error_time - trial.target)),
        straightness=deviation.max(axis=0) / length,
        accuracy=1 / np.sqrt(np.where(mean_square > 0, mean_square, np.nan)),
        sampled=_interpolated(trial, path, times).astype(np.float32),
    )


def _interpolated(trial: GameTrial, path: Floats, times: Floats | Sequence[float]) -> Floats:
    """Return a path at other times, along straight lines between its points and held at its end."""
    steps = np.interp(times, trial.times[: len(path)], np.arange(len(path)))
    before = np.floor(steps).astype(int)
    after = np.ceil(steps).astype(int)
    share = (steps - before)[:, None, None]
    return np.asarray(path[before] + share * (path[after] - path[before]))
