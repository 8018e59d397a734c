"""What the columns of `by` and of formulas hold: groups, conditions or numbers."""

from collections.abc import Mapping
from itertools import product
from typing import TypeAlias

import numpy as np
import pandas as pd

from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed

MAX_CONDITIONS = 6
"""A judgement. It is lower than for groups, because each adds axes to every person's fit."""

Coded: TypeAlias = tuple[tuple[str, ...], Integers]
"""A column's values in order of appearance, and each row's position among them."""


def changes_within(data: Trials, codes: Integers) -> Booleans:
    """Mark the people whose rows do not all have the same code."""
    return data.total(codes != codes[data.stretches[:, 0]][data.person]) > 0


def as_numbers(levels: tuple[str, ...]) -> Floats:
    """Return the number that each level is, or NaN where it is no finite number."""
    numbers = pd.to_numeric(pd.Series(levels), errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def compared_conditions(
    data: Trials, columns: Mapping[str, Coded]
) -> tuple[Integers, dict[str, tuple[str, ...]], tuple[str, ...]]:
    """Make conditions of the combinations of some columns that change within people.

    Those that have a perturbation are compared or, unless two of every column's levels do, all.

    Returns:
        Each row's condition; each column's levels, whose combinations are the conditions that are
        compared; and the names of the other conditions, which are numbered after them.
    """
    levels = [names for names, _ in columns.values()]
    rows = pd.MultiIndex.from_arrays([codes for _, codes in columns.values()])
    present = list(rows.unique())
    if len(present) > MAX_CONDITIONS:
        raise InputError(
            f"{listed(list(map(repr, columns)))} change within people, and make {len(present)} "
            f"conditions. The limit is {MAX_CONDITIONS}."
        )
    perturbed = rows[(data.table["perturbation"] != 0).to_numpy()]
    compared = [sorted(perturbed.unique(level)) for level in range(len(levels))]
    if min(map(len, compared)) < 2:
        compared = [list(range(len(names))) for names in levels]

    def name(combination: tuple[int, ...]) -> str:
        return ", ".join(names[code] for names, code in zip(levels, combination, strict=True))

    crossed = list(product(*compared))
    if empty := [repr(name(combination)) for combination in crossed if combination not in present]:
        raise InputError(
            f"Crossing {listed(list(map(repr, columns)))} needs trials in every combination, but "
            f"there are none in {listed(empty, 4)}. Make one column that names the conditions."
        )
    others = [combination for combination in present if combination not in crossed]
    conditions = pd.MultiIndex.from_tuples([*crossed, *others]).get_indexer(rows)
    within = {
        column: tuple(names[code] for code in codes)
        for column, names, codes in zip(columns, levels, compared, strict=True)
    }
    return conditions.astype(np.int64), within, tuple(map(name, others))
