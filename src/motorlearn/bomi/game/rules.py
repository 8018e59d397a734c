"""The rules of the target game. Samples drive them: they know of no window, clock or disk."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from motorlearn.bomi.calibration import cursor_at
from motorlearn.bomi.game.hold import ROUNDING, Hold
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.played import Outcome, Phase, Segment, Stage
from motorlearn.core.arrays import Floats

_HALF_MARKS_SECONDS = 3.0


class Game:
    """One player's way through a protocol.

    Attributes:
        interface: The map in use. If there is none, the game begins with calibration, and the
            caller sets it when that ends.
        done: How many trials are finished.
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
        self.protocol, self.interface = protocol, interface
        self.done = self.score = 0
        self.cursor: tuple[float, float] | None = None
        self._is_paused = familiar = False
        for segment in earlier:
            self._count(segment)
            familiar |= segment.completes(Phase.FAMILIARISATION)
        self._stages = deque(self._plan(seed, familiar))
        self._begin()

    @property
    def total(self) -> int:
        return self.protocol.sessions * self.protocol.trials

    @property
    def is_over(self) -> bool:
        return not self._stages

    @property
    def stage(self) -> Stage:
        return self._stages[0]

    def advance(self, time: float, posture: Floats, skipped: int = 0) -> Segment | None:
        """Take in a sample that follows `skipped` bad ones; return the segment that it ends."""
        self.record(time, posture, skipped)
        is_timed = self.stage.phase == Phase.TRIAL and self.protocol.trial_duration
        if self.hold and self.hold.share == 1 and not is_timed:
            return self._end(Outcome.CAPTURED)
        if self.elapsed >= self.stage.limit - ROUNDING:
            return self._end(Outcome.TIME_UP)
        return None

    def record(self, time: float, posture: Floats, skipped: int) -> None:
        """Add a sample to the present stage, without ending it."""
        if self._times and not self._is_paused:
            self.elapsed += time - self._times[-1]
        self._is_paused = False
        self._skipped += skipped
        if self.interface is not None:
            x, y = cursor_at(self.interface, posture).tolist()
            self.cursor = (x, y)
            if self.hold:
                self.hold.follow(self.elapsed, x, y)
        self._times.append(time)
        self._postures.append(posture)
        self._cursors.append(self.cursor or (math.nan, math.nan))

    def pause(self) -> Segment | None:
        """Note a break in the samples. Free movement and rests wait; a reach is played again."""
        self._is_paused = True
        return self.interrupt() if self.hold else None

    def interrupt(self) -> Segment | None:
        """Give up the present stage, and return what there is of it."""
        return self._end(Outcome.INTERRUPTED) if self._times else None

    def _plan(self, seed: int, familiar: bool) -> Iterator[Stage]:
        protocol, schedule = self.protocol, self.protocol.schedule(seed)
        if self.interface is None:
            yield Stage(Phase.CALIBRATION, 1, 1, protocol.calibration_time)
        if protocol.familiarisation_time and not familiar:
            yield Stage(Phase.FAMILIARISATION, 1, 1, protocol.familiarisation_time)
        for n in range(self.done, self.total):
            session, limit = int(schedule.session[n]), float(schedule.duration[n])
            start, target = schedule.start[n].tolist(), schedule.target[n].tolist()
            trial = Stage(Phase.TRIAL, n + 1, session, limit, start, target)
            opens_session = n % protocol.trials == 0
            if opens_session and n > self.done and protocol.rest_time:
                yield Stage(Phase.REST, n + 1, session, protocol.rest_time)
            if opens_session or n == self.done:
                yield self._homing(trial)
            yield trial

    def _homing(self, trial: Stage) -> Stage:
        limit = self.protocol.time_limit
        return replace(trial, phase=Phase.HOMING, limit=limit, start=None, target=trial.start)

    def _begin(self) -> None:
        target = None if self.is_over else self.stage.target
        self.hold = None if target is None else Hold(target, self.protocol)
        self.elapsed, self._skipped = 0.0, 0
        self._times: list[float] = []
        self._postures: list[Floats] = []
        self._cursors: list[tuple[float, float]] = []

    def _end(self, outcome: Outcome) -> Segment:
        stage = self.stage
        arrays = map(np.array, (self._times, self._postures, self._cursors))
        segment = Segment(stage, outcome, self._points(outcome), self._skipped, *arrays)
        self._count(segment)
        if outcome == Outcome.INTERRUPTED:
            if stage.phase == Phase.TRIAL:
                self._stages.appendleft(self._homing(stage))
        elif stage.phase != Phase.HOMING or outcome == Outcome.CAPTURED:
            self._stages.popleft()
        self._begin()
        return segment

    def _count(self, segment: Segment) -> None:
        self.done += segment.completes(Phase.TRIAL)
        self.score += segment.score

    def _points(self, outcome: Outcome) -> int:
        """Score a trial that ends inside its target: up to 50 for closeness, and 50 for speed."""
        target = self.stage.target if self.stage.phase == Phase.TRIAL else None
        if target is None or outcome == Outcome.INTERRUPTED:
            return 0
        assert self.cursor is not None
        closeness = 1 - math.dist(self.cursor, target) / self.protocol.target_radius
        quickness = 0.5 ** (self.elapsed / _HALF_MARKS_SECONDS)
        return round(50 * (closeness + quickness)) if closeness >= 0 else 0
