"""Tables from simulated runs: each block's measures, what failed and why, and channel trials.

Each takes the arrays of `Simulator.run` and the protocol's schedule.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.words import listed
from motorlearn.reaching.metrics import CONVERGED

LATE_TRIALS = 5
"""How many trials stand for the end of a block. The paper draws five of each stage."""

_MILLIMETRES_A_METRE = 1e3
_MOST_NAMED_RUNS = 5


class Failure(NamedTuple):
    """Why a run can end a block short of the optimal gain, and what to do about it."""

    cause: str
    remedy: str


FAILURES = {
    "diverged": Failure(
        "The steps of value iteration are too long for this field.",
        "Raise step_offset (and any fast_step_offset) or lower step_scale, and add trials.",
    ),
    "too little data": Failure(
        "Most trials failed the rank gate: they ended too soon, or noise did not excite every "
        "direction.",
        "Set memory = 1, lower interval_steps, widen lateral_limit, or raise the motor noise.",
    ),
    "not converged": Failure(
        f"The block ended with the gain {CONVERGED:.0%} or more from the optimum.",
        "Add trials, and raise step_offset too if the error swings. After other blocks, set "
        "restart_each_block = true or lower memory.",
    ),
}


class _Block(NamedTuple):
    """One block of a schedule.

    Attributes:
        number: Counted from 1.
        field: The name of its field.
        trials: The positions of its trials in the arrays.
        free_trials: The positions of those that are outside the channel.
        is_washout: Whether it takes a field away, so that its first reach shows an after-effect.
    """

    number: int
    field: str
    trials: Integers
    free_trials: Integers
    is_washout: bool


def block_table(runs: xr.Dataset, schedule: pd.DataFrame) -> pd.DataFrame:
    """Average over runs, for each parameter set and block, leaving out what followed divergence.

    Movement measures leave out channel trials. The late ones are of a block's last five trials,
    and movement time is of those that arrived. A block that no run finished has no row.
    """
    arrays = _plain_arrays(runs)
    arrays["arrived"] = ~(arrays["aborted"] | arrays["timed_out"])
    blocks = list(_blocks(schedule))
    sets = runs["parameter_set"].to_numpy()
    columns = {
        "parameter_set": np.repeat(sets, len(blocks)),
        "block": np.tile([block.number for block in blocks], len(sets)),
        "field": np.tile([_field_label(block.field) for block in blocks], len(sets)),
        "trials": np.tile([len(block.trials) for block in blocks], len(sets)),
    }
    averages = [_block_averages(arrays, block) for block in blocks]
    for name in averages[0]:
        columns[name] = np.column_stack([of_block[name] for of_block in averages]).ravel()
    table = pd.DataFrame(columns)
    return table[table["runs"] > 0].reset_index(drop=True)


def failure_table(
    runs: xr.Dataset, schedule: pd.DataFrame, remedies: Mapping[str, str]
) -> pd.DataFrame:
    """List the runs that ended a block of learning short of its optimal gain, by cause."""
    arrays = _plain_arrays(runs)
    run_numbers = runs["run"].to_numpy()
    learning = schedule["learning"].to_numpy()
    rows = []
    for block in _blocks(schedule):
        learning_trials = learning[block.trials].sum()
        if not learning_trials:
            continue
        for outcome, failed in _failed_runs(arrays, block.trials, learning_trials).items():
            cause, remedy = FAILURES[outcome]
            remedy = remedies.get(outcome, remedy)
            for parameter_set in np.flatnonzero(failed.any(axis=1)):
                numbers = run_numbers[failed[parameter_set]].tolist()
                which = listed(numbers, _MOST_NAMED_RUNS)
                rows.append(
                    (parameter_set, block.number, outcome, len(numbers), which, cause, remedy)
                )
    table = pd.DataFrame(
        rows, columns=["parameter_set", "block", "outcome", "runs", "which", "cause", "remedy"]
    )
    return table.sort_values(["parameter_set", "block"], ignore_index=True)


def trial_table(runs: xr.Dataset, schedule: pd.DataFrame) -> pd.DataFrame:
    """Return the runs as a table of trials that `fit` reads, up to any divergence.

    Each run is a participant, a channel trial is a clamp, and the response is the adaptation index.
    """
    sets = runs["parameter_set"].to_numpy()
    prefixes = [f"set-{number}-" for number in sets] if len(sets) > 1 else [""]
    participants = [f"{prefix}run-{run}" for prefix in prefixes for run in runs["run"].to_numpy()]
    position = np.tile(np.arange(len(schedule)), len(participants))
    feedback = pd.array(np.where(schedule["channel"], "clamp", "normal"), dtype="str")
    table = pd.DataFrame(
        {
            "participant": pd.array(participants, dtype="str").repeat(len(schedule)),
            "trial": position + 1,
            "perturbation": schedule["perturbation"].to_numpy()[position],
            "feedback": feedback.take(position),
            "response": runs["adaptation_index"].to_numpy().ravel(),
        }
    )
    after_divergence = runs["after_divergence"].to_numpy().ravel()
    if after_divergence.any():
        return table[~after_divergence].reset_index(drop=True)
    return table


def _blocks(schedule: pd.DataFrame) -> Iterator[_Block]:
    numbers = schedule["block"].to_numpy()
    fields = schedule["field"].to_numpy()
    channel = schedule["channel"].to_numpy()
    later_starts = np.flatnonzero(np.diff(numbers)) + 1
    field_before = "null"
    for trials in np.split(np.arange(len(schedule)), later_starts):
        field = fields[trials[0]]
        yield _Block(
            number=numbers[trials[0]],
            field=field,
            trials=trials,
            free_trials=trials[~channel[trials]],
            is_washout=field == "null" and field_before != "null",
        )
        if field != "channel":  # Nothing is learned or forgotten in the channel.
            field_before = field


def _field_label(field: str) -> str:
    # Readers of CSV take a bare "null" as missing.
    return field if field == "channel" else f"{field} field"


def _plain_arrays(runs: xr.Dataset) -> dict[str, np.ndarray]:
    """Drop the labels, which make indexing too slow for a protocol of thousands of blocks."""
    return {str(name): array.to_numpy() for name, array in runs.data_vars.items()}


def _block_averages(arrays: Mapping[str, np.ndarray], block: _Block) -> dict[str, Floats]:
    """Return the measures of one block, each with one value for each parameter set."""

    def before_divergence(trials: Integers) -> Booleans:
        return ~arrays["after_divergence"][:, :, trials]

    def mean(name: str, trials: Integers, among: Booleans | bool = True) -> Floats:
        return _mean(arrays[name][:, :, trials], before_divergence(trials) & among)

    first = block.free_trials[:1]
    late = block.free_trials[-LATE_TRIALS:]
    last = block.trials[-1:]
    after_effect = mean("signed_deviation", first, among=block.is_washout)
    spread = _standard_deviation(arrays["endpoint_x"][:, :, late], before_divergence(late))
    return {
        "runs": before_divergence(last).sum(axis=(1, 2)),
        "gain_error": mean("gain_error", last),
        "first_deviation_mm": _MILLIMETRES_A_METRE * mean("deviation", first),
        "after_effect_mm": _MILLIMETRES_A_METRE * after_effect,
        "late_deviation_mm": _MILLIMETRES_A_METRE * mean("deviation", late),
        "late_arrived": mean("arrived", late),
        "movement_time_s": mean("duration", late, among=arrays["arrived"][:, :, late]),
        "endpoint_spread_mm": _MILLIMETRES_A_METRE * spread,
    }


def _failed_runs(
    arrays: Mapping[str, np.ndarray], trials: Integers, learning_trials: int
) -> dict[str, Booleans]:
    """Mark the runs, as (parameter_set, run), that met each of the `FAILURES` in a block."""
    first, last = trials[0], trials[-1]
    has_diverged = arrays["after_divergence"][:, :, last]
    diverged_here = has_diverged
    if first > 0:
        diverged_here = has_diverged & ~arrays["after_divergence"][:, :, first - 1]
    fell_short = ~has_diverged & (arrays["gain_error"][:, :, last] >= CONVERGED)
    mostly_rejected = arrays["rejected"][:, :, trials].sum(axis=2) > learning_trials / 2
    return {
        "diverged": diverged_here,
        "too little data": fell_short & mostly_rejected,
        "not converged": fell_short & ~mostly_rejected,
    }


def _mean(values: Floats, kept: Booleans, ddof: int = 0) -> Floats:
    """Average the kept values over runs and trials. With too few, the average is NaN."""
    count = kept.sum(axis=(1, 2)) - ddof
    mean: Floats = values.sum(axis=(1, 2), where=kept) / np.where(count > 0, count, np.nan)
    return mean


def _standard_deviation(values: Floats, kept: Booleans) -> Floats:
    residuals = values - _mean(values, kept)[:, None, None]
    return np.sqrt(_mean(residuals**2, kept, ddof=1))
