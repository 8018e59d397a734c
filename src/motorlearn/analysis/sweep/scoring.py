"""The work of one chunk: simulate its runs, score each, and keep only their totals.

A model's numeric outputs are measures, which are averaged. Its Boolean outputs are outcomes, which
are counted.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import xarray as xr

from motorlearn.analysis.sweep.plan import Chunk, TrialSummary
from motorlearn.analysis.sweep.totals import LEADING_DIMS, count_and_mean, totals_over_runs
from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import InputError

Role: TypeAlias = Literal["measure", "runs", "trials"]
"""An array's attribute `role`: a measure, or the runs or the trials that had some outcome."""

_BY_RUN = ("parameter_set", "run")


def run_chunk(chunk: Chunk) -> xr.Dataset:
    """Simulate a chunk, and return its totals.

    Returns:
        One variable for each chosen measure and each outcome. A measure that this chunk's settings
        do not give is left out, and so has no score in its cells. The attribute `offered` lists all
        the measures that could be chosen, and `values_per_run` is the size of one run's output.
    """
    simulated = _simulate(chunk)
    outputs = {
        str(name): _by_draw(output, chunk.draw_count)
        for name, output in simulated.data_vars.variables.items()
        if output.dims[:2] == _BY_RUN and output.dtype.kind in "biuf"
    }
    outcomes = {name: output for name, output in outputs.items() if output.dtype == bool}
    measures = {name: output for name, output in outputs.items() if name not in outcomes}

    # A run that diverged has no score at all: its trials before the overflow are finite, but huge.
    diverged = np.zeros(1, dtype=bool)
    if "diverged" in outcomes:
        diverged = _occurrences(outcomes["diverged"]) > 0

    totals = {}
    chosen = chunk.scoring.measures or dict.fromkeys(measures, chunk.scoring.trials)
    for name, trials in chosen.items():
        if name in outcomes:
            raise InputError(f"measures: {name} is an outcome. It is always counted; leave it out.")
        if name in measures:
            totals[name] = _measure_totals(measures[name], trials, diverged)
    for name, outcome in outcomes.items():
        totals |= _outcome_totals(name, outcome)

    kept_dims = {dim for variable in totals.values() for dim in variable.dims[2:]}
    return xr.Dataset(
        totals,
        coords={dim: simulated[dim].variable for dim in simulated.dims if dim in kept_dims},
        attrs={
            "values_per_run": sum(output.size for output in outputs.values()) // chunk.total_runs,
            "offered": list(measures),
        },
    )


def _simulate(chunk: Chunk) -> xr.Dataset:
    model = chunk.model
    if chunk.scoring.measures:
        model = model.for_measures(chunk.scoring.measures)
    options: dict[str, Any] = {"trajectories": False}
    if chunk.draws:
        options["draws"] = {
            name: np.tile(own, (len(chunk.sets), 1)) for name, own in chunk.draws.items()
        }
    return model.simulate(chunk.protocol, chunk.sets, chunk.runs, chunk.seed, **options)


def _by_draw(output: xr.Variable, draws: int) -> xr.Variable:
    """Give each draw of each parameter set a row of its own, as if it were a cell."""
    if draws == 1:
        return output
    sets, runs, *rest = output.shape
    by_turn = output.data.reshape(sets, runs // draws, draws, *rest)
    by_draw = by_turn.swapaxes(1, 2).reshape(sets * draws, runs // draws, *rest)
    return xr.Variable(output.dims, by_draw, output.attrs)


def with_role(arrays: xr.Dataset, role: Role) -> dict[str, xr.DataArray]:
    """Return by name those of a sweep's arrays, or of a chunk's totals, that have this role."""
    return {str(name): array for name, array in arrays.items() if array.attrs.get("role") == role}


class _Window(NamedTuple):
    """The trials that a run's score is the mean of, counted from 1, and how a report says so."""

    first: int
    last: int
    words: str


def _window(trials: TrialSummary, count: int) -> _Window:
    if isinstance(trials, str):
        if trials == "last":
            return _Window(count, count, "last trial")
        return _Window(1, count, "mean over trials")
    last = trials.last or max(trials.first, count)
    if last > count:
        raise InputError(f"trials asks for trial {last}, but a run has only {count}.")
    words = f"mean over trials {trials.first} to {trials.last or 'the last'}"
    return _Window(trials.first, last, words)


def _measure_totals(measure: xr.Variable, trials: TrialSummary, diverged: Booleans) -> xr.Variable:
    scores = measure.data
    own_dims = measure.dims[2:]
    attrs = _description(measure) | {"role": "measure", "trials": ""}
    if "trial" in own_dims and trials != "curve":
        window = _window(trials, measure.sizes["trial"])
        inside = measure.isel(trial=slice(window.first - 1, window.last))
        _, scores = count_and_mean(inside.data, axis=measure.get_axis_num("trial"))
        own_dims = tuple(dim for dim in own_dims if dim != "trial")
        attrs["trials"] = window.words
    if diverged.any():
        scores = np.where(diverged.reshape(diverged.shape + (1,) * len(own_dims)), np.nan, scores)
    return _totals(scores, attrs, own_dims)


def _outcome_totals(name: str, outcome: xr.Variable) -> dict[str, xr.Variable]:
    """Count the runs that had an outcome, and also the trials if it is one that a trial has."""
    occurrences = _occurrences(outcome)
    attrs = _description(outcome)
    totals = {name: _totals(occurrences > 0, attrs | {"role": "runs"})}
    if outcome.dims[2:] == ("trial",):
        totals[f"{name}_trials"] = _totals(occurrences, attrs | {"role": "trials"})
    return totals


def _occurrences(outcome: xr.Variable) -> Integers:
    """Count how often an outcome happened in each run of each cell."""
    counts: Integers = outcome.data.sum(axis=tuple(range(2, outcome.ndim)))
    return counts


def _description(output: xr.Variable) -> dict[str, str]:
    return {key: str(output.attrs[key]) for key in ("long_name", "units") if key in output.attrs}


def _totals(
    scores: np.ndarray, attrs: Mapping[str, str], own_dims: Sequence[Hashable] = ()
) -> xr.Variable:
    return xr.Variable((*LEADING_DIMS, *own_dims), totals_over_runs(scores), attrs)
