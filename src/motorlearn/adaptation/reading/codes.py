"""The labels, flags and codes that labs put in their cells, and what `codes` says they mean."""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.reading.notes import Notes
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import values
from motorlearn.io.columns import as_text
from motorlearn.io.labels import EMPTY, label_of, labels_of

Codes: TypeAlias = dict[str, str]
"""What each label means: a kind of feedback, a perturbation's size as text, or `ABOVE`."""

ABOVE = "above"
"""What `EMPTY` means where a perturbation is written once a block, as merged cells are exported."""
YES = ("1", "true", "yes", "y", "t", "on", "wahr")
NO = ("0", "false", "no", "n", "f", "off", "falsch")
FLAG_LABELS = (*YES, *NO, EMPTY)
"""All that a column of flags may hold. "Wahr" and "falsch" are how German Excel saves them."""

_SIZE = re.compile(r"[+-]?\d{0,9}\.?\d{1,20}(e-\d+)?")
"""A perturbation in `codes`. Its digits are limited, so that it is finite."""

_PLACEHOLDERS = (99, 999, 9999, 99999)
"""What labs write, with either sign, for a missing response or a special kind of trial."""
_PLACEHOLDER_RATIO = 2
"""Such a number must be this many times all others, since 99 may be a true angle. A judgement."""


def read_codes(options: ReadOptions, notes: Notes) -> Codes:
    """Return what the option `codes` says, with its labels spelled as `labels_of` spells them."""
    codes = {}
    for value, meaning in values("`codes`", options.get("codes")).items():
        word = as_text(meaning).strip().casefold()
        words = [*FEEDBACK, ABOVE] if label_of(value) == EMPTY else FEEDBACK
        if word not in words and not _SIZE.fullmatch(word):
            raise unknown("meaning", meaning, [*words, "a number"], "`codes`")
        codes[label_of(value)] = word
    if codes:
        notes.reading["codes"] = ", ".join(f"{label} is {word}" for label, word in codes.items())
    return codes


def read_flags(table: pd.DataFrame, name: str, role: str) -> Booleans:
    """Return a column of yes and no, in which an empty cell is no. `role` is for the message."""
    positions, labels = labels_of(table[name])
    is_wrong = ~np.isin(labels, FLAG_LABELS)[positions]
    if is_wrong.any():
        cell = as_text(table[name][is_wrong].iloc[0])
        raise InputError(
            f"line {table.index[is_wrong][0]} has {cell!r:.60} in {name!r}, where 0 or 1 is "
            f"expected. Name another column with `{role}`, or leave the column out with `ignore`."
        )
    return np.isin(labels, YES)[positions]


def is_placeholder(numbers: Floats) -> Booleans:
    """Mark values such as 999, where they are far larger than all the others."""
    sizes = np.abs(np.nan_to_num(numbers))
    is_all_nines = np.isin(sizes, _PLACEHOLDERS)
    largest_other = sizes[~is_all_nines].max(initial=0)
    marked: Booleans = is_all_nines & (sizes > _PLACEHOLDER_RATIO * largest_other)
    return marked
