"""Figures of the measures of a table of trials."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.adaptation.figures.overlay import (
    colours_of,
    groups_left_out,
    learning_by_size,
    overlaid_curves,
)
from motorlearn.adaptation.figures.schedule import response_label, unit_of
from motorlearn.analysis.significance import ANOVA, SIGNIFICANCE
from motorlearn.core.intervals import percent
from motorlearn.core.results import Measurement
from motorlearn.core.words import capitalised
from motorlearn.report import style
from motorlearn.report.style import ReportFigure, short

# What a page has room for.
_MOST_PANELS = 12
_MOST_PEOPLE = 200
_MOST_BARS = 6
_LETTERS_ACROSS = 80

_BAR_SPACING = 0.1
"""Clusters' bars lie this share of the panel's height apart."""


def draw_measurement(result: Measurement) -> Iterator[ReportFigure]:
    """Draw any single-trial learning, the curves by cycle and by trial, and people's measures."""
    if len(result.single_trials):
        yield _single_trials(result)
    for (series, step), means in result.means.groupby(["series", "by"], sort=False):
        yield _curves(result, str(series), str(step), means)
    measures = result.measures[~result.measures["measure"].isin(result.single_trials["measure"])]
    if measures["participant"].nunique() > 1:  # One person's are only a column of the table.
        yield _measures(result, measures)


def _curves(result: Measurement, series: str, step: str, means: pd.DataFrame) -> ReportFigure:
    # The exponentials go with the finest curve, to which they were fitted.
    is_finest = step == result.means.loc[result.means["series"] == series, "by"].iloc[-1]
    noun = "trial" if is_finest else step
    x_label = f"{noun.capitalize()} among the {series}" if series else noun.capitalize()
    figure, panel = overlaid_curves(
        means, x_label, response_label(result), "exponential" if is_finest else ""
    )
    style.legend(figure)
    where = f"in each {noun} of the {series}" if series else f"in each {noun}"
    caption = f"The mean over people {where}, within one standard error."
    if means["people"].max() == 1:
        caption = f"The response {where}."
    caption += " Learning is positive. Below: the schedule."
    clusters = result.clusters[result.clusters["phase"].isin(means["phase"])]
    if step == "cycle" and _draw_clusters(panel, clusters):
        caption += (
            f" Bars mark clusters in which groups differ (corrected p < {SIGNIFICANCE:g}); their "
            "edges are not onsets."
        )
    name = "-".join([*series.split(), f"{noun}s"])
    return ReportFigure(name, caption + groups_left_out(means["group"]), figure)


def _draw_clusters(panel: Axes, clusters: pd.DataFrame) -> bool:
    """Draw a row of bars under the curves for each pair of groups, and say if there were any."""
    pairs = list(clusters[clusters["p_holm"] < SIGNIFICANCE].groupby("group", sort=False))
    low, high = panel.get_ylim()
    for row, (pair, own) in enumerate(pairs[:_MOST_BARS], 1):
        height = low - row * _BAR_SPACING * (high - low)
        starts = own["first_cycle"] - 0.5
        panel.hlines([height] * len(own), starts, own["last_cycle"] + 0.5, style.GREY, linewidth=3)
        panel.annotate(
            short(pair, 40), (starts.min(), height), (0, 3), textcoords="offset points", size=7
        )
    return bool(pairs)


def _single_trials(result: Measurement) -> ReportFigure:
    sizes = result.single_trials
    by_size = result.measures.groupby(["group", "measure"], sort=False)["value"]
    means = by_size.agg(mean="mean", standard_error="sem").reset_index().merge(sizes, on="measure")
    labels = dict(zip(sizes["size"], sizes["errors"], strict=True))
    caption = (
        "The response after a trial minus that before it, signed towards correction: the mean over "
        "people, with its standard error."
    )
    figure = learning_by_size(means, labels, unit_of(result))
    return ReportFigure("single-trials", caption + groups_left_out(means["group"]), figure)


def _measures(result: Measurement, measures: pd.DataFrame) -> ReportFigure:
    """Draw a panel for each measure, with each group's people beside their mean."""
    by_measure = list(measures.groupby(["phase", "measure"], sort=False))
    shown = by_measure[:_MOST_PANELS]
    tests = result.tests[result.tests["test"] != ANOVA].set_index(["phase", "measure", "group"])
    colours = colours_of(result.means["group"])
    figure, panels = style.grid(len(shown))
    for panel, ((phase, name), rows) in zip(panels, shown, strict=True):
        for place, (group, colour) in enumerate(colours.items()):
            values = rows.loc[rows["group"] == group, "value"].dropna().to_numpy()
            if len(values):
                mean = tests.loc[[(phase, name, group)]].iloc[0]
                _draw_group(panel, place, values, mean, colour, short(group))
        panel.set(xticks=[], xlim=(-0.6, len(colours) - 0.4))
        unit = "share" if name == "retention" else unit_of(result)
        panel.set_ylabel(style.axis_label(str(name).capitalize(), unit))
        panel.set_title(short(capitalised(str(phase)), _LETTERS_ACROSS // min(len(shown), 4)))
    style.legend(figure)
    caption = (
        f"Each person's measures, and the mean with its {percent(result.interval_level)} interval."
    )
    if len(shown) < len(by_measure):
        caption += f" The first {len(shown)} of {len(by_measure)} measures are shown."
    return ReportFigure("measures", caption + groups_left_out(measures["group"]), figure)


def _draw_group(
    panel: Axes, place: int, values: np.ndarray, mean: pd.Series, colour: str, label: str
) -> None:
    values = values[style.evenly_spaced(len(values), _MOST_PEOPLE)]
    x = place + np.linspace(-0.35, 0.05, len(values))
    panel.plot(x, values, ".", color=colour, alpha=0.5, markersize=6, markeredgewidth=0)
    panel.vlines(place + 0.25, mean["lower"], mean["upper"], color=colour, linewidth=2)
    panel.plot(place + 0.25, mean["estimate"], "o", color=colour, markersize=5, label=label)
