"""Recordings as long tables: one row a sample."""

import re
from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.io.bomi.samples import without_missing
from motorlearn.io.files import located
from motorlearn.io.tables import normal_name, numbers, read_table


def _point(*stems: str) -> dict[str, tuple[str, ...]]:
    return {
        f"{stems[0]}_{axis}": tuple(n for stem in stems for n in (stem + axis, axis + stem))
        for axis in "xy"
    }


_NAMES = {
    "participant": ("participant", "participantid", "subject", "subjectid", "id"),
    "session": ("session", "sessionnumber", "block"),
    "trial": ("trial", "trialnumber", "trialno", "trialnum"),
    "time": ("time", "t", "times", "timesec", "timeseconds", "seconds", "timestamp", "timems"),
    **_point("cursor", "", "pos", "position"),
    **_point("target", "goal", "end", "endpt"),
    **_point("start", "startpt"),
}
_REQUIRED = ("trial", "time", "cursor_x", "cursor_y", "target_x", "target_y")
_JOINT = re.compile(r"(?:q|joint)(\d+)")
_JUMP = 0.25
"""A cursor that moves by this share of a reach between two trials was put somewhere else."""


def has_cursor_columns(columns: Iterable[Any]) -> bool:
    """Return whether these are the columns of cursor samples."""
    names = {normal_name(column) for column in columns}
    found = {role for role, known in _NAMES.items() if names & set(known)}
    return {"time", "cursor_x", "cursor_y"} <= found


def interface_from_matrices(cursor_map: Any, synergies: Any) -> Interface:
    """Return the interface that two matrix files, or arrays, describe."""
    if cursor_map is None or synergies is None:
        raise InputError(
            "a table of cursor samples needs its interface too. "
            "Give C with --cursor-map FILE and Phi with --synergies FILE."
        )
    files = [
        str(source) for source in (cursor_map, synergies) if isinstance(source, str | PathLike)
    ]
    matrices = _matrix(cursor_map), _matrix(synergies)
    with located(" and ".join(files) or "Its interface"):
        return Interface(*matrices)


def from_long_table(table: pd.DataFrame, name: str, interface: Interface) -> list[Recording]:
    """Return each participant's recording. Without a participant column there is one, `name`."""
    columns = _columns(table)
    if "participant" not in columns:
        return [_recording(table, columns, name, interface)]
    names = table[columns["participant"]].ffill()
    if names.isna().any():
        raise InputError(f"line {names.index[0]} names no participant. Fill it in.")
    groups = table.groupby(names, sort=False)
    return [_recording(rows, columns, _label(who), interface) for who, rows in groups]


def _label(name: Any) -> str:
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def _matrix(source: Any) -> Any:
    if not isinstance(source, str | PathLike):
        return source
    table = read_table(source, header=None)
    matrix = np.column_stack([numbers(table, column, source) for column in table])
    if np.isnan(matrix).any():
        line = table.index[np.isnan(matrix).any(axis=1)][0]
        raise InputError(f"{source}, line {line}: a cell is empty. Fill in the whole matrix.")
    return matrix


def _columns(table: pd.DataFrame) -> dict[str, Any]:
    columns = {}
    for role, known in _NAMES.items():
        found = [column for column in table if normal_name(column) in known]
        exact = [column for column in found if normal_name(column) == known[0]]
        if len(found := exact or found) > 1:
            raise InputError(f"both {found[0]!r} and {found[1]!r} could be {role}. Rename one.")
        if found:
            columns[role] = found[0]
    starts = ("start_x", "start_y")
    needed = (*_REQUIRED, *(starts if columns.keys() & set(starts) else ()))
    if missing := [role for role in needed if role not in columns]:
        raise InputError(
            f"there is no column for {', '.join(missing)}. Name the columns session, "
            f"{', '.join(_REQUIRED)}. Found: {', '.join(map(str, table.columns[:30]))}."
        )
    if table.empty:
        raise InputError("there are column names but no samples.")
    return columns


def _recording(
    table: pd.DataFrame, columns: dict[str, Any], participant: str, interface: Interface
) -> Recording:
    def column(role: str) -> Floats:
        return numbers(table, columns[role], participant)

    def repeated(role: str) -> Floats:
        """Read a column that people often fill in only where it changes."""
        values = pd.Series(column(role)).ffill().to_numpy()
        if np.isnan(values[0]):
            raise InputError(f"line {table.index[0]} has no {role}. Fill it in.")
        return values

    session = repeated("session") if "session" in columns else np.ones(len(table))
    trial, time = repeated("trial"), column("time")
    if (session != np.round(session)).any() or np.abs(session).max() > 1e15:
        raise InputError(f"{columns['session']!r} must hold whole numbers.")
    if normal_name(columns["time"]) == "timems":
        time = time / 1000
    order = np.lexsort((trial, session))
    session, trial, time = session[order], trial[order], time[order]
    first = np.flatnonzero(np.r_[True, (np.diff(session) != 0) | (np.diff(trial) != 0)])
    counts = np.diff(np.r_[first, len(table)])

    def per_trial(point: str) -> Floats:
        values = np.column_stack([repeated(f"{point}_{axis}") for axis in "xy"])[order]
        changed = (values != np.repeat(values[first], counts, axis=0)).any(axis=1)
        if changed.any():
            raise InputError(
                f"line {table.index[order[changed.argmax()]]}: the {point} changes within a trial. "
                "Give each trial a number of its own, and add a session or participant column "
                "if the numbers restart."
            )
        return np.asarray(values[first])

    cursor = np.column_stack([column("cursor_x"), column("cursor_y")])[order]
    target = per_trial("target")
    remarks: tuple[str, ...] = ()
    if "start_x" in columns:
        start = per_trial("start")
    else:
        start = _starts(session[first], target, cursor, first)
        remarks += (
            "There are no start columns, so a trial starts from the last target, or from the "
            "cursor's first sample where a session begins or the cursor was put elsewhere.",
        )
    matches = {c: _JOINT.fullmatch(normal_name(c)) for c in table}
    joints = sorted((c for c in matches if matches[c]), key=lambda c: int(matches[c][1]))  # type: ignore[index]
    angles = [numbers(table, joint, participant)[order] for joint in joints]
    return without_missing(
        participant,
        interface,
        session=session[first].astype(np.int64),
        start=start,
        target=target,
        counts=counts,
        time=time,
        cursor=cursor,
        joints=np.column_stack(angles) if angles else None,
        remarks=remarks,
    )


def _starts(session: Floats, target: Floats, cursor: Floats, first: Integers) -> Floats:
    known = pd.DataFrame(cursor)
    begins, ends = known.bfill().to_numpy()[first], known.ffill().to_numpy()[first[1:] - 1]
    reach = np.linalg.norm(np.diff(target, axis=0), axis=1)
    goes_on = (np.diff(session) == 0) & (np.linalg.norm(begins[1:] - ends, axis=1) < _JUMP * reach)
    return np.vstack([begins[:1], np.where(goes_on[:, None], target[:-1], begins[1:])])
