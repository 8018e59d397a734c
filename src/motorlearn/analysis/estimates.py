"""Estimates as the rows of parameters.csv: the notes on them, and how they read in a sentence."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from motorlearn.core.parameters import Parameter

PARAMETER_COLUMNS = (
    *("level", "group", "participant", "model", "parameter"),
    *("estimate", "lower", "upper", "note"),
)

FIXED = "fixed"
UNDETERMINED = "not determined"
ON_LOWER_BOUND = "on its lower bound"
ON_UPPER_BOUND = "on its upper bound"
RANGE_ONLY = "range of good fits"
COMMON = "the same in every condition"
EXCLUDES_ZERO = "excludes zero"
MODEL_FAILS = "the model fails its check"
CONTRAST_FAILS = "the difference fails its check"

WIDEST_RATIO = 10
"""A parameter on a log scale is determined if it is known to within an order of magnitude."""
WIDEST_SHARE = 0.4
"""Any other is if its interval is at most this share of its range. With no data it would be 0.9."""
_WHOLE_RANGE = 0.8
"""An interval over this share of a range, however short the range, only repeats the bounds."""


def is_undetermined(parameter: Parameter, lower: float, upper: float) -> bool:
    """Return whether an interval is too wide to say much about a parameter."""
    low, high = parameter.range
    if parameter.scale != "log":
        return upper - lower > WIDEST_SHARE * (high - low)
    return upper > lower * min(WIDEST_RATIO, math.pow(high / low, _WHOLE_RANGE))


def bound_note(position: float, tolerance: float) -> str:
    """Return the note for an estimate at an end of its range, and otherwise "".

    Args:
        position: Where it lies in the range, from 0 to 1.
        tolerance: How near to an end the search that found it would come.
    """
    if position < tolerance:
        return ON_LOWER_BOUND
    return ON_UPPER_BOUND if position > 1 - tolerance else ""


def difference_note(lower: float, upper: float) -> str:
    """Return the note for a difference with this interval."""
    return EXCLUDES_ZERO if lower > 0 or upper < 0 else ""


def joined(notes: Iterable[str]) -> str:
    """Return the cell of `note` that holds these notes, without the empty ones."""
    return "; ".join(filter(None, notes))


def noted(rows: pd.DataFrame, *notes: str) -> "pd.Series[bool]":
    """Mark the rows that carry any of these notes."""
    return rows["note"].str.contains("|".join(notes))


def distrusted(rows: pd.DataFrame, marked: "pd.Series[bool]", note: str) -> pd.DataFrame:
    """Give the marked estimates the note of a failed check, and withdraw any claim they make."""

    def renoted(notes: str) -> str:
        return joined([note, *(old for old in notes.split("; ") if old != EXCLUDES_ZERO)])

    marked = marked & ~noted(rows, FIXED)
    return rows.assign(note=rows["note"].mask(marked, rows.loc[marked, "note"].map(renoted)))


def with_interval(row: Any, figures: int = 2) -> str:
    """Return "0.21 [0.18, 0.25]" for a row with `estimate`, `lower` and `upper`.

    The digits are enough to show the interval's width to so many `figures`.
    """
    width = row.upper - row.lower
    if not width > 0:
        return f"{row.estimate:.4g}"
    digits = min(max(figures - 1 - math.floor(math.log10(width)), 0), 6)
    return f"{row.estimate:z.{digits}f} [{row.lower:z.{digits}f}, {row.upper:z.{digits}f}]"
