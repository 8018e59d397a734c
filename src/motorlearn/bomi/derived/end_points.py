"""The measures and recordings of a model that gives one cursor position a trial."""

import numpy as np
import xarray as xr

from motorlearn.bomi.blocks import FAR, Measures, Played, Samples, by_lane
from motorlearn.bomi.derived.batch import Batch
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError


class EndPoints:
    """Where some lanes' cursors ended, and what follows from that.

    Args:
        cursor: The end points, as (trial, axis, lane).
        targets: Their targets, in the same shape.
        divergence_radius: For each lane, the reaching error at which it has diverged.
        forward_model_error: An array of (trial, lane), if the model has a forward model.

    Attributes:
        played: What a fit needs of them.
    """

    @np.errstate(all="ignore")  # A run that diverges overflows, and is marked.
    def __init__(
        self,
        cursor: Floats,
        targets: Floats,
        divergence_radius: Floats,
        forward_model_error: Floats | None,
    ) -> None:
        self._cursor = cursor
        reaching_error = np.linalg.norm(cursor - targets, axis=1)
        bounded = reaching_error < divergence_radius
        if forward_model_error is not None:
            bounded &= forward_model_error < FAR
        self.played = Played(~bounded.all(axis=0), reaching_error, forward_model_error)

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, batch: Batch) -> "EndPoints":
        """Run a model's `move`."""
        cursor = np.empty_like(batch.targets)
        for number, end in enumerate(batch.cursors()):
            cursor[number] = end
            batch.note_errors(number, np.hypot(*(end - batch.targets[number])))
        radius = batch.trials[0].divergence_radius
        return cls(cursor, batch.targets, radius, batch.forward_model_error)

    def measures(self, trajectories: bool) -> Measures:
        """Return what a simulation reports. A trajectory has one step a trial."""
        measures = {"reaching_error": by_lane(self.played.reaching_error, "trial")}
        if self.played.forward_model_error is not None:
            measures["forward_model_error"] = by_lane(self.played.forward_model_error, "trial")
        if trajectories:
            measures["cursor"] = by_lane(self._cursor, "step", "axis")
        return measures | {"diverged": by_lane(self.played.diverged)}


def check_request(model: str, protocol: GameProtocol, joints: bool) -> None:
    """Refuse to simulate what only a movement within the trial could give."""
    if joints or protocol.checkpoints:
        raise InputError(f"{model} has no movement in a trial, so no joints or checkpoints.")


def samples(schedule: Schedule, run: xr.Dataset) -> Samples:
    """Return a run as a recording with one sample a trial, at the time of reaching error."""
    return Samples(
        counts=np.ones(len(schedule), int),
        time=np.full(len(schedule), schedule.nominal_error_time),
        cursor=run["cursor"].to_numpy(),
        joints=None,
    )
