"""The design that some formulas ask for, and the reasons for which the data cannot give it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import prod

import numpy as np

from motorlearn.adaptation.grouping import FEWEST_IN_A_GROUP, MAX_GROUPS, levels_of_rows
from motorlearn.adaptation.inference.columns import (
    MAX_CONDITIONS,
    Coded,
    as_numbers,
    changes_within,
    compared_conditions,
)
from motorlearn.adaptation.inference.design import Design, Term
from motorlearn.adaptation.inference.estimates import FEWEST_POOLED
from motorlearn.adaptation.inference.terms import (
    between_people,
    coefficient_count,
    expanded,
    people_matrix,
)
from motorlearn.adaptation.likelihood.coordinates import Coordinates
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.core import parsing
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.formulas import Formula
from motorlearn.core.parameters import find
from motorlearn.core.words import counted, listed, who
from motorlearn.io.columns import column_named

MAX_COEFFICIENTS = 150
"""A judgement. Every sweep of the sampler solves for them all."""
_LARGEST_COVARIATE = 1e30
"""Four such numbers can be crossed, and the product squared, without overflow."""
_FEW_VALUES = 8
"""A judgement. So few different numbers may be codes for groups, even if some are rare."""
_LEAST_INDEPENDENCE = 0.01
"""A judgement too. Two covariates fall below it if their correlation is over 0.9998."""


def design_of_formulas(
    data: Trials, coordinates: Coordinates, formulas: Sequence[Formula], options: FitOptions
) -> Design:
    """Read the formulas' columns, and check that the data can tell all their terms apart.

    Args:
        data: People's trials.
        coordinates: The parameters that the fit would have without a formula.
        formulas: One or more.
        options: Those of `fit`, which may say how to take a column of numbers.
    """
    terms: dict[str, tuple[Term, ...]] = {}
    for formula in formulas:
        columns = [column_named(data.table, name, "`formula`") for name in formula.columns]
        own_terms = expanded(formula, columns)
        _check_interactions(own_terms)
        for parameter in _parameters(formula, coordinates):
            if parameter in terms:
                raise InputError(
                    f"`formula` is given twice for {parameter}. Join its terms with +."
                )
            terms[parameter] = own_terms
    used = list(dict.fromkeys(name for own in terms.values() for term in own for name in term))
    design = _design_of_columns(data, used, options)
    differ = [name for name, own in terms.items() if between_people(design, own) != own]
    design = replace(design, terms=terms, differ=tuple(differ))

    count = sum(coefficient_count(design, own) for own in terms.values())
    if count > MAX_COEFFICIENTS:
        raise InputError(f"`formula` has {count:,} coefficients. The limit is {MAX_COEFFICIENTS}.")
    design.check_group_sizes("`formula`")
    _check_people(design)
    is_present = _presence(data, design)
    for own in dict.fromkeys(terms.values()):
        _check_independence(design, own, is_present)
    return design


def _parameters(formula: Formula, coordinates: Coordinates) -> list[str]:
    """Return the parameters that a formula is for."""
    space = coordinates.space
    free = [p.name for p in space.declared if p.name in coordinates.parameter_names]
    spellings = {p.name.casefold(): p.name for p in space.declared}
    names = [find(space.declared, spellings.get(n.casefold(), n)).name for n in formula.parameters]
    for name in names:
        if name not in free:
            raise InputError(
                f"{name} is fixed, or plays no part in these trials, so it cannot have a `formula`."
            )
    return list(dict.fromkeys(names)) or free


def _check_interactions(terms: Sequence[Term]) -> None:
    """Refuse an interaction without its parts, whose meaning would depend on where zero lies."""
    present = set(map(frozenset, terms))
    for term in filter(None, terms):
        if not present.issuperset(map(frozenset, combinations(term, len(term) - 1))):
            raise InputError(
                f"In `formula`, the interaction {':'.join(term)} needs its parts too. Write "
                f"{' * '.join(term)}."
            )


def _design_of_columns(data: Trials, columns: Sequence[str], options: FitOptions) -> Design:
    """Sort columns into groups, conditions and covariates."""
    categorical = _named(data, "`categorical`", options.get("categorical"), columns)
    numeric = _named(data, "`numeric`", options.get("numeric"), columns)
    if both := categorical & numeric:
        raise InputError(f"{min(both)!r} cannot be both `categorical` and `numeric`.")
    groups = np.zeros(len(data.stretches), dtype=np.int64)
    between = {}
    changing = {}
    covariates = {}
    for column in columns:
        levels, codes = levels_of_rows(data, column, "`formula`")
        of_people = codes[data.stretches[:, 0]]
        if len(levels) < 2:
            raise InputError(f"{column!r} is {levels[0]!r} throughout. Leave it out of `formula`.")
        if changes_within(data, codes).any():
            _check_changes(data, column, (levels, codes), is_numeric=column in numeric)
            changing[column] = (levels, codes)
        elif column not in categorical and _holds_amounts(column, (levels, of_people), numeric):
            covariates[column] = _covariate(column, as_numbers(levels)[of_people])
        else:
            between[column] = levels
            if (count := prod(map(len, between.values()))) > MAX_GROUPS:
                raise InputError(
                    f"`formula` makes {count:,} groups of {listed(list(map(repr, between)))}. The "
                    f"limit is {MAX_GROUPS}. Every person already has values of their own."
                )
            groups = groups * len(levels) + of_people
    if not changing:
        return Design(groups, between, covariates=covariates)
    return Design(groups, between, *compared_conditions(data, changing), covariates=covariates)


def _named(data: Trials, option: str, given: object, used: Collection[str]) -> set[str]:
    columns = {column_named(data.table, name, option) for name in parsing.names(given)}
    if unused := columns.difference(used):
        raise InputError(f"{option} names {min(unused)!r}, which no `formula` uses.")
    return columns


def _check_changes(data: Trials, column: str, coded: Coded, *, is_numeric: bool) -> None:
    """Refuse a column that changes within people, unless it can name their conditions."""
    levels, codes = coded
    people = [data.participants[i] for i in np.flatnonzero(changes_within(data, codes))]
    if 2 * len(people) < len(data.participants):
        raise InputError(
            f"{column!r} changes within {who(people)}, but not within most people, so it is "
            "neither a covariate nor a condition. Correct it, or use `exclude`."
        )
    if is_numeric or len(levels) > MAX_CONDITIONS:
        raise InputError(
            f"{column!r} changes within a person, and has {len(levels):,} values. `formula` takes "
            f"such a column only as up to {MAX_CONDITIONS} conditions, and never as `numeric`. A "
            "covariate needs one number for each person, such as their mean."
        )


def _holds_amounts(column: str, coded: Coded, numeric: Collection[str]) -> bool:
    """Return whether each person's value is an amount. Ask if it may be the code of a group."""
    levels, of_people = coded
    numbers = as_numbers(levels)
    words = [repr(level) for level, n in zip(levels, numbers, strict=True) if np.isnan(n)]
    if column not in numeric and 2 * len(words) >= len(levels):
        return False
    if words:
        raise InputError(
            f"{column!r} should hold numbers, but also holds {listed(words, 4):.200}. Correct "
            "that, `exclude` those people or, if it names groups, say so with `categorical`."
        )
    if column in numeric:
        return True
    if len(levels) == 2:  # A line through two points is their difference.
        return False
    sizes = np.bincount(of_people)
    are_few = len(levels) <= _FEW_VALUES and sizes.mean() >= 2
    if are_few or (len(levels) <= MAX_GROUPS and sizes.min() >= FEWEST_IN_A_GROUP):
        values = listed([f"{number:g}" for number in np.sort(numbers)])
        raise InputError(
            f"Is {column!r} a group or an amount? It holds only {values}.\n"
            f"  If these name groups: `categorical={column!r}`\n"
            f"  If they are amounts, with a straight line through them: `numeric={column!r}`"
        )
    return True


