"""The labels in a column, and choosing rows by them, as in `drop='phase=practice'`."""

import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import unknown
from motorlearn.core.parsing import names, span
from motorlearn.io.cells import distinct_texts
from motorlearn.io.columns import as_text, normal_name

EMPTY = "empty"
"""The label of an empty cell, as in `codes='empty=0'`."""

_COLUMN_AND_VALUES = re.compile(r"(.+)=([^=()\[\]]+)")
"""The brackets tell this from a column's own name, such as "clamp (1=yes)"."""


_SIGN_OR_POINT = re.compile(r"([+-](?=\d|$)|(?<=\d)[\W_](?=\d))")
"""Punctuation that tells labels apart: rot+30 from rot-30, A+ from A-, and x1.5 from x15."""


def labels_of(column: pd.Series) -> tuple[Integers, list[str]]:
    """Return each cell's position in a list of the column's labels, and that list.

    The last label is always `EMPTY`, so an array with an answer for each label can be indexed by
    the positions to give one for each cell.
    """
    positions, texts = distinct_texts(column)
    return positions, [*map(label_of, texts), EMPTY]


def label_of(value: object) -> str:
    """Return one spelling for 360, 360.0 and "360", and for "No FB" and "no_fb"."""
    text = unicodedata.normalize("NFKC", str(value)).strip().replace("−", "-")
    if "_" not in text:  # Python would read 1_1 as 11.
        with suppress(ValueError):  # A long code has more digits than a float.
            return str(int(text)) if text.isdecimal() else as_text(float(text))
    parts = _SIGN_OR_POINT.split(text)
    parts[::2] = map(normal_name, parts[::2])
    label = "".join(parts)
    return label if label.strip("-") else EMPTY  # People type dashes for nothing.


class Mark(NamedTuple):
    """A column, and the values in it that mark some rows."""

    column: str
    values: list[str]

    @classmethod
    def parse(cls, given: object) -> "Mark | None":
        """Return the mark that is written as COLUMN=VALUE,VALUE, or None for any other text."""
        match = _COLUMN_AND_VALUES.fullmatch(str(given))
        return cls(match[1], names(match[2])) if match else None

    def __str__(self) -> str:
        return f"{self.column} is {' or '.join(self.values)}"


def is_marked(column: pd.Series, values: list[str], option: str) -> Booleans:
    """Mark the cells that hold one of some values. Among numbers, FIRST:LAST is a range."""
    positions, labels = labels_of(column)
    marked = np.zeros(len(column), dtype=bool)
    for value in values:
        if ":" in value and pd.api.types.is_numeric_dtype(column):
            marked |= column.between(*span(f"`{option}`", value)).to_numpy(bool, na_value=False)
        elif label_of(value) in labels:
            marked |= np.equal(labels, label_of(value))[positions]
        else:
            raise unknown(f"value of {column.name!r}", value, labels[:-1], f"`{option}`")
    return marked
