"""Which column of a long table holds what."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from motorlearn.core.errors import InputError
from motorlearn.io.tables import normal_name


def _point(*stems: str) -> dict[str, tuple[str, ...]]:
    return {
        f"{stems[0]}_{axis}": tuple(n for stem in stems for n in (stem + axis, axis + stem))
        for axis in "xy"
    }


_PER_SECOND = {
    **dict.fromkeys(("", "s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1000.0),
}
_CLOCKS = {
    stem + unit: count
    for stem in ("time", "t", "timestamp", "trialtime")
    for unit, count in _PER_SECOND.items()
} | {"seconds": 1.0, "ms": 1000.0}
_NAMES = {
    "participant": ("participant", "participantid", "subject", "subjectid", "subj", "ppid", "id"),
    "session": ("session", "sessionnumber", "sessionno", "sessionnum", "block", "day"),
    "trial": ("trial", "trialnumber", "trialno", "trialnum"),
    "time": tuple(_CLOCKS),
    **_point("cursor", "", "pos", "position"),
    **_point("target", "goal", "endpt"),
    **_point("start", "startpt"),
}
_REQUIRED = ("trial", "time", "cursor_x", "cursor_y", "target_x", "target_y")
_JOINT = re.compile(r"(?:q|joint)(\d+)")
_UNIT = re.compile(r"\s*[(\[][^\d]*[)\]]$|[ _](px|pixels|mm|cm|deg|rad)$", re.IGNORECASE)


def has_cursor_columns(names: Iterable[Any]) -> bool:
    """Return whether these are the columns of cursor samples."""
    return {"time", "cursor_x", "cursor_y"} <= {_role(name) for name in names}


def find_columns(table: pd.DataFrame) -> dict[str, Any]:
    """Return the name of the column for each role that has one."""
    columns = {}
    for role, known in _NAMES.items():
        found = [name for name in table if _role(name) == role]
        exact = [name for name in found if normal_name(name) == known[0]]
        if len(found := exact or found) > 1:
            raise InputError(f"both {found[0]!r} and {found[1]!r} could be {role}. Rename one.")
        if found:
            columns[role] = found[0]
    if normal_name(who := columns.get("participant")) == "id" and table[who].is_unique:
        del columns["participant"]  # It numbers the rows.
    starts = ("start_x", "start_y")
    needed = (*_REQUIRED, *(starts if columns.keys() & set(starts) else ()))
    if missing := [role for role in needed if role not in columns]:
        raise InputError(
            f"there is no column for {', '.join(missing)}. Name the columns session, "
            f"{', '.join(_REQUIRED)}. Found: {', '.join(map(str, table.columns[:30]))}."
        )
    return columns


def joint_columns(table: pd.DataFrame) -> list[Any]:
    """Return the columns of joint angles, in the order of their numbers."""
    number = {name: int(match[1]) for name in table if (match := _JOINT.fullmatch(_bare(name)))}
    return sorted(number, key=number.__getitem__)


def units_per_second(name: Any) -> float:
    """Return how many of a column's units of time, which its name gives, make a second."""
    return _CLOCKS[normal_name(name)]


def _role(name: Any) -> str | None:
    if normal_name(name) in _CLOCKS:  # Its unit matters, so an unknown one is not passed over.
        return "time"
    bare = _bare(name)
    return next((role for role, known in _NAMES.items() if role != "time" and bare in known), None)


def _bare(name: Any) -> str:
    return normal_name(_UNIT.sub("", str(name)))
