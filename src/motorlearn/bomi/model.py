"""What a model of the target game must offer."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.protocol import GameProtocol, Schedule
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH
from motorlearn.core.model import Model
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress

MAX_SIMULATED_TRIALS = 25_000_000
MAX_TRAJECTORY_NUMBERS = 200_000_000
FAR = 100
"""A run has diverged once its cursor is this many screens from its target."""

LABELS = {
    "reaching_error": ("Reaching error", "grid units"),
    "straightness": ("Straightness error", "fraction of reach"),
    "forward_model_error": ("Forward model error", "fraction of |C|"),
    "weight_error": ("Weight error", "fraction of |W|"),
    "duration": ("Trial duration", "s"),
    "driving_effort": ("Driving effort", "joint units/s"),
    "exploratory_effort": ("Exploratory effort", "joint units/s"),
    "speed": ("Speed", "trials in 20 s"),
    "accuracy": ("Accuracy", "1/grid units"),
    "success": ("Success", "fraction of trials"),
    "cursor": ("Cursor position", "grid units"),
    "joints": ("Joint angles", "joint units"),
    "timed_out": ("Trial timed out", ""),
    "never_froze": ("Never reached the threshold", ""),
    "diverged": ("Run diverged", ""),
}

Columns: TypeAlias = Mapping[str, Floats]
"""Parameter values by name, one entry a set."""


class Block(NamedTuple):
    """The work of `WIDTH` lanes: a few runs, each with a few parameter sets side by side."""

    seed: int
    first_run: int
    repeats: int
    """Parameter sets a run: lane n is run first_run + n // repeats."""
    values: Columns
    """One entry a lane."""
    runs: int = WIDTH
    """How many of the runs are wanted. The other lanes are padding."""

    def schedules(self, protocol: GameProtocol) -> list[Schedule]:
        """Return a schedule for each run's lanes."""
        drawn = [protocol.schedule(self.seed, self.first_run + n) for n in range(self.runs)]
        return drawn + drawn[:1] * (WIDTH // self.repeats - self.runs)


class Samples(NamedTuple):
    """One run's movements, as the fields of a `Recording`."""

    counts: Integers
    time: Floats
    cursor: Floats
    joints: Floats | None


@dataclass(frozen=True)
class Played:
    """What a block did in a recording's trials. The last axis of each array is the lane.

    A model that says nothing of the movement within a trial leaves out `straightness` and `path`.
    """

    diverged: Booleans
    reaching_error: Floats
    forward_model_error: Floats
    straightness: Floats | None = None
    path: Floats | None = None
    """(trial, time, axis, lane)."""


class CursorModel(Model):
    """A learner of the target game, simulated in blocks of lanes."""

    family: ClassVar[str] = "bomi"
    has_paths: ClassVar[bool] = True
    onset: ClassVar[str | None] = None
    """The parameter, if any, that only shifts movements in time."""
    combinations: ClassVar[Mapping[str, Mapping[str, float]]] = {}
    """Products of powers of parameters that data may determine better than their factors."""
    examples: ClassVar[Mapping[str, tuple[float, ...]]] = {}
    """Values that people have been fitted with, around which `recover` draws participants."""

    @abstractmethod
    def player(
        self, interface: Interface, schedule: Schedule, times: Floats
    ) -> Callable[[Block], Played]:
        """Return the function that replays a schedule and notes the cursor at `times`."""

    @abstractmethod
    def measurer(
        self, protocol: GameProtocol, trajectories: bool, joints: bool
    ) -> Callable[[Block], dict[str, xr.Variable]]:
        """Return the function that gives all of a block's measures, each led by the lane."""

    @abstractmethod
    def samples(self, interface: Interface, schedule: Schedule, run: xr.Dataset) -> Samples:
        """Turn one run's trajectories into what a recording of it would hold."""

    def plausible(self, values: Columns) -> Booleans:
        """Say which parameter sets a fit should try."""
        return np.ones(len(next(iter(values.values()))), dtype=bool)

    def scaling(self, interface: Interface) -> str:
        """Say what the parameters' values depend on, for a report."""
        return ""

    def error_floor(self, interface: Interface) -> float:
        """Return the lowest forward model error that this learner could reach."""
        return 0.0

    def simulate(
        self,
        protocol: GameProtocol,
        sets: pd.DataFrame,
        runs: range,
        seed: int,
        *,
        trajectories: bool,
        joints: bool = False,
    ) -> xr.Dataset:
        trials = len(protocol.schedule())
        if len(sets) * len(runs) * trials > MAX_SIMULATED_TRIALS:
            raise InputError(
                f"{len(sets) * len(runs):,} runs of {trials:,} trials are more than the limit of "
                f"{MAX_SIMULATED_TRIALS:,} trials. Use fewer runs, or a sweep."
            )
        measure = self.measurer(protocol, trajectories, joints)
        columns = {str(name): column.to_numpy() for name, column in sets.items()}
        layout = list(blocks(columns, runs, seed))
        arrays: dict[str, xr.Variable] = {}
        with progress("Simulating", len(layout)) as advance:
            measured = parallel_map(measure, (block for block, _, _ in layout))
            for (block, chosen, numbers), variables in zip(layout, measured, strict=True):
                for name, variable in variables.items():
                    lanes = variable.data[: len(numbers) * block.repeats]
                    values = lanes.reshape(len(numbers), block.repeats, *lanes.shape[1:])
                    whole = _room(arrays, str(name), variable, len(sets), len(runs))
                    place: Any = (
                        chosen[:, None],
                        numbers - runs.start,
                        *map(slice, lanes.shape[1:]),
                    )
                    whole[place] = values.swapaxes(0, 1)[: len(chosen)]
                advance(1)
        diverged = arrays["diverged"].to_numpy()
        for variable in arrays.values():
            if variable.dtype.kind == "f":
                variable.data[diverged] = np.nan
        dataset = xr.Dataset(
            arrays,
            {"parameter_set": range(len(sets)), "run": runs, "trial": np.arange(1, trials + 1)},
        )
        labels = {"checkpoint": protocol.checkpoints, "radius": protocol.success_radii}
        labels |= {"axis": ("x", "y")}  # type: ignore[dict-item]
        return dataset.assign_coords({d: list(v) for d, v in labels.items() if d in dataset.dims})


def blocks(values: Columns, runs: range, seed: int) -> Iterator[tuple[Block, Integers, Integers]]:
    """Cover all sets and runs with the fewest blocks; yield each with its sets and its runs."""
    count = len(next(iter(values.values())))

    def first_runs(repeats: int) -> range:
        width = WIDTH // repeats
        return range(runs.start // width * width, runs.stop, width)

    repeats = min(
        (2**power for power in range(WIDTH.bit_length())),
        key=lambda repeats: -(-count // repeats) * len(first_runs(repeats)),
    )
    width = WIDTH // repeats
    shares = []
    for first_set in range(0, count, repeats):
        chosen = np.arange(first_set, min(first_set + repeats, count))
        lanes = np.tile(np.resize(chosen, repeats), width)
        shares.append((chosen, {name: column[lanes] for name, column in values.items()}))
    for aligned in first_runs(repeats):  # Blocks of the same runs stay together, to share targets.
        numbers = np.arange(max(aligned, runs.start), min(aligned + width, runs.stop))
        for chosen, own in shares:
            yield Block(seed, int(numbers[0]), repeats, own, len(numbers)), chosen, numbers


def by_lane(values: np.ndarray, *dimensions: str) -> xr.Variable:
    """Label a measure whose last axis is the lane, and put that axis first."""
    return xr.Variable(("lane", *dimensions), np.moveaxis(values, -1, 0), fastpath=True)


def check_trajectory_size(shape: tuple[int, ...]) -> None:
    """Refuse trajectories that would fill the memory."""
    if np.prod(shape, dtype=float) > MAX_TRAJECTORY_NUMBERS:
        raise InputError(
            f"These trajectories are more than the limit of {MAX_TRAJECTORY_NUMBERS:,} numbers. "
            "Use fewer runs, or `trajectories=False`."
        )


def _room(
    arrays: dict[str, xr.Variable], name: str, part: xr.Variable, sets: int, runs: int
) -> np.ndarray:
    """Return the whole array for a measure, made or (for longer trajectories) padded to fit."""
    shape = (sets, runs, *part.shape[1:])
    if name in arrays and all(np.greater_equal(arrays[name].shape, shape)):
        return np.asarray(arrays[name].data)
    if "step" in part.dims:
        check_trajectory_size(shape)
    whole = (
        np.full(shape, np.nan, part.dtype) if "step" in part.dims else np.empty(shape, part.dtype)
    )
    if name in arrays:
        whole[tuple(map(slice, arrays[name].shape))] = arrays[name].data
    attributes = dict(zip(("long_name", "units"), LABELS.get(name, (name, "")), strict=True))
    arrays[name] = xr.Variable(("parameter_set", "run", *part.dims[1:]), whole, attributes)
    return whole
