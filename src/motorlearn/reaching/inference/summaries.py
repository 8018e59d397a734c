"""Tables from simulated runs: each block's measures, what failed and why, and channel trials."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.words import listed
from motorlearn.reaching.metrics import CONVERGED

LATE_TRIALS = 5

# Each outcome's cause and remedy.
FAILURES = {
    "diverged": (
        "The steps of value iteration are too long for this field.",
        "Raise step_offset (and any fast_step_offset) or lower step_scale, and add trials.",
    ),
    "too little data": (
        "Most trials failed the rank gate: they ended too soon, or noise did not excite every "
        "direction.",
        "Set memory = 1, lower interval_steps, widen lateral_limit, or raise the motor noise.",
    ),
    "not converged": (
        f"The block ended with the gain {CONVERGED:.0%} or more from the optimum.",
        "Add trials, and raise step_offset too if the error swings. After other blocks, set "
        "restart_each_block = true or lower memory.",
    ),
}
_RUNS_NAMED = 5


def block_table(runs: xr.Dataset, schedule: pd.DataFrame) -> pd.DataFrame:
    """Average over runs, for each parameter set and block, leaving out what followed divergence.

    Movement measures leave out channel trials. The late ones are of a block's last five trials,
    and movement time is of those that arrived. A block that no run finished has no row.
    """
    arrays = {str(name): array.to_numpy() for name, array in runs.data_vars.items()}
    sound, free = ~arrays["after_divergence"], ~schedule["channel"].to_numpy()
    arrived = ~(arrays["aborted"] | arrays["timed_out"])

    def mean(values: Any, trials: Integers, among: Any = True) -> Floats:
        return _mean(values[:, :, trials], sound[:, :, trials] & among)

    columns: list[dict[str, Any]] = []
    before = "null"
    for block, field, trials in _blocks(schedule):
        moving = trials[free[trials]]
        first, late = moving[:1], moving[-LATE_TRIALS:]
        removed = field == "null" and before != "null"
        before = before if field == "channel" else field
        columns.append(
            {
                "parameter_set": runs["parameter_set"].to_numpy(),
                "block": block,
                # Readers of CSV take a bare "null" as missing.
                "field": field if field == "channel" else f"{field} field",
                "trials": len(trials),
                "runs": sound[:, :, trials[-1]].sum(axis=1),
                "gain_error": mean(arrays["gain_error"], trials[-1:]),
                "first_deviation_mm": 1e3 * mean(arrays["deviation"], first),
                "after_effect_mm": 1e3 * mean(arrays["signed_deviation"], first, removed),
                "late_deviation_mm": 1e3 * mean(arrays["deviation"], late),
                "late_arrived": mean(arrived, late),
                "movement_time_s": mean(arrays["duration"], late, arrived[:, :, late]),
                "endpoint_spread_mm": 1e3
                * _spread(arrays["endpoint_x"][:, :, late], sound[:, :, late]),
            }
        )
    shape = len(runs["parameter_set"]), 1
    table = pd.DataFrame(
        {
            name: np.hstack([np.resize(column[name], shape) for column in columns]).ravel()
            for name in columns[0]
        }
    )
    return table[table["runs"] > 0].reset_index(drop=True)


def failure_table(runs: xr.Dataset, schedule: pd.DataFrame) -> pd.DataFrame:
    """List the runs that ended a block of learning short of its optimal gain, by cause."""
    error, rejected, diverged = (
        runs[name].to_numpy() for name in ("gain_error", "rejected", "after_divergence")
    )
    learning, numbers, rows = schedule["learning"].to_numpy(), runs["run"].to_numpy(), []
    for block, _, trials in _blocks(schedule):
        if not learning[trials].any():
            continue
        earlier = diverged[:, :, trials[0] - 1] & (trials[0] > 0)
        ended_diverged = diverged[:, :, trials[-1]]
        short = ~ended_diverged & (error[:, :, trials[-1]] >= CONVERGED)
        fitted = 2 * rejected[:, :, trials].sum(axis=2) <= learning[trials].sum()
        masks = (ended_diverged & ~earlier, short & ~fitted, short & fitted)
        for (outcome, advice), mask in zip(FAILURES.items(), masks, strict=True):
            for index in np.flatnonzero(mask.any(axis=1)):
                failed = numbers[mask[index]]
                which = listed(failed.tolist(), _RUNS_NAMED)
                rows.append((index, block, outcome, len(failed), which, *advice))
    columns = ["parameter_set", "block", "outcome", "runs", "which", "cause", "remedy"]
    return pd.DataFrame(rows, columns=columns).sort_values(columns[:2], ignore_index=True)


def trial_table(runs: xr.Dataset, schedule: pd.DataFrame) -> pd.DataFrame:
    """Return each run's trials until any divergence, with the index as the response."""
    sets = runs["parameter_set"].to_numpy()
    prefixes = [f"set-{index}-" for index in sets] if len(sets) > 1 else [""]
    names = [f"{prefix}run-{run}" for prefix in prefixes for run in runs["run"].to_numpy()]
    trial = np.tile(np.arange(len(schedule)), len(names))
    feedback = pd.array(np.where(schedule["channel"], "clamp", "normal"), dtype="str")
    table = pd.DataFrame(
        {
            "participant": pd.array(names, dtype="str").repeat(len(schedule)),
            "trial": trial + 1,
            "perturbation": schedule["perturbation"].to_numpy()[trial],
            "feedback": feedback.take(trial),
            "response": runs["adaptation_index"].to_numpy().ravel(),
        }
    )
    sound = ~runs["after_divergence"].to_numpy().ravel()
    return table if sound.all() else table[sound].reset_index(drop=True)


def _blocks(schedule: pd.DataFrame) -> Iterator[tuple[int, str, Integers]]:
    """Yield each block's number, field and trial positions."""
    blocks, fields = schedule["block"].to_numpy(), schedule["field"].to_numpy()
    for trials in np.split(np.arange(len(blocks)), np.flatnonzero(np.diff(blocks)) + 1):
        yield blocks[trials[0]], fields[trials[0]], trials


def _mean(values: Floats, kept: Booleans, lost_degrees: int = 0) -> Floats:
    """Average the kept values of each parameter set. With too few, there is no average."""
    count = kept.sum(axis=(1, 2)) - lost_degrees
    mean: Floats = values.sum(axis=(1, 2), where=kept) / np.where(count > 0, count, np.nan)
    return mean


def _spread(values: Floats, kept: Booleans) -> Floats:
    return np.sqrt(_mean((values - _mean(values, kept)[:, None, None]) ** 2, kept, 1))
