"""A column of labels, which sorts people into groups or their trials into conditions or phases."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import counted, listed
from motorlearn.io.columns import as_text, column_named

MAX_GROUPS = 20
"""A column with more values is probably a measurement. It is a judgement."""
FEWEST_IN_A_GROUP = 3
"""Fewer people say next to nothing about how much their group's members differ."""


def levels_of_rows(data: Trials, column: str, option: str) -> tuple[tuple[str, ...], Integers]:
    """Return a column's values in order of appearance, and each row's position among them.

    An empty cell takes the person's last value before it, or failing that their first. Spaces
    round a value do not count.

    Args:
        data: People's trials.
        column: What the user calls the column.
        option: The option that names it, for messages.
    """
    codes, values = pd.factorize(data.table[column_named(data.table, column, option)])
    merged, names = pd.factorize(pd.Series([as_text(value).strip() or None for value in values]))
    _check_spelling(list(names), column)
    codes = np.append(merged, -1)[codes]  # An empty cell's code is -1, and stays so.
    known = pd.Series(codes).where(codes >= 0)
    filled = known.groupby(data.person).ffill().groupby(data.person).bfill().to_numpy()
    if np.isnan(filled).any():
        who = data.participants[data.person[np.isnan(filled).argmax()]]
        raise InputError(f"{who} has no value in {column!r}. Fill it in, or use `exclude`.")
    return tuple(names), filled.astype(np.int64)


def _check_spelling(names: Sequence[str], column: str) -> None:
    """Refuse labels such as Old and old, which may be one group or, as with genotypes, two."""
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f"{column!r} has both {first!r} and {name!r}. Spell them alike if they are the "
                "same, and otherwise let them differ in more than letter case."
            )


def check_group_sizes(names: Sequence[str], sizes: Integers, option: str = "`by`") -> None:
    """Refuse to compare groups if any is too small."""
    small = [
        f"{name!r} ({counted(size, 'participant')})"
        for name, size in zip(names, sizes, strict=True)
        if size < FEWEST_IN_A_GROUP
    ]
    if small and len(names) > 1:
        raise InputError(
            f"{option} compares groups of at least {FEWEST_IN_A_GROUP} people, which rules out "
            f"{listed(small, 4)}. Merge values into larger groups, or choose among them with "
            "`only`."
        )
