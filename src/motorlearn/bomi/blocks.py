"""Blocks of runs: the unit in which every cursor model is simulated.

A compiled model steps `WIDTH` runs at once, one in each vector lane. So all work is cut into blocks
of that many lanes, and a lane is one run of one parameter set. This file has what goes into a
block and what comes out, and how a whole simulation is cut up and put together again.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import xarray as xr

from motorlearn.bomi.order import WorstFirst
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH

MAX_TRAJECTORY_NUMBERS = 200_000_000
"""About 800 MB in single precision."""
FAR = 100
"""A run has diverged once its cursor is this many screens from its target."""
SPEED_SECONDS = 20
"""The measure `speed` is trials in this many seconds, as in the code of Kamboj et al. (2024)."""

LABELS = {
    "reaching_error": ("Reaching error", "grid units"),
    "straightness": ("Straightness error", "fraction of reach"),
    "forward_model_error": ("Forward model error", "fraction of |C|"),
    "weight_error": ("Weight error", "fraction of |W|"),
    "duration": ("Trial duration", "s"),
    "driving_effort": ("Driving effort", "joint units/s"),
    "exploratory_effort": ("Exploratory effort", "joint units/s"),
    "speed": ("Speed", f"trials in {SPEED_SECONDS} s"),
    "accuracy": ("Accuracy", "1/grid units"),
    "success": ("Success", "fraction of trials"),
    "test_error": ("Test error", "grid units"),
    "trials_to_criterion": ("Trials to criterion", ""),
    "target": ("Number of the chosen target", ""),
    "cursor": ("Cursor position", "grid units"),
    "joints": ("Joint angles", "joint units"),
    "timed_out": ("Trial timed out", ""),
    "missed_criterion": ("Never met the criterion", ""),
    "never_froze": ("Never reached the threshold", ""),
    "diverged": ("Run diverged", ""),
}
"""Each measure's name for people, and its unit."""

Columns: TypeAlias = Mapping[str, Floats]
"""Parameter values by name, with one entry a parameter set or a lane."""
Measures: TypeAlias = dict[str, xr.Variable]
"""A block's measures by name, each led by the dimension "lane"."""


