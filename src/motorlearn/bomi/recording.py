"""People's cursor movements, trial by trial."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, TypeAlias

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.protocol import (
    ERROR_TIME,
    MAX_TRIAL_SECONDS,
    MAX_TRIALS,
    SCREEN,
    GameProtocol,
    Schedule,
)
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data

LONGEST_BRIDGED_GAP = 0.5
"""Seconds without a sample, beyond which the cursor's position counts as unknown."""
_LONGEST_USUAL_TRIAL = 300.0


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """One participant. The samples of all trials stand end to end; `counts` cuts them up.

    Attributes:
        participant: A name.
        interface: What they were learning.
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

    def __post_init__(self) -> None:
        if not 1 <= len(self) <= MAX_TRIALS:
            raise InputError(f"a recording needs 1 to {MAX_TRIALS:,} trials, not {len(self):,}.")
        if self.counts.min() < 1 or not self.counts.sum() == len(self.time) == len(self.cursor):
            raise InputError("every trial needs samples, each with a time and a cursor position.")
        if not (np.diff(self.session) >= 0).all():
            raise InputError("its sessions are out of order.")
        if self.joints is not None and self.joints.shape[1] != self.interface.joints:
            raise InputError(
                f"there are {self.joints.shape[1]} joints, but C has {self.interface.joints} "
                "columns. Check that C belongs to this recording."
            )
        if not all(
            (np.abs(a) < 1e9).all() for a in (self.start, self.target, self.cursor, self.time)
        ):
            raise InputError("times, cursor positions, starts and targets must be finite numbers.")
        falls = (np.diff(self.time) < 0) & (np.diff(self.sample_trial) == 0)
        if falls.any():
            raise InputError(
                f"time runs backwards in {self.place(self.sample_trial[falls.argmax()])}. "
                "Give each trial a number of its own, or add a session or participant column."
            )
        if (
            np.median(self.duration) > _LONGEST_USUAL_TRIAL
            or self.duration.max() > MAX_TRIAL_SECONDS
        ):
            raise InputError(
                f"trials last up to {self.duration.max():,.0f} s, and the median is "
                f"{np.median(self.duration):,.0f} s. Give time in seconds from each trial's start, "
                "or name a column of milliseconds time_ms."
            )

    def __len__(self) -> int:
        return len(self.session)

    def __repr__(self) -> str:
        return f"<recording of {self.participant}: {len(self)} trials, {len(self.time):,} samples>"

    def place(self, trial: int) -> str:
        """Name a trial as the user would look for it."""
        position = np.sum(self.session[: trial + 1] == self.session[trial])
        return f"session {self.session[trial]}, trial {position}"

    @cached_property
    def edges(self) -> Integers:
        """Trial n's samples are those from edges[n] up to edges[n + 1]."""
        return np.append(0, np.cumsum(self.counts))

    @cached_property
    def sample_trial(self) -> Integers:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.counts)

    @property
    def duration(self) -> Floats:
        return self.time[self.edges[1:] - 1]

    @cached_property
    def error_sample(self) -> Integers:
        """Each trial's first sample at or after `error_time`; its last, if it ends sooner."""
        earlier = np.add.reduceat(self.time < self.error_time, self.edges[:-1], dtype=np.int64)
        return self.edges[:-1] + np.minimum(earlier, self.counts - 1)

    @cached_property
    def schedule(self) -> Schedule:
        duration, error_time = self.duration, self.time[self.error_sample]
        if self.entry_radius:  # When a trial ended is then an outcome, not part of the protocol.
            duration, error_time = (
                np.full(len(self), t) for t in (self.time_limit, self.error_time)
            )
        return Schedule(
            self.session,
            self.start,
            self.target,
            duration,
            error_time,
            self.error_time,
            self.entry_radius,
        )

    @property
    def protocol(self) -> GameProtocol:
        return GameProtocol(interface=self.interface, recorded=self.schedule)

    def unit_fault(self) -> str:
        """Say why positions cannot be in grid units, which the parameters' ranges assume."""
        longest = self.schedule.distance.max()
        if self.is_synthetic or not longest or SCREEN / 10 <= longest <= SCREEN * 10:
            return ""
        return (
            f"the longest reach is {longest:,.4g}, but the parameters' ranges assume a screen "
            f"{SCREEN:g} wide. Give the screen's width in the recording's units with `screen`."
        )

    def scaled(self, factor: float) -> "Recording":
        """Return the recording in another unit of length. C follows; the joints stay."""
        x, y = self.interface.centre
        cursor_map, centre = factor * self.interface.cursor_map, (factor * x, factor * y)
        lengths = ("start", "target", "cursor", "entry_radius")
        return replace(
            self,
            interface=replace(self.interface, cursor_map=cursor_map, centre=centre),
            **{name: factor * getattr(self, name) for name in lengths},
        )

    def select(self, trials: Booleans) -> "Recording":
        """Return the recording with only some of its trials."""
        samples = trials[self.sample_trial]
        return replace(
            self,
            **{
                name: getattr(self, name)[trials]
                for name in ("session", "start", "target", "counts")
            },
            time=self.time[samples],
            cursor=self.cursor[samples],
            joints=None if self.joints is None else self.joints[samples],
        )


@dataclass(frozen=True, eq=False)
class Recordings(Data):
    """The cursor recordings of one or more participants."""

    family: ClassVar[str] = "bomi"
    people: tuple[Recording, ...]
    inputs: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def protocol(self) -> GameProtocol:
        """The first participant's trials, on the interface that all share."""
        return GameProtocol(interface=self.interface, recorded=self.people[0].schedule)

    @property
    def interface(self) -> Interface:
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
        return GameProtocol(interface=self.interface)

    @property
    def people(self) -> tuple[Recording, ...]:
        raise InputError("This is an interface, with no movements in it. Give a recording.")


CursorData: TypeAlias = Recordings | InterfaceOnly
