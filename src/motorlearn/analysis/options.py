"""The options that a verb has whatever the family. A family's own options inherit from these.

See `motorlearn.core.options` for how an option is declared. Nothing numerical is imported here.
"""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typing_extensions import TypedDict

from motorlearn.core.intervals import DEFAULT_LEVEL
from motorlearn.core.options import Option

if TYPE_CHECKING:
    from motorlearn.core.parameters import Values
    from motorlearn.io.sources import TableSource

MAX_RUNS = 1_000_000
MAX_PARTICIPANTS = 10_000
MAX_WORKERS = 1024

Names: TypeAlias = str | list[str] | tuple[str, ...]
"""One name or several: a list, or text with commas."""
Span: TypeAlias = str | tuple[float, float]
"""A range with both its ends: a pair, or text such as "11:50"."""


class NoOptions(TypedDict, total=False):
    """For a verb that has none."""


class SheetOptions(TypedDict, total=False):
    """The option of every reader of tables."""

    sheet: Annotated[str, Option(metavar="NAME")]
    """The sheet of a workbook, or the variable of a MATLAB or R file, if several hold tables."""


class RowOptions(TypedDict, total=False):
    """The options of every reader whose rows are trials, or samples of trials."""

    drop: Annotated["str | Sequence[str] | Mapping[str, Any]", Option(metavar="COLUMN=VALUES")]
    """Leave out rows as if they were never run, as in phase=practice or trial=1:10. The other
    trials are numbered on without them. It may be given several times."""
    join: Annotated["TableSource | Sequence[TableSource]", Option(metavar="FILE")]
    """A table whose columns to add, matched on participant and trial, or on participant alone if
    it has one row a person. It may be given several times."""


class LevelOptions(TypedDict, total=False):
    """The option of every verb that gives intervals."""

    level: Annotated[float, Option(default=DEFAULT_LEVEL, within=(0.5, 0.99))]
    """The level of every interval and band, and so of ties, claimed differences and power."""


class WorkerOptions(TypedDict, total=False):
    """The option of every verb that works in parallel."""

    workers: Annotated[int, Option(within=(1, MAX_WORKERS), recorded=False)]
    """How many of this computer's cores to use. By default all."""


class ClusterOptions(WorkerOptions, total=False):
    """The options of every verb that can run on a cluster."""

    executor: Annotated[Executor, Option(in_shell=False, recorded=False)]
    """Somewhere else to run the work, such as what `cluster` yields."""


class RunOptions(WorkerOptions, total=False):
    """The options of every verb that draws random numbers."""

    seed: Annotated[int, Option(default=0, within=(0, math.inf))]
    """The seed of all random draws. It gives the same numbers on any number of workers."""


class InferenceOptions(LevelOptions, RunOptions, ClusterOptions, total=False):
    """The options of `compare` and `recover`."""


class FitOptions(InferenceOptions, total=False):
    """The options of `fit`."""

    fix: Annotated[Mapping[str, float], Option(metavar="NAME=VALUE")]
    """Parameters to hold at a value, by name. In the shell, give the flag once for each."""
    bound: Annotated[Mapping[str, tuple[float, float]], Option(metavar="NAME=LOW:HIGH")]
    """Ranges to search by name, in place of those that the model declares."""


class SimulateOptions(LevelOptions, RunOptions, total=False):
    """The options of `simulate`."""

    parameters: Annotated["Values", Option(metavar="DIR", recorded=False)]
    """A fit, whose estimates and model settings are used. In Python it may also be values by name,
    where lists of equal length make a batch. By default the model's own."""
    runs: Annotated[int, Option(default=1, within=(1, MAX_RUNS))]
    """Independent runs, or synthetic participants. In a run, all parameter sets meet one noise."""
    trajectories: Annotated[bool, Option(default=False, negatable=True)]
    """Keep movements within trials, and hidden states. Cursor runs need them to be fitted. They
    are kept by default in the shell, but not in Python."""


class SweepOptions(LevelOptions, ClusterOptions, total=False):
    """The options of `sweep`."""

    seed: Annotated[int, Option(within=(0, math.inf))]
    """A seed in place of the study's own. It gives the same numbers on any number of workers."""
    partial: Annotated[str | PathLike[str], Option(in_shell=False, recorded=False)]
    """A folder for finished chunks of the work. Given again, it lets a stopped sweep go on."""


class ReproduceOptions(RunOptions, total=False):
    """The options of `reproduce`."""

    quick: Annotated[bool, Option(default=False)]
    """Use few runs, to see that it works. Verdicts may then be luck."""


class SaveOptions(TypedDict, total=False):
    """The options of `save`, which every command that writes a result takes."""

    overwrite: Annotated[bool, Option(default=False)]
    """Replace an earlier result in the folder. Files that you added to it are kept."""
    figures: Annotated[str, Option(choices=("svg", "pdf", "png"), metavar="FORMAT")]
    """Also write each figure as a file of this format."""
