"""What a cursor model's `move` is given, and what it yields.

`move` simulates many runs at once, and the run is the last axis of every array. A parameter is then
(run,), a point is (axis, run) and a posture is (joint, run), so that `p.gain * error` and
`interface.cursor_map @ posture` mean what they would for one run.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.lanes import WIDTH
from motorlearn.core.seeds import stream

_JUMP = 210306068529402873165736369884012333109
"""The draws between the starts of two trials' noise. It is the step of NumPy's `PCG64.jumped`, the
period times the golden ratio's fractional part, which keeps all such starts far apart."""


@dataclass(frozen=True, eq=False)
class GameTrial:
    """One trial of the target game, for all the runs that `move` simulates at once.

    Attributes:
        start: The nominal start, as (axis, run). Within a session it is the last trial's target.
        target: The target's centre, as (axis, run). Each run may have its own.
        session: The number of the session.
        resets: For each run, whether the game puts the cursor on `start`, as at a session's start.
            Otherwise a person's cursor stays where the last trial left it.
        times: The seconds at which a path gives the cursor: 0, `time_step`, and so on to the
            trial's duration or time limit.
        entry_radius: If above 0, the trial ends once the cursor is this near the target.
        divergence_radius: For each run, the distance from the target at which it has diverged.
    """

    start: Floats
    target: Floats
    session: int
    resets: Booleans
    times: Floats
    entry_radius: float
    divergence_radius: Floats

    def is_over(self, cursor: Floats) -> Booleans:
        """Say for each run whether a cursor of (axis, run) ends the trial before its time is up.

        It does if it has entered the target, in a protocol whose trials end there, or has diverged.
        """
        squared_distance = ((self.target - cursor) ** 2).sum(axis=-2)
        over: Booleans = ~(squared_distance < self.divergence_radius**2)  # True of NaN too.
        if self.entry_radius:
            over |= squared_distance <= self.entry_radius**2
        return over


@dataclass(frozen=True, eq=False)
class Movement:
    """What a cursor model did in one trial.

    Attributes:
        cursor: The end point, as (axis, run). For a model with paths, the cursor at each of the
            trial's `times`, as (time, axis, run) or a list of points. A path may stop early once
            the trial `is_over` for every run.
        forward_model: The learner's estimate of C after the trial, as (axis, joint, run), if it has
            one. Forward model error is measured from it.
    """

    cursor: ArrayLike
    forward_model: ArrayLike | None = None


class RunNoise:
    """Random numbers for the runs that `move` simulates at once.

    A run's numbers depend on the seed and on its own number, and not on which runs it is simulated
    with. So results are the same however the work is split, and parameter sets that are compared
    meet the same noise. Each trial's numbers start afresh, so it does no harm to draw more or fewer
    in an earlier trial, as a loop does that stops when its slowest run arrives.
    """

    def __init__(self, seed: int, run_numbers: Integers) -> None:
        # One generator a run would be slow. Each serves a fixed group of runs, and always draws
        # for the whole group, whichever of them are here.
        groups, group_of_run = np.unique(run_numbers // WIDTH, return_inverse=True)
        self._columns = group_of_run * WIDTH + run_numbers % WIDTH
        self._generators = [stream(seed, "move", int(group)) for group in groups]
        self._first_states = [generator.bit_generator.state for generator in self._generators]

    def normal(self, *shape: int) -> Floats:
        """Draw standard normal numbers, as (*shape, run)."""
        return self._draw(np.random.Generator.standard_normal, shape)

    def uniform(self, *shape: int) -> Floats:
        """Draw numbers evenly from 0 to 1, as (*shape, run)."""
        return self._draw(np.random.Generator.random, shape)

    def start_trial(self, trial: int) -> None:
        """Go to the numbers of a trial, counted from 0. The caller of `move` does this."""
        for generator, first_state in zip(self._generators, self._first_states, strict=True):
            bits = generator.bit_generator
            assert isinstance(bits, np.random.PCG64)
            bits.state = first_state  # type: ignore[assignment]
            bits.advance(trial * _JUMP)

    def _draw(self, distribution: Callable[..., Floats], shape: tuple[int, ...]) -> Floats:
        by_group = [distribution(generator, (*shape, WIDTH)) for generator in self._generators]
        return np.concatenate(by_group, axis=-1).take(self._columns, axis=-1)
