"""What `by` makes of the data: groups of people, or conditions within each person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import find
from motorlearn.core.space import Space
from motorlearn.io.columns import as_text, column_named

# A column with more values is probably a measurement. Conditions have the lower limit because each
# adds axes to every person's fit. Both are judgements.
MAX_GROUPS = 20
MAX_CONDITIONS = 6


@dataclass(frozen=True, eq=False)
class Design:
    """What is compared: the levels of one column, which are either groups or conditions.

    Attributes:
        levels: The column's values, in order of appearance. Without a column there is one, "".
        groups: The number of each person's group. With conditions, everyone is in group 0.
        conditions: The number of each row's condition, if the column changes within a person.
        differ: The parameters that have a value for each condition.
    """

    levels: tuple[str, ...]
    groups: Integers
    conditions: Integers | None = None
    differ: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Trials, space: Space, by: str | None, differ: Sequence[str]) -> "Design":
        """Find whether the column `by` changes within people, and check `differ` against that."""
        for name in differ:
            if find(space.declared, name).name in space.fixed:
                raise InputError(f"{name} is fixed, so it cannot differ. Choose one.")
        one_group = np.zeros(len(data.stretches), dtype=np.int64)
        if by is None:
            if differ:
                raise InputError("`differ` needs `by`, the column that names the conditions.")
            return cls(("",), one_group)

        levels, codes = _levels_of_rows(data, by)
        first_codes = codes[data.stretches[:, 0]]
        within_people = bool((codes != first_codes[data.person]).any())
        limit = MAX_CONDITIONS if within_people else MAX_GROUPS
        if not 2 <= len(levels) <= limit:
            raise InputError(
                f"`by` needs a column with 2 to {limit} different values; {by!r} has "
                f"{len(levels):,}."
            )
        if within_people:
            if not differ:
                raise InputError(
                    f"{by!r} changes within a person. Name the parameters that change with it, "
                    f"with `differ` (of {', '.join(p.name for p in space.free)})."
                )
            return cls(levels, one_group, conditions=codes, differ=tuple(differ))
        if differ:
            raise InputError(
                f"{by!r} never changes within a person, so every parameter is fitted for each "
                "group. Leave out `differ`."
            )
        return cls(levels, groups=first_codes)

    @property
    def group_count(self) -> int:
        """How many groups of people there are."""
        return int(self.groups.max()) + 1

    def level_of_each_trial(self, data: Trials) -> "pd.Series[str]":
        """Return the name of each row's group or condition."""
        codes = self.groups[data.person] if self.conditions is None else self.conditions
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(self.levels)))


def _levels_of_rows(data: Trials, by: str) -> tuple[tuple[str, ...], Integers]:
    """Return a column's values, and each row's position among them.

    An empty cell takes the person's last value before it, or failing that their first.
    """
    codes, values = pd.factorize(data.table[column_named(data.table, by, "`by`")])
    known = pd.Series(codes).where(codes >= 0)
    filled = known.groupby(data.person).ffill().groupby(data.person).bfill().to_numpy()
    if np.isnan(filled).any():
        who = data.participants[data.person[np.isnan(filled).argmax()]]
        raise InputError(f"{who} has no value in {by!r}. Fill it in, or use `exclude`.")
    return tuple(map(as_text, values)), filled.astype(np.int64)