class Block(NamedTuple):
    """The work of 32 lanes: a few runs, each with a few parameter sets side by side.

    Attributes:
        seed: The seed of the whole simulation.
        first_run: The number of the run in the first lane.
        repeats: The parameter sets of each run. Lane n is run first_run + n // repeats.
        values: The parameters by name, with one entry a lane.
        runs: How many of the runs are wanted. The lanes of any others are padding.
    """

    seed: int
    first_run: int
    repeats: int
    values: Columns
    runs: int = WIDTH

    @property
    def run_numbers(self) -> Integers:
        """The number of each lane's run."""
        return self.first_run + np.arange(WIDTH) // self.repeats

    @property
    def wanted_lanes(self) -> int:
        """How many of the first lanes are not padding."""
        return min(self.runs * self.repeats, WIDTH)

    def schedules(self, protocol: GameProtocol) -> list[Schedule]:
        """Return one schedule for each run's lanes. Padding repeats the first."""
        if protocol.order != "random":
            return [protocol.schedule()] * (WIDTH // self.repeats)
        drawn = [protocol.schedule(self.seed, self.first_run + n) for n in range(self.runs)]
        padding = WIDTH // self.repeats - self.runs
        return drawn + [drawn[0]] * padding


class Samples(NamedTuple):
    """One run's movements, as the fields of a `Recording` that have these names."""

    counts: Integers
    time: Floats
    cursor: Floats
    joints: Floats | None


@dataclass(frozen=True)
class Played:
    """What a block did in a recording's trials: all that a fit needs of a model.

    Attributes:
        diverged: For each lane, whether its other numbers are to be ignored.
        reaching_error: An array of (trial, lane).
        forward_model_error: The same, or None for a model that has no forward model.
        straightness: The same, or None for a model that gives only end points.
        path: The cursor as (trial, time, axis, lane), or None for such a model.
    """

    diverged: Booleans
    reaching_error: Floats
    forward_model_error: Floats | None
    straightness: Floats | None = None
    path: Floats | None = None

    def split(self) -> Iterator["Played"]:
        """Yield each block's part, if the lanes of several stand side by side."""
        for first in range(0, len(self.diverged), WIDTH):
            parts = {
                name: np.ascontiguousarray(values[..., first : first + WIDTH])
                for name, values in vars(self).items()
                if values is not None
            }
            yield Played(**(vars(self) | parts))


@dataclass(frozen=True)
class BatchPlayer:
    """A player that is faster when it is given several blocks at once, as NumPy is.

    Attributes:
        play_together: Plays blocks that share a seed, with all their lanes side by side.
    """

    play_together: Callable[[Sequence[Block]], Played]

    def __call__(self, block: Block) -> Played:
        """Play one block, as any player does."""
        return self.play_together([block])


class Placement(NamedTuple):
    """A block, with the positions in a whole simulation of its parameter sets and of its runs."""

    block: Block
    sets: Integers
    runs: Integers


def cut_into_blocks(values: Columns, runs: range, seed: int) -> Iterator[Placement]:
    """Cover every run of every parameter set with the fewest blocks.

    A block may hold 32 runs of one set, or 16 runs of two, and so on to one run of 32 sets. Its
    runs never cross a multiple of 32, since each such group of runs has a noise stream of its own.

    Args:
        values: Each parameter, as (set,). One that is (set, draw) changes from run to run, and
            starts again after its last draw.
        runs: The runs' numbers.
        seed: The seed of the whole simulation.
    """
    set_count = len(next(iter(values.values())))

    def run_groups(repeats: int) -> range:
        """Return the first run number of each aligned group that holds some of `runs`."""
        size = WIDTH // repeats
        return range(runs.start // size * size, runs.stop, size)

    def blocks_needed(repeats: int) -> int:
        return math.ceil(set_count / repeats) * len(run_groups(repeats))

    repeats = min((2**power for power in range(WIDTH.bit_length())), key=blocks_needed)
    runs_a_block = WIDTH // repeats
    set_groups = []
    for first_set in range(0, set_count, repeats):
        sets = np.arange(first_set, min(first_set + repeats, set_count))
        set_of_lane = np.tile(np.resize(sets, repeats), runs_a_block)  # Too few sets are repeated.
        set_groups.append((sets, set_of_lane))
    by_draw = {name: column.reshape(set_count, -1) for name, column in values.items()}
    # Blocks of the same runs come one after another, so that a model can reuse their targets.
    for group_start in run_groups(repeats):
        numbers = np.arange(
            max(group_start, runs.start), min(group_start + runs_a_block, runs.stop)
        )
        run_of_lane = numbers[0] + np.arange(WIDTH) // repeats
        for sets, set_of_lane in set_groups:
            lane_values = {
                name: draws[set_of_lane, run_of_lane % draws.shape[1]]
                for name, draws in by_draw.items()
            }
            block = Block(seed, int(numbers[0]), repeats, lane_values, len(numbers))
            yield Placement(block, sets, numbers - runs.start)


class Assembly:
    """A whole simulation's measures, as (parameter_set, run, ...), filled in block by block."""

    def __init__(self, sets: int, runs: int) -> None:
        self._sizes = (sets, runs)
        self._wholes: dict[str, xr.Variable] = {}

    def add(self, placement: Placement, measures: Measures) -> None:
        """Put a block's measures in their places, without its padding."""
        block, sets, runs = placement
        for name, measure in measures.items():
            rest = measure.shape[1:]
            by_run = measure.data[: block.wanted_lanes].reshape(len(runs), block.repeats, *rest)
            by_set = by_run.swapaxes(0, 1)[: len(sets)]
            whole = self._whole_with_room(str(name), measure)
            whole.data[sets[:, None], runs, *map(slice, rest)] = by_set

    def finished(self) -> dict[str, xr.Variable]:
        """Return the measures, with NaN for every number of a run that diverged."""
        diverged = self._wholes["diverged"].to_numpy()
        for whole in self._wholes.values():
            if whole.dtype.kind == "f":
                whole.data[diverged] = np.nan
        return self._wholes

    def _whole_with_room(self, name: str, part: xr.Variable) -> xr.Variable:
        """Return a measure's whole array. It is made anew if a longer trajectory needs the room."""
        shape = (*self._sizes, *part.shape[1:])
        earlier = self._wholes.get(name)
        if earlier is not None and all(np.greater_equal(earlier.shape, shape)):
            return earlier
        if "step" in part.dims:
            check_trajectory_size(shape)
            values = np.full(shape, np.nan, part.dtype)
        else:
            values = np.empty(shape, part.dtype)
        if earlier is not None:
            values[tuple(map(slice, earlier.shape))] = earlier.data
        long_name, units = LABELS.get(name, (name, ""))
        self._wholes[name] = xr.Variable(
            ("parameter_set", "run", *part.dims[1:]),
            values,
            {"long_name": long_name, "units": units},
        )
        return self._wholes[name]


def by_lane(values: Floats | Booleans | Integers, *dimensions: str) -> xr.Variable:
    """Label a measure whose last axis is the lane, and put that axis first."""
    return xr.Variable(("lane", *dimensions), np.moveaxis(values, -1, 0), fastpath=True)


def chosen_targets(order: WorstFirst | None) -> Measures:
    """Return the targets that the order "worst" chose for each lane, if it was in use."""
    if order is None or not len(order.points):
        return {}
    return {"target": by_lane(order.chosen.astype(np.int16) + 1, "trial")}


def check_trajectory_size(shape: tuple[int, ...]) -> None:
    """Refuse trajectories that would fill the memory."""
    if math.prod(shape) > MAX_TRAJECTORY_NUMBERS:
        raise InputError(
            f"These trajectories are more than the limit of {MAX_TRAJECTORY_NUMBERS:,} numbers. "
            "Use fewer runs, or `trajectories=False`."
        )
