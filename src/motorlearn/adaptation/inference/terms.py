"""The terms of formulas as a regression, and the coefficients that are reported of it.

The logit of a parameter's place in its range is X β for each person in each condition. Numbers
enter X standardised, and categories by contrasts that sum to zero. So the intercept is the mean of
all cells at the covariates' means, and each term's effect is averaged over the other columns.

`formulaic` expands the terms. It would run a formula as Python, so it is only ever given names of
the form x0, x1 and so on.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, helmert

from motorlearn.adaptation.inference.design import Design, Term
from motorlearn.adaptation.inference.regression import Regression
from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD, Coordinates
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.formulas import Formula

SLOPE_SD = 1.0
"""The prior's SD of every coefficient but an intercept, in logits. It is a judgement.

People differ by about 0.7 logits. The prior's SD is this for one SD of a covariate, and twice this
for the difference between two levels.
"""
INTERCEPT = "intercept"
_ONLY_AN_INTERCEPT: tuple[Term, ...] = ((),)


class Coefficient(NamedTuple):
    """A row of coefficients.csv: a slope per original unit, a difference, or a product of such.

    Attributes:
        parameter: The parameter whose formula it belongs to.
        term: Its columns.
        pairs: The earlier and the later level of each categorical one.
        name: What it is, as in "age" or "group: patient - control".
        weights: What to multiply the coefficients of that formula by, before adding them up.
    """

    parameter: str
    term: Term
    pairs: Mapping[str, tuple[int, int]]
    name: str
    weights: Floats


def expanded(formula: Formula, columns: Sequence[str]) -> tuple[Term, ...]:
    """Return a formula's terms, simplest first, given the table's name for each of its columns."""
    import formulaic  # Slow to import, and only formulas need it.

    placeholders = {name: f"x{number}" for number, name in enumerate(dict.fromkeys(columns))}
    terms = formulaic.Formula(formula.right_side([placeholders[name] for name in columns]))
    factors = [{factor.expr for factor in term.factors} for term in terms]
    return tuple(tuple(name for name, x in placeholders.items() if x in own) for own in factors)


def between_people(design: Design, terms: Sequence[Term]) -> tuple[Term, ...]:
    """Return those of the terms that never change within a person."""
    return tuple(term for term in terms if design.within.keys().isdisjoint(term))


def coefficient_count(design: Design, terms: Sequence[Term]) -> int:
    """Return how many columns of X some terms have."""
    sizes = {column: len(levels) - 1 for column, levels in design.factors.items()}
    return sum(prod(sizes.get(column, 1) for column in term) for term in terms)


def people_matrix(design: Design, terms: Sequence[Term]) -> Floats:
    """Return X for the people who were studied, as (person, compared condition, coefficient)."""
    return _matrix(design, terms, design.groups, design.covariates)


def regression_of(design: Design, coordinates: Coordinates) -> Regression:
    """Return the linear model of a design, whether or not it has formulas."""
    if not design.terms:
        return Regression.of_groups(design.groups, coordinates)
    people = np.column_stack([design.groups, *design.covariates.values()])
    _, firsts, kinds = np.unique(people, axis=0, return_index=True, return_inverse=True)
    of_kinds = {column: values[firsts] for column, values in design.covariates.items()}
    prior_means = []
    prior_sds = []
    reported = []
    for name, first_axis in coordinates.axes_in(0).items():
        parts = _parts(design, name)
        counts = [coefficient_count(design, terms) for terms in parts]
        prior_means += [coordinates.centre[first_axis], *np.zeros(sum(counts) - 1)]
        prior_sds += [sd for count in counts for sd in (PRIOR_SD, *[SLOPE_SD] * (count - 1))]
        own = list(_coefficients(design, name))
        weights = np.zeros((sum(counts), len(own)))
        for index, coefficient in enumerate(own):
            weights[: counts[0], index] = coefficient.weights
        reported.append(weights)
    return Regression(
        design.groups,
        kinds,
        matrices=matrices(design, coordinates, design.groups[firsts], of_kinds),
        typical=matrices(design, coordinates, np.arange(design.group_count), {}),
        prior_means=np.array(prior_means),
        prior_sds=np.array(prior_sds),
        block_count=1,
        reported=block_diag(*reported),
    )


def coefficients(design: Design, coordinates: Coordinates) -> list[Coefficient]:
    """Return what each column of the regression's `reported` is."""
    return [one for name in coordinates.axes_in(0) for one in _coefficients(design, name)]


