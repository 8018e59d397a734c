"""The totals that stand in for a cell's runs, so that memory does not grow with their number.

Three numbers say all that a sweep reports of any runs: how many have a score, their mean, and the
sum of their squared deviations from that mean. The totals of two sets of runs, a and b, give those
of both without the runs themselves (Chan, Golub and LeVeque, 1979):

    count   = count_a + count_b
    mean    = mean_a + shift * count_b / count,       where shift = mean_b - mean_a
    squares = squares_a + squares_b + shift**2 * count_a * count_b / count

Unlike sums of raw squares, this loses no precision where the mean is large beside the spread.
"""

import warnings
from typing import NamedTuple

import numpy as np
import xarray as xr

from motorlearn.analysis.sweep.plan import OWNERS, Plan
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.intervals import tails

LEADING_DIMS = ("total", "cell")
"""The first dimensions of every array of totals. Any of the measure's own follow."""
DRAW = "draw of the fit"
"""The dimension of a fit's draws. Its spaces keep it apart from any name in a grid."""


class Totals(NamedTuple):
    """What lies along the dimension `total`. Where no run has a score, all three are zero."""

    scored: Floats
    mean: Floats
    squares: Floats


def totals_over_runs(values: np.ndarray) -> Floats:
    """Reduce values of the shape (cell, run, ...) to totals of the shape (total, cell, ...)."""
    scored, mean = count_and_mean(values, axis=1)
    squares = np.sum((values - mean[:, None]) ** 2, axis=1, where=np.isfinite(values))
    return np.stack([scored, np.where(scored, mean, 0.0), squares])


def count_and_mean(values: np.ndarray, axis: int) -> tuple[Integers, Floats]:
    """Return how many values along an axis are finite, and their mean, which is NaN if none is."""
    is_scored = np.isfinite(values)
    count = is_scored.sum(axis=axis)
    with np.errstate(invalid="ignore"):
        return count, np.where(is_scored, values, 0).sum(axis=axis, dtype=float) / count


def unfolded(plan: Plan, totals: xr.Dataset, name: str) -> xr.Dataset:
    """Return the `Totals` of one measure or outcome, over the axes of the grid and the draws."""
    as_numbered = sorted(plan.axes, key=lambda axis: OWNERS.index(axis.owner))
    flat = totals.variables[name]
    shape = [*(len(axis.labels) for axis in as_numbered), plan.draws, *flat.shape[2:]]
    dims = (*(axis.name for axis in as_numbered), DRAW, *flat.dims[2:])
    parts = zip(Totals._fields, flat.data, strict=True)
    return xr.Dataset(
        {part: (dims, values.reshape(shape)) for part, values in parts},
        {axis.name: np.asarray(axis.labels) for axis in plan.axes},
    )


def pooled(totals: xr.Dataset) -> xr.Dataset:
    """Pool `unfolded` totals over the draws. Where no run has a score, the mean is NaN."""
    if totals.sizes[DRAW] == 1:
        only = totals.squeeze(DRAW)
        return only.assign(mean=only["mean"].where(only["scored"] > 0))
    scored = totals["scored"].sum(DRAW)
    mean = (totals["scored"] * totals["mean"]).sum(DRAW) / scored.where(scored > 0)
    squares = (totals["squares"] + totals["scored"] * (totals["mean"] - mean) ** 2).sum(DRAW)
    return xr.Dataset({"scored": scored, "mean": mean, "squares": squares})


def range_over_draws(values: xr.DataArray, level: float) -> list[xr.DataArray]:
    """Return the median over the draws, and the ends between which a further draw would fall."""
    with warnings.catch_warnings(action="ignore"):  # A cell may have no value in any draw.
        quantiles = values.quantile([0.5, *tails(level)], DRAW, method="weibull")
    return [own.drop_vars("quantile") for own in quantiles]


class RunningTotals:
    """The totals of every cell of a grid, to which chunks are added one at a time.

    Attributes:
        arrays: One variable for each measure and outcome that any chunk has had so far.
    """

    def __init__(self, cells: int) -> None:
        self._cells = cells
        self.arrays = xr.Dataset()

    def add(self, first_cell: int, chunk_totals: xr.Dataset) -> None:
        """Pool in the totals of a chunk, whose cells count up from `first_cell`."""
        # Protocols can differ in length. A trial that a cell lacks has a count of zero.
        self.arrays, chunk_totals = xr.align(
            self.arrays, chunk_totals, join="outer", exclude=["cell"], fill_value=0.0, copy=False
        )
        for name, new in chunk_totals.data_vars.variables.items():
            if name not in self.arrays:
                zeros = np.zeros((len(Totals._fields), self._cells, *new.shape[2:]))
                self.arrays[name] = (new.dims, zeros, new.attrs)
                self.arrays.coords.update({dim: chunk_totals[dim].variable for dim in new.dims[2:]})
            cells = slice(first_cell, first_cell + new.sizes["cell"])
            _pool_into(Totals(*self.arrays.variables[name].data[:, cells]), Totals(*new.data))


def _pool_into(old: Totals, new: Totals) -> None:
    """Apply the update at the top of this file, in place."""
    shift = new.mean - old.mean
    new_share = new.scored / np.maximum(old.scored + new.scored, 1)
    old.squares[...] += new.squares + shift**2 * old.scored * new_share
    old.mean[...] += shift * new_share
    old.scored[...] += new.scored
