"""People's cursor movements, trial by trial."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, TypeAlias

import numpy as np

from motorlearn.bomi.interface import Interface, UnknownInterface
from motorlearn.bomi.protocol import ERROR_TIME, MAX_TRIAL_SECONDS, MAX_TRIALS, GameProtocol
from motorlearn.bomi.schedule import Schedule
from motorlearn.bomi.units import doubt_of_grid_units, fault_of_scale, unit_question
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data, Model
from motorlearn.core.questions import Question, require_answers
from motorlearn.core.words import who

LONGEST_BRIDGED_GAP = 0.5
"""Seconds without a sample, beyond which the cursor's position counts as unknown."""
_LONGEST_USUAL_TRIAL = 300.0
"""If the median trial is longer than this many seconds, time is probably in another unit."""
_LARGEST_VALUE = 1e9


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """One participant. The samples of all trials stand end to end; `counts` cuts them up.

    Attributes:
        participant: A name.
        interface: What they were learning. If that is not known, asking for C or Phi is an error.
        session: Each trial's session.
        start: Each trial's nominal start.
        target: Each trial's target.
        counts: How many samples each trial has.
        time: Seconds from the start of the sample's trial. They may repeat, but never fall.
        cursor: One row a sample.
        joints: One row a sample, if they were kept.
        error_time: Seconds into a trial at which reaching error is read.
        entry_radius: Above 0 if trials ended on coming this near the target, as a model's do.
        time_limit: With `entry_radius`, the seconds after which they ended anyway.
        is_synthetic: Whether a model made it.
        remarks: What the reader assumed or left out.
        screen: The screen's width in the unit of the positions, if the file or the user gave it.
        named_unit: The unit of length that the file's column names give, if any.
    """

    participant: str
    interface: Interface
    session: Integers
    start: Floats
    target: Floats
    counts: Integers
    time: Floats
    cursor: Floats
    joints: Floats | None = None
    error_time: float = ERROR_TIME
    entry_radius: float = 0.0
    time_limit: float = 0.0
    is_synthetic: bool = False
    remarks: tuple[str, ...] = ()
    screen: float | None = None
    named_unit: str = ""

    def __post_init__(self) -> None:
        self._check_arrays()
        self._check_times()

    def _check_arrays(self) -> None:
        if not 1 <= len(self) <= MAX_TRIALS:
            raise InputError(f"a recording needs 1 to {MAX_TRIALS:,} trials, not {len(self):,}.")
        if self.counts.min() < 1 or not self.counts.sum() == len(self.time) == len(self.cursor):
            raise InputError("every trial needs samples, each with a time and a cursor position.")
        if not (np.diff(self.session) >= 0).all():
            raise InputError("its sessions are out of order.")
        if self.has_interface:
            self.check_columns("C", self.interface.cursor_map)
        numbers = (self.start, self.target, self.cursor, self.time)
        if not all((np.abs(values) < _LARGEST_VALUE).all() for values in numbers):
            raise InputError("times, cursor positions, starts and targets must be finite numbers.")

    def check_columns(self, name: str, matrix: Floats) -> None:
        """Stop if C or Phi does not have one column for each of the recorded joints."""
        if self.joints is not None and self.joints.shape[1] != matrix.shape[1]:
            raise InputError(
                f"there are {self.joints.shape[1]} joints, but {name} has {matrix.shape[1]} "
                f"columns. Check that {name} belongs to this recording."
            )

    def _check_times(self) -> None:
        falls = (np.diff(self.time) < 0) & (np.diff(self.sample_trial) == 0)
        if falls.any():
            raise InputError(
                f"time runs backwards in {self.place(self.sample_trial[falls.argmax()])}. "
                "Give each trial a number of its own, or add a session or participant column."
            )
        median = np.median(self.duration)
        longest = self.duration.max()
        if median > _LONGEST_USUAL_TRIAL or longest > MAX_TRIAL_SECONDS:
            raise InputError(
                f"trials last up to {longest:,.0f} s, and the median is "
                f"{median:,.0f} s. Give time in seconds from each trial's start, "
                "or name a column of milliseconds time_ms."
            )

    def __len__(self) -> int:
        return len(self.session)

    def __repr__(self) -> str:
        return f"<recording of {self.participant}: {len(self)} trials, {len(self.time):,} samples>"

    def place(self, trial: int) -> str:
        """Name the trial at an index as the user would look for it: "session 2, trial 5"."""
        position = np.sum(self.session[: trial + 1] == self.session[trial])
        return f"session {self.session[trial]}, trial {position}"

    @property
    def has_interface(self) -> bool:
        """Whether C and Phi are known, as every model needs them to be."""
        return not isinstance(self.interface, UnknownInterface)

    @cached_property
    def edges(self) -> Integers:
        """Trial n's samples are those from edges[n] up to edges[n + 1]."""
        return np.append(0, np.cumsum(self.counts))

    @cached_property
    def sample_trial(self) -> Integers:
        """The index of each sample's trial."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.counts)

    @property
    def duration(self) -> Floats:
        """The time of each trial's last sample."""
        return self.time[self.edges[1:] - 1]

    @cached_property
    def error_sample(self) -> Integers:
        """Each trial's first sample at or after `error_time`; its last, if it ends sooner."""
        earlier = np.add.reduceat(self.time < self.error_time, self.edges[:-1], dtype=np.int64)
        return self.edges[:-1] + np.minimum(earlier, self.counts - 1)

    @cached_property
    def schedule(self) -> Schedule:
        """The trials, as a model replays them."""
        if self.entry_radius:  # When a trial ended is then an outcome, not part of the protocol.
            duration: Floats = np.full(len(self), self.time_limit)
            error_time: Floats = np.full(len(self), self.error_time)
        else:
            duration = self.duration
            error_time = self.time[self.error_sample]
        return Schedule(
            session=self.session,
            start=self.start,
            target=self.target,
            duration=duration,
            error_time=error_time,
            nominal_error_time=self.error_time,
            entry_radius=self.entry_radius,
        )

    @property
    def protocol(self) -> GameProtocol:
        """The protocol that replays these trials on this interface."""
        return GameProtocol(interface=self.interface, recorded=self.schedule)

    def unit_doubt(self) -> str:
        """Say why positions may not be in grid units, unless the screen's width is known."""
        if self.is_synthetic or self.screen:
            return ""
        if self.named_unit:
            return f"the columns' names give the unit {self.named_unit}"
        return doubt_of_grid_units(self.schedule)

    def unit_fault(self) -> str:
        """Say why positions cannot be in grid units though the screen's width is known, if so."""
        if self.is_synthetic or not self.screen:
            return ""
        return fault_of_scale(self.schedule, self.screen)

    def scaled(self, factor: float) -> "Recording":
        """Return the recording in another unit of length. C follows; the joints stay."""
        return replace(
            self,
            interface=self.interface.scaled(factor) if self.has_interface else self.interface,
            start=factor * self.start,
            target=factor * self.target,
            cursor=factor * self.cursor,
            entry_radius=factor * self.entry_radius,
            screen=self.screen and factor * self.screen,
        )

    def select(self, trials: Booleans) -> "Recording":
        """Return the recording with only the marked trials."""
        samples = trials[self.sample_trial]
        return replace(
            self,
            session=self.session[trials],
            start=self.start[trials],
            target=self.target[trials],
            counts=self.counts[trials],
            time=self.time[samples],
            cursor=self.cursor[samples],
            joints=None if self.joints is None else self.joints[samples],
        )


