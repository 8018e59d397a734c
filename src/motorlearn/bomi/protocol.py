"""What happens to a player of the target game."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, InstanceOf, field_validator, model_validator

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.order import NO_TARGET, WorstFirst, cycles, listed_order, random_order
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError, unknown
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
    "order",
    "start",
    "trial_duration",
    "time_limit",
    "entry_radius",
    "error_time",
}
"""The settings that a replay would ignore."""
_LONGEST_CYCLE = 100
_MOST_WALKS = 100_000
"""Cycles are picked from all walks among the targets. This many leave some 10,000 cycles."""
_SAME_GAIN = 0.05
"""Gains within this share of each other count as equal. A judgement."""


class GameProtocol(Protocol):
    """The target game. The defaults are those of Kamboj et al. (2024), on a synthetic interface."""

    usual_design: ClassVar[Mapping[str, object]] = {"order": "random", "interface": None}
    ranked_by: ClassVar[str] = "trials_to_criterion"
    capped_outcome: ClassVar[str] = "missed_criterion"

    interface: InstanceOf[Interface] = Field(default_factory=cache(lambda: Interface.synthetic()))
    """The map to be learned."""
    sessions: int = Field(8, ge=1, le=MAX_TRIALS)
    """Sessions, each of which begins at `start`."""
    trials: int = Field(60, ge=1, le=MAX_TRIALS)
    """Trials in each session."""
    targets: tuple[Point, ...] = Field(
        ((0.5, 4.5), (2.5, 0.5), (2.5, 2.5), (4.5, 4.5)), min_length=2, max_length=1000
    )
    """The targets' centres."""
    order: Literal["random", "worst"] | tuple[int, ...] = "random"
    """How each target is chosen from those other than the last: "random"; "worst", the one whose
    latest reaching error is highest; or a list that repeats, of `targets` counted from 1."""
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
    reference: InstanceOf[Interface] | None = None
    """The interface whose mastery sets the criterion of test error. By default `interface`."""
    success_radii: tuple[Length, ...] = Field((0.5,), min_length=1, max_length=20)
    """The distances that count as on target at the checkpoints."""

    screen: Length = SCREEN
    """For people: the side of the square screen, in grid units."""
    target_radius: Length = 0.25
    """For people: a target is captured by holding the cursor still inside this radius."""
    hold_speed: Length | None = None
    """For people: if given, the cursor counts as still at under this many units a second. By
    default, stillness is judged against the sensor's own jitter."""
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

    @field_validator("order", mode="before")
    @classmethod
    def _name_or_numbers(cls, given: object) -> object:
        if isinstance(given, str):
            if given.casefold() not in ("random", "worst"):
                raise unknown("order", given, ["random", "worst", "a list such as [1, 4, 2]"])
            return given.casefold()
        entries = given.tolist() if isinstance(given, np.ndarray) else given
        if not isinstance(entries, list | tuple) or not all(map(_is_whole, entries)):
            raise InputError(
                f'give "random", "worst" or a list of whole numbers, not {given!r:.60}.'
            )
        return tuple(map(int, entries))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.sessions * self.trials > MAX_TRIALS:
            raise InputError(f"sessions x trials is above the limit of {MAX_TRIALS:,}.")
        if len(set(self.targets)) < len(self.targets):
            raise InputError("targets lists a point twice. Give each once.")
        if isinstance(self.order, tuple):
            self._check_listed_order(self.order)
        if list(self.checkpoints) != sorted(set(self.checkpoints)):
            raise InputError("checkpoints must rise. Give each once, the earliest first.")
        clash = self.model_fields_set & _SET_BY_A_RECORDING
        if self.recorded is not None and clash:
            raise InputError(f"{min(clash)} cannot change when a recording's trials are replayed.")
        return self

    def _check_listed_order(self, order: tuple[int, ...]) -> None:
        if not 2 <= len(order) <= MAX_TRIALS:
            raise InputError(f"order must list 2 to {MAX_TRIALS:,} targets.")
        if wrong := [number for number in order if not 1 <= number <= len(self.targets)]:
            raise InputError(
                f"order names target {wrong[0]}, but targets are counted from 1 to "
                f"{len(self.targets)}."
            )
        comes_round = len(order) < self.sessions * self.trials
        for one, following in pairwise((*order, order[0]) if comes_round else order):
            if one == following:
                raise InputError(
                    f"order would give target {one} twice in a row, and so a trial with no reach. "
                    "The list repeats, so its first entry also follows its last."
                )

    def cautions(self) -> Iterator[str]:
        """Say so if the interface is made up, or was derived from a recording."""
        yield from self.interface.origin
        if self.interface.is_synthetic:
            yield "The interface is synthetic. Give a real one as the protocol's interface."

    def expand(self, setting: str, value: object) -> Sequence[object]:
        """Turn the order `{ cycles = N }` into every cycle of up to N targets."""
        if setting != "order" or not isinstance(value, Mapping):
            return [value]
        longest = value.get("cycles")
        if len(value) != 1 or not isinstance(longest, int) or not 2 <= longest <= _LONGEST_CYCLE:
            raise InputError("write every cycle of up to five targets as { cycles = 5 }.")
        count = len(self.targets)
        if count * (count - 1) ** (longest - 1) > _MOST_WALKS:
            raise InputError(f"{count} targets have too many cycles of {longest}. Try fewer.")
        return [tuple(n + 1 for n in cycle) for cycle in cycles(count, longest)]

    def against(self, baseline: Self) -> Self:
        """Give this design the baseline's criterion, so that a poor interface has no easier one."""
        if self.reference is None and self.interface is not baseline.interface:
            return self.replace(reference=baseline.interface)
        return self

    def cautions_against(self, baseline: Self) -> Iterator[str]:
        """Say what a difference between two interfaces rests on."""
        if np.array_equal(self.interface.cursor_map, baseline.interface.cursor_map):
            return
        if not np.allclose(self.interface.gains, baseline.interface.gains, rtol=_SAME_GAIN):
            yield (
                "These interfaces differ in gain, the lengths of C's rows, and a higher gain alone "
                "meets the criterion sooner. `Interface.on_synergies` keeps the gain."
            )
        yield (
            "In hml, learning along a synergy goes as its squared length, and calibration makes "
            "the least used ones longest. A map that wins by lying along them owes its lead to "
            "that scaling, which no recording has tested."
        )

    def design_in_words(self, settings: Collection[str]) -> str:
        """Name this design as a baseline, for a grid over these settings."""
        order = {"random": "random order", "worst": "the worst target first"}.get(
            str(self.order), "the protocol's own order"
        )
        return f"{order} on the original interface" if "interface" in settings else order

    def why_unranked(self) -> str:
        """Say so if trials differ in length, which would let longer ones pass for better."""
        if self.recorded is not None:
            return "A replay has no trials to criterion. Give the recording as the `interface`."
        if self.trial_duration is None:
            return (
                "Trials to criterion need the protocol's trial_duration, or a design with longer "
                "trials would pass for a better one."
            )
        return ""

    def schedule(self, seed: int = 0, run: int = 0) -> Schedule:
        """Return the recorded trials, or those of the run with this seed and number.

        The order "worst" depends on the player, so only its first target is final here.
        `worst_first` chooses the others, and `schedule_of` then gives the trials that were played.
        """
        if self.recorded is not None:
            return self.recorded
        shape = (self._on_start, self.sessions, self.trials)
        if self.order == "random":
            chosen = random_order(len(self.targets), *shape, stream(seed, "targets", run))
        elif self.order == "worst":
            chosen = listed_order(tuple(range(len(self.targets))), *shape)
        else:
            chosen = listed_order(tuple(number - 1 for number in self.order), *shape)
        return self.schedule_of(chosen)

    def schedule_of(self, chosen: Integers) -> Schedule:
        """Return the trials that go to these `targets`, which are counted from 0."""
        target = self.points[chosen]
        start = np.roll(target, 1, axis=0)
        start[:: self.trials] = self.start
        return Schedule(
            session=np.repeat(np.arange(1, self.sessions + 1), self.trials),
            start=start,
            target=target,
            duration=np.full(len(chosen), self.trial_duration or self.time_limit),
            error_time=np.full(len(chosen), self.error_time),
            nominal_error_time=self.error_time,
            entry_radius=0.0 if self.trial_duration else self.entry_radius,
        )

    @property
    def points(self) -> Floats:
        """The targets that a player may meet, as (target, axis)."""
        if self.recorded is not None:
            return np.unique(self.recorded.target, axis=0)
        return np.array(self.targets, float)

    def worst_first(self, players: int) -> WorstFirst | None:
        """Return a fresh memory for the order "worst", or None if the targets are fixed."""
        if self.order != "worst":
            return None
        return WorstFirst.before_playing(
            self.points, self._on_start, self.sessions, self.trials, players
        )

    @property
    def _on_start(self) -> int:
        return self.targets.index(self.start) if self.start in self.targets else NO_TARGET


def _is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
