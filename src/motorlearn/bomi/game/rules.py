"""The rules of the target game. Samples drive them: they know of no window, clock or disk.

A game is a queue of stages: any calibration and familiarisation, and then for each session the
homing to its start and its trials, with a rest between sessions. Each stage that ends is handed
back as a `Segment`, with its samples.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from motorlearn.bomi.calibration import cursor_at
from motorlearn.bomi.game.hold import ROUNDING, Hold
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.order import choose_next
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import Outcome, Phase, Segment, Stage
from motorlearn.bomi.reading.samples import TIME_DECIMALS
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Floats

# Kamboj et al. (2024) give no formula for the score, so this one is ours. It only spurs the player
# on: no fit reads it.
_FULL_MARKS = 50
_HALF_MARKS_SECONDS = 3.0
_PATIENCE_SECONDS = 3.0
"""Holds are failing once the cursor has been on target for this much longer than one takes."""


class Game:
    """One player's way through a protocol.

    Attributes:
        protocol: What is played.
        interface: The map in use. If there is none, the game begins with calibration, and the
            caller sets it when that ends.
        trials_done: How many trials are finished.
        score: The points so far.
        elapsed: Seconds played of the present stage.
        cursor: Where the last sample put the cursor, once there is an interface.
        hold: The approach to the present target, if there is one.
    """

    def __init__(
        self,
        protocol: GameProtocol,
        interface: Interface | None,
        seed: int,
        earlier: Iterable[Segment] = (),
    ) -> None:
        """Begin a game, or go on after the segments that were played earlier."""
        self.protocol = protocol
        self.interface = interface
        self.trials_done = 0
        self.score = 0
        self.cursor: tuple[float, float] | None = None
        self._is_paused = False
        self._seconds_on_target = 0.0  # Since a hold last succeeded.
        self._worst_first = protocol.worst_first(players=1)
        is_familiar = False
        for segment in earlier:
            self._count(segment)
            is_familiar |= segment.completes(Phase.FAMILIARISATION)
        self._stages = deque(self._stages_to_come(seed, is_familiar))
        self._begin_stage()

    @property
    def trials_planned(self) -> int:
        """How many trials the protocol has, in all of its sessions."""
        return self.protocol.sessions * self.protocol.trials

    @property
    def is_over(self) -> bool:
        """Whether every stage has been played."""
        return not self._stages

    @property
    def stage(self) -> Stage:
        """The stage that is being played. A game that is over has none."""
        return self._stages[0]

    @property
    def has_stage_begun(self) -> bool:
        """Whether the present stage has had a sample."""
        return bool(self._times)

    @property
    def holds_keep_failing(self) -> bool:
        """Whether the cursor has long been on its targets without being still enough to capture."""
        return self._seconds_on_target > self.protocol.hold_time + _PATIENCE_SECONDS

    def advance(self, time: float, posture: Floats, skipped: int = 0) -> Segment | None:
        """Play one sample.

        Args:
            time: Its time on the sensor's clock, in seconds.
            posture: One value a channel, in the sensor's units.
            skipped: How many bad samples came just before it.

        Returns:
            The stage as it was played, if this sample ends it.
        """
        self.record(time, posture, skipped)
        has_fixed_duration = self.stage.phase == Phase.TRIAL and self.protocol.trial_duration
        if self.hold and self.hold.is_complete and not has_fixed_duration:
            return self._end_stage(Outcome.CAPTURED)
        if self.elapsed >= self.stage.limit - ROUNDING:
            return self._end_stage(Outcome.TIME_UP)
        return None

    def record(self, time: float, posture: Floats, skipped: int) -> None:
        """Add a sample to the present stage, as `advance` does, but never end the stage."""
        step = time - self._times[-1] if self._times and not self._is_paused else 0.0
        self.elapsed += step
        self._is_paused = False
        self._skipped += skipped
        if self.interface is not None:
            x, y = cursor_at(self.interface, posture).tolist()
            self.cursor = (x, y)
            if self.hold:
                self.hold.follow(self.elapsed, x, y)
                if self.hold.is_complete:
                    self._seconds_on_target = 0.0
                elif self.hold.is_on_target:
                    self._seconds_on_target += step
        self._times.append(time)
        self._postures.append(posture)
        self._cursors.append(self.cursor or (math.nan, math.nan))

    def pause(self) -> Segment | None:
        """Note a break in the samples. Free movement and rests wait; a reach is interrupted."""
        self._is_paused = True
        return self.interrupt() if self.hold else None

    def interrupt(self) -> Segment | None:
        """Give up this attempt at the present stage, and return what there is of it."""
        return self._end_stage(Outcome.INTERRUPTED) if self._times else None

    def _stages_to_come(self, seed: int, is_familiar: bool) -> Iterator[Stage]:
        protocol = self.protocol
        if self.interface is None:
            yield Stage(Phase.CALIBRATION, trial=1, session=1, limit=protocol.calibration_time)
        if protocol.familiarisation_time and not is_familiar:
            limit = protocol.familiarisation_time
            yield Stage(Phase.FAMILIARISATION, trial=1, session=1, limit=limit)
        schedule = self._schedule(seed)
        for index in range(self.trials_done, self.trials_planned):
            trial = Stage(
                Phase.TRIAL,
                trial=index + 1,
                session=int(schedule.session[index]),
                limit=float(schedule.duration[index]),
                start=schedule.start[index].tolist(),
                target=schedule.target[index].tolist(),
            )
            opens_sitting = index == self.trials_done
            opens_session = index % protocol.trials == 0
            if opens_session and not opens_sitting and protocol.rest_time:
                yield Stage(Phase.REST, trial.trial, trial.session, limit=protocol.rest_time)
            if opens_session or opens_sitting:
                yield self._homing_before(trial)
            yield trial

    def _schedule(self, seed: int) -> Schedule:
        """Return all trials. With the order "worst", only the next and earlier ones are final."""
        if self._worst_first is None:
            return self.protocol.schedule(seed)
        return self.protocol.schedule_of(self._worst_first.chosen[:, 0])

    def _aim_next_trial(self, finished: Stage) -> None:
        """Give the next trial the target that the order "worst" has just chosen."""
        assert self._worst_first is not None
        place, trial = next((n, s) for n, s in enumerate(self._stages) if s.phase == Phase.TRIAL)
        target = self._worst_first.points[self._worst_first.chosen[self.trials_done, 0]]
        start = finished.target if trial.session == finished.session else trial.start
        self._stages[place] = replace(trial, start=start, target=target.tolist())

    def _homing_before(self, trial: Stage) -> Stage:
        """Return the stage that brings the cursor to a trial's start."""
        limit = self.protocol.time_limit
        return replace(trial, phase=Phase.HOMING, limit=limit, start=None, target=trial.start)

    def _begin_stage(self) -> None:
        target = None if self.is_over else self.stage.target
        self.hold = None if target is None else Hold(target, self.protocol)
        self.elapsed = 0.0
        self._skipped = 0
        self._times: list[float] = []
        self._postures: list[Floats] = []
        self._cursors: list[tuple[float, float]] = []

    def _end_stage(self, outcome: Outcome) -> Segment:
        stage = self.stage
        segment = Segment(
            stage,
            outcome,
            score=self._points(outcome),
            skipped=self._skipped,
            time=np.array(self._times),
            posture=np.array(self._postures),
            cursor=np.array(self._cursors),
        )
        self._count(segment)
        # A stage that stays in the queue is played again.
        is_not_home_yet = stage.phase == Phase.HOMING and outcome == Outcome.TIME_UP
        if outcome != Outcome.INTERRUPTED and not is_not_home_yet:
            self._stages.popleft()
            if self._worst_first and stage.phase == Phase.TRIAL and not self.is_over:
                self._aim_next_trial(stage)
        elif stage.phase == Phase.TRIAL:
            self._stages.appendleft(self._homing_before(stage))
        self._begin_stage()
        return segment

    def _count(self, segment: Segment) -> None:
        if segment.completes(Phase.TRIAL):
            self.trials_done += 1
            if self._worst_first and self.trials_done < self.trials_planned:
                error = self._reaching_error(segment)
                choose_next(self._worst_first, self.trials_done - 1, 0, error)
        self.score += segment.score

    def _reaching_error(self, trial: Segment) -> float:
        """Return the distance at the first sample from `error_time` on, as `measure` will."""
        assert trial.stage.target is not None
        seconds = np.round(trial.time - trial.time[0], TIME_DECIMALS)
        sample = int(np.searchsorted(seconds, self.protocol.error_time))
        return math.dist(trial.cursor[min(sample, len(trial.time) - 1)], trial.stage.target)

    def _points(self, outcome: Outcome) -> int:
        """Score a trial that ends inside its target: equal marks for closeness and for speed."""
        if self.stage.phase != Phase.TRIAL or outcome == Outcome.INTERRUPTED:
            return 0
        assert self.cursor is not None
        assert self.stage.target is not None
        closeness = 1 - math.dist(self.cursor, self.stage.target) / self.protocol.target_radius
        quickness: float = 0.5 ** (self.elapsed / _HALF_MARKS_SECONDS)
        if closeness < 0 and outcome != Outcome.CAPTURED:
            return 0
        # A cursor that was captured on the rim may have jittered just over it.
        return round(_FULL_MARKS * (max(closeness, 0.0) + quickness))
