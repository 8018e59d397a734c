"""The totals that stand in for a cell's runs, so that memory does not grow with their number.

Three numbers say all that a sweep reports of any runs: how many have a score, their mean, and the
sum of their squared deviations from that mean. The totals of two sets of runs, a and b, give those
of both without the runs themselves (Chan, Golub and LeVeque, 1979):

    count   = count_a + count_b
    mean    = mean_a + shift * count_b / count,       where shift = mean_b - mean_a
    squares = squares_a + squares_b + shift**2 * count_a * count_b / count

Unlike sums of raw squares, this loses no precision where the mean is large beside the spread.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr

from motorlearn.core.arrays import Floats, Integers

LEADING_DIMS = ("total", "cell")
"""The first dimensions of every array of totals. Any of the measure's own follow."""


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