def _covariate(column: str, values: Floats) -> Floats:
    """Return people's numbers, unless they are too large or too much alike to standardise."""
    largest = np.abs(values).max()
    if largest > _LARGEST_COVARIATE or np.ptp(values) < 1 / _LARGEST_COVARIATE:
        raise InputError(
            f"{column!r} runs from {values.min():g} to {values.max():g}, which is too extreme for "
            "a `formula`. Correct it, or give it in another unit."
        )
    return values


def _check_people(design: Design) -> None:
    """Refuse formulas that would leave too few people to show how much people differ."""
    people = len(design.groups)
    counts = [coefficient_count(design, between_people(design, t)) for t in design.terms.values()]
    needed = max(*counts, design.group_count) + FEWEST_POOLED
    if people < needed:
        raise InputError(
            f"This `formula` needs at least {needed} people, which is {FEWEST_POOLED} more than "
            f"its groups or its coefficients between people. The data have {people}."
        )


def _presence(data: Trials, design: Design) -> Booleans:
    """Mark who has responses in each compared condition. Refuse cells that too few people have."""
    is_present = np.zeros((len(design.groups), len(design.condition_names)), dtype=bool)
    recorded = np.isfinite(data.response)
    conditions = 0 if design.conditions is None else design.conditions[recorded]
    is_present[data.person[recorded], conditions] = True
    sizes: Mapping[str, int] = {
        name: int(is_present[design.groups == group, condition].sum())
        for (group, condition), name in design.cells.items()
        if condition < design.compared_count
    }
    small = [
        f"{name!r} has {counted(size, 'participant')}"
        for name, size in sizes.items()
        if size < FEWEST_IN_A_GROUP
    ]
    if small:
        raise InputError(
            f"`formula` needs responses from at least {FEWEST_IN_A_GROUP} people in each condition "
            f"of each group, but {listed(small, 4)}."
        )
    return is_present[:, : design.compared_count]


def _check_independence(design: Design, terms: Sequence[Term], is_present: Booleans) -> None:
    """Refuse a term that the earlier ones add up to. Only the prior would then divide them."""
    matrix = people_matrix(design, terms)[is_present]
    for count, term in enumerate(terms, start=1):
        size = coefficient_count(design, terms[:count])
        # The columns are standardised, so this also finds one that is a rounded copy of another.
        if np.linalg.matrix_rank(matrix[:, :size], rtol=_LEAST_INDEPENDENCE) < size:
            earlier = listed([":".join(one) for one in terms[1 : count - 1]])
            raise InputError(
                f"In these data, {':'.join(term)} follows from {earlier}, so their effects cannot "
                "be told apart. Leave one out of `formula`."
            )
