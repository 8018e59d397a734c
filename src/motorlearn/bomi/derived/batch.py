"""Calls a model's `move` for a batch of runs, and checks what it yields."""

import inspect
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from motorlearn.bomi.blocks import FAR, Block
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.movement import GameTrial, Movement, RunNoise
from motorlearn.bomi.order import WorstFirst, choose_next
from motorlearn.bomi.protocol import SCREEN
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.lanes import WIDTH
from motorlearn.core.words import counted

Move: TypeAlias = Callable[
    [Interface, Sequence[GameTrial], SimpleNamespace, RunNoise], Iterator[Movement]
]


class Mover(NamedTuple):
    """A model's `move`, with what the model says of itself."""

    name: str
    move: Move
    has_paths: bool
    time_step: float


def divergence_radius(schedules: Sequence[Schedule], lanes: int = WIDTH) -> Floats:
    """Return `FAR` screens for each lane. A screen is the usual one, unless targets lie beyond."""
    screens = [max(np.abs(schedule.target).max(), SCREEN) for schedule in schedules]
    return np.repeat(FAR * np.array(screens, float), lanes // len(schedules))


def per_lane(schedules: Sequence[Schedule], field: str, lanes: int = WIDTH) -> Floats:
    """Return a field of one schedule, or of one for each equal share of the lanes, by lane.

    The lane is a new last axis.
    """
    stacked = np.stack([getattr(schedule, field) for schedule in schedules], axis=-1)
    return np.repeat(stacked, lanes // len(schedules), axis=-1)


@dataclass
class Batch:
    """One call of `move`, for the lanes of one or more blocks side by side.

    Attributes:
        mover: The model.
        interface: What it learns.
        schedules: One for all lanes, or one for each equal share. They differ only in their points.
        blocks: The runs and their parameters. All have one seed.
        order: If given, it chooses each target from the errors that `note_errors` is told.
        forward_model_error: Once `cursors` is exhausted, an array of (trial, lane). It is None if
            the model has no forward model.
    """

    mover: Mover
    interface: Interface
    schedules: Sequence[Schedule]
    blocks: Sequence[Block]
    order: WorstFirst | None = None
    forward_model_error: Floats | None = None
    _decided: int = 1

    @property
    def lanes(self) -> int:
        """How many runs `move` simulates at once."""
        return WIDTH * len(self.blocks)

    @cached_property
    def targets(self) -> Floats:
        """The targets, as (trial, axis, lane)."""
        return per_lane(self.schedules, "target", self.lanes).astype(float)

    @cached_property
    def _starts(self) -> Floats:
        return per_lane(self.schedules, "start", self.lanes).astype(float)

    @cached_property
    def trials(self) -> tuple[GameTrial, ...]:
        """The trials, as `move` sees them."""
        schedule = self.schedules[0]
        resets = per_lane(self.schedules, "resets", self.lanes).astype(bool)
        radius = _read_only(divergence_radius(self.schedules, self.lanes))
        time_step = self.mover.time_step
        steps: Integers = np.maximum(np.round(schedule.duration / time_step), 1).astype(int)

        @cache
        def times(steps: int) -> Floats:
            return _read_only(sample_times(np.arange(steps + 1), time_step))

        return tuple(
            GameTrial(
                start=_read_only(self._starts[n]),
                target=_read_only(self.targets[n]),
                session=int(schedule.session[n]),
                resets=resets[n],
                times=times(steps[n]),
                entry_radius=schedule.entry_radius,
                divergence_radius=radius,
            )
            for n in range(len(schedule))
        )

    def note_errors(self, number: int, reaching_error: Floats) -> None:
        """Take a trial's errors before the next is played, since they may decide its target."""
        if self.order is None or number + 1 == len(self.trials):
            return
        chosen = [
            choose_next(self.order, number, *of_lane) for of_lane in enumerate(reaching_error)
        ]
        self.targets[number + 1] = self.order.points[chosen].T
        resets = self.trials[number + 1].resets
        self._starts[number + 1][:, ~resets] = self.targets[number][:, ~resets]
        self._decided += 1

    def cursors(self) -> Iterator[Floats]:
        """Yield each trial's end points or paths, as soon as the model has made them.

        A long experiment's paths then need never be in memory all at once.
        """
        run_numbers = np.concatenate([block.run_numbers for block in self.blocks])
        noise = RunNoise(self.blocks[0].seed, run_numbers)
        movements = self._started(noise)
        misses = []
        for number, trial in enumerate(self.trials):
            noise.start_trial(number)
            with self._explained(movements):
                movement = self._next(movements, number)
                cursor = self._checked_cursor(movement.cursor, trial)
                if movement.forward_model is not None:
                    misses.append(self._miss_products(movement.forward_model))
                if len(misses) not in (0, number + 1):
                    raise InputError("give `forward_model` in every trial or in none.")
            yield cursor
        with self._explained(movements):
            for _ in movements:
                raise InputError(
                    f"it yields more than one Movement a trial ({len(self.trials):,} in all)."
                )
        if misses:
            map_norm = np.linalg.norm(self.interface.cursor_map, 2)
            self.forward_model_error = _spectral_norm(np.array(misses)) / map_norm

    def _started(self, noise: RunNoise) -> Generator[Movement, None, None]:
        columns = {
            name: _read_only(np.concatenate([block.values[name] for block in self.blocks]))
            for name in self.blocks[0].values
        }
        with self._explained():
            trials = (
                self.trials
                if self.order is None
                else _Unfolding(self.trials, lambda: self._decided)
            )
            movements = self.mover.move(self.interface, trials, _Values(**columns), noise)
            if not isinstance(movements, Generator):
                raise InputError("it must `yield` one Movement a trial, not return its results.")
        return movements

    def _next(self, movements: Iterator[Movement], done: int) -> Movement:
        for movement in movements:
            if not isinstance(movement, Movement):
                raise InputError(f"yield a Movement, not {type(movement).__name__}.")
            return movement
        raise InputError(
            f"it yields {counted(done, 'Movement')} for {counted(len(self.trials), 'trial')}. "
            "Yield one in each."
        )

    def _checked_cursor(self, given: ArrayLike, trial: GameTrial) -> Floats:
        cursor = np.array(given, float)  # A copy, since the model may go on to change its own.
        point = (2, self.lanes)
        if not self.mover.has_paths:
            if cursor.shape != point:
                hint = " For paths, set has_paths = True." if cursor.shape[1:] == point else ""
                raise InputError(
                    f"an end point needs the shape (axis, run), here {point}, "
                    f"not {cursor.shape}.{hint}"
                )
            return cursor
        whole_path = (len(trial.times), *point)
        if cursor.shape[1:] != point or len(cursor) > len(trial.times):
            hint = " For end points, set has_paths = False." if cursor.shape == point else ""
            raise InputError(
                f"a path needs the shape (time, axis, run), here {whole_path}, "
                f"not {cursor.shape}.{hint}"
            )
        if cursor.shape != whole_path and not trial.is_over(cursor).any(axis=0).all():
            raise InputError(
                f"a path has {counted(len(cursor), 'point')} for {len(trial.times):,} times, "
                "which begin at 0. It may stop early only once the trial is over for every run."
            )
        return cursor

    def _miss_products(self, forward_model: ArrayLike) -> Floats:
        """Return E E' for E = C - estimate, as (axis, axis, lane). It is all that |E| needs."""
        estimate = np.asarray(forward_model, float)
        shape = (2, self.interface.joints, self.lanes)
        if estimate.shape != shape:
            raise InputError(
                f"a forward model needs the shape (axis, joint, run), here {shape}, "
                f"not {estimate.shape}."
            )
        miss = self.interface.cursor_map[:, :, None] - estimate
        return np.asarray(np.einsum("ajn,bjn->abn", miss, miss))

    @contextmanager
    def _explained(
        self, movements: Generator[Movement, None, None] | None = None
    ) -> Iterator[None]:
        """Turn any failure into a message with the file and line of the model that caused it."""
        try:
            yield
        except Exception as error:
            cause = str(error)
            if not isinstance(error, InputError):
                cause = f"{type(error).__name__}: {cause}"
            if "is read-only" in cause:
                cause += ". Trials and parameters cannot change, so write x = x + y, not x += y."
            place = _place(self.mover.move, error, movements)
            raise InputError(f"In move of {self.mover.name} ({place}): {cause}") from None


def sample_times(steps: Integers, time_step: float) -> Floats:
    """Return the seconds at these steps, rounded so that 3 steps of 0.1 s are exactly 0.3 s."""
    return np.round(steps * time_step, 9)


@dataclass
class _Unfolding(Sequence[GameTrial]):
    """Trials of which only so many are `decided`, since each target follows from the last error."""

    trials: Sequence[GameTrial]
    decided: Callable[[], int]

    def __len__(self) -> int:
        return len(self.trials)

    def __getitem__(self, index: Any) -> Any:
        if np.any(np.asarray(range(len(self))[index]) >= self.decided()):
            raise InputError(
                'with the order "worst", a trial is known only once the one before is yielded.'
            )
        return self.trials[index]


class _Values(SimpleNamespace):
    """The parameters as attributes. A mistyped name gets the nearest one."""

    def __getattr__(self, name: str) -> Floats:
        raise AttributeError(str(unknown("parameter", name, vars(self))))


def _place(move: Move, error: Exception, movements: Generator[Movement, None, None] | None) -> str:
    """Return the file and line to blame: where it failed, or last yielded, or is defined."""
    code = inspect.unwrap(move).__code__
    frames = traceback.extract_tb(error.__traceback__)
    own_lines = [frame.lineno for frame in frames if frame.filename == code.co_filename]
    paused = getattr(movements, "gi_frame", None)
    if own_lines:
        line = own_lines[-1]
    elif paused is not None and paused.f_code.co_filename == code.co_filename:
        line = paused.f_lineno
    else:
        line = code.co_firstlineno
    return f"{Path(code.co_filename).name}, line {line}"


def _spectral_norm(products: Floats) -> Floats:
    """Return |E| from E E', as (trial, axis, axis, lane). NumPy's own would raise on a NaN."""
    xx, xy, yy = products[:, 0, 0], products[:, 0, 1], products[:, 1, 1]
    return np.asarray(np.sqrt((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)))


def _read_only(values: Floats) -> Floats:
    values.flags.writeable = False
    return values
