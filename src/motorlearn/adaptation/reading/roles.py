"""Which column of a table is what."""

import fnmatch
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from motorlearn.adaptation.trials import column_named
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.cells import is_number
from motorlearn.io.tables import normal_name

Roles = dict[str, list[str]]
"""The columns that play each role. Most roles have one column, or none."""

_NUMBERED = "(id|no|nr|num|number|n|idx|index|code|name)?"
# For each role, patterns of names; a later one counts only if no column matches an earlier one.
_NAMES = {
    "participant": (f"(participant|subject|subj|sub|person|part|pp|ppt){_NUMBERED}|sn|pid", "id"),
    "trial": (f"trials?{_NUMBERED}|tn|ntrial", f"(cycle|epoch|bin){_NUMBERED}"),
    "block": (f"(day|session|block|phase|run){_NUMBERED}|bn",),
    "perturbation": (
        "(cursor|visual)?(perturbation|rotation|distortion)(angle|size)?|"
        "schedule|pert|perturb|rot|ri",
    ),
    "feedback": ("(is|has|show)?(visual|cursor|online)?(feedback|fb)(type|on)?|fbi|cursorvisible",),
    "clamp": ("(is)?(error)?(clamp|clamped|channel)(fb|feedback|trial|i)?",),
    "clamp_value": ("(error)?clamp(angle|size|value|offset)",),
    "no_feedback": ("(is)?no(fb|feedback|cursor|vision)",),
    "breaks": ("(is)?(set)?break(follows|after)?",),
    "target": ("(target|tgt)(angle|ang|direction|dir|theta|location|loc|pos)?|ti",),
    "response": (
        "response|ha(trial|cycle)?|deviation|adaptation(index)?|"
        "(force)?compensation|(raw)?(hand|reach|movement|heading)(angle|ang|theta|dev|dir).*",
        "hand|angle|theta",
        "y",
    ),
}
SCHEDULE_ROLES = ("perturbation", "feedback", "clamp", "clamp_value", "no_feedback", "breaks")
_SEVERAL = ("participant", "block", "response")


def plain(name: object) -> str:
    """Reduce a column's name for matching, without a unit such as (deg)."""
    return re.sub("deg(rees)?$", "", normal_name(re.sub(r"\s*[(\[].*", "", str(name))))


def flag(role: str) -> str:
    """Return the option that names a role's column."""
    return f"`{role}`"


def find_roles(table: pd.DataFrame, given: Mapping[str, Any]) -> Roles:
    """Take the columns that options name, and recognise the others by their names."""
    roles: Roles = {}
    for role, value in given.items():
        wanted = [value] if isinstance(value, str) and value in table else names(value)
        if role == "response":
            wanted = [name for pattern in wanted for name in _matching(table, pattern)]
        if len(wanted) > 1 and role not in _SEVERAL:
            raise InputError(f"{flag(role)} takes one column, not {len(wanted)}.")
        if wanted:
            roles[role] = list(
                dict.fromkeys(column_named(table, name, flag(role)) for name in wanted)
            )
    taken = [name for columns in roles.values() for name in columns]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise InputError(f"two options name the column {twice[0]!r}. Give it one role.")
    free = [name for name in table.columns if name not in taken]
    found = {role: recognised(free, role) for role in _NAMES}
    found["block"] = recognised([*free, *roles.get("feedback", [])], "block")
    for role in ("response", "target"):
        found[role] = [name for name in found[role] if holds_numbers(table[name])]
    sizes = [name for name in found["clamp"] if _holds_sizes(table[name])]
    found["clamp"] = [name for name in found["clamp"] if name not in sizes]
    found["clamp_value"] += sizes
    found["trial"] = sorted(found["trial"], key=lambda name: -table[name].nunique())[:1]
    for role, columns in found.items():
        if role not in roles:
            roles[role] = columns if role == "block" else _only(table, role, columns)
    return roles


def _matching(table: pd.DataFrame, pattern: str) -> list[str]:
    """Return the columns that a name with a * stands for, or else that name."""
    wild = "*" in pattern and pattern not in table
    return (fnmatch.filter(table.columns, pattern) if wild else []) or [pattern]


def holds_numbers(column: pd.Series) -> bool:
    """Return whether a column holds numbers, though a few may be mistyped."""
    if pd.api.types.is_numeric_dtype(column):
        return True
    cells = column.dropna().head(200)
    return 2 * sum(is_number(str(cell)) for cell in cells) >= len(cells)


def recognised(columns: Iterable[Any], role: str) -> list[str]:
    """Return the columns whose names suggest a role."""
    free = {name: plain(name) for name in columns}
    matches = ([n for n, text in free.items() if re.fullmatch(p, text)] for p in _NAMES[role])
    return next(filter(None, matches), [])


def _holds_sizes(column: pd.Series) -> bool:
    """Return whether a column holds clamped errors, and not flags. Only 0 and empty is no flag."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    given = set(column.dropna().unique())
    return not given <= {0, 1} or (given == {0} and column.hasnans)


def _only(table: pd.DataFrame, role: str, columns: list[str]) -> list[str]:
    """Return the one column for a role; several are fine only if they say the same."""

    def content(name: str) -> pd.Series:
        return pd.Series(pd.factorize(table[name])[0]) if role == "participant" else table[name]

    if any(not content(name).equals(content(columns[0])) for name in columns[1:]):
        wide = ", or name them all, with commas or a *, if each is a person" * (role == "response")
        raise InputError(
            f"{listed([repr(name) for name in columns])} could each be the "
            f"{role.replace('_', ' ')}. Choose one with {flag(role)}{wide}."
        )
    return columns[:1]
