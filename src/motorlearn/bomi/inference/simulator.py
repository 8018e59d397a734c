"""A model replaying one recording, as a function of points in the unit cube."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.model import Block, Columns, CursorModel, Played
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH
from motorlearn.core.parallel import parallel_map
from motorlearn.core.space import Space

Measured = TypeVar("Measured")


@dataclass(frozen=True)
class Found:
    """What a search found, as points of the unit cube.

    Attributes:
        estimate: The best point.
        ends: The lower and upper ends of each free parameter's interval.
        draws: Points that show the shape of the uncertainty.
        misfit: The variance that had to be added to the model's own to cover the data, as a
            multiple of it. NaN where it was not measured.
        is_range: Whether the intervals are only a range of good fits, with no measured coverage.
    """

    estimate: Floats
    ends: Floats
    draws: Floats
    misfit: float = np.nan
    is_range: bool = False


class Simulator:
    """Runs blocks on all cores, with fresh noise each time, and counts the runs."""

    def __init__(
        self,
        model: CursorModel,
        interface: Interface,
        observed: Observed,
        space: Space,
        seed: int,
        on_runs: Callable[[int], None] = lambda _: None,
    ) -> None:
        self.model, self.observed, self.space, self.seed = model, observed, space, seed
        self.runs = 0
        self._play = model.player(interface, observed.schedule, observed.times)
        self._on_runs = on_runs

    @property
    def dimensions(self) -> int:
        return len(self.space.free)

    def allows(self, points: Floats) -> Booleans:
        """Say which points are inside the cube and worth a run."""
        inside = ((points >= 0) & (points <= 1)).all(axis=-1)
        return inside & self.model.plausible(self.space.values(np.clip(points, 0, 1)))

    def uniform(self, count: int, random: np.random.Generator) -> Floats:
        """Draw points evenly from those that are allowed."""
        points = random.random((20 * count, self.dimensions))
        points = points[self.allows(points)]
        if len(points) < count:
            raise self.hopeless()
        return points[:count]

    def once(self, points: Floats, measure: Callable[[Played], Floats]) -> Floats:
        """Run each point once, with noise of its own. `measure` gives one row a lane."""
        padded = np.resize(points, (-(-len(points) // WIDTH), WIDTH, self.dimensions))
        rows = self.run([self.space.values(lanes) for lanes in padded], 1, measure)
        return np.concatenate(rows)[: len(points)]

    def run(
        self,
        blocks: Sequence[Columns],
        repeats: int,
        measure: Callable[[Played], Measured],
        same_noise: bool = False,
    ) -> list[Measured]:
        """Run blocks of lane values and measure each. With `same_noise` they all share theirs."""
        first = self.runs

        def play(n: int) -> Measured:
            first_run = first + (0 if same_noise else n * WIDTH)
            with np.errstate(all="ignore"):
                return measure(self._play(Block(self.seed, first_run, repeats, blocks[n])))

        measured = []
        for one in parallel_map(play, range(len(blocks))):
            measured.append(one)
            self.runs += WIDTH
            self._on_runs(self.runs)
        return measured

    def hopeless(self) -> InputError:
        """Build the error for a search in which almost nothing can be simulated."""
        return InputError(
            f"{self.model.name} diverges for nearly all the values that may be tried. Check "
            "`fix` and `bound`, and the interface with `motorlearn inspect`: long rows of C or "
            "Phi need a shorter time step, such as the setting dt=0.002."
        )
