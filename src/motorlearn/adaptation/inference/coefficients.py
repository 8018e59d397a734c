"""The tables that only a fit with a formula has: coefficients, trends and covariates."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.estimates import Fitted, PopulationDraws
from motorlearn.adaptation.inference.terms import coefficients, matrices
from motorlearn.adaptation.likelihood.coordinates import Coordinates
from motorlearn.analysis.convergence import DIAGNOSTIC_COLUMNS
from motorlearn.analysis.estimates import difference_note
from motorlearn.core.arrays import Floats
from motorlearn.core.intervals import tails

COEFFICIENT = "coefficient"
"""The `level` of coefficients while they are checked among the rows of parameters.csv."""
_ESTIMATE_COLUMNS = ("estimate", "lower", "upper")
_TREND_COLUMNS = ("parameter", "column", "group", "condition", "label", "value", *_ESTIMATE_COLUMNS)
_POINTS_OF_A_LINE = 21
"""Enough for a logistic curve to look smooth."""


def coefficient_rows(fitted: Fitted, population: PopulationDraws) -> pd.DataFrame:
    """Return the coefficients in the form of parameters.csv, with each one's name as its group."""
    estimates = fitted.estimates
    draws = population.coefficients[0] @ population.regression.reported
    diagnostics = estimates.convergence and estimates.convergence.coefficients
    rows = []
    for index, one in enumerate(coefficients(fitted.design, fitted.likelihood.coordinates)):
        estimate, lower, upper = _quantiles(draws[:, index], estimates.level)
        note = difference_note(lower, upper) if one.term else ""
        mixing = diagnostics.at(index) if diagnostics else (np.nan, np.nan)
        rows.append((one.name, one.parameter, estimate, lower, upper, note, *mixing))
    columns = ["group", "parameter", *_ESTIMATE_COLUMNS, "note", *DIAGNOSTIC_COLUMNS]
    return pd.DataFrame(rows, columns=columns).assign(level=COEFFICIENT, participant="")


def formula_tables(fitted: Fitted, checked_rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the tables by name, given the `coefficient_rows` as the checks left them."""
    population = fitted.estimates.population
    if not fitted.design.terms or population is None:
        return {}
    scales = {name: scale_of(fitted.likelihood.coordinates, name) for name in fitted.design.terms}
    table = checked_rows.assign(term=checked_rows["group"])
    table["scale"] = table["parameter"].map(scales)
    columns = ["parameter", "term", "scale", *_ESTIMATE_COLUMNS, "note", *DIAGNOSTIC_COLUMNS]
    trends = [*_lines(fitted, population), *_cells(fitted)]
    covariates = [
        (who, column, value)
        for column, values in fitted.design.covariates.items()
        for who, value in zip(fitted.data.participants, values, strict=True)
    ]
    tables = {
        "coefficients": table[columns].reset_index(drop=True),
        "trends": pd.DataFrame(trends, columns=_TREND_COLUMNS),
        "covariates": pd.DataFrame(covariates, columns=["participant", "column", "value"]),
    }
    return {name: rows for name, rows in tables.items() if len(rows)}


def ceiling_of(coordinates: Coordinates, name: str) -> str | None:
    """Return the free parameter that this one may not exceed, if there is one."""
    above = coordinates.axes[coordinates.axes_in(0)[name]].parameter.at_most
    return above if above in coordinates.parameter_names else None


def scale_of(coordinates: Coordinates, name: str) -> str:
    """Say what a parameter's formula is linear in."""
    axis = coordinates.axes[coordinates.axes_in(0)[name]]
    parameter = axis.parameter
    top = min(parameter.range[1], coordinates.space.fixed.get(parameter.at_most or "", np.inf))
    ceiling = ceiling_of(coordinates, name)
    if parameter.scale != "log" and (axis.low, top) == (0, 1):
        return f"logit of {name} as a share of {ceiling}" if ceiling else f"logit of {name}"
    manner = "on a log scale " if parameter.scale == "log" else ""
    return f"logit of the place of {name} {manner}from {axis.low:g} to {ceiling or f'{top:g}'}"


def _lines(fitted: Fitted, population: PopulationDraws) -> Iterator[tuple[object, ...]]:
    """Yield each cell's typical person along each covariate, over its own people's range."""
    design = fitted.design
    coordinates = fitted.likelihood.coordinates
    for column, studied in design.covariates.items():
        names = [name for name, terms in design.terms.items() if (column,) in terms]
        for group, group_name in enumerate(design.group_names):
            own = studied[design.groups == group]
            grid = np.linspace(own.min(), own.max(), _POINTS_OF_A_LINE)
            along = matrices(design, coordinates, np.full(len(grid), group), {column: grid})
            values = coordinates.unbounded_to_values(population.coefficients[0] @ along)
            for condition, name in product(range(design.compared_count), names):
                cell = (group_name, design.condition_names[condition])
                draws = values[..., coordinates.axes_in(condition)[name]]
                for point in zip(grid, *_quantiles(draws, fitted.estimates.level), strict=True):
                    yield (name, column, *cell, "", *point)


def _cells(fitted: Fitted) -> Iterator[tuple[object, ...]]:
    """Yield the typical people of a crossed design along the last of each formula's categories."""
    design = fitted.design
    for name, terms in design.terms.items():
        factors = [column for column in design.factors if (column,) in terms]
        if len(factors) < 2:
            continue
        for group, condition in product(range(design.group_count), range(design.compared_count)):
            levels = design.levels_in((group, condition))
            label = design.factors[factors[-1]][levels.pop(factors[-1])]
            others = ", ".join(design.labels(column)[level] for column, level in levels.items())
            axis = fitted.likelihood.coordinates.axes_in(condition)[name]
            ends = _quantiles(fitted.estimates.group_draws[group, :, axis], fitted.estimates.level)
            yield (name, factors[-1], others, "", label, np.nan, *ends)


def _quantiles(draws: Floats, level: float) -> Floats:
    """Return the median of draws (..., draw), and the ends of their interval."""
    quantiles: Floats = np.quantile(draws, [0.5, *tails(level)], axis=-1)
    return quantiles
