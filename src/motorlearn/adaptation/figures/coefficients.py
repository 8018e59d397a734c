"""The figure of a fit with a formula: parameters against covariates, and crossed cells."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.adaptation.figures.overlay import GROUP_COLOURS
from motorlearn.analysis.estimates import MODEL_FAILS, noted
from motorlearn.core.intervals import percent
from motorlearn.core.results import Fit
from motorlearn.report import style
from motorlearn.report.style import short

_MOST_PANELS = 12
_DODGE = 0.08
"""How far each line of cells stands beside the last, so that their intervals do not overlap."""


def draw_trends(result: Fit) -> Iterator[style.ReportFigure]:
    """Draw a panel for each covariate in each condition, and for each crossed design."""
    if "trends" not in result.tables:
        return
    trends = result.trends
    shown = list(trends.groupby(["parameter", "column", "condition"], sort=False))[:_MOST_PANELS]
    is_line = trends["value"].notna()
    colours = dict(zip(trends["group"].unique(), cycle(GROUP_COLOURS), strict=False))
    figure, panels = style.grid(len(shown), most_columns=3, height=3.0)
    first_panels: dict[object, Axes] = {}
    for panel, ((name, column, condition), rows) in zip(panels, shown, strict=True):
        if rows["value"].notna().all():
            panel.sharey(first_panels.setdefault(name, panel))
            _draw_lines(panel, rows, _people(result, str(name), str(column)), colours)
        else:
            _draw_cells(panel, rows, colours)
        panel.set(xlabel=short(column), ylabel=short(name), title=short(condition))
    style.legend(figure)
    caption = f"The typical person, with {percent(result.interval_level)} intervals."
    if is_line.any():
        caption += (
            " Any covariate that is not on the axis is at its mean. Dots are people's estimates, "
            "which pooling pulls towards the fit, so go by the band and not by their scatter."
        )
    if noted(result.coefficients, MODEL_FAILS).any():
        caption += " The model fails its check, so none of this is claimed."
    yield style.ReportFigure("trends", caption, figure)


def _people(result: Fit, parameter: str, column: str) -> pd.DataFrame:
    """Return people's estimates of a parameter, with their `value` of a covariate."""
    rows = result.parameters
    rows = rows[(rows["level"] == "participant") & (rows["parameter"] == parameter)]
    covariates = result.covariates
    return rows.merge(covariates[covariates["column"] == column], on="participant")


def _draw_lines(
    panel: Axes, rows: pd.DataFrame, people: pd.DataFrame, colours: dict[str, str]
) -> None:
    for group, line in rows.groupby("group", sort=False):
        colour = colours[str(group)]
        ends = (line["lower"], line["upper"])
        style.band(panel, line["value"], line["estimate"], ends, colour, short(group, 40) or None)
        cell = ", ".join(filter(None, line[["group", "condition"]].iloc[0]))
        own = people[people["group"] == cell]
        panel.plot(own["value"], own["estimate"], ".", color=colour, markersize=4)


def _draw_cells(panel: Axes, rows: pd.DataFrame, colours: dict[str, str]) -> None:
    labels = rows["label"].unique()
    lines = rows.groupby("group", sort=False)
    for number, (group, cells) in enumerate(lines):
        x = np.arange(len(labels)) + _DODGE * (number - (len(lines) - 1) / 2)
        colour = colours[str(group)]
        panel.vlines(x, cells["lower"], cells["upper"], color=colour)
        panel.plot(x, cells["estimate"], "o-", color=colour, markersize=5, label=short(group, 40))
    panel.set_xticks(range(len(labels)), [short(label, 14) for label in labels])
    panel.set_xlim(-0.5, len(labels) - 0.5)
