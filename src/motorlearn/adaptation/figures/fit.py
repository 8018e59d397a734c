"""Figures of a trial-by-trial fit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.figures.curves import each_person, mean_curves
from motorlearn.core.result import Result
from motorlearn.report import style
from motorlearn.report.style import short

_MOST_PEOPLE = 60


def draw_fit(result: Result) -> Iterator[style.ReportFigure]:
    """Draw the fitted curves, any differences, the estimates and some people's own fits."""
    columns = list(result.trials.columns)
    states = [name for name in columns[columns.index("predicted") + 1 :] if name != "one_step"]
    lines = {"predicted": "model, running free"}
    shown = lines | {name: f"{short(name)} state" for name in states if len(states) > 1}
    caption = "The mean response, and the mean of the fitted model's noise-free curves."
    caption += " States are estimated from the responses before." * (
        "one_step" in columns and len(states) > 1
    )
    yield mean_curves(result, shown, caption)
    rows = result.parameters[result.parameters["note"] != "fixed"]
    if len(differences := rows[rows["level"] == "difference"]):
        yield _differences(differences)
    if (rows["level"] == "group").any():
        yield _estimates(rows[rows["level"] != "difference"])
    errors = result.scores[result.scores["score"] == "mse"].set_index("participant")["value"]
    if len(errors) > 1 and (rows["level"] == "participant").any():
        yield each_person(result, lines, errors, "squared error")


def _differences(rows: pd.DataFrame) -> style.ReportFigure:
    pairs = rows["group"].unique()[:15]
    by_name = rows[rows["group"].isin(pairs)].groupby("parameter", sort=False)
    figure, axes = style.grid(len(by_name), height=1.1 + 0.25 * len(pairs))
    for panel, (name, own) in zip(axes, by_name, strict=True):
        place = -np.arange(len(own))
        panel.axvline(0, color=style.GREY, linewidth=0.8)
        panel.hlines(place, own["lower"], own["upper"], color=style.MODEL)
        panel.plot(own["estimate"], place, "o", color=style.MODEL)
        first = panel.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        panel.set_yticks(place, [short(pair) * first for pair in own["group"]])
        panel.set(title=short(name), ylim=(0.4 - len(own), 0.6), xlabel="Difference")
        panel.locator_params(axis="x", nbins=3)
    return style.ReportFigure("differences", "Each difference with its 90% interval.", figure)


def _estimates(rows: pd.DataFrame) -> style.ReportFigure:
    by_name = rows.groupby("parameter", sort=False)
    figure, axes = style.grid(len(by_name))
    for panel, (name, own) in zip(axes, by_name, strict=True):
        groups = own.groupby("group", sort=False)
        for place, (_, members) in enumerate(groups):
            people = members[members["level"] == "participant"].sort_values("estimate")
            people = people.iloc[
                np.unique(
                    np.linspace(0, len(people) - 1, min(len(people), _MOST_PEOPLE))
                    .round()
                    .astype(int)
                )
            ]
            x = place + np.linspace(-0.4, 0.2, len(people))
            panel.vlines(x, people["lower"], people["upper"], color=style.PALE, linewidth=0.8)
            panel.plot(
                x,
                people["estimate"],
                ".",
                color=style.GREY,
                markersize=3,
                label="person" if len(people) else None,
            )
            group = members[members["level"] == "group"]
            x = np.full(len(group), place + 0.33 * bool(len(people)))
            panel.vlines(x, group["lower"], group["upper"], color=style.MODEL, linewidth=2)
            panel.plot(x, group["estimate"], "o", color=style.MODEL, markersize=5, label="group")
        labels = [short(label, 14) for label in groups.groups]
        crowded = sum(map(len, labels)) > 18
        panel.set_xticks(range(len(labels)), labels, rotation=90 * crowded)
        panel.set(title=short(name), xlim=(-0.55, len(labels) - 0.45))
        panel.ticklabel_format(axis="y", useOffset=False)
    style.legend(figure)
    caption = (
        "Estimates with 90% intervals. People are in order of their estimate, at most "
        f"{_MOST_PEOPLE} of a group, evenly spaced. Rates and retentions are per trial; bias and "
        "noise are in the data's unit."
    )
    return style.ReportFigure("estimates", caption, figure)
