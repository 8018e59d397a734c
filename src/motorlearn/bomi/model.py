"""What a model of the target game must offer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.bomi.blocks import (
    FAR,
    LABELS,
    Assembly,
    BatchPlayer,
    Block,
    Columns,
    Measures,
    Played,
    Samples,
    by_lane,
    check_trajectory_size,
    chosen_targets,
    cut_into_blocks,
)
from motorlearn.bomi.derived import end_points, paths
from motorlearn.bomi.derived.batch import Batch, Mover
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.movement import GameTrial, Movement, RunNoise
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.recording import LONGEST_BRIDGED_GAP
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH
from motorlearn.core.model import Model
from motorlearn.core.parallel import parallel_map
from motorlearn.core.parsing import check_number
from motorlearn.core.progress import progress

# A model with a kernel of its own finds here all that its methods take and return.
__all__ = [
    "FAR",
    "LABELS",
    "Block",
    "Columns",
    "CursorModel",
    "Measures",
    "Played",
    "Samples",
    "by_lane",
    "check_trajectory_size",
]

MAX_SIMULATED_TRIALS = 25_000_000
"""Each measure of this many trials takes 100 MB in single precision, and a model has several."""
_SHORTEST_TIME_STEP = 1e-3
"""A trial of 50 s is then 50,000 points, or 400 MB for the runs that a fit simulates at once."""


class CursorModel(Model):
    """A learner of the target game. Declare its `parameters`, and write `move`.

    Everything else is derived from that: the measures, trajectories, recordings and divergence. A
    model with a compiled kernel of its own, as `hml` is, overrides `player`, `measurer` and
    `samples` instead.

    Attributes:
        has_paths: Whether it gives the cursor's path within a trial, or only the end point.
        time_step: The seconds between the points of the paths that `move` yields.
        onset: The parameter, if any, that only delays movements.
        tried_without_onset: Whether `compare` also fits the model with that parameter at 0.
        combinations: Products of powers of parameters that data may determine better than their
            factors, such as {"a / b": {"a": 1, "b": -1}}. A fit reports them.
        examples: By parameter, values that people have been fitted with. `recover` draws its
            participants around them, or else around the defaults.
    """

    family: ClassVar[str] = "bomi"
    has_paths: ClassVar[bool] = True
    time_step: ClassVar[float] = 0.05
    onset: ClassVar[str | None] = None
    tried_without_onset: ClassVar[bool] = True
    combinations: ClassVar[Mapping[str, Mapping[str, float]]] = {}
    examples: ClassVar[Mapping[str, tuple[float, ...]]] = {}

    def move(
        self, interface: Interface, trials: Sequence[GameTrial], p: SimpleNamespace, noise: RunNoise
    ) -> Iterator[Movement]:
        """Play the trials in order, and yield one `Movement` for each.

        It simulates many runs at once, and the run is the last axis of every array. No run may
        depend on another. A run whose numbers blow up is counted as diverged, and needs no care.

        Args:
            interface: What is to be learned. Its `cursor_map` is C, and `basis()` gives Phi.
            trials: Each trial's start and target.
            p: The parameters by name, such as `p.rate`, each with one entry a run.
            noise: The source of all random numbers.
        """
        raise _incomplete(type(self))

    def player(
        self, interface: Interface, schedule: Schedule, times: Floats
    ) -> Callable[[Block], Played]:
        """Return the function with which a fit replays a recording's trials for one block.

        Args:
            interface: The recording's interface.
            schedule: Its trials.
            times: The seconds of each trial at which `Played.path` gives the cursor.
        """
        mover = self._mover()

        def play(blocks: Sequence[Block]) -> Played:
            batch = Batch(mover, interface, [schedule], blocks)
            if self.has_paths:
                return paths.Paths(batch, times).played
            return end_points.EndPoints.of(batch).played

        return BatchPlayer(play)

    def measurer(
        self, protocol: GameProtocol, trajectories: bool, joints: bool
    ) -> Callable[[Block], Measures]:
        """Return the function with which a simulation gets one block's measures.

        Each is led by the dimension "lane". They must include `reaching_error` and `diverged`.

        Args:
            protocol: The game to play.
            trajectories: Whether to add `cursor`, as (lane, step, axis).
            joints: Whether to add `joints`, as (lane, step, joint).
        """
        mover = self._mover()
        if not self.has_paths:
            end_points.check_request(self.name, protocol, joints)
        elif joints:
            raise InputError(f"{self.name} gives only the cursor, so leave out `joints`.")

        def measure(block: Block) -> Measures:
            order = protocol.worst_first(WIDTH)
            batch = Batch(mover, protocol.interface, block.schedules(protocol), [block], order)
            if self.has_paths:
                traced_lanes = block.wanted_lanes if trajectories else 0
                measures = paths.Paths(batch, protocol.checkpoints, traced_lanes).measures(protocol)
            else:
                measures = end_points.EndPoints.of(batch).measures(trajectories)
            return measures | chosen_targets(order)

        return measure

    def samples(self, interface: Interface, schedule: Schedule, run: xr.Dataset) -> Samples:
        """Turn one run's measures, with trajectories, into what a recording of it would hold."""
        if self.has_paths:
            return paths.samples(self.time_step, run)
        return end_points.samples(schedule, run)

    def plausible(self, values: Columns) -> Booleans:
        """Say which parameter sets are worth simulating in a fit. By default all are.

        Args:
            values: The parameters by name, each with one entry a set.
        """
        return np.ones(len(next(iter(values.values()))), dtype=bool)

    def allows(self, values: Columns) -> Booleans:
        """Say which parameter sets are plausible, and also keep every order set by `at_most`."""
        allowed = self.plausible(values)
        for parameter in self.parameters:
            if parameter.at_most:
                allowed = allowed & (values[parameter.name] <= values[parameter.at_most])
        return allowed

    def scaling(self, interface: Interface) -> str:
        """Say what the parameters' values depend on, as a sentence for a report's methods."""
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
        draws: Columns | None = None,
    ) -> xr.Dataset:
        """Do as `Model.simulate` says, block by block. With `joints`, keep joint angles too."""
        trials = len(protocol.schedule())
        if len(sets) * len(runs) * trials > MAX_SIMULATED_TRIALS:
            raise InputError(
                f"{len(sets) * len(runs):,} runs of {trials:,} trials are more than the limit of "
                f"{MAX_SIMULATED_TRIALS:,} trials. Use fewer runs, or a sweep."
            )
        measure = self.measurer(protocol, trajectories, joints)
        columns = {str(name): column.to_numpy() for name, column in sets.items()}
        columns |= draws or {}
        placements = list(cut_into_blocks(columns, runs, seed))
        assembly = Assembly(len(sets), len(runs))
        with progress("Simulating", len(placements)) as advance:
            measured = parallel_map(measure, (placement.block for placement in placements))
            for placement, measures in zip(placements, measured, strict=True):
                assembly.add(placement, measures)
                advance(1)

        dataset = xr.Dataset(
            assembly.finished(),
            {"parameter_set": range(len(sets)), "run": runs, "trial": np.arange(1, trials + 1)},
        )
        if protocol.order == "worst":
            if "target" not in dataset:
                raise InputError(
                    f"{self.name} has a kernel of its own, which cannot choose the worst target."
                )
            dataset = dataset.set_coords("target")  # It is no measure, and has no mean.
        labels = {
            "checkpoint": list(protocol.checkpoints),
            "radius": list(protocol.success_radii),
            "axis": ["x", "y"],
        }
        return dataset.assign_coords({dim: labels[dim] for dim in labels if dim in dataset.dims})

    def __new__(cls, /, **settings: object) -> Self:
        """Refuse to make a model that cannot be simulated, in plainer words than Python's."""
        if not cls._overrides("move") and not cls._has_own_kernel():
            raise _incomplete(cls)
        return super().__new__(cls)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """Check each model as it is defined."""
        super().__pydantic_init_subclass__(**options)
        if not cls._has_own_kernel():
            if not cls._overrides("move"):
                # `move` cannot be declared abstract, since a model with a kernel goes without it.
                cls.__abstractmethods__ |= {"move"}
        elif "move" in vars(cls) and "player" not in vars(cls):
            raise InputError(
                f"{cls.__name__} inherits a kernel that would never call its method move. "
                "Subclass CursorModel instead."
            )

    @classmethod
    def _overrides(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(CursorModel, method)

    @classmethod
    def _has_own_kernel(cls) -> bool:
        """Return whether it replaces every method that needs `move`, or the layout of its paths."""
        needs_samples = cls.has_paths and not cls._overrides("samples")
        return cls._overrides("player") and cls._overrides("measurer") and not needs_samples

    def _mover(self) -> Mover:
        # With a longer step, a recording of the model would count as nothing but gaps.
        label = f"The time_step of {self.name}"
        check_number(label, self.time_step, _SHORTEST_TIME_STEP, LONGEST_BRIDGED_GAP)
        return Mover(self.name, self.move, self.has_paths, self.time_step)


def _incomplete(model: type[CursorModel]) -> InputError:
    return InputError(f"{model.__name__} is not a whole model yet. Write its method move.")
