"""Runs reduced to their count, mean and sum of squares, which chunks can pool."""

from typing import Any

import numpy as np
import xarray as xr

from motorlearn.analysis.sweep.plan import Chunk, Trials
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError

_LEADING = ("parameter_set", "run")


def run_chunk(chunk: Chunk) -> xr.Dataset:
    """Simulate a chunk and reduce it. Variables have the dimensions (moment, cell, ...).

    Their attribute `role` is "measure", or for outcomes what is counted: "runs" or "trials". A
    measure that this chunk's settings do not give is left out, and so has no score in its cells.
    """
    simulated = chunk.model.simulate(
        chunk.protocol, chunk.sets, chunk.runs, chunk.seed, trajectories=False
    )
    per_run = {
        str(name): variable
        for name, variable in simulated.data_vars.variables.items()
        if variable.dims[:2] == _LEADING and variable.dtype.kind in "biuf"
    }
    outcomes = {name: variable for name, variable in per_run.items() if variable.dtype == bool}
    measures = [name for name in per_run if name not in outcomes]
    sound = np.ones((len(chunk.sets), len(chunk.runs)), dtype=bool)
    if "diverged" in outcomes:  # Its trials before the overflow are finite, but enormous.
        sound = _times(outcomes["diverged"]) == 0

    reduced = {}
    chosen = chunk.scoring.measures or dict.fromkeys(measures, chunk.scoring.trials)
    for name, trials in chosen.items():
        if name in outcomes:
            raise InputError(f"measures: {name} is an outcome. It is always counted; leave it out.")
        if name in measures:
            reduced[name] = _measure(per_run[name], trials, sound)
    for name, variable in outcomes.items():
        times = _times(variable)
        reduced[name] = _variable(times > 0, (), variable.attrs, role="runs")
        if variable.dims[2:] == ("trial",):
            reduced[f"{name}_trials"] = _variable(times, (), variable.attrs, role="trials")

    extra = {dim for variable in reduced.values() for dim in variable.dims[2:]}
    return xr.Dataset(
        reduced,
        coords={dim: simulated[dim].variable for dim in simulated.dims if dim in extra},
        attrs={
            "values_per_run": sum(v.size for v in per_run.values()) // chunk.size,
            "offered": measures,
        },
    )


class Totals:
    """The moments of every cell, to which chunks are added one at a time."""

    def __init__(self, cells: int) -> None:
        self.cells = cells
        self.moments = xr.Dataset()

    def add(self, first_cell: int, part: xr.Dataset) -> None:
        """Pool a chunk in (Chan, Golub and LeVeque's update)."""
        # Protocols can differ in length. A trial that a cell lacks has a count of zero.
        self.moments, part = xr.align(
            self.moments, part, join="outer", exclude=["cell"], fill_value=0.0, copy=False
        )
        for name, new in part.data_vars.variables.items():
            if name not in self.moments:
                zeros = np.zeros((3, self.cells, *new.shape[2:]))
                self.moments[name] = (new.dims, zeros, new.attrs)
                self.moments.coords.update({d: part[d].variable for d in new.dims[2:]})
            cells = slice(first_cell, first_cell + new.shape[1])
            count, mean, squares = self.moments.variables[name].data[:, cells]
            new_count, new_mean, new_squares = new.data
            shift, share = new_mean - mean, new_count / np.maximum(count + new_count, 1)
            squares += new_squares + shift**2 * count * share
            mean += shift * share
            count += new_count


def _times(outcome: xr.Variable) -> Any:
    """Count how often an outcome happened in each run."""
    return outcome.data.sum(axis=tuple(range(2, outcome.ndim)))


def _measure(variable: xr.Variable, trials: Trials, sound: Booleans) -> xr.Variable:
    values, dims, summary = variable.data, variable.dims[2:], ""
    if "trial" in dims and trials != "curve":
        count = variable.sizes["trial"]
        first, last = (1, count) if trials == "mean" else (count, count)
        if isinstance(trials, tuple):
            first, last = trials[0], trials[1] or max(trials[0], count)
        if last > count:
            raise InputError(f"trials asks for trial {last}, but a run has only {count}.")
        window = variable[{"trial": slice(first - 1, last)}].data
        _, values = _scored_mean(window, variable.get_axis_num("trial"))
        dims = tuple(dim for dim in dims if dim != "trial")
        named = {"mean": "mean over trials", "last": "last trial"}
        end = "the last" if trials[1] is None else last
        summary = named.get(str(trials), f"mean over trials {first} to {end}")
    if not sound.all():
        values = np.where(sound.reshape(sound.shape + (1,) * len(dims)), values, np.nan)
    return _variable(values, dims, variable.attrs, role="measure", trials=summary)


def _variable(values: Any, dims: tuple[Any, ...], attrs: Any, **notes: str) -> xr.Variable:
    """Reduce the second axis, the runs, to moments."""
    count, mean = _scored_mean(values, 1)
    squares = np.sum((values - mean[:, None]) ** 2, axis=1, where=np.isfinite(values))
    described = {key: str(attrs[key]) for key in ("long_name", "units") if key in attrs}
    moments = np.stack([count, np.where(count, mean, 0.0), squares])
    return xr.Variable(("moment", "cell", *dims), moments, described | notes)


def _scored_mean(values: Any, axis: int) -> tuple[Any, Floats]:
    """Return how many values are finite, and their mean."""
    scored = np.isfinite(values)
    count = scored.sum(axis=axis)
    with np.errstate(invalid="ignore"):
        return count, np.where(scored, values, 0).sum(axis=axis, dtype=float) / count
