"""Which column of a table of trials is what."""

import fnmatch
from collections.abc import Iterable
from typing import TypeAlias

import pandas as pd

from motorlearn.adaptation.options import ColumnOptions
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.columns import (
    ANGLE_UNIT,
    BLOCK,
    LAST_RESORT_PARTICIPANT,
    LIKELY_PARTICIPANT,
    LIKELY_TRIAL,
    NUMBERED,
    PERTURBATION,
    TARGET_ANGLE,
    check_one_role,
    column_named,
    holds_numbers,
    matching_columns,
    only_column,
)

Roles: TypeAlias = dict[str, list[str]]
"""The columns that play each role. Most roles have one column, or none."""

ROLES = tuple(ColumnOptions.__annotations__)
"""Each role has an option of its name, with which the user can name its column."""
SCHEDULE_ROLES = ("perturbation", "feedback", "clamp", "clamp_value", "no_feedback", "breaks")
ORDER = "order in the matrix"
"""The column that numbers the trials of a matrix."""
_ROLES_OF_SEVERAL_COLUMNS = ("participant", "block", "response")

# Each role's names, surest first. The terse ones come from files that are headed like
# "SN, TN, ri, fbi, clampi, hand_theta".
_PATTERNS = {
    "participant": (LIKELY_PARTICIPANT, LAST_RESORT_PARTICIPANT),
    "trial": (LIKELY_TRIAL, f"(cycle|epoch|bin){NUMBERED}"),
    "block": (BLOCK,),
    "perturbation": (PERTURBATION,),
    "feedback": ("(is|has|show)?(visual|cursor|online)?(feedback|fb)(type|on)?|fbi|cursorvisible",),
    "clamp": ("(is)?(error)?(clamp|clamped|channel)(fb|feedback|trial|i)?",),
    "clamp_value": ("(error)?clamp(angle|size|value|offset)",),
    "no_feedback": ("(is)?no(fb|feedback|cursor|vision)",),
    "breaks": ("(is)?(set)?break(follows|after)?",),
    "target": (TARGET_ANGLE,),
    "response": (
        "response|ha(trial|cycle)?|deviation|adaptation(index)?|"
        "(force)?compensation|(raw)?(hand|reach|movement|heading)(angle|ang|theta|dev|dir).*",
        "hand|angle|theta",
        "y",
    ),
}


def find_roles(table: pd.DataFrame, options: ColumnOptions) -> Roles:
    """Take the columns that options name, and recognise the others by their names."""
    roles = _named_roles(table, options)
    for role, candidates in _candidates(table, roles).items():
        if role in roles:
            continue
        if role == "block" or not candidates:  # Blocks nest, as phases do within days.
            roles[role] = candidates
        else:
            roles[role] = [only_column(table, role, candidates, _remedy(role))]
    return roles


def recognised(columns: Iterable[str], role: str) -> list[str]:
    """Return the columns, or MATLAB variables, whose names suggest a role."""
    return matching_columns(columns, _PATTERNS.get(role, ()), ANGLE_UNIT)


def columns_of(roles: Roles) -> list[str]:
    """Return every column that has a role."""
    return [name for columns in roles.values() for name in columns]


def taken_for(roles: Roles, *which: str) -> str:
    """Say which columns play some roles, for a message about a fault that may come from that."""
    said = [
        f"{listed([repr(name) for name in roles[role]], 4)} for the {role}"
        for role in which
        if roles.get(role)
    ]
    return f"We took {listed(said)}." if said else ""


def _named_roles(table: pd.DataFrame, options: ColumnOptions) -> Roles:
    roles: Roles = {}
    for role in ROLES:
        given = options.get(role)
        # A column's own name may hold a comma.
        wanted = [given] if isinstance(given, str) and given in table else names(given)
        if role == "response":
            wanted = [name for pattern in wanted for name in _expanded(table, pattern)]
        if len(wanted) > 1 and role not in _ROLES_OF_SEVERAL_COLUMNS:
            raise InputError(f"`{role}` takes one column, not {len(wanted)}.")
        if wanted:
            columns = [column_named(table, name, f"`{role}`") for name in wanted]
            roles[role] = list(dict.fromkeys(columns))
    check_one_role(columns_of(roles))
    return roles


def _expanded(table: pd.DataFrame, pattern: str) -> list[str]:
    """Return the columns that a name with a * stands for, or else that name."""
    if "*" not in pattern or pattern in table:
        return [pattern]
    return fnmatch.filter(table.columns, pattern) or [pattern]


def _candidates(table: pd.DataFrame, named: Roles) -> Roles:
    """Return the columns that could play each role, going by their names and their cells."""
    taken = columns_of(named)
    free = [name for name in table.columns if name not in taken]
    candidates = {role: recognised(free, role) for role in _PATTERNS}
    # A column such as "phase" may give both the feedback and the block.
    candidates["block"] = recognised([*free, *named.get("feedback", [])], "block")
    # "Hand" may say left or right, and "target" may hold labels.
    for role in ("response", "target"):
        candidates[role] = [name for name in candidates[role] if holds_numbers(table[name])]
    # "Clamp" is a flag in some labs, and the clamped error in others.
    errors = [name for name in candidates["clamp"] if _holds_clamped_errors(table[name])]
    candidates["clamp"] = [name for name in candidates["clamp"] if name not in errors]
    candidates["clamp_value"] += errors
    # Of a count within each block and one through them all, the second says more.
    if candidates["trial"]:
        candidates["trial"] = [max(candidates["trial"], key=lambda name: table[name].nunique())]
    return candidates


def _holds_clamped_errors(column: pd.Series) -> bool:
    """Tell errors from flags. A column of zeros and empty cells holds errors: zero-error clamps."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    values = set(column.dropna().unique())
    return not values <= {0, 1} or (values == {0} and column.hasnans)


def _remedy(role: str) -> str:
    if role == "response":
        return (
            "Choose one with `response`, or name them all, with commas or a *, if each is a person."
        )
    return f"Choose one with `{role}`."
