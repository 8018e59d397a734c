"""Breaks that a file flags on the trial after them, or gives as the time between two trials."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.codes import read_flags
from motorlearn.adaptation.reading.notes import LINE, SKIPPED, Notes
from motorlearn.core.errors import InputError
from motorlearn.io.tables import numbers

GAP = "gap_after"
"""The column that gains the seconds from each trial to the next, for models to read."""
SECONDS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60}
"""How many seconds each `gap_unit` has."""

# A gap is a break if it exceeds the person's median gap in both of these ways. They are judgements,
# between taking a slow trial for a break and missing a short rest.
_SECONDS_LONGER = 10
_TIMES_AS_LONG = 3


def with_breaks(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Add the breaks of `break_before`, `gap_before` and `gap_after` to those of the schedule."""
    if "gap_before" in options and "gap_after" in options:
        raise InputError("give the time between trials once: `gap_before` or `gap_after`.")
    if "gap_unit" in options and "gap_before" not in options and "gap_after" not in options:
        raise InputError("`gap_unit` is the unit of `gap_before` or `gap_after`. Give one of them.")
    if "breaks" in options and "schedule" in options:
        raise InputError("`schedule` replaces the column of `breaks`. Put the breaks in it.")
    follows = table["break_follows"] > 0
    for name in notes.roles.get("break_before", []):
        is_flagged = read_flags(table.set_axis(table[LINE]), name, "break_before")
        follows |= _of_next_trial(~table[SKIPPED] & is_flagged, table) == 1
        notes.used.add(name)
    for role in ("gap_before", "gap_after"):
        for name in notes.roles.get(role, []):
            unit = options.get("gap_unit", "seconds")
            gaps = _seconds_to_next_trial(table, name, role, unit)
            follows |= _is_break(gaps, table, name, unit)
            table = table.assign(**{GAP: gaps})
            notes.reading[role.replace("_", " ")] = (
                f"column {name}, in {unit}; a break is {_TIMES_AS_LONG} times the person's median "
                f"or more, and at least {_SECONDS_LONGER} s longer"
            )
            notes.used |= {name, GAP}
    return table.assign(break_follows=follows.astype(np.int8))


def _of_next_trial(values: pd.Series, table: pd.DataFrame) -> pd.Series:
    """Move values one trial back. Each person's last trial gets NaN."""
    return values.astype(float).groupby(table["participant"], observed=True).shift(-1)


def _seconds_to_next_trial(table: pd.DataFrame, name: str, role: str, unit: str) -> pd.Series:
    """Return the gap after each trial. One that is missing is the person's median."""
    times = pd.Series(numbers(table.set_axis(table[LINE]), name, f"`{role}`"), table.index)
    if (times < 0).any():
        raise InputError(
            f"line {table.loc[times < 0, LINE].iloc[0]} has a negative time in {name!r}. Correct "
            "it, or empty the cell."
        )
    if times.isna().mean() > 0.5:  # The lab wrote down only the rests.
        times = times.fillna(0)
    gaps = times.mask(table[SKIPPED]) * SECONDS[unit]
    if role == "gap_before":
        gaps = _of_next_trial(gaps, table)
    return gaps.fillna(_usual(gaps, table)).fillna(0)


def _usual(gaps: pd.Series, table: pd.DataFrame) -> pd.Series:
    return gaps.groupby(table["participant"], observed=True).transform("median")


def is_long(gaps: pd.Series, usual: pd.Series | float) -> pd.Series:
    """Mark the gaps, in seconds, that count as breaks beside the usual one."""
    return (gaps >= usual + _SECONDS_LONGER) & (gaps >= _TIMES_AS_LONG * usual)


def _is_break(gaps: pd.Series, table: pd.DataFrame, name: str, unit: str) -> pd.Series:
    is_break = is_long(gaps, _usual(gaps, table))
    if not is_break.any():
        remedy = "If they are minutes, add `gap_unit='minutes'`. " if unit == "seconds" else ""
        raise InputError(
            f"no time in {name!r} is long enough for a break; the longest is {gaps.max():.3g} "
            f"seconds. {remedy}If there were no breaks, leave the column out with `ignore`."
        )
    return is_break
