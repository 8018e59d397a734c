"""What a sweep will run, and how that is cut into chunks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Literal, TypeAlias

import pandas as pd

from motorlearn.core.model import Model, Protocol
from motorlearn.core.words import counted

Owner: TypeAlias = Literal["model", "protocol", "parameter"]
OWNERS: tuple[Owner, ...] = ("model", "protocol", "parameter")
"""What a name can belong to. Cells are numbered in this order, with parameters innermost."""

Trials: TypeAlias = Literal["mean", "last", "curve"] | tuple[int, int | None]
"""What becomes of a run's trials. A pair is the mean over a range, which None leaves open."""

_LANES = 32  # Kernels work on this many runs, or parameter sets, at once.
_MOST_RUNS_IN_CHUNK = 4096
_MOST_VALUES_IN_CHUNK = 2_000_000
_FEWEST_CHUNKS = 32


@dataclass(frozen=True)
class Axis:
    """One dimension of the grid. `labels` are its values, or text that stands for them."""

    name: str
    owner: Owner
    labels: Sequence[Any]
    unit: str = ""


@dataclass(frozen=True)
class Scoring:
    """Which measures to keep (None for all), and what becomes of their trials."""

    measures: Mapping[str, Trials] | None = None
    trials: Trials = "mean"


@dataclass(frozen=True, eq=False)
class Chunk:
    """One call of `Model.simulate`, with all that a worker needs for it."""

    model: Model
    protocol: Protocol
    sets: pd.DataFrame
    runs: range
    seed: int
    scoring: Scoring
    first_cell: int

    @property
    def size(self) -> int:
        return len(self.sets) * len(self.runs)

    @property
    def name(self) -> str:
        return f"{self.first_cell}+{len(self.sets)}_{self.runs.start}+{len(self.runs)}"


@dataclass(frozen=True, eq=False)
class Plan:
    """Every model through every protocol with every parameter set, `runs` times."""

    axes: tuple[Axis, ...]
    models: tuple[Model, ...]
    protocols: tuple[Protocol, ...]
    sets: pd.DataFrame
    runs: int
    seed: int
    scoring: Scoring

    @property
    def cells(self) -> int:
        return prod(len(axis.labels) for axis in self.axes)

    @property
    def design(self) -> str:
        """The study's size in words."""
        grid = " by ".join(f"{counted(len(a.labels), 'value')} of {a.name}" for a in self.axes)
        return f"{grid}, with {counted(self.runs, 'run')} in each cell"

    def corners(self) -> list[Chunk]:
        """Return one run of the first cell, and of the last if its settings differ."""
        variants = len(self.models) * len(self.protocols)
        ends = {variants - 1: len(self.sets) - 1, 0: 0}
        return [self._chunk(variant, row, 1, range(1)) for variant, row in ends.items()]

    def chunks(self, values_per_run: int) -> Iterator[Chunk]:
        """Cut the work up. The cuts ignore the number of workers, so that the sums do too."""
        size = min(
            _MOST_RUNS_IN_CHUNK,
            _MOST_VALUES_IN_CHUNK // values_per_run,
            self.cells * self.runs // _FEWEST_CHUNKS,
        )
        # As many parameter sets as fit, since they share the cost of drawing a run's noise.
        runs = min(self.runs, _whole_lanes(size // len(self.sets)))
        sets = max(1, size // runs) if runs >= _LANES else _whole_lanes(size // runs)
        for variant in range(len(self.models) * len(self.protocols)):
            for row in range(0, len(self.sets), sets):
                for run in range(0, self.runs, runs):
                    yield self._chunk(variant, row, sets, range(run, min(run + runs, self.runs)))

    def _chunk(self, variant: int, row: int, sets: int, runs: range) -> Chunk:
        model, protocol = divmod(variant, len(self.protocols))
        return Chunk(
            self.models[model],
            self.protocols[protocol],
            self.sets.iloc[row : row + sets].reset_index(drop=True),
            runs,
            self.seed,
            self.scoring,
            first_cell=variant * len(self.sets) + row,
        )


def _whole_lanes(count: int) -> int:
    return max(1, count // _LANES) * _LANES
