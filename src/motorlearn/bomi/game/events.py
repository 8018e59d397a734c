"""The game's events, as markers by which other recordings are lined up with it."""

import json
from collections.abc import Callable

from motorlearn.bomi.reading.played import Phase, Segment, Stage


class Events:
    """Words each event as one line of JSON. docs/formats/played.md lists them."""

    def __init__(self, send: Callable[[str], None] | None) -> None:
        """Hand each marker to `send`, or to nobody."""
        self._send = send
        self._session: int | None = None
        self._is_paused = False

    def stage_begins(self, stage: Stage, sensor_time: float) -> None:
        """Mark a stage's first sample, and with a session's first homing that of the session."""
        if stage.phase == Phase.HOMING and stage.session != self._session:
            self._session = stage.session
            self._mark("session start", session=stage.session, sensor_time=sensor_time)
        self._mark_stage("start", stage, sensor_time)

    def stage_ends(self, segment: Segment) -> None:
        """Mark a stage's last sample, with its outcome."""
        self._mark_stage(segment.outcome, segment.stage, float(segment.time[-1]))

    def pause(self) -> None:
        """Mark a break in the samples, once."""
        if not self._is_paused:
            self._mark("pause")
        self._is_paused = True

    def go_on(self, sensor_time: float) -> None:
        """Mark a sample, if it is the first after a break."""
        if self._is_paused:
            self._mark("resume", sensor_time=sensor_time)
        self._is_paused = False

    def sitting_ends(self, is_finished: bool) -> None:
        """Mark the end of the game, or that it was stopped before that."""
        self._mark("game finished" if is_finished else "game stopped")

    def _mark_stage(self, what: str, stage: Stage, sensor_time: float) -> None:
        self._mark(
            f"{stage.phase} {what}",
            session=stage.session,
            trial=stage.trial,
            target=stage.target,
            sensor_time=sensor_time,
        )

    def _mark(self, event: str, **details: object) -> None:
        if self._send:
            self._send(json.dumps({"event": event, **details}))
