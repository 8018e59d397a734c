"""The MATLAB layout of Kamboj et al.: one struct, with one struct a trial inside it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.reading.samples import clean_recording
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.files import located, reading
from motorlearn.io.workspace import matlab
from motorlearn.io.workspace.matlab_contents import contents_of
from motorlearn.io.workspace.values import Struct, Value, cells_of

STRUCT = "data_save"


class _Trial(NamedTuple):
    """One trial's fields. All arrays but `time` have one row a point or a sample."""

    session: int
    start: Floats
    target: Floats
    time: Floats
    cursor: Floats
    joints: Floats | None


def holds_struct(path: Path) -> bool:
    """Return whether a MATLAB file has this layout."""
    return STRUCT in contents_of(path).names


def read_matlab(path: Path) -> Recording:
    """Read one participant, who is named after the file."""
    with reading(path, "a MATLAB file"):
        saved = _struct(matlab.read_matlab(path)[STRUCT])
        interface = _interface(saved)
        trials = _trials(saved, interface.joints)
        joints = [trial.joints for trial in trials if trial.joints is not None]
        return clean_recording(
            path.stem,
            interface,
            session=np.array([trial.session for trial in trials]),
            start=np.vstack([trial.start for trial in trials]),
            target=np.vstack([trial.target for trial in trials]),
            counts=np.array([len(trial.time) for trial in trials]),
            time=np.concatenate([trial.time for trial in trials]),
            cursor=np.vstack([trial.cursor for trial in trials]),
            joints=np.vstack(joints) if len(joints) == len(trials) else None,
        )


def _interface(saved: Struct) -> Interface:
    """Return C and Phi, with the further synergies if the file has a list that begins with Phi."""
    interface = Interface(_field(saved, "C"), _field(saved, "Phi"))
    if "Synergies" in saved:
        synergies = np.asarray(_field(saved, "Synergies"), dtype=float)
        if np.array_equal(synergies[: interface.used], interface.synergies):
            return Interface(interface.cursor_map, synergies, interface.used)
    return interface


def _trials(saved: Struct, joint_count: int) -> list[_Trial]:
    """Read the field data_all, which has one row a session and one column a trial."""
    trials = []
    for (row, column), entry in np.ndenumerate(_field(saved, "data_all")):
        struct = _struct(entry)
        with located(f"session {row + 1}, trial {column + 1}"):
            # Empty entries pad the sessions that have fewer trials.
            if np.size(entry) and np.size(_field(struct, "time")):
                trials.append(_trial(struct, row + 1, joint_count))
    if not trials:
        raise InputError("data_all holds no trial with samples.")
    return trials


def _trial(struct: Struct, session: int, joint_count: int) -> _Trial:
    time = np.asarray(_field(struct, "time"), dtype=float).ravel()
    has_joints = "q" in struct
    return _Trial(
        session,
        start=_samples(struct, "startPt", count=1, width=2),
        target=_samples(struct, "endPt", count=1, width=2),
        time=time,
        cursor=_samples(struct, "x", count=len(time), width=2),
        joints=_samples(struct, "q", count=len(time), width=joint_count) if has_joints else None,
    )


def _samples(struct: Struct, name: str, count: int, width: int) -> Floats:
    """Return a field with one row a sample, whichever way round it was saved."""
    values = np.asarray(_field(struct, name), dtype=float)
    if values.shape == (width, count):
        return values.T
    if values.shape != (count, width):
        shape = " x ".join(map(str, values.shape))
        cause = " to match C's columns and the time stamps" if name == "q" else ""
        raise InputError(f"{name} is {shape}, but should be {width} x {count}{cause}.")
    return values


def _struct(value: Value) -> Struct:
    """Return the struct that a value is or begins with, or else one without fields."""
    if isinstance(value, np.ndarray) and value.size:
        value = value.flat[0]
    return value if isinstance(value, dict) else {}


def _field(struct: Struct, name: str) -> np.ndarray:
    if name not in struct:
        raise InputError(
            f"the field {name} is missing (there are: {', '.join(struct) or 'none'}). "
            "Save the file again with it."
        )
    value = struct[name]
    return value if isinstance(value, np.ndarray) else cells_of([value])
