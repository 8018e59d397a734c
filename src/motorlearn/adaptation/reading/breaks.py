"""Breaks that a file flags on the trial after them, or gives as the time between two trials."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import GAP
from motorlearn.adaptation.reading.codes import read_flags
from motorlearn.adaptation.reading.notes import LINE, SKIPPED, Notes
from motorlearn.core.errors import InputError
from motorlearn.io.columns import matching_columns, normal_name
from motorlearn.io.tables import numbers

_TIMES = ("gap_before", "gap_after", "trial_time")
SECONDS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60}
"""How many seconds each `gap_unit` has."""

# A gap is a break if it exceeds the person's median gap in both of these ways. They are judgements,
# between taking a slow trial for a break and missing a short rest.
_SECONDS_LONGER = 10
_TIMES_AS_LONG = 3
_LONGEST_USUAL_GAP = 120
"""Seconds. A longer time between most trials is more likely to be in milliseconds."""
_LEAST_RANGE = 2
"""The longest gap must be so many times the short ones. It is a judgement too."""


def with_breaks(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Add any times between trials, and the breaks that they or `break_before` give."""
    given = [role for role in _TIMES if role in options]
    if len(given) > 1:
        raise InputError(f"give the time between trials once: `{given[0]}` or `{given[1]}`.")
    if "gap_unit" in options and not given:
        raise InputError("`gap_unit` is the unit of `gap_before`, `gap_after` or `trial_time`.")
    if "breaks" in options and "schedule" in options:
        raise InputError("`schedule` replaces the column of `breaks`. Put the breaks in it.")
    follows = table["break_follows"] > 0
    for name in notes.roles.get("break_before", []):
        is_flagged = read_flags(table.set_axis(table[LINE]), name, "break_before")
        follows |= _of_next_trial(~table[SKIPPED] & is_flagged, table) == 1
        notes.used.add(name)
    columns = {role: notes.roles.get(role, []) for role in given}
    for role, names in (
        columns or {"gap_after": matching_columns(table.columns, [normal_name(GAP)])}
    ).items():
        for name in names:
            unit = options.get("gap_unit", "seconds")
            gaps = _seconds_to_next_trial(table, name, role, unit)
            if "gap_unit" not in options and gaps.median() > _LONGEST_USUAL_GAP:
                raise InputError(
                    f"by {name!r}, trials are usually {gaps.median():,.0f} seconds apart. Say the "
                    "unit, with `gap_unit='milliseconds'` or `gap_unit='seconds'`."
                )
            _check_gaps_vary(gaps, name, unit)
            follows |= is_long(gaps, _usual(gaps, table))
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
    if role == "trial_time":
        times = _of_next_trial(times, table) - times
    if (times < 0).any():
        raise InputError(
            f"line {table.loc[times < 0, LINE].iloc[0]} gives a negative time between trials in "
            f"{name!r}. Correct it, or empty the cell."
        )
    if times.isna().mean() > 0.5 and role != "trial_time":  # The lab wrote down only the rests.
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


def _check_gaps_vary(gaps: pd.Series, name: str, unit: str) -> None:
    """Refuse times that could not tell forgetting by time from forgetting by trial."""
    if gaps.max() < _SECONDS_LONGER:
        remedy = "If they are minutes, add `gap_unit='minutes'`. " if unit == "seconds" else ""
        raise InputError(
            f"no time in {name!r} is long enough for a break; the longest is {gaps.max():.3g} "
            f"seconds. {remedy}If there were no breaks, leave the column out with `ignore`."
        )
    if gaps.max() < _LEAST_RANGE * gaps.quantile(0.1):
        raise InputError(
            f"the times in {name!r} are nearly all the same, so forgetting by time cannot be told "
            "from retention. Leave the column out with `ignore`."
        )
