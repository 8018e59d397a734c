"""Figures of a trial-by-trial fit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.adaptation.figures.by_design import figures_by_design
from motorlearn.adaptation.figures.coefficients import draw_trends
from motorlearn.adaptation.figures.curves import (
    LINE_COLOURS,
    hidden_states,
    individual_curves,
    mean_curves,
)
from motorlearn.adaptation.figures.schedule import unit_of
from motorlearn.adaptation.inference.tables import EXPECTED, REPORTED, TERM_OF_CURVE
from motorlearn.adaptation.parameters import RESPONSE_UNIT
from motorlearn.analysis.estimates import CONTRAST_FAILS, FIXED, MODEL_FAILS, noted
from motorlearn.core.intervals import percent
from motorlearn.core.results import Fit
from motorlearn.core.words import listed
from motorlearn.report import style
from motorlearn.report.style import short

# What a panel has room for.
_MOST_PEOPLE = 60
_MOST_PAIRS = 15
_LETTERS_ACROSS = 18
_LONGEST_GROUP = 28
_INCHES_A_LETTER = 0.07

MODEL_LINE = {"predicted": "model, running free"}


def draw_fit(result: Fit) -> Iterator[style.ReportFigure]:
    """Draw the fitted curves, any differences, the estimates and some people's own fits."""
    yield _fitted_curves(result)
    yield from _reports(result)
    yield from figures_by_design(result)
    yield from _states_apart(result.trials)
    yield from draw_trends(result)
    free = result.parameters[~noted(result.parameters, FIXED)]
    level = free["level"]
    if (level == "difference").any():
        yield _differences(free[level == "difference"], result)
    if (level == "group").any():
        yield _estimates(free[level != "difference"], result)
    if free.loc[level == "participant", "participant"].nunique() > 1:
        yield peoples_fits(result)


def peoples_fits(result: Fit) -> style.ReportFigure:
    """Draw some people's responses with their own curves, from the best fit to the worst."""
    errors = result.scores[result.scores["score"] == "mse"].set_index("participant")["value"]
    return individual_curves(result, MODEL_LINE, errors, "squared error")


def _fitted_curves(result: Fit) -> style.ReportFigure:
    caption = "The mean response, and the mean of the fitted model's noise-free curves."
    if result.trials["participant"].nunique() == 1:
        caption = "The responses, and the fitted model's noise-free curve."
    terms = {
        column: short(column.removeprefix(TERM_OF_CURVE))
        for column in result.trials.columns
        if column.startswith(TERM_OF_CURVE)
    }
    if not 0 < len(terms) < len(LINE_COLOURS):  # Each needs a colour, and so does their sum.
        return mean_curves(result, MODEL_LINE, caption, with_residuals=True)
    caption += f" That is the sum of {listed(list(terms.values()))}."
    return mean_curves(result, MODEL_LINE | terms, caption, with_residuals=True)


def _reports(result: Fit) -> Iterator[style.ReportFigure]:
    """Draw each further output, such as the aim, as the responses are drawn."""
    trials = result.trials
    for name in trials.filter(regex=f"^{REPORTED}").columns.str.removeprefix(REPORTED):
        own = trials.assign(observed=trials[REPORTED + name], predicted=trials[EXPECTED + name])
        arrays = result.arrays.assign_attrs(response=name)
        caption = f"The mean {name}, and the mean of the fitted model's noise-free curves."
        drawn = mean_curves(
            replace(result, tables={"trials": own}, arrays=arrays), MODEL_LINE, caption
        )
        yield style.ReportFigure(f"report-{name}", drawn.caption, drawn.figure)


def _states_apart(trials: pd.DataFrame) -> Iterator[style.ReportFigure]:
    """Draw the states, if there are several and the fitted curve is not their sum."""
    # The model's columns begin with `predicted`, and all but its two predictions are states.
    states = trials.loc[:, "predicted":].drop(columns=["predicted", "one_step"], errors="ignore")
    if states.shape[1] > 1 and not states.columns.str.startswith(TERM_OF_CURVE).any():
        means = states.mul(np.where(trials["mirrored"], -1, 1), axis=0).groupby(trials["trial"])
        caption = "The mean over people of each hidden state, as the fit estimates it."
        yield hidden_states(means.mean(), caption)


