"""Which column of a long table holds what."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import pandas as pd

from motorlearn.core.errors import InputError
from motorlearn.io.columns import (
    LAST_RESORT_PARTICIPANT,
    LIKELY_TRIAL,
    PARTICIPANT,
    POSITION_UNIT,
    SENSOR_TIME,
    TIME,
    TRIAL,
    Name,
    matching_columns,
    normal_name,
    only_column,
)

Columns: TypeAlias = dict[str, str]
"""The column for each role that has one."""


def _coordinate(point: str, axis: str) -> tuple[str]:
    """Return the pattern of a point's coordinate, which labs write as "cursor_x" or "x_cursor"."""
    return (f"({point}){axis}|{axis}({point})",)


_CURSOR = "cursor|pos|position|"  # A bare "x" is the cursor's too.
_HAND = "x|x?(hand|mouse|stylus|pen|finger|robot).*"  # Beside a cursor, a bare "x" is a hand's.
_TARGET = "target|goal|endpt"
_START = "start|startpt"
_PATTERNS = {
    "participant": (PARTICIPANT, LAST_RESORT_PARTICIPANT),
    "session": ("session(number|no|num)?|block|day",),
    "trial": (TRIAL, LIKELY_TRIAL),
    "time": (TIME, SENSOR_TIME),
    "cursor_x": _coordinate(_CURSOR, "x"),
    "cursor_y": _coordinate(_CURSOR, "y"),
    "target_x": _coordinate(_TARGET, "x"),
    "target_y": _coordinate(_TARGET, "y"),
    "start_x": _coordinate(_START, "x"),
    "start_y": _coordinate(_START, "y"),
}
_REQUIRED = ("trial", "time", "cursor_x", "cursor_y", "target_x", "target_y")
_JOINT = re.compile(r"(?:q|joint)(\d+)")
_LENGTH_UNIT = re.compile(
    r"[ _(\[](px|pix|pixels?|[cm]?m|(centi|milli)?met(re|er)s?|in|inch|inches)\s*[)\]]?$",
    re.IGNORECASE,
)
"""The end of a name such as "x_mm" or "Cursor X (cm)"."""


def has_cursor_columns(names: Sequence[object]) -> bool:
    """Return whether these are the columns of cursor samples."""
    # A looser name, such as "elapsed", is also found in tables of trials that have an x and a y.
    has_time = bool(matching_columns(names, [TIME]))
    return has_time and all(_candidates(names, role) for role in ("cursor_x", "cursor_y"))


def names_cursor_and_target(names: Sequence[object]) -> bool:
    """Return whether the only position is called the cursor's, and the target is a point."""
    cursor = matching_columns(names, _coordinate("cursor", "x"), POSITION_UNIT)
    hand = matching_columns(names, [_HAND], POSITION_UNIT)
    target = _candidates(names, "target_x") and _candidates(names, "target_y")
    return bool(cursor and target and not hand)


def named_unit(columns: Columns) -> str:
    """Return the unit of length that the name of a position gives, or ""."""
    names = (str(name) for role, name in columns.items() if role.endswith(("_x", "_y")))
    return next((match[1] for name in names if (match := _LENGTH_UNIT.search(name))), "")


def find_columns(table: pd.DataFrame) -> Columns:
    """Recognise the columns by their names, and stop if one that is needed is missing."""
    columns = {}
    for role in _PATTERNS:
        if candidates := _candidates(table.columns, role):
            columns[role] = only_column(table, role, candidates, "Rename all but one.")
    if "participant" in columns and _numbers_the_rows(table, columns["participant"]):
        del columns["participant"]
    needed = list(_REQUIRED)
    if "start_x" in columns or "start_y" in columns:
        needed += ["start_x", "start_y"]
    if missing := [role for role in needed if role not in columns]:
        raise InputError(
            f"there is no column for {', '.join(missing)}. Name the columns session, "
            f"{', '.join(_REQUIRED)}. Found: {', '.join(map(str, table.columns[:30]))}."
        )
    return columns


def joint_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of joint angles, such as q1 or "joint 2", sorted by their numbers."""
    matches = {name: _JOINT.fullmatch(normal_name(name, POSITION_UNIT)) for name in table.columns}
    numbers = {name: int(match[1]) for name, match in matches.items() if match}
    return sorted(numbers, key=lambda name: numbers[name])


def _candidates(names: Iterable[Name], role: str) -> list[Name]:
    """Return the columns that could play a role. The role's own name wins over all others."""
    unit = None if role == "time" else POSITION_UNIT
    found = matching_columns(names, _PATTERNS[role], unit)
    return matching_columns(found, [normal_name(role)]) or found


def _numbers_the_rows(table: pd.DataFrame, name: str) -> bool:
    """Return whether a column is the "id" that a database gives each row."""
    return normal_name(name) == LAST_RESORT_PARTICIPANT and table[name].is_unique
