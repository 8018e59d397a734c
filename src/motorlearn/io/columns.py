"""Find the columns of a lab's table, whatever the lab calls them.

A role is what a column is for, such as the participant or the time. A reader lists the patterns of
names for each role, takes the candidates from `matching_columns`, and has `only_column` choose one
or ask the user. Patterns are regular expressions for a whole name as `normal_name` reduces it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import pandas as pd

from motorlearn.core.errors import InputError, unknown
from motorlearn.core.words import listed
from motorlearn.io.cells import is_meant_as_number

Name = TypeVar("Name", bound=Hashable)

ANGLE_UNIT = re.compile(r"[(\[].*|deg(rees)?(?=[\W_]*([(\[]|$))", re.IGNORECASE)
"""What may follow a name among angles: any remark in brackets, or degrees, as in "RotationDeg".

Other units stay in the name, so that "target_cm" and "rotation_rad" are not taken for degrees.
"""
POSITION_UNIT = re.compile(r"\s*[(\[][^\d]*[)\]]$|[ _](px|pixels|mm|cm|deg|rad)$", re.IGNORECASE)
"""What may follow a name among positions, as in "x (a.u.)" or "x_mm".

Brackets with digits stay in the name, since "q[1]" and "q[2]" are different columns.
"""

NUMBERED = "(id|no|nr|num|number|n|idx|index|code|name)?"
"""The endings of a column that counts or labels something, as in "subject_id" or "BlockNo"."""

PARTICIPANT = "(participant|subject)(id)?|subj|ppid"
"""Names that can only mean the participant."""
LIKELY_PARTICIPANT = f"(participant|subject|subj|sub|person|part|pp|ppt){NUMBERED}|sn|pid"
"""Those and all others that labs use. Where a row is a sample, "SN" could as well number it."""
LAST_RESORT_PARTICIPANT = "id"
"""A name that means the participant only if no other does."""

TRIAL = "trial(number|no|num)?"
"""Names that can only mean the trial's number."""
LIKELY_TRIAL = f"trials?{NUMBERED}|tn|ntrial"
"""Those and all others that labs use, though "trial_name" or "trial_code" may mean its kind."""

BLOCK = f"(day|session|block|phase|run){NUMBERED}|bn"
"""Names for a stretch of trials, in which their count may restart."""
PERTURBATION = (
    "(cursor|visual)?(perturbation|rotation|distortion)(angle|size)?|schedule|pert|perturb|rot|ri"
)
"""Names for a rotation, a field's strength or a clamped error."""
TARGET_ANGLE = "(target|tgt)(angle|ang|direction|dir|theta|location|loc|pos)?|ti"
"""Names for the target's direction."""

TIME = "(time|timestamp|trialtime|t)(s|secs?|seconds|ms|msec|millis|milliseconds)?|seconds|ms"
"""Names for the time of a sample. The unit is part of the name, so no unknown one is overlooked."""
SENSOR_TIME = (
    "(time|timestamp|elapsed)s?|ts|(time|timestamp|elapsed|t)?(sec|seconds|ms|millis|us|micros)"
)
"""Names for a sensor's own clock. A bare "t" is not one, since it may be a glove's thumb."""

POSITION = "position in the file"
"""The column that numbers the people of a MATLAB or R file, which has none of its own."""
CLASH = " (as read)"
"""Added to the name of a user's column that would clash with one of ours."""