def _differences(rows: pd.DataFrame, result: Fit) -> style.ReportFigure:
    """Draw a panel for each parameter, with a row for each pair of groups or conditions."""
    pairs = pd.Index(rows["group"].unique()[:_MOST_PAIRS])
    by_parameter = rows[rows["group"].isin(pairs)].groupby("parameter", sort=False)
    is_withheld = noted(rows, MODEL_FAILS, CONTRAST_FAILS)
    figure, panels = style.grid(len(by_parameter), most_columns=3, height=1.1 + 0.25 * len(pairs))
    for panel, (name, own) in zip(panels, by_parameter, strict=True):
        heights = -pairs.get_indexer(pd.Index(own["group"]))  # A parameter may lack some pairs.
        panel.axvline(0, color=style.GREY, linewidth=0.8)
        colours = np.where(is_withheld[own.index], style.GREY, style.MODEL).tolist()
        panel.hlines(heights, own["lower"], own["upper"], colors=colours)
        panel.scatter(own["estimate"], heights, color=colours)
        panel.set_yticks(-np.arange(len(pairs)), [short(pair, 44) for pair in pairs])
        place = panel.get_subplotspec()
        panel.tick_params(labelleft=place is not None and place.is_first_col())
        panel.set(title=short(name), ylim=(0.4 - len(pairs), 0.6), xlabel="Difference")
        panel.locator_params(axis="x", nbins=3)
        panel.xaxis.set_major_formatter("{x:g}")
    caption = (
        f"Each difference with its {percent(result.interval_level)} interval. {_units(result)}"
    )
    if (count := rows["group"].nunique()) > len(pairs):
        caption += f" The first {len(pairs)} of {count:,} are shown."
    if is_withheld.any():
        caption += " Those in grey failed a check, and are not claimed."
    return style.ReportFigure("differences", caption, figure)


def _estimates(rows: pd.DataFrame, result: Fit) -> style.ReportFigure:
    """Draw a panel for each parameter, with each group's estimate beside its people's."""
    by_parameter = rows.groupby("parameter", sort=False)
    labels = [short(label, _LONGEST_GROUP) for label in rows["group"].unique()]
    is_crowded = sum(map(len, labels)) > _LETTERS_ACROSS
    upright = _INCHES_A_LETTER * max(map(len, labels)) if is_crowded else 0
    figure, panels = style.grid(len(by_parameter), height=2.2 + upright)
    for panel, (name, own) in zip(panels, by_parameter, strict=True):
        for place, (_, members) in enumerate(own.groupby("group", sort=False)):
            _draw_group(panel, place, members)
        panel.set_xticks(range(len(labels)), labels, rotation=90 if is_crowded else 0)
        panel.set(title=short(name), xlim=(-0.55, len(labels) - 0.45))
        panel.ticklabel_format(axis="y", useOffset=False)
        panel.locator_params(axis="y", nbins=4)
    style.legend(figure)
    caption = f"Estimates with {percent(result.interval_level)} intervals. {_units(result)}"
    if (rows["level"] == "participant").any():
        caption += f" People are in order of estimate, at most {_MOST_PEOPLE} of a group."
    if len(result.tables.get("population", ())):
        caption += " Pooling pulls them towards their group, so run no test on their estimates."
    return style.ReportFigure("estimates", caption, figure)


def _units(result: Fit) -> str:
    unit = unit_of(result) or RESPONSE_UNIT
    return f"Rates and retentions are per trial; bias and noise are in {unit}."


def _draw_group(panel: Axes, place: int, rows: pd.DataFrame) -> None:
    """Draw one group about its place on the x axis: any people, and then the group itself."""
    people = rows[rows["level"] == "participant"].sort_values("estimate")
    people = people.iloc[style.evenly_spaced(len(people), _MOST_PEOPLE)]
    if len(people):
        x = place + np.linspace(-0.4, 0.2, len(people))
        panel.vlines(x, people["lower"], people["upper"], color=style.PALE, linewidth=0.8)
        panel.plot(x, people["estimate"], ".", color=style.GREY, markersize=3, label="person")
    group = rows[rows["level"] == "group"]
    x = np.full(len(group), place + 0.33 if len(people) else place)
    panel.vlines(x, group["lower"], group["upper"], color=style.MODEL, linewidth=2)
    panel.plot(x, group["estimate"], "o", color=style.MODEL, markersize=5, label="group")
