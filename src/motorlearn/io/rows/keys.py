"""What tells one row from another: its participant, its trial and, if need be, its block."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.io.cells import distinct_texts, parse_numbers
from motorlearn.io.columns import (
    ANGLE_UNIT,
    BLOCK,
    LAST_RESORT_PARTICIPANT,
    LIKELY_PARTICIPANT,
    LIKELY_TRIAL,
    as_text,
    column_named,
    folded_name,
    matching_columns,
    only_column,
)

_PATTERNS = {
    "participant": (LIKELY_PARTICIPANT, LAST_RESORT_PARTICIPANT),
    "trial": (LIKELY_TRIAL,),
    "block": (BLOCK,),
}


class Keys(NamedTuple):
    """The keys of a table's rows.

    Attributes:
        person: Each row's participant.
        trial: Each row's trial as the file numbers it, or None if only the rows' order does.
        columns: The columns for the roles "participant", "trial" and "block". Any may be none.
    """

    person: "pd.Categorical[str]"
    trial: Floats | None
    columns: Mapping[str, list[str]]

    @property
    def trial_or_order(self) -> Floats:
        """Each row's trial as the file numbers it, or else its place among the person's rows."""
        return self.counted(np.ones(len(self.person), bool)) if self.trial is None else self.trial

    def counted(self, is_counted: Booleans) -> Floats:
        """Number some of each person's rows from 1, in their order. The others get NaN."""
        so_far = pd.Series(is_counted).groupby(self.person.codes).cumsum().to_numpy(float)
        return np.where(is_counted, so_far, np.nan)


def key_columns(table: pd.DataFrame, role: str, given: object = None) -> list[str]:
    """Return the columns that an option names for one of the keys, or else those so named."""
    if given is not None:
        wanted = [given] if isinstance(given, str) and given in table else names(given)
        return [column_named(table, name, f"`{role}`") for name in wanted]
    candidates = matching_columns(table.columns, _PATTERNS[role], ANGLE_UNIT)
    if role == "block" or len(candidates) < 2:
        return candidates
    if role == "trial":  # Of a count within each block and one through all, the second says more.
        return [max(candidates, key=lambda name: table[name].nunique())]
    return [only_column(table, role, candidates, f"Choose one with `{role}`.")]


def trial_numbers(column: pd.Series) -> Floats:
    """Return trial numbers, with NaN for labels such as "P1", which practice may have."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    positions, texts = distinct_texts(column)
    return np.append(parse_numbers(texts, "."), np.nan)[positions]


def is_trial_number(trial: Floats) -> Booleans:
    """Mark the whole numbers from 0 that are too small to be a time stamp or a code."""
    return np.asarray((trial >= 0) & (trial < 1e9) & (trial == np.floor(trial)))


def is_repeat(person: Integers, trial: np.ndarray) -> Booleans:
    """Mark the rows whose person and trial an earlier row has too."""
    return pd.DataFrame({"person": person, "trial": trial}).duplicated().to_numpy()


def participants(table: pd.DataFrame, columns: list[str]) -> "pd.Categorical[str]":
    """Return each row's participant, under the first spelling of their name."""
    cells = table[columns]
    if cells.isna().any(axis=None):
        cells = _names_filled_down(cells)
    spelling_of_row = cells.groupby(columns, sort=False, observed=True).ngroup().to_numpy()
    _, first_rows = np.unique(spelling_of_row, return_index=True)
    spellings = pd.Series(
        [_one_name(row) for row in cells.iloc[first_rows].itertuples(index=False)]
    )
    folded = spellings.map(folded_name)
    person_of_spelling, _ = pd.factorize(folded)
    people = pd.Index(spellings[~folded.duplicated()])
    return pd.Categorical.from_codes(person_of_spelling[spelling_of_row], people)


def on_every_row(label: str, rows: int) -> "pd.Categorical[str]":
    """Return a column that holds one label throughout, such as a file's name."""
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([label]))


def _names_filled_down(cells: pd.DataFrame) -> pd.DataFrame:
    """Carry on a name that stands only on a person's first row."""
    filled = cells.ffill()
    # Where names stand on most rows, a gap between two people belongs to neither for certain.
    is_between_people = (filled != cells.bfill()) & (cells.count() > len(cells) / 2)
    is_nameless = (filled.isna() | is_between_people).any(axis=1)
    if is_nameless.any():
        raise InputError(
            f"line {is_nameless.idxmax()} names no participant in {cells.columns[-1]!r}. Fill it "
            "in; a name such as NA counts as empty."
        )
    return filled


def _one_name(parts: Sequence[object]) -> str:
    """Join the cells that name a person, with single spaces whatever was typed."""
    words = " ".join(as_text(part) for part in parts).split()
    return unicodedata.normalize("NFC", " ".join(words))
