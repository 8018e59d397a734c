"""Simulated reaches as a rig would have recorded them."""

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.reaching.protocol import ReachingProtocol
from motorlearn.reaching.reading.forces import ONSET_COLUMN

_DECIMALS = 7
"""Paths are kept in single precision, whose further digits would only lengthen the file."""


def sample_table(runs: xr.Dataset, protocol: ReachingProtocol, sets: pd.DataFrame) -> pd.DataFrame:
    """Return one row a sample, with every column that reading it needs, up to any divergence.

    Each run is a participant. Positions are from home, and the force is that on the hand.
    """
    path = runs["path"].to_numpy()[..., :4]
    is_kept = np.isfinite(path[..., 0]) & ~runs["after_divergence"].to_numpy()[..., None]
    parameter_set, run, trial, time = np.nonzero(is_kept)
    state = path[is_kept].astype(float)
    prefixes = [f"set-{n}-" if len(sets) > 1 else "" for n in range(runs.sizes["parameter_set"])]
    names = [f"{prefix}run-{number}" for prefix in prefixes for number in runs["run"].to_numpy()]
    samples = {
        "participant": pd.array(names, dtype="str").take(parameter_set * runs.sizes["run"] + run),
        "time": runs["time"].to_numpy()[time],
        "x_m": state[:, 0],
        "y_m": state[:, 1] + protocol.distance,
        "force_x": np.vecdot(protocol.fields().acting[trial, 0], state),
    }
    trials = protocol.table().take(trial).reset_index(drop=True)
    table = trials.assign(**samples, target=90, target_distance=protocol.distance)
    latencies = sets["latency"].to_numpy() if "latency" in sets else np.zeros(len(sets))
    table[ONSET_COLUMN] = 0.0 - latencies[parameter_set]  # Every reach starts at time 0.
    first = ["participant", "trial", "time", "x_m", "y_m", "force_x"]
    return table[[*first, *table.columns.drop(first)]].round(_DECIMALS)
