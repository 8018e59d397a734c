"""The folder that `play` writes: its settings, its interface, and one file a stage of the game."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import IO

import numpy as np

from motorlearn.bomi.datasets import interface_from_dataset, interface_to_dataset
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.samples import TIME_DECIMALS
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.files import check_version, existing_file, reading
from motorlearn.io.netcdf import read_netcdf, write_netcdf
from motorlearn.io.npz import read_npz

FORMAT_VERSION = 1
SETTINGS_FILE = "game.json"
INTERFACE_FILE = "interface.nc"
_DIGITS = 6
_STAGE_FILES = "[0-9]" * _DIGITS + "-*.npz"
"""Names such as 000004-trial.npz, which sort in the order of play."""


class Phase(StrEnum):
    """What the player is asked to do."""

    CALIBRATION = "calibration"
    FAMILIARISATION = "familiarisation"
    HOMING = "homing"
    TRIAL = "trial"
    REST = "rest"


class Outcome(StrEnum):
    """How a stage ended."""

    CAPTURED = "captured"
    TIME_UP = "time up"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Stage:
    """One stretch of the game: a trial, or what comes before one.

    Attributes:
        phase: What the player is asked to do.
        trial: The trial that it is or leads up to, counted from 1 through all sessions.
        session: That trial's session.
        limit: The seconds after which it ends.
        start: A trial's nominal start.
        target: The point to capture, if there is one.
    """

    phase: Phase
    trial: int
    session: int
    limit: float
    start: Sequence[float] | None = None
    target: Sequence[float] | None = None


@dataclass(frozen=True, eq=False)
class Segment:
    """A stage as it was played.

    Attributes:
        stage: What was asked.
        outcome: How it ended.
        score: The points that it earned.
        skipped: How many bad samples were left out during it.
        time: The sensor's own time stamps, in seconds.
        posture: One row a sample, in the sensor's units.
        cursor: One row a sample; NaN during calibration.
    """

    stage: Stage
    outcome: Outcome
    score: int
    skipped: int
    time: Floats
    posture: Floats
    cursor: Floats

    def completes(self, phase: Phase) -> bool:
        """Return whether this is a stage of that phase which was played to its end."""
        return self.stage.phase == phase and self.outcome != Outcome.INTERRUPTED


def played_files(folder: Path) -> list[Path]:
    """Return the files of a folder from `play`, and none for any other folder."""
    if not (folder / SETTINGS_FILE).is_file():
        return []
    return [folder / SETTINGS_FILE, *folder.glob(INTERFACE_FILE), *_stage_files(folder)]


def drafts_in(folder: Path) -> list[Path]:
    """Return the hidden, unfinished files that a killed game left in its folder."""
    names = (SETTINGS_FILE, INTERFACE_FILE, _STAGE_FILES)
    return [draft for name in names for draft in folder.glob(f".{name}.*.draft")]


def read_played(folder: Path) -> Recording:
    """Return the finished trials of a folder from `play`."""
    protocol, _ = read_settings(folder)
    interface = protocol.interface
    # A long game is large, so each trial's postures are kept only in single precision.
    stages: list[Stage] = []
    times: list[Floats] = []
    cursors: list[Floats] = []
    joints: list[Floats] = []
    interrupted = 0
    skipped = 0
    for segment in read_segments(folder, Phase.TRIAL):
        if not segment.completes(Phase.TRIAL):
            interrupted += 1
            continue
        skipped += segment.skipped
        stages.append(segment.stage)
        times.append(np.round(segment.time - segment.time[0], TIME_DECIMALS))
        cursors.append(segment.cursor)
        joints.append((segment.posture / interface.joint_unit).astype(np.float32))
    if not stages:
        raise InputError(
            "this game has no finished trial yet. Go on with `play` and `resume=True`."
        )
    existing_file(folder / INTERFACE_FILE)  # Without it, the protocol has a synthetic interface.
    planned = protocol.sessions * protocol.trials
    with reading(folder, "a recording from play"):
        return Recording(
            folder.resolve().name,
            interface,
            session=np.array([stage.session for stage in stages]),
            start=np.array([stage.start for stage in stages], dtype=float),
            target=np.array([stage.target for stage in stages], dtype=float),
            counts=np.array([len(time) for time in times]),
            time=np.concatenate(times),
            cursor=np.concatenate(cursors),
            joints=np.concatenate(joints),
            error_time=protocol.error_time,
            screen=protocol.screen,
            remarks=_remarks(len(stages), planned, interrupted, skipped),
        )


def _remarks(finished: int, planned: int, interrupted: int, skipped: int) -> tuple[str, ...]:
    remarks = []
    if finished < planned:
        remarks.append(f"The game stopped after {finished:,} of {planned:,} trials.")
    if interrupted:
        remarks.append(f"Interrupted attempts at a trial are left out ({interrupted:,}).")
    if skipped:
        remarks.append(f"Bad samples from the sensor were skipped during trials ({skipped:,}).")
    return tuple(remarks)


def read_settings(folder: Path) -> tuple[GameProtocol, int]:
    """Return a game's protocol, with its interface if it has one yet, and its seed."""
    stored = {}
    interface_file = folder / INTERFACE_FILE
    if interface_file.exists():
        dataset, _ = read_netcdf(interface_file, "interface")
        with reading(interface_file, "an interface"):
            stored["interface"] = interface_from_dataset(dataset)
    settings_file = folder / SETTINGS_FILE
    with reading(settings_file, "the settings of a game"):
        settings = json.loads(settings_file.read_text(encoding="utf-8"))
        check_version(settings["format_version"], FORMAT_VERSION)
        return GameProtocol(**settings["protocol"], **stored), int(settings["seed"])


