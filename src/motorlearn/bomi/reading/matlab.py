"""The MATLAB layout of Kamboj et al.: one struct, with one struct a trial inside it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import matfile_version, varmats_from_mat

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.reading.samples import clean_recording
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.files import located, reading

STRUCT = "data_save"
_VERSIONS_5_TO_7 = 1
"""SciPy's number for them. It cannot read version 7.3, and version 4 has no structs."""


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
    major_version, _ = matfile_version(path)
    with path.open("rb") as file:
        return major_version == _VERSIONS_5_TO_7 and STRUCT in dict(varmats_from_mat(file))


def read_matlab(path: Path) -> Recording:
    """Read one participant, who is named after the file."""
    with reading(path, "a MATLAB file (version 5 to 7)"):
        variables = loadmat(path, variable_names=[STRUCT])
        if STRUCT not in variables:
            raise InputError(f"there is no struct called {STRUCT}, so it is not a recording.")
        saved = variables[STRUCT].flat[0]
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


def _interface(saved: np.void) -> Interface:
    """Return C and Phi, with the further synergies if the file has a list that begins with Phi."""
    interface = Interface(_field(saved, "C"), _field(saved, "Phi"))
    if "Synergies" in _field_names(saved):
        synergies = np.asarray(_field(saved, "Synergies"), dtype=float)
        if np.array_equal(synergies[: interface.used], interface.synergies):
            return Interface(interface.cursor_map, synergies, interface.used)
    return interface


def _trials(saved: np.void, joint_count: int) -> list[_Trial]:
    """Read the field data_all, which has one row a session and one column a trial."""
    trials = []
    for (row, column), entry in np.ndenumerate(_field(saved, "data_all")):
        is_cell = isinstance(entry, np.ndarray) and entry.size > 0
        struct = entry.flat[0] if is_cell else entry
        with located(f"session {row + 1}, trial {column + 1}"):
            # Empty entries pad the sessions that have fewer trials.
            if np.size(struct) and np.size(_field(struct, "time")):
                trials.append(_trial(struct, row + 1, joint_count))
    if not trials:
        raise InputError("data_all holds no trial with samples.")
    return trials


def _trial(struct: np.void, session: int, joint_count: int) -> _Trial:
    time = np.asarray(_field(struct, "time"), dtype=float).ravel()
    has_joints = "q" in _field_names(struct)
    return _Trial(
        session,
        start=_samples(struct, "startPt", count=1, width=2),
        target=_samples(struct, "endPt", count=1, width=2),
        time=time,
        cursor=_samples(struct, "x", count=len(time), width=2),
        joints=_samples(struct, "q", count=len(time), width=joint_count) if has_joints else None,
    )


def _samples(struct: np.void, name: str, count: int, width: int) -> Floats:
    """Return a field with one row a sample, whichever way round it was saved."""
    values = np.asarray(_field(struct, name), dtype=float)
    if values.shape == (width, count):
        return values.T
    if values.shape != (count, width):
        shape = " x ".join(map(str, values.shape))
        cause = " to match C's columns and the time stamps" if name == "q" else ""
        raise InputError(f"{name} is {shape}, but should be {width} x {count}{cause}.")
    return values


def _field_names(struct: np.void) -> tuple[str, ...]:
    return struct.dtype.names or ()


def _field(struct: np.void, name: str) -> np.ndarray:
    present = _field_names(struct)
    if name not in present:
        raise InputError(
            f"the field {name} is missing (there are: {', '.join(present) or 'none'}). "
            "Save the file again with it."
        )
    value: np.ndarray = struct[name]
    return value
