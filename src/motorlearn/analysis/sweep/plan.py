"""What a sweep will run, and how that is cut into chunks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import lcm, prod
from typing import Literal, NamedTuple, TypeAlias

import pandas as pd

from motorlearn.core.arrays import Floats
from motorlearn.core.model import Model, Protocol
from motorlearn.core.words import counted

Owner: TypeAlias = Literal["model", "protocol", "parameter"]
OWNERS: tuple[Owner, ...] = ("model", "protocol", "parameter")
"""What a name can belong to. Cells are numbered in this order, with parameters innermost."""

KERNEL_WIDTH = 32
"""How many runs, or parameter sets, a vector kernel works on at once.

A chunk that holds a multiple of this leaves no lane idle. It is `core.lanes.WIDTH`, repeated here
because that module imports Numba, which is slow to load and which some models never need. A test
keeps the two equal.
"""

# A chunk's size is a judgement. A large one spreads the cost of a call over many runs. A small one
# needs less memory, loses less work to an interruption, and is shared out more evenly.
_MOST_RUNS_IN_CHUNK = 4096
_MOST_VALUES_IN_CHUNK = 2_000_000
_FEWEST_CHUNKS = 32


class TrialRange(NamedTuple):
    """Trials counted from 1, with both ends included. Without `last` it ends as the run does."""

    first: int
    last: int | None


TrialSummary: TypeAlias = Literal["mean", "last", "curve"] | TrialRange
"""What becomes of a run's trials: their mean, the last, all of them, or the mean over a range."""


@dataclass(frozen=True)
class Axis:
    """One dimension of the grid.

    Attributes:
        name: Its name as the study spells it.
        owner: Whether it is a setting of the model or of the protocol, or a parameter.
        labels: Its values, or text that stands for them.
        unit: A parameter's unit.
    """

    name: str
    owner: Owner
    labels: Sequence[object]
    unit: str = ""


@dataclass(frozen=True)
class Scoring:
    """What is kept of each run.

    Attributes:
        measures: The chosen measures, each with what becomes of its trials. None chooses all.
        trials: What becomes of the trials of every measure, if none was chosen.
    """

    measures: Mapping[str, TrialSummary] | None = None
    trials: TrialSummary = "mean"


@dataclass(frozen=True, eq=False)
class Chunk:
    """One call of `Model.simulate`, with all that a worker needs for it.

    Each row of `sets` is one cell of the grid, and their numbers count up from `first_cell`. With
    `draws`, the runs take them in turn, and there are equally many runs of each.
    """

    model: Model
    protocol: Protocol
    sets: pd.DataFrame
    runs: range
    seed: int
    scoring: Scoring
    first_cell: int
    draws: Mapping[str, Floats]
    draw_count: int

    @property
    def total_runs(self) -> int:
        """How many runs it makes, in all of its cells."""
        return len(self.sets) * len(self.runs)

    @property
    def name(self) -> str:
        """Which cells and runs it holds, as a name for its file."""
        return f"{self.first_cell}+{len(self.sets)}_{self.runs.start}+{len(self.runs)}"


