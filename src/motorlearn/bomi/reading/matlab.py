"""The MATLAB layout of Kamboj et al.: one struct, with one struct a trial inside it."""

from pathlib import Path
from typing import Any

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


def holds_struct(path: Path) -> bool:
    """Return whether a MATLAB file has this layout."""
    with path.open("rb") as file:
        return matfile_version(path)[0] == 1 and STRUCT in dict(varmats_from_mat(file))


def read_matlab(path: Path) -> Recording:
    """Read one participant, who is named after the file."""
    with reading(path, "a MATLAB file (version 5 to 7)"):
        content = loadmat(path, variable_names=[STRUCT])
        if STRUCT not in content:
            raise InputError(f"there is no struct called {STRUCT}, so it is not a recording.")
        saved = content[STRUCT].flat[0]
        interface = _interface(saved)
        sessions, trials = [], []
        for (session, position), trial in np.ndenumerate(_field(saved, "data_all")):
            if isinstance(trial, np.ndarray) and trial.size:  # A cell, rather than a struct array.
                trial = trial.flat[0]
            with located(f"session {session + 1}, trial {position + 1}"):
                # Empty entries pad the sessions that have fewer trials.
                if np.size(trial) and np.size(_field(trial, "time")):
                    trials.append(_trial(trial, interface.joints))
                    sessions.append(session + 1)
        if not trials:
            raise InputError("data_all holds no trial with samples.")
        start, target, time, cursor, joints = zip(*trials, strict=True)
        return clean_recording(
            path.stem,
            interface,
            session=np.array(sessions),
            start=np.vstack(start),
            target=np.vstack(target),
            counts=np.array([len(stamps) for stamps in time]),
            time=np.concatenate(time),
            cursor=np.vstack(cursor),
            joints=None if any(q is None for q in joints) else np.vstack(joints),
        )


def _interface(saved: Any) -> Interface:
    own = Interface(_field(saved, "C"), _field(saved, "Phi"))
    if "Synergies" in saved.dtype.names:
        every = np.asarray(saved["Synergies"], dtype=float)
        if np.array_equal(every[: own.used], own.synergies):
            return Interface(own.cursor_map, every, own.used)
    return own


def _trial(trial: Any, joints: int) -> tuple[Floats, Floats, Floats, Floats, Floats | None]:
    time = np.asarray(trial["time"], dtype=float).ravel()
    return (
        _samples(trial, "startPt", 1, 2),
        _samples(trial, "endPt", 1, 2),
        time,
        _samples(trial, "x", len(time), 2),
        _samples(trial, "q", len(time), joints) if "q" in trial.dtype.names else None,
    )


def _samples(trial: Any, name: str, count: int, width: int) -> Floats:
    """Return a field with one row a sample, whichever way round it was saved."""
    values = np.asarray(_field(trial, name), dtype=float)
    if values.shape == (width, count):
        return values.T
    if values.shape != (count, width):
        shape = " x ".join(map(str, values.shape))
        cause = " to match C's columns and the time stamps" if name == "q" else ""
        raise InputError(f"{name} is {shape}, but should be {width} x {count}{cause}.")
    return values


def _field(struct: Any, name: str) -> Any:
    present = struct.dtype.names or ()
    if name not in present:
        raise InputError(
            f"the field {name} is missing (there are: {', '.join(present) or 'none'}). "
            "Save the file again with it."
        )
    return struct[name]
