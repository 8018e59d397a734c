"""What is compared: groups of people, conditions within each person, or both, with covariates."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from motorlearn.adaptation.grouping import MAX_GROUPS, check_group_sizes, levels_of_rows
from motorlearn.adaptation.inference.columns import (
    MAX_CONDITIONS,
    changes_within,
    compared_conditions,
)
from motorlearn.adaptation.likelihood.coordinates import Coordinates
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import find
from motorlearn.core.space import Space

Factors: TypeAlias = Mapping[str, tuple[str, ...]]
"""The levels of some categorical columns, by column. Their combinations are numbered in order."""
Term: TypeAlias = tuple[str, ...]
"""The columns of one term of a formula: none for the intercept, and several for an interaction."""
Cell: TypeAlias = tuple[int, int]
"""A group and a condition."""
Places: TypeAlias = tuple[tuple[int, int], ...]
"""The group and the axis of each estimate in a difference, in the order of `Comparison.cells`."""


class Comparison(NamedTuple):
    """A difference between two cells, or a difference of two such differences.

    Attributes:
        name: Its `group` in parameters.csv.
        pairs: The earlier and the later level of each column in which its cells differ.
        where: The level of each other column that matters.
        cells: Two or four. The comparison is the second half minus the first. See `difference`.
    """

    name: str
    pairs: Mapping[str, tuple[int, int]]
    where: Mapping[str, int]
    cells: tuple[Cell, ...]


@dataclass(frozen=True, eq=False)
class Design:
    """Who and what is compared. `by` gives one column of categories, and formulas any number.

    Attributes:
        groups: The number of each person's group. Without groups, everyone is in group 0.
        between: The columns whose combinations are the groups.
        conditions: The number of each row's condition, if any column changes within a person.
        within: The columns whose combinations are the conditions that are compared.
        uncompared: The names of further conditions, which are fitted but not compared. These have
            no perturbation, like the baseline and washout round two exposures. They need values of
            their own only so as not to distort those of the exposures.
        differ: The parameters that have a value for each condition.
        covariates: Each person's number in each numeric column.
        terms: The terms of each parameter that has a formula. Without any formulas, all parameters
            are fitted for each group.
    """

    groups: Integers
    between: Factors = field(default_factory=dict)
    conditions: Integers | None = None
    within: Factors = field(default_factory=dict)
    uncompared: tuple[str, ...] = ()
    differ: tuple[str, ...] = ()
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    terms: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)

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
            return cls(one_group)

        levels, codes = levels_of_rows(data, by, "`by`")
        within_people = changes_within(data, codes).any()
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
            conditions, within, uncompared = compared_conditions(data, {by: (levels, codes)})
            return cls(one_group, {}, conditions, within, uncompared, tuple(differ))
        if differ:
            raise InputError(
                f"{by!r} never changes within a person, so every parameter is fitted for each "
                "group. Leave out `differ`."
            )
        return cls(codes[data.stretches[:, 0]], {by: levels})

    @property
    def factors(self) -> Factors:
        """All categorical columns: first those of groups, and then those of conditions."""
        return {**self.between, **self.within}

    @property
    def group_count(self) -> int:
        """How many groups of people there are."""
        return prod(map(len, self.between.values()))

    @property
    def compared_count(self) -> int:
        """How many conditions there are before the uncompared ones. Without any, there is one."""
        return prod(map(len, self.within.values()))

    @cached_property
    def group_names(self) -> tuple[str, ...]:
        """The name of each group of people, which is "" if there is only one."""
        return tuple(map(", ".join, product(*map(self.labels, self.between))))

    @cached_property
    def condition_names(self) -> tuple[str, ...]:
        """The name of each condition, which is "" if there is only one."""
        return (*map(", ".join, product(*map(self.labels, self.within))), *self.uncompared)

    @cached_property
    def cells(self) -> dict[Cell, str]:
        """The name of each condition of each group."""
        return {
            (group, condition): ", ".join(filter(None, (group_name, condition_name)))
            for group, group_name in enumerate(self.group_names)
            for condition, condition_name in enumerate(self.condition_names)
        }

    def labels(self, column: str) -> tuple[str, ...]:
        """Return a column's levels, with its name wherever they could be taken for another's."""
        own = self.factors[column]
        others = {level for name in self.factors if name != column for level in self.factors[name]}
        if others and any(one in others or "," in one or not one[:1].isalpha() for one in own):
            return tuple(f"{column}={level}" for level in own)
        return own

    def levels_in(self, cell: Cell) -> dict[str, int]:
        """Return the number of each column's level in a cell whose condition is compared."""
        group, condition = cell
        sizes = [len(levels) for levels in self.factors.values()]
        numbers = np.unravel_index(group * self.compared_count + condition, sizes)
        return dict(zip(self.factors, map(int, numbers), strict=True))

    def comparisons(self, columns: Term, others: Collection[str]) -> Iterator[Comparison]:
        """Yield every difference in one or two columns, at each level of any others named."""
        numbers = {name: range(len(levels)) for name, levels in self.factors.items()}
        sizes = list(map(len, numbers.values()))
        held = [name for name in self.factors if name in others and name not in columns]

        def cell(levels: Sequence[int]) -> Cell:
            chosen = dict(zip((*columns, *held), levels, strict=True))
            number = np.ravel_multi_index([chosen.get(name, 0) for name in self.factors], sizes)
            return divmod(int(number), self.compared_count)

        for ends in product(*(combinations(numbers[name], 2) for name in columns)):
            pairs = dict(zip(columns, ends, strict=True))
            for rest in product(*(numbers[name] for name in held)):
                where = dict(zip(held, rest, strict=True))
                place = ", ".join(self.labels(name)[level] for name, level in where.items())
                name = " in ".join(filter(None, (self.difference_name(pairs), place)))
                cells = tuple(cell((*corner, *rest)) for corner in product(*ends))
                yield Comparison(name, pairs, where, cells)

    def difference_name(self, pairs: Mapping[str, tuple[int, int]]) -> str:
        """Name a difference, given the earlier and the later level of each of its columns."""
        names = []
        for column, (earlier, later) in pairs.items():
            labels = (self.labels(column)[level] for level in (later, earlier))
            names.append(" - ".join(f"({one})" if " - " in one else one for one in labels))
        return " x ".join(f"({name})" for name in names) if len(names) > 1 else "".join(names)

    def compared(self, coordinates: Coordinates) -> list[tuple[Comparison, str]]:
        """Return each difference that is reported, with its parameter's name."""
        free = {p.name: p for p in coordinates.space.declared if p.name in coordinates.axes_in(0)}

        def matter_to(name: str | None) -> set[str]:
            """A parameter that is a share of another depends on that one's columns too."""
            if name not in free:
                return set()
            return set().union(*self._terms_of(name), matter_to(free[name].at_most))

        found = []
        for columns in (*combinations(self.factors, 1), *combinations(self.factors, 2)):
            names = [name for name in free if set(columns) in map(set, self._terms_of(name))]
            rows = [(one, n) for n in names for one in self.comparisons(columns, matter_to(n))]
            found += sorted(rows, key=lambda row: tuple(row[0].pairs.values()))
        return found

    def differences(self, coordinates: Coordinates) -> dict[tuple[str, str], Places]:
        """Return where each difference's estimates lie, by its name and its parameter's."""
        axes = [coordinates.axes_in(number) for number in range(self.compared_count)]
        return {
            (one.name, name): tuple((group, axes[number][name]) for group, number in one.cells)
            for one, name in self.compared(coordinates)
        }

    def _terms_of(self, parameter: str) -> Sequence[Term]:
        if self.terms:
            return self.terms.get(parameter, ())
        return [tuple(self.factors)] if self.conditions is None or parameter in self.differ else []

    def check_group_sizes(self, option: str) -> None:
        """Refuse to compare groups if any is too small. `option` is what asked for them."""
        sizes = np.bincount(self.groups, minlength=self.group_count)
        check_group_sizes(self.group_names, sizes, option)

    def labelled(self, trials: pd.DataFrame, data: Trials) -> pd.DataFrame:
        """Add to trials.csv each row's group or its condition, or else both."""
        labelled = []
        if self.between:
            labelled.append((self.groups[data.person], self.group_names))
        if self.conditions is not None:
            labelled.append((self.conditions, self.condition_names))
        columns = {
            column: pd.Categorical.from_codes(codes, pd.Index(names))
            for column, (codes, names) in zip(("group", "condition"), labelled, strict=False)
        }
        return trials.assign(**columns)[["participant", *columns, *trials.columns[1:]]]


def difference(values: Sequence[Floats]) -> Floats:
    """Return the second of two values minus the first or, of four, (d - c) - (b - a)."""
    half = len(values) // 2
    return difference(values[half:]) - difference(values[:half]) if half else values[0]
