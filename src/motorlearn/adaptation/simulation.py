"""Noisy runs of a model's equations through a schedule, as labelled arrays."""

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.adaptation.compiler.equations import Equations
from motorlearn.adaptation.compiler.loops import Loop
from motorlearn.adaptation.compiler.steps import noise_sources, simulation_loop
from motorlearn.adaptation.parameters import USUAL_SIZE
from motorlearn.adaptation.trials import numeric_columns
from motorlearn.core.arrays import Floats
from motorlearn.core.seeds import stream

_TRIALS_AT_ONCE = 2**20
"""Runs are made in batches of about this many trials, which bounds the memory for their noise."""
_DIVERGED = 1e6
"""A run has diverged once a response is this many times the size of anything in its schedule."""


def simulate_runs(
    equations: Equations,
    schedule: pd.DataFrame,
    sets: pd.DataFrame,
    runs: range,
    seed: int,
    *,
    trajectories: bool,
) -> xr.Dataset:
    """Run each parameter set once for each run number. `Model.simulate` describes the arguments.

    Returns:
        `response`, `error`, any reports and, with `trajectories`, each state and piece of memory,
        as (parameter_set, run, trial); and `diverged`. A run is NaN from where it diverged.
    """
    variables = tuple(f"p.{name}" for name in equations.parameters)
    loop = simulation_loop(equations, variables, with_states=trajectories)
    names = ["response", "error", *equations.reports]
    if trajectories:
        names += [name.removeprefix("state.") for name in equations.carried]
    columns = numeric_columns(schedule, equations.columns)
    constants = sets[equations.parameters].to_numpy(float)

    trials = len(schedule)
    values = np.empty((len(names), len(sets), len(runs), trials))
    batch_size = max(1, _TRIALS_AT_ONCE // (trials * len(sets)))
    for first in range(0, len(runs), batch_size):
        batch = slice(first, first + batch_size)
        draws = _standard_normal_draws(runs[batch], trials, len(noise_sources(equations)), seed)
        values[:, :, batch] = _run_batch(loop, columns, constants, draws)

    responses = values[names.index("response")]
    too_large = ~(np.abs(responses) < _DIVERGED * (USUAL_SIZE + np.abs(columns).max()))
    values[:, np.logical_or.accumulate(too_large, axis=-1)] = np.nan
    arrays = {name: _labelled(name, array) for name, array in zip(names, values, strict=True)}
    arrays["diverged"] = _labelled("diverged", np.asarray(too_large.any(axis=-1)))
    return xr.Dataset(arrays, {"run": np.asarray(runs), "trial": schedule["trial"].to_numpy()})


def _standard_normal_draws(runs: range, trials: int, sources: int, seed: int) -> Floats:
    """Return the noise of the response, each state and each report, as (run, trial, source)."""
    draws = np.empty((len(runs), trials, sources))
    for own, run in zip(draws, runs, strict=True):
        own[:] = stream(seed, "trials", run).standard_normal((sources, trials)).T
    return draws


def _run_batch(loop: Loop, columns: Floats, constants: Floats, draws: Floats) -> Floats:
    """Return the outputs (output, parameter set, run, trial). Every set meets the same draws."""
    run_count, trials, sources = draws.shape
    set_count = len(constants)
    tables = [np.tile(columns, (run_count, 1)), draws.reshape(-1, sources)]
    first_rows = np.tile(np.arange(run_count), set_count) * trials
    stretches = np.column_stack([first_rows, first_rows + trials])
    outputs = loop(tables, stretches, constants.repeat(run_count, axis=0)[:, None]).outputs
    return outputs.T.reshape(-1, set_count, run_count, trials)


def _labelled(name: str, array: np.ndarray) -> xr.Variable:
    dimensions = ("parameter_set", "run", "trial")[: array.ndim]
    return xr.Variable(dimensions, array, {"long_name": name.replace("_", " "), "units": ""})
