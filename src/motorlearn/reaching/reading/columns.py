"""Which column of a table of raw reaches is what."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.cells import LARGEST_NUMBER, number_in
from motorlearn.io.columns import (
    ANGLE_UNIT,
    PERTURBATION,
    SENSOR_TIME,
    TARGET_ANGLE,
    TIME,
    Name,
    column_named,
    matching_columns,
    only_column,
)
from motorlearn.io.tables import numbers

LENGTH_UNIT = re.compile(
    r"\s*[(\[]\s*(?P<bracketed>[^\d]*?)\s*[)\]]$|[ _.](?P<suffix>px|pixels|mm|cm|m|rel)$",
    re.IGNORECASE,
)
"""What may follow the name of a length, as in "x (cm)" or "mousex_rel"."""
HAND = "hand|mouse|stylus|pen|finger|handle|robot"
"""What is held or moved, and so is never rotated."""


def _coordinates(axis: str, *points: str) -> tuple[str, ...]:
    """Return the patterns of points' coordinates, written as "hand_x", "x_hand" or "HandPosX"."""
    position = "(pos|position|path|trajectory)?"
    return tuple(f"({one}){position}{axis}|{axis}({one}){position}" for one in points)


_PATTERNS = {
    "time": (TIME, f"({HAND}|cursor|sample)(times?|t)(s|ms)?", SENSOR_TIME),
    # Where a file has both the hand and the cursor, the hand needs no question.
    "x": _coordinates("x", HAND, "", "cursor"),
    "y": _coordinates("y", HAND, "", "cursor"),
    "target_x": _coordinates("x", "target|tgt|goal"),
    "target_y": _coordinates("y", "target|tgt|goal"),
    "home_x": _coordinates("x", "home|start|origin"),
    "home_y": _coordinates("y", "home|start|origin"),
    "distance": ("(target|tgt)(distance|dist|amplitude)",),
    "target": (f"({TARGET_ANGLE})(rad|radians)?",),
    "perturbation": (PERTURBATION,),
    "field": ("(force)?field(type|name)?", "(force)?fieldstrength"),
    "go": ("(go|gocue|gosignal|cue|target)(time|onset|on)(s|ms)?|gocue",),
    "vx": (f"({HAND})?(v|vel|velocity)x(m|cm|mm)?s?|x(vel|velocity)",),
    "vy": (f"({HAND})?(v|vel|velocity)y(m|cm|mm)?s?|y(vel|velocity)",),
    "force": ("(lateral|channel|wall)force(n)?", f"({HAND})?(f|force)xn?|xforce", "force(n)?"),
    "force_y": (f"({HAND})?(f|force)yn?|yforce",),
    "hand_angle": ("response|(hand|reach)(angle|theta|dev).*",),
}
FURTHER_SIGNALS = ("vx", "vy", "force", "force_y")
"""Those that a reach can do without, on some samples or on all."""
_ANGLES = ("target", "perturbation", "hand_angle")


def recognised(columns: Iterable[Name], role: str) -> list[Name]:
    """Return the columns whose names suggest a role."""
    unit = None if role == "time" else ANGLE_UNIT if role in _ANGLES else LENGTH_UNIT
    return matching_columns(columns, _PATTERNS[role], unit)


def column_for(table: pd.DataFrame, role: str, given: object = None) -> str | None:
    """Return the column that an option names for a role, or else the one so named, if any."""
    if given is not None:
        return column_named(table, given, f"`{role}`")
    candidates = recognised(table.columns, role)
    option = role.removesuffix("_x").removesuffix("_y")
    remedy = f"Choose with `{option}`, or leave the others out with `ignore`."
    return only_column(table, role, candidates, remedy) if candidates else None


def needed_column(table: pd.DataFrame, role: str, given: object, otherwise: str = "") -> str:
    """Return the column for a role without which nothing can be read."""
    column = column_for(table, role, given)
    if column is None:
        raise InputError(
            f"no column is clearly the samples' {role}. Name it with `{role}`{otherwise}. The "
            f"columns are {listed([repr(name) for name in table.columns], 30)}."
        )
    return column


def numbers_of_trials(trials: pd.DataFrame, column: str) -> Floats:
    """Return a column of the table of trials as numbers. A fault is reported by its trial."""
    if not pd.api.types.is_numeric_dtype(trials[column]):
        whose = " of participant " + trials["participant"].astype(str)
        trials = trials.set_axis("of trial " + trials["trial"].astype(str) + whose)
    values = numbers(trials, column, "among the trials")
    return np.where(np.abs(values) < 1 / LARGEST_NUMBER, 0.0, values)


def number_or_column(trials: pd.DataFrame, role: str, given: object) -> tuple[Floats, str]:
    """Return each trial's value of an option, and its column, which is "" for one number."""
    number = number_in(given)
    if number is not None:
        return np.full(len(trials), number), ""
    column = column_named(trials, given, f"`{role}`")
    return numbers_of_trials(trials, column), column


def length_unit_of(name: str) -> str:
    """Return the unit that a column's name states, or "" if it states none that we know."""
    stated = LENGTH_UNIT.search(name)
    unit = (stated["bracketed"] or stated["suffix"] or "").casefold() if stated else ""
    return {"m": "m", "cm": "cm", "mm": "mm", "px": "px", "pixels": "px"}.get(unit, "")