class Learner(NamedTuple):
    """A model with its settings, the parameter sets to run it with, and any draws of a fit."""

    model: Model
    sets: pd.DataFrame
    draws: Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Plan:
    """Every learner through every protocol with each of its parameter sets, `runs` times.

    All learners have equally many sets. A pair of one learner and one protocol is called a variant.

    Attributes:
        runs: The runs of each cell, over all of the draws.
        draws: How many draws of a fit share those runs, or 1 if there are none.
        baseline: If the grid holds training designs, the same plan without their axes.
    """

    axes: tuple[Axis, ...]
    learners: tuple[Learner, ...]
    protocols: tuple[Protocol, ...]
    runs: int
    draws: int
    seed: int
    scoring: Scoring
    baseline: "Plan | None" = None

    @property
    def models(self) -> list[Model]:
        """The first learner's model of each name."""
        return list({own.model.name: own.model for own in reversed(self.learners)}.values())[::-1]

    @property
    def design_axes(self) -> list[str]:
        """The names of the axes that make up the grid's designs."""
        return [axis.name for axis in self.axes if self.baseline and axis not in self.baseline.axes]

    @property
    def cells(self) -> int:
        """How many cells the grid has."""
        return prod(len(axis.labels) for axis in self.axes)

    @property
    def total_runs(self) -> int:
        """How many runs it makes, in all of its cells."""
        return self.cells * self.runs

    @property
    def size_in_words(self) -> str:
        """Such as "3 values of x by 2 values of y, with 32 runs in each cell"."""
        lengths = [f"{counted(len(axis.labels), 'value')} of {axis.name}" for axis in self.axes]
        runs = counted(self.runs // self.draws, "run")
        if self.draws > 1:
            runs += f" of each of {self.draws} draws"
        return f"{' by '.join(lengths)}, with {runs} in each cell"

    def corners(self) -> list[Chunk]:
        """Return one run of each model's first cell, and of the very last cell."""
        a_model = self._variants // len(self.models)
        cells = {(variant, 0) for variant in range(0, self._variants, a_model)}
        if self._variants > 1:
            cells.add((self._variants - 1, self._sets - 1))
        return [
            replace(self._chunk(variant, slice(row, row + 1), range(1)), draws={}, draw_count=1)
            for variant, row in sorted(cells, reverse=True)
        ]

    def chunks(self, values_per_run: int) -> Iterator[Chunk]:
        """Cut the work up. The cuts ignore the number of workers, so that the sums do too.

        Args:
            values_per_run: How many numbers the model returns for one run.
        """
        sets_in_chunk, runs_in_chunk = self._chunk_shape(values_per_run)
        for variant in range(self._variants):
            for first_row in range(0, self._sets, sets_in_chunk):
                rows = slice(first_row, first_row + sets_in_chunk)
                for first_run in range(0, self.runs, runs_in_chunk):
                    runs = range(first_run, min(first_run + runs_in_chunk, self.runs))
                    yield self._chunk(variant, rows, runs)

    @property
    def _variants(self) -> int:
        return len(self.learners) * len(self.protocols)

    @property
    def _sets(self) -> int:
        return len(self.learners[0].sets)

    def _chunk_shape(self, values_per_run: int) -> tuple[int, int]:
        """Return how many parameter sets a full chunk holds, and how many runs of each."""
        room = min(
            _MOST_RUNS_IN_CHUNK,
            _MOST_VALUES_IN_CHUNK // values_per_run,
            self.total_runs // _FEWEST_CHUNKS,
        )
        # As many parameter sets as fit, since they share the cost of drawing a run's noise.
        runs = min(self.runs, _filling_kernels(room // self._sets))
        if self.draws > 1:  # Whole turns of the draws, which also fill the kernels if they can.
            turn = lcm(self.draws, KERNEL_WIDTH)
            turn = turn if turn <= room else self.draws
            runs = min(self.runs, max(1, runs // turn) * turn)
        if runs < KERNEL_WIDTH:  # The runs cannot fill a kernel, so the sets have to.
            return _filling_kernels(room // runs), runs
        return max(1, room // runs), runs

    def _chunk(self, variant: int, rows: slice, runs: range) -> Chunk:
        learner_number, protocol_number = divmod(variant, len(self.protocols))
        model, sets, draws = self.learners[learner_number]
        return Chunk(
            model=model,
            protocol=self.protocols[protocol_number],
            sets=sets.iloc[rows].reset_index(drop=True),
            runs=runs,
            seed=self.seed,
            scoring=self.scoring,
            first_cell=variant * self._sets + rows.start,
            draws=draws,
            draw_count=self.draws,
        )


def _filling_kernels(count: int) -> int:
    """Round down to a multiple of the kernel's width, but not to zero."""
    return max(1, count // KERNEL_WIDTH) * KERNEL_WIDTH