@dataclass(frozen=True, eq=False)
class Recordings(Data):
    """The cursor recordings of one or more participants.

    Attributes:
        people: One recording for each.
    """

    family: ClassVar[str] = "bomi"
    people: tuple[Recording, ...]
    inputs: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def protocol(self) -> GameProtocol:
        """The first participant's trials, on the interface that all share."""
        require_answers(self.questions())  # A replay in another unit would be another experiment.
        return GameProtocol(interface=self.interface, recorded=self.people[0].schedule)

    def questions(
        self, models: Iterable[Model] = (), columns: Iterable[str] = ()
    ) -> Sequence[Question]:
        """Ask for the screen's width, if anyone's positions do not look like grid units."""
        doubts = {person.participant: person.unit_doubt() for person in self.people}
        names = [name for name, doubt in doubts.items() if doubt]
        if not names:
            return ()
        others = f" The same doubt concerns {who(names[1:])}." if len(names) > 1 else ""
        return [unit_question(f"For {names[0]}, {doubts[names[0]]}.{others}")]

    @property
    def interface(self) -> Interface:
        """The interface that all share. It is an error to ask if they do not."""
        first, *others = (person.interface for person in self.people)
        if not all(
            np.array_equal(first.cursor_map, other.cursor_map)
            and np.array_equal(first.basis(), other.basis())
            for other in others
        ):
            raise InputError("These participants have different interfaces. Read one of them.")
        return first


@dataclass(frozen=True, eq=False)
class InterfaceOnly(Data):
    """An interface that nobody has played yet."""

    family: ClassVar[str] = "bomi"
    interface: Interface
    inputs: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def protocol(self) -> GameProtocol:
        """The default game, on this interface."""
        return GameProtocol(interface=self.interface)

    @property
    def people(self) -> tuple[Recording, ...]:
        """Raises the error that every verb gives which needs movements."""
        raise InputError("This is an interface, with no movements in it. Give a recording.")


CursorData: TypeAlias = Recordings | InterfaceOnly
