"""What happens to a player of the target game."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Self

import numpy as np
from pydantic import Field, InstanceOf, model_validator

from motorlearn.bomi.interface import Interface
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.model import Protocol
from motorlearn.core.seeds import stream

MAX_TRIALS = 20_000
MAX_TRIAL_SECONDS = 3600.0
ERROR_TIME = 2.0
"""The seconds into a trial at which Kamboj et al. (2024) read reaching error."""
SCREEN = 5.0
"""The side of the paper's screen in grid units, which the parameters' ranges assume."""

Seconds = Annotated[float, Field(gt=0, le=MAX_TRIAL_SECONDS)]
Length = Annotated[float, Field(gt=0, le=1e4)]
Coordinate = Annotated[float, Field(ge=-1e4, le=1e4)]
Point = tuple[Coordinate, Coordinate]

_SET_BY_A_RECORDING = {
    "sessions",
    "trials",
    "targets",
    "start",
    "trial_duration",
    "time_limit",
    "entry_radius",
    "error_time",
}
"""The settings that a replay would ignore."""
_SAME_POINT = 1e-6
"""Points nearer than this differ only by rounding."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """One player's trials, in order.

    Attributes:
        session: Each trial's session.
        start: Nominal start points, one row a trial.
        target: Target centres.
        duration: Seconds until each trial ends.
        error_time: Seconds at which each trial's reaching error is read.
        nominal_error_time: The time that was asked for; a recording's samples fall just after it.
        entry_radius: If above 0, a trial ends early once the cursor is this near its target.
    """

    session: Integers
    start: Floats
    target: Floats
    duration: Floats
    error_time: Floats
    nominal_error_time: float
    entry_radius: float = 0.0

    def __len__(self) -> int:
        return len(self.session)

    @property
    def resets(self) -> Booleans:
        """For each trial, whether a model's cursor is put on `start` or stays where it is.

        It is put there in a session's first trial, and in any that starts off the last target.
        """
        elsewhere = np.linalg.norm(self.start[1:] - self.target[:-1], axis=1) > _SAME_POINT
        return np.append(True, elsewhere | (np.diff(self.session) != 0))

    @property
    def direction(self) -> Floats:
        """Unit vectors from start to target; NaN where they coincide."""
        with np.errstate(invalid="ignore"):
            return (self.target - self.start) / self.distance[:, None]

    @property
    def distance(self) -> Floats:
        """Each trial's distance from start to target."""
        return np.asarray(np.linalg.norm(self.target - self.start, axis=1))

    def first(self, count: int) -> "Schedule":
        """Return the first `count` trials."""
        return replace(
            self,
            session=self.session[:count],
            start=self.start[:count],
            target=self.target[:count],
            duration=self.duration[:count],
            error_time=self.error_time[:count],
        )


class GameProtocol(Protocol):
    """The target game. The defaults are those of Kamboj et al. (2024), on a synthetic interface."""

    interface: InstanceOf[Interface] = Field(default_factory=cache(lambda: Interface.synthetic()))
    """The map to be learned."""
    sessions: int = Field(8, ge=1, le=MAX_TRIALS)
    """Sessions, each of which begins at `start`."""
    trials: int = Field(60, ge=1, le=MAX_TRIALS)
    """Trials in each session."""
    targets: tuple[Point, ...] = Field(
        ((0.5, 4.5), (2.5, 0.5), (2.5, 2.5), (4.5, 4.5)), min_length=2, max_length=1000
    )
    """Each trial's target is drawn evenly from those other than the last."""
    start: Point = (2.5, 2.5)
    """Where each session begins."""
    trial_duration: Seconds | None = None
    """If given, every trial lasts this many seconds, wherever the cursor goes."""
    time_limit: Seconds = 50.0
    """Seconds after which a trial ends without its target. What was learned is kept."""
    error_time: Seconds = ERROR_TIME
    """Seconds into a trial at which reaching error is read."""
    entry_radius: Length = 0.15
    """A model's trial ends this near the target, since its noise never lets it hold still."""
    checkpoints: tuple[Seconds, ...] = Field((), max_length=100)
    """Seconds of movement after which a simulation notes whether the cursor is on target."""
    success_radii: tuple[Length, ...] = Field((0.5,), min_length=1, max_length=20)
    """The distances that count as on target at the checkpoints."""

    screen: Length = SCREEN
    """For people: the side of the square screen, in grid units."""
    target_radius: Length = 0.25
    """For people: a target is captured by holding the cursor still inside this radius."""
    hold_speed: Length = 0.15
    """For people: the cursor counts as still at under this many units a second."""
    hold_time: Seconds = 0.25
    """For people: the seconds for which it must be held still."""
    calibration_time: Seconds = 75.0
    """For people: seconds of free movement from which the interface is made."""
    familiarisation_time: float = Field(15.0, ge=0, le=MAX_TRIAL_SECONDS)
    """For people: seconds of free movement on the screen before training."""
    rest_time: float = Field(30.0, ge=0, le=MAX_TRIAL_SECONDS)
    """For people: seconds of rest between sessions."""

    recorded: InstanceOf[Schedule] | None = None
    """A recording's trials, replayed in place of drawn ones."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.sessions * self.trials > MAX_TRIALS:
            raise InputError(f"sessions x trials is above the limit of {MAX_TRIALS:,}.")
        if len(set(self.targets)) < len(self.targets):
            raise InputError("targets lists a point twice. Give each once.")
        if list(self.checkpoints) != sorted(set(self.checkpoints)):
            raise InputError("checkpoints must rise. Give each once, the earliest first.")
        clash = self.model_fields_set & _SET_BY_A_RECORDING
        if self.recorded is not None and clash:
            raise InputError(f"{min(clash)} cannot change when a recording's trials are replayed.")
        return self

    def cautions(self) -> Iterator[str]:
        """Say so if the interface is made up, or was derived from a recording."""
        yield from self.interface.origin
        if self.interface.is_synthetic:
            yield "The interface is synthetic. Give a real one as the protocol's interface."

    def schedule(self, seed: int = 0, run: int = 0) -> Schedule:
        """Return the recorded trials, or draw the targets of the run with this seed and number."""
        if self.recorded is not None:
            return self.recorded
        # A hop of 1 to count - 1 places round the list reaches each other target equally often.
        count = len(self.targets)
        random = stream(seed, "targets", run)
        hops = random.integers(1, count, (self.sessions, self.trials))
        if self.start in self.targets:
            hops[:, 0] += self.targets.index(self.start)
        else:  # A session's first target may then be any.
            hops[:, 0] = random.integers(count, size=self.sessions)
        target = np.array(self.targets)[hops.cumsum(axis=1) % count]
        start = np.roll(target, 1, axis=1)
        start[:, 0] = self.start
        return Schedule(
            session=np.repeat(np.arange(1, self.sessions + 1), self.trials),
            start=start.reshape(-1, 2),
            target=target.reshape(-1, 2),
            duration=np.full(hops.size, self.trial_duration or self.time_limit),
            error_time=np.full(hops.size, self.error_time),
            nominal_error_time=self.error_time,
            entry_radius=0.0 if self.trial_duration else self.entry_radius,
        )