_TIME_STEM = re.compile("^(timestamp|trialtime|time|elapsed|t)")
_UNITS_PER_SECOND = {
    **dict.fromkeys(("", "s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e3),
    **dict.fromkeys(("us", "micros"), 1e6),
}

_JUDGED_CELLS = 200
"""How many cells show whether a column of text holds numbers. More would only take longer."""


def normal_name(name: object, unit: re.Pattern[str] | None = None) -> str:
    """Reduce a name to its letters and digits, in lower case: "Hand_Angle" is "handangle".

    Args:
        name: A column's name, or a label in a cell.
        unit: What to drop from it first, such as `ANGLE_UNIT`.
    """
    text = unit.sub("", str(name)) if unit else str(name)
    return re.sub(r"[\W_]", "", text.casefold())


def matching_columns(
    names: Iterable[Name], patterns: Sequence[str], unit: re.Pattern[str] | None = None
) -> list[Name]:
    """Return the columns whose names suggest a role, in the table's order.

    Args:
        names: The columns to choose from.
        patterns: The role's names, surest first. One counts only if no column matches an earlier
            one, so "subject" is the participant even beside "id".
        unit: What may follow a name, such as `ANGLE_UNIT`.
    """
    reduced = [(name, normal_name(name, unit)) for name in names]
    for pattern in patterns:
        if matches := [name for name, text in reduced if re.fullmatch(pattern, text)]:
            return matches
    return []


def only_column(table: pd.DataFrame, role: str, candidates: Sequence[Name], remedy: str) -> Name:
    """Return the one column for a role, and refuse to guess between columns that differ.

    Args:
        table: The table that holds the candidates.
        role: What the column is for, such as "trial".
        candidates: One or more columns. Several are fine if they say the same.
        remedy: The sentence that tells the user how to settle it.
    """
    first, *others = candidates
    shares_a_name = len(set(candidates)) < len(candidates)
    if shares_a_name or not all(_say_the_same(table[first], table[name], role) for name in others):
        raise InputError(
            f"{listed([repr(name) for name in candidates])} could each be the "
            f"{role.replace('_', ' ')}. {remedy}"
        )
    return first


def check_one_role(taken: Sequence[str]) -> None:
    """Refuse a column that is listed for two roles."""
    if twice := [name for name, count in Counter(taken).items() if count > 1]:
        raise InputError(f"the column {twice[0]!r} would play two roles. Give it one.")


def _say_the_same(column: pd.Series, other: pd.Series, role: str) -> bool:
    if role == "participant":  # Initials and numbers agree if they divide the rows alike.
        return bool((pd.factorize(column)[0] == pd.factorize(other)[0]).all())
    return column.equals(other)


def column_named(table: pd.DataFrame, name: object, place: str) -> str:
    """Return the column that a user names, in any letter case and with spaces for underscores.

    Args:
        table: The table to look in.
        name: What the user wrote.
        place: Where they wrote it, such as "`by`", for the message if there is no such column.
    """
    columns = [str(column) for column in table.columns]
    if str(name) in columns:
        return str(name)
    by_spelling = {column.casefold().replace(" ", "_"): column for column in columns}
    wanted = str(name).strip().casefold().replace(" ", "_")
    if wanted not in by_spelling:
        raise unknown("column", name, columns, place)
    return by_spelling[wanted]


def units_per_second(name: object) -> float:
    """Return 1,000 for "time_ms", and so on, for any name that matches `TIME` or `SENSOR_TIME`."""
    return _UNITS_PER_SECOND[_TIME_STEM.sub("", normal_name(name))]


def holds_numbers(column: pd.Series) -> bool:
    """Return whether a column is meant to hold numbers, as one is that holds nothing at all.

    A majority is enough, so that a typing error is reported with its line and does not make the
    whole column pass for labels.
    """
    if pd.api.types.is_numeric_dtype(column):
        return True
    cells = column.dropna().head(_JUDGED_CELLS)
    return (
        cells.empty or sum(is_meant_as_number(str(cell).strip()) for cell in cells) > len(cells) / 2
    )


def as_text(label: object) -> str:
    """Return a participant's or a group's label as text; 101.0 is 101."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def folded_name(label: object, *, loosely: bool = False) -> str:
    """Return one spelling for the ways of typing a participant's name, such as P01 and p01.

    Args:
        label: The name. It does not matter whether an accent is a character of its own.
        loosely: Also overlook a final full stop and variant characters, such as full-width digits.
            That suits a reader which would notice if two people were merged.
    """
    folded = unicodedata.normalize("NFKC" if loosely else "NFC", as_text(label)).casefold()
    return folded.rstrip(".") if loosely else folded
