"""Figures of a fit to reaches: each stage's movements, learning over trials, and the estimates."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from motorlearn.analysis.estimates import FIXED, noted
from motorlearn.core.intervals import percent
from motorlearn.core.results import Fit
from motorlearn.reaching.figures import drawing
from motorlearn.reaching.inference.tables import learning_curves
from motorlearn.reaching.metrics import CM_A_METRE
from motorlearn.report import style
from motorlearn.report.style import ReportFigure, short

_MOST_PEOPLE = 30
_LABELS = {"adaptation index": "Adaptation index", "lateral deviation": "Mean x in a reach (cm)"}
_COLOURS = {"people": style.OBSERVED, "model": style.MODEL}


def draw_fit(result: Fit) -> Iterator[ReportFigure]:
    """Draw the stages, the curves over trials and, unless all were fixed, the estimates."""
    yield _stages(result.arrays)
    if learning_curves(result.trials):
        yield _over_trials(result.trials)
    free = result.parameters[~noted(result.parameters, FIXED)]
    if len(free):
        yield _estimates(free, result.arrays.attrs, result.interval_level)


def _stages(arrays: xr.Dataset) -> ReportFigure:
    """Draw a column for each stage, with the path, the forward speed and the channel's force."""
    has_reaches = (arrays["y"].notnull() | arrays["force"].notnull()).any(
        ["participant", "source", "sample"]
    )
    arrays = arrays.isel(stage=has_reaches.to_numpy())
    time = arrays["time"]
    steps = arrays["y"].copy(data=np.gradient(arrays["y"], axis=-1))
    speed = steps / time.isel(sample=1)
    rows = [
        (CM_A_METRE * arrays["x"], CM_A_METRE * arrays["y"], "x (cm)", "y (cm)"),
        (time, CM_A_METRE * speed, "From onset (s)", "Forward speed (cm/s)"),
        (time, arrays["force"], "From onset (s)", "Force of the wall (N)"),
    ]
    rows = [row for row in rows if row[1].notnull().any()]
    stages = arrays["stage"].to_numpy()
    figure, panels = style.panels(len(rows), len(stages), height=2.3, sharex="row", sharey="row")
    for line, (x, y, x_label, y_label) in zip(
        np.reshape(np.array(panels), (len(rows), -1)), rows, strict=True
    ):
        x, y = xr.broadcast(x, y)
        for panel, stage in zip(line, stages, strict=True):
            _draw_means(panel, x.sel(stage=stage), y.sel(stage=stage))
            panel.set_xlabel(x_label)
        line[0].set_ylabel(y_label)
    for panel, stage in zip(panels, stages, strict=False):
        panel.set_title(stage.capitalize())
    style.legend(figure)
    caption = (
        "Mean reaches in the last trials before the first field, its first recorded trial, its "
        "last trials, and the first recorded trial after it. Faint lines are single people. A "
        "field that pushed to the left is mirrored."
    )
    return ReportFigure("stages", caption, figure)


def _draw_means(panel: Axes, x: xr.DataArray, y: xr.DataArray) -> None:
    x, y = (values.transpose("source", "sample", "participant") for values in (x, y))
    shown = style.evenly_spaced(x.sizes["participant"], _MOST_PEOPLE)
    if len(shown) > 1:  # The means set the limits, since one wild person would flatten them.
        people = np.stack([x[0, :, shown].T, y[0, :, shown].T], axis=-1)
        lines = LineCollection(list(people), colors=style.PALE, linewidths=0.6, zorder=1)
        panel.add_collection(lines, autolim=False)
    panel.margins(0.2)
    # A mean over the few people whose records last longest would jump.
    counts = y.count("participant")
    is_shared = counts > counts.max() / 2
    for source, colour in _COLOURS.items():
        means = (
            values.mean("participant").where(is_shared).sel(source=source) for values in (x, y)
        )
        panel.plot(*means, color=colour, linewidth=1.8, label=source)


def _over_trials(trials: pd.DataFrame) -> ReportFigure:
    curves = learning_curves(trials)
    figure, panels = style.panels(len(curves), height=2.4, sharex=True)
    in_field = trials.groupby("trial")["in_field"].mean() > 0.5
    every_trial = (
        in_field.astype(float).reindex(range(1, in_field.index.max() + 1)).ffill().fillna(0)
    )
    for panel, (name, own) in zip(panels, curves.items(), strict=False):
        by_trial = own.groupby(trials["trial"])
        means = by_trial.mean()
        drawing.shade_trials(panel, every_trial.to_numpy() > 0, "In a field")
        errors = by_trial["observed"].sem()
        panel.errorbar(
            means.index,
            means["observed"],
            errors,
            fmt=".",
            color=style.OBSERVED,
            elinewidth=0.7,
            label="people",
        )
        panel.plot(means["predicted"], color=style.MODEL, label="model")
        panel.axhline(0, color=style.PALE, linewidth=0.8, zorder=0)
        panel.set_ylabel(_LABELS[name])
    drawing.trial_axis(panels[-1])
    style.legend(figure)
    caption = "Learning over the recorded trials: the mean over people, with its standard error."
    return ReportFigure("learning", caption, figure)


def _estimates(rows: pd.DataFrame, about: Mapping[str, str], level: float) -> ReportFigure:
    everyone = rows["participant"].unique()
    names = everyone[style.evenly_spaced(len(everyone), _MOST_PEOPLE)]
    by_parameter = rows[rows["participant"].isin(names)].groupby("parameter", sort=False)
    figure, panels = style.grid(len(by_parameter), height=1 + 0.17 * len(names), sharey=True)
    height = {name: -place for place, name in enumerate(names)}
    for panel, (parameter, own) in zip(panels, by_parameter, strict=True):
        y = own["participant"].map(height)
        colours = np.where(own["level"] == "group", style.MODEL, style.GREY).tolist()
        panel.hlines(y, own["lower"], own["upper"], colors=colours)
        panel.scatter(own["estimate"], y, s=12, color=colours)
        panel.set_title(short(parameter))
        panel.set_xlabel(about.get(f"unit_of_{parameter}", ""))
        if parameter in about["logarithmic"].split(","):
            style.log_scale(panel, "x")
    panels[0].set_yticks(list(height.values()), [short(name) or "median" for name in names])
    caption = f"Estimates, with {percent(level)} intervals."
    if len(names) < len(everyone):
        caption += " Only some people are drawn; parameters.csv has them all."
    return ReportFigure("estimates", caption, figure)