def read_segments(folder: Path, *phases: Phase) -> Iterator[Segment]:
    """Yield what was played in these phases, in order, and stop at a trial that is missing."""
    finished = 0
    for path in _stage_files(folder):
        _, _, phase = path.stem.partition("-")
        if phase not in phases:
            continue
        segment = _read_segment(path)
        if segment.stage.phase == Phase.TRIAL and segment.stage.trial != finished + 1:
            raise InputError(
                f"{folder}: trial {finished + 1} is missing or out of place. "
                "Copy the whole folder again."
            )
        if segment.completes(Phase.TRIAL):
            finished += 1
        yield segment


def _read_segment(path: Path) -> Segment:
    with reading(path, "a stage of a game"):
        arrays = read_npz(path)
        about = json.loads(arrays["about"].item())
        stage = about["stage"] | {"phase": Phase(about["stage"]["phase"])}
        return Segment(
            stage=Stage(**stage),
            outcome=Outcome(about["outcome"]),
            score=int(about["score"]),
            skipped=int(about["skipped"]),
            time=arrays["time"],
            posture=arrays["posture"],
            cursor=arrays["cursor"],
        )


class GameFolder:
    """Adds to a game's folder. Each file appears whole, and none is ever replaced."""

    def __init__(self, folder: Path, protocol: GameProtocol, seed: int) -> None:
        """Go on with the folder's game, or else begin one there."""
        self.folder = folder
        self._number = max((int(path.name[:_DIGITS]) for path in _stage_files(folder)), default=0)
        for draft in drafts_in(folder):
            with suppress(OSError):  # One that cannot be deleted does no harm.
                draft.unlink()
        if not played_files(folder):
            settings = {
                "motorlearn_format": "played",
                "format_version": FORMAT_VERSION,
                "seed": int(seed),
                "protocol": protocol.model_dump(exclude={"interface", "reference", "recorded"}),
            }
            with self._new_file(SETTINGS_FILE) as file:
                file.write(json.dumps(settings, indent=2).encode())

    def keep_interface(self, interface: Interface) -> None:
        """Write the interface, unless the folder has its own already."""
        if not (self.folder / INTERFACE_FILE).exists():
            with self._writing():
                dataset = interface_to_dataset(interface)
                write_netcdf(self.folder / INTERFACE_FILE, "interface", dataset)

    def add(self, segment: Segment) -> None:
        """Write a segment, and return once it is on the disk."""
        self._number += 1
        about = {
            "stage": vars(segment.stage),
            "outcome": segment.outcome,
            "score": segment.score,
            "skipped": segment.skipped,
        }
        with self._new_file(f"{self._number:0{_DIGITS}}-{segment.stage.phase}.npz") as file:
            np.savez(
                file,
                about=json.dumps(about),
                time=segment.time,
                posture=segment.posture,
                cursor=segment.cursor,
            )

    @contextmanager
    def _new_file(self, name: str) -> Iterator[IO[bytes]]:
        """Yield a hidden draft, which takes this name once it is on the disk."""
        draft = self.folder / f".{name}.{os.getpid()}.draft"
        with self._writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            # Another game may have used the same number for a different phase.
            number, _, _ = name.partition("-")
            if any(self.folder.glob(f"{number}*")):
                raise InputError(
                    f"{self.folder}: another game is writing there. Give another `folder`."
                )
            draft.rename(self.folder / name)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.folder}: cannot write there ({error.strerror or error}). "
                "Earlier trials are safe: put that right, then add `resume=True`."
            ) from None


def _stage_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_STAGE_FILES))
