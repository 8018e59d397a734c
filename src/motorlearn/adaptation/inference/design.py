"""What `by` makes of the data: groups of people, or conditions within each person."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import find
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed
from motorlearn.io.columns import as_text, column_named

# A column with more values is probably a measurement. Conditions have the lower limit because each
# adds axes to every person's fit. Both are judgements.
MAX_GROUPS = 20
MAX_CONDITIONS = 6
FEWEST_IN_A_GROUP = 3
"""Fewer people say next to nothing about how much their group's members differ."""


@dataclass(frozen=True, eq=False)
class Design:
    """What is compared: the levels of one column, which are either groups or conditions.

    Attributes:
        levels: The column's values, in order of appearance, but with any uncompared ones last.
            Without a column there is one, "".
        groups: The number of each person's group. With conditions, everyone is in group 0.
        conditions: The number of each row's condition, if the column changes within a person.
        differ: The parameters that have a value for each condition.
        uncompared: How many conditions are fitted but not compared. These have no perturbation,
            like the baseline and washout round two exposures. They need values of their own only
            so as not to distort those of the exposures.
    """

    levels: tuple[str, ...]
    groups: Integers
    conditions: Integers | None = None
    differ: tuple[str, ...] = ()
    uncompared: int = 0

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
            is_compared = _compared_conditions(data, codes)
            order = np.argsort(~is_compared, kind="stable")
            return cls(
                tuple(levels[number] for number in order),
                one_group,
                conditions=np.argsort(order)[codes],
                differ=tuple(differ),
                uncompared=int((~is_compared).sum()),
            )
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

    @property
    def group_names(self) -> tuple[str, ...]:
        """The name of each group of people, which is "" if there is only one."""
        return self.levels if self.conditions is None else ("",)

    @property
    def pairs(self) -> dict[str, tuple[int, int]]:
        """The earlier and the later level of each difference, by its name in parameters.csv."""
        compared = range(len(self.levels) - self.uncompared)
        return {
            f"{self.levels[later]} - {self.levels[earlier]}": (earlier, later)
            for earlier, later in combinations(compared, 2)
        }

    def check_group_sizes(self) -> None:
        """Refuse to compare groups if any is too small."""
        sizes = np.bincount(self.groups)
        small = [
            f"{name!r} ({counted(size, 'participant')})"
            for name, size in zip(self.group_names, sizes, strict=True)
            if size < FEWEST_IN_A_GROUP
        ]
        if small and self.group_count > 1:
            raise InputError(
                f"`by` compares groups of at least {FEWEST_IN_A_GROUP} people, which rules out "
                f"{listed(small, 4)}. Merge values into larger groups, or choose among them with "
                "`only`."
            )

    def level_of_each_trial(self, data: Trials) -> "pd.Series[str]":
        """Return the name of each row's group or condition."""
        codes = self.groups[data.person] if self.conditions is None else self.conditions
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(self.levels)))


def _compared_conditions(data: Trials, conditions: Integers) -> Booleans:
    """Mark the conditions that have a perturbation or, unless two do, all of them."""
    perturbed_trials = np.bincount(conditions, data.table["perturbation"] != 0)
    is_perturbed = perturbed_trials > 0
    return is_perturbed if is_perturbed.sum() >= 2 else np.ones_like(is_perturbed)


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
