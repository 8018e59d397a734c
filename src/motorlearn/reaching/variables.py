"""The arrays that simulated reaches give: their names, dimensions and units."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
import xarray as xr

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.reaching.kernels.arm import STATES
from motorlearn.reaching.metrics import CONVERGED

Measures: TypeAlias = Mapping[str, Floats | Booleans]
"""Plain arrays, under the names of `VARIABLES`."""


class Variable(NamedTuple):
    """How to label an array. Its dimensions follow (parameter_set, run), which all arrays have."""

    dimensions: tuple[str, ...]
    long_name: str
    units: str = ""


_RUN = ()
_TRIAL = ("trial",)
_GAIN = ("axis", "state")
_TRIAL_GAIN = ("trial", "axis", "state")
_PATH = ("trial", "time", "state")

VARIABLES = {
    "gain_error": Variable(_TRIAL, "Gain error after the trial", "share of the optimal gain"),
    "deviation": Variable(_TRIAL, "Peak lateral deviation", "m"),
    "signed_deviation": Variable(_TRIAL, "Peak lateral deviation, rightward", "m"),
    "duration": Variable(_TRIAL, "Time until the trial ended", "s"),
    "endpoint_x": Variable(_TRIAL, "Lateral position at the end", "m"),
    "endpoint_y": Variable(_TRIAL, "Forward position at the end", "m"),
    "adaptation_index": Variable(_TRIAL, "Adaptation index", "share of the field cancelled"),
    "timed_out": Variable(_TRIAL, "Ran out of time"),
    "aborted": Variable(_TRIAL, "Left the workspace"),
    "rejected": Variable(_TRIAL, "The regression failed the rank gate"),
    "after_divergence": Variable(_TRIAL, "Came after learning diverged"),
    "diverged": Variable(_RUN, "Learning diverged"),
    "not_converged": Variable(_RUN, f"Ended {CONVERGED:.0%} or more from the optimal gain"),
    "final_gain": Variable(_GAIN, "Gain after the last trial", "SI"),
    "gain": Variable(_TRIAL_GAIN, "Gain after the trial", "SI"),
    "slow_gain": Variable(_TRIAL_GAIN, "Slow process's gain after the trial", "SI"),
    "fast_gain": Variable(_TRIAL_GAIN, "Fast process's gain after the trial", "SI"),
    "path": Variable(_PATH, "Position, velocity and actuator force", "m, m/s, N"),
}
MOVEMENTS = ("deviation", "signed_deviation", "duration", "endpoint_x", "endpoint_y")
"""The measures that say nothing of the learner in a channel trial, where the walls decide them."""
TRAJECTORIES = ("path", "gain", "slow_gain", "fast_gain")
"""The large arrays, which are kept only on request."""


def labelled(measures: Measures, runs: range, times: Floats) -> xr.Dataset:
    """Give measures their dimensions, coordinates and units.

    Args:
        measures: Arrays that lead with the dimensions (parameter_set, run).
        runs: The runs' numbers.
        times: The seconds into a trial at which any paths were sampled.
    """
    arrays = xr.Dataset(
        {
            name: (
                ("parameter_set", "run", *variable.dimensions),
                measures[name],
                {"long_name": variable.long_name, "units": variable.units},
            )
            for name, variable in VARIABLES.items()
            if name in measures
        },
        coords={
            "parameter_set": np.arange(len(measures["gain_error"])),
            "run": np.asarray(runs),
            "trial": np.arange(measures["gain_error"].shape[-1]) + 1,
            "axis": ["x", "y"],
            "state": list(STATES),
        },
    )
    if "path" in measures:
        return arrays.assign_coords(time=("time", times, {"units": "s"}))
    return arrays