def matrices(
    design: Design, coordinates: Coordinates, groups: Integers, covariates: Mapping[str, Floats]
) -> Floats:
    """Return X on the unbounded scale, as (person, coefficient, axis), for any people.

    Args:
        design: One with formulas.
        coordinates: Its parameters.
        groups: The number of each person's group.
        covariates: Their numbers. A column that is left out is at its mean.
    """
    of_parameters = [_logits(design, name, groups, covariates) for name in coordinates.axes_in(0)]
    logits = np.array([block_diag(*person) for person in zip(*of_parameters, strict=True)])
    unbounded: Floats = np.linalg.inv(coordinates.contrasts) @ logits
    return np.ascontiguousarray(unbounded.mT)


def _parts(design: Design, parameter: str) -> list[tuple[Term, ...]]:
    """Return a parameter's terms, and then those of each uncompared condition in which it differs.

    Such a condition departs from the mean of the others by an intercept and slopes of its own.
    """
    terms = design.terms.get(parameter, _ONLY_AN_INTERCEPT)
    further = len(design.uncompared) if parameter in design.differ else 0
    return [terms, *[between_people(design, terms)] * further]


def _logits(
    design: Design, parameter: str, groups: Integers, covariates: Mapping[str, Floats]
) -> Floats:
    """Return the X of one parameter's logits, as (person, each of its axes, coefficient)."""
    compared, *others = (_matrix(design, t, groups, covariates) for t in _parts(design, parameter))
    if parameter not in design.differ:
        return compared[:, :1]
    if not others:
        return compared
    means = compared.mean(axis=1, keepdims=True).repeat(len(others), axis=1)
    departures = np.kron(np.eye(len(others)), others[0][:, :1])
    return np.block(
        [[compared, np.zeros((*compared.shape[:2], departures.shape[2]))], [means, departures]]
    )


def _matrix(
    design: Design, terms: Sequence[Term], groups: Integers, covariates: Mapping[str, Floats]
) -> Floats:
    """Return X, as (person, compared condition, coefficient). The people are as in `matrices`."""
    count = design.compared_count
    cells = pd.DataFrame(map(design.levels_in, product(range(design.group_count), range(count))))
    rows = (groups[:, None] * count + np.arange(count)).ravel()
    values = {
        column: _contrasts(len(levels))[cells[column].to_numpy()[rows]]
        for column, levels in design.factors.items()
    }
    for column, studied in design.covariates.items():
        own = covariates.get(column, np.full(len(groups), studied.mean()))
        values[column] = ((own - studied.mean()) / studied.std(ddof=1)).repeat(count)[:, None]
    return _multiplied(terms, values, len(rows)).reshape(len(groups), count, -1)


def _coefficients(design: Design, parameter: str) -> Iterator[Coefficient]:
    """Yield each term's slope or its difference between every two levels, whatever the coding."""
    terms = design.terms.get(parameter, ())
    for index, term in enumerate(terms):
        factors = {name: len(design.factors[name]) for name in term if name in design.factors}
        choices = product(*(combinations(range(size), 2) for size in factors.values()))
        each = [dict(zip(factors, choice, strict=True)) for choice in choices]
        # X is linear in each column, so a step in all of a term's columns gives the weights.
        steps = {
            name: np.full((len(each), 1), 1 / numbers.std(ddof=1))
            for name, numbers in design.covariates.items()
        }
        for name, size in factors.items():
            steps[name] = np.diff(_contrasts(size)[[one[name] for one in each]], axis=1)[:, 0]
        around = (coefficient_count(design, part) for part in (terms[:index], terms[index + 1 :]))
        weights = np.pad(_multiplied([term], steps, len(each)), ((0, 0), tuple(around)))
        for pairs, own in zip(each, weights, strict=True):
            name = ": ".join(filter(None, (" x ".join(term), design.difference_name(pairs))))
            yield Coefficient(parameter, term, pairs, name or INTERCEPT, own)


def _contrasts(count: int) -> Floats:
    """Return the codes of so many levels, as (level, coefficient). For two they are 1 and -1.

    Every two levels' codes are equally far apart, so the prior does not depend on their order.
    """
    codes: Floats = np.sqrt(2) * helmert(count).T
    return codes


def _multiplied(terms: Sequence[Term], values: Mapping[str, Floats], rows: int) -> Floats:
    """Return the terms' columns side by side, given each column's codes as (row, coefficient)."""
    blocks = []
    for term in terms:
        block = np.ones((rows, 1))
        for column in term:  # Each of its codes times each product so far.
            block = (values[column][:, :, None] * block[:, None]).reshape(rows, -1)
        blocks.append(block)
    return np.hstack(blocks)
