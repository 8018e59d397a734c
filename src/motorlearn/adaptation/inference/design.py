"""What `by` makes of the data: groups of people, or conditions within each person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from motorlearn.adaptation.trials import Trials, as_text, column_named
from motorlearn.core.arrays import Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import find
from motorlearn.core.space import Space

MAX_GROUPS, MAX_CONDITIONS = 20, 6


@dataclass(frozen=True, eq=False)
class Design:
    """The levels of a column: `groups` has one for each person, `conditions` for each trial."""

    levels: tuple[str, ...]
    groups: Integers
    conditions: Integers | None = None
    differ: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Trials, space: Space, by: str | None, differ: Sequence[str]) -> "Design":
        """Find whether the column changes within people, and check `differ` against that."""
        everyone = np.zeros(len(data.stretches), dtype=np.int64)
        for name in differ:
            if find(space.declared, name).name in space.fixed:
                raise InputError(f"{name} is fixed, so it cannot differ. Choose one.")
        if by is None:
            if differ:
                raise InputError("`differ` needs `by`, the column that names the conditions.")
            return cls(("",), everyone)
        codes, values = pd.factorize(data.table[column_named(data.table, by, "`by`")])
        labelled = pd.Series(codes).where(codes >= 0)
        filled = labelled.groupby(data.person).ffill().groupby(data.person).bfill().to_numpy()
        if np.isnan(filled).any():
            who = data.participants[data.person[np.isnan(filled).argmax()]]
            raise InputError(f"{who} has no value in {by!r}. Fill it in, or use `exclude`.")
        codes, levels = filled.astype(np.int64), tuple(map(as_text, values))
        groups = codes[data.stretches[:, 0]]
        within = bool((codes != groups[data.person]).any())
        limit = MAX_CONDITIONS if within else MAX_GROUPS
        if not 2 <= len(levels) <= limit:
            raise InputError(
                f"`by` needs a column with 2 to {limit} different values; {by!r} has "
                f"{len(levels):,}."
            )
        if within and not differ:
            raise InputError(
                f"{by!r} changes within a person. Name the parameters that change with it, with "
                f"`differ` (of {', '.join(p.name for p in space.free)})."
            )
        if differ and not within:
            raise InputError(
                f"{by!r} never changes within a person, so every parameter is fitted for each "
                "group. Leave out `differ`."
            )
        return cls(levels, everyone, codes, tuple(differ)) if within else cls(levels, groups)

    def of_trials(self, data: Trials) -> "pd.Series[str]":
        """Return each trial's level."""
        codes = self.groups[data.person] if self.conditions is None else self.conditions
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(self.levels)))
