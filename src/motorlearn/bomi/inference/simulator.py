"""A model replaying one recording, as a function of points in the unit cube.

Every search works in that cube, which has one axis for each free parameter (`core/space.py`).
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from motorlearn.bomi.blocks import BatchPlayer, Block, Columns, Played
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.model import CursorModel
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH
from motorlearn.core.parallel import parallel_map
from motorlearn.core.space import Space

Measured = TypeVar("Measured")

_OVERDRAW = 20
"""A model must allow about one point in this many, or it cannot be fitted."""
_BLOCKS_A_BATCH = 16
"""A model in NumPy is given this many blocks at once. More would spread the cost of each call more
thinly, but all their paths are in memory together."""


@dataclass(frozen=True)
class Estimate:
    """What a search found, as points of the unit cube.

    Attributes:
        point: The best point.
        interval: The lower and upper ends on each axis, as (end, axis).
        draws: Points that show the shape of the uncertainty, as (draw, axis).
        misfit: The variance that had to be added to the model's own to cover the data, as a
            multiple of it. It is NaN where it was not measured.
        is_range: Whether the intervals are only a range of good fits, with no measured coverage.
    """

    point: Floats
    interval: Floats
    draws: Floats
    misfit: float = np.nan
    is_range: bool = False


@dataclass
class Work:
    """What a search has simulated so far.

    Attributes:
        on_trials: Is told the count of trials whenever it has grown.
        runs: How many runs. It also numbers the next, so that each has fresh noise.
        trials: How many trials, in all of those runs.
    """

    on_trials: Callable[[int], None] = lambda _: None
    runs: int = 0
    trials: int = 0

    def add(self, runs: int, trials_a_run: int) -> None:
        """Count some more runs."""
        self.runs += runs
        self.trials += runs * trials_a_run
        self.on_trials(self.trials)


class Simulator:
    """Runs a model through one recording's trials, on all cores.

    Args:
        model: The model.
        interface: The recording's interface.
        observed: The trials to replay.
        space: Turns points of the cube into parameters.
        seed: The seed of all noise.
        work: Counts what has been simulated.
    """

    def __init__(
        self,
        model: CursorModel,
        interface: Interface,
        observed: Observed,
        space: Space,
        seed: int,
        work: Work | None = None,
    ) -> None:
        self.model = model
        self.observed = observed
        self.space = space
        self.seed = seed
        self.work = work or Work()
        self._interface = interface
        self._player = model.player(interface, observed.schedule, observed.times)

    def opening(self, trials: int) -> "Simulator":
        """Return a simulator of only the first trials, whose work counts as this one's."""
        first = self.observed.first(trials)
        return Simulator(self.model, self._interface, first, self.space, self.seed, self.work)

    @property
    def dimensions(self) -> int:
        """The number of free parameters."""
        return len(self.space.free)

    def allows(self, points: Floats) -> Booleans:
        """Say which points are inside the cube and worth a run."""
        inside = ((points >= 0) & (points <= 1)).all(axis=-1)
        return inside & self.model.allows(self.space.values(np.clip(points, 0, 1)))

    def draw_from_prior(self, count: int, random: np.random.Generator) -> Floats:
        """Draw points evenly from those that are allowed."""
        points = random.random((_OVERDRAW * count, self.dimensions))
        points = points[self.allows(points)]
        if len(points) < count:
            raise self.divergence_error()
        return points[:count]

    def run_each_once(self, points: Floats, measure: Callable[[Played], Floats]) -> Floats:
        """Run each point with noise of its own, and return one row a point.

        Args:
            points: An array of (point, axis).
            measure: Reduces a block's runs to one row a lane.
        """
        blocks = math.ceil(len(points) / WIDTH)
        padded = np.resize(points, (blocks, WIDTH, self.dimensions))
        rows = self.run_blocks([self.space.values(lanes) for lanes in padded], measure)
        return np.concatenate(rows)[: len(points)]

    def run_blocks(
        self,
        values: Sequence[Columns],
        measure: Callable[[Played], Measured],
        *,
        repeats: int = 1,
        same_noise: bool = False,
    ) -> list[Measured]:
        """Run blocks, and return what `measure` makes of each.

        Args:
            values: For each block, the parameters of its lanes.
            measure: Reduces a block's runs. It is called on the thread that made them.
            repeats: How many neighbouring lanes share their noise.
            same_noise: Whether all these blocks share theirs too.
        """
        stride = 0 if same_noise else WIDTH
        blocks = [
            Block(self.seed, self.work.runs + n * stride, repeats, lanes)
            for n, lanes in enumerate(values)
        ]
        size = _BLOCKS_A_BATCH if isinstance(self._player, BatchPlayer) else 1
        batches = [blocks[first : first + size] for first in range(0, len(blocks), size)]

        @np.errstate(all="ignore")  # Runs that diverge overflow, and are marked.
        def play_and_measure(batch: Sequence[Block]) -> list[Measured]:
            return [measure(played) for played in self._play(batch)]

        measured = []
        for of_batch in parallel_map(play_and_measure, batches):
            measured += of_batch
            self.work.add(WIDTH * len(of_batch), len(self.observed))
        return measured

    def divergence_error(self) -> InputError:
        """Build the error for a search in which almost nothing can be simulated."""
        message = (
            f"{self.model.name} diverges for nearly all the values that may be tried. Check "
            "`fix` and `bound`, and "
        )
        if "dt" not in type(self.model).model_fields:
            return InputError(f"{message}the ranges that its parameters declare.")
        return InputError(
            f"{message}the interface with `motorlearn inspect`: long rows of C or "
            "Phi need a shorter time step, such as the setting dt=0.002."
        )

    def _play(self, blocks: Sequence[Block]) -> Iterable[Played]:
        if isinstance(self._player, BatchPlayer):
            return self._player.play_together(blocks).split()
        return map(self._player, blocks)
