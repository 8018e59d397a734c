"""Figures of raw reaches: their paths, and what was measured on them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.collections import LineCollection

from motorlearn.core.results import Inspection, Measurement
from motorlearn.reaching.figures import drawing
from motorlearn.report import style

_LABELS = {
    "hand_angle": "Hand angle (degrees)",
    "reaction_time": "Reaction time (s)",
    "movement_time": "Movement time (s)",
}
_MARGIN = 0.35
"""The room around the targets, as a share of their distance."""
_MOST_DOTS = 5000
_SHOWN_QUANTILES = (0.01, 0.99)
"""The axes hold these, so that a few wild reaches or long waits do not flatten the rest."""


def draw_inspection(result: Inspection) -> Iterator[style.ReportFigure]:
    """Draw the paths, and then the measures."""
    yield _paths(result.arrays)
    yield _measures(result.trials)


def draw_measurement(result: Measurement) -> Iterator[style.ReportFigure]:
    """Draw the measures, and then the paths."""
    table = result.data
    assert isinstance(table, pd.DataFrame)
    yield _measures(table)
    yield _paths(result.arrays)


def _paths(arrays: xr.Dataset) -> style.ReportFigure:
    people = pd.unique(arrays["participant"].to_numpy())
    height = 4.0 if len(people) <= 2 else 2.4
    figure, panels = style.grid(len(people), height=height, sharex=True, sharey=True)
    for panel, person in zip(panels, people, strict=True):
        own = arrays.isel(reach=(arrays["participant"] == person).to_numpy())
        paths = own["path"].to_numpy()
        points = own["measured_point"].to_numpy()
        is_measured = np.isfinite(points[:, 0])
        for chosen, colour, label in (
            (is_measured, style.GREY, "Path"),
            (~is_measured, style.RED, "Not measured"),
        ):
            if chosen.any():
                lines = LineCollection(
                    list(paths[chosen]), colors=colour, linewidths=0.6, label=label
                )
                panel.add_collection(lines)
        panel.plot(*points.T, ".", color=style.BLUE, markersize=4, label="Measured here")
        targets = own["target_point"].to_numpy()
        panel.plot(*targets.T, "o", color=style.ORANGE, fillstyle="none", label="Target")
        panel.plot(0, 0, "+", color=style.INK, label="Home")
        panel.set(title=style.short(person), aspect="equal")
    # A square around the targets, which a few wild reaches do not stretch.
    targets = np.vstack([arrays["target_point"].dropna("reach"), [0, 0]])
    half_width = np.ptp(targets, axis=0).max() / 2 + _MARGIN * np.hypot(*targets.T).max()
    x, y = (targets.min(axis=0) + targets.max(axis=0)) / 2
    panels[0].set(xlim=(x - half_width, x + half_width), ylim=(y - half_width, y + half_width))
    unit = arrays["path"].attrs["units"] or "the file's unit"
    figure.supxlabel(style.axis_label("x from home", unit), fontsize="medium")
    figure.supylabel(style.axis_label("y from home", unit), fontsize="medium")
    style.legend(figure)
    caption = (
        "A sample of the hand's paths, each up to its farthest point, with y up. Reaches should "
        "start at home and, before learning, head for their targets."
    )
    return style.ReportFigure("paths", caption, figure)


def _measures(trials: pd.DataFrame) -> style.ReportFigure:
    figure, panels = style.panels(len(_LABELS), height=1.9, sharex=True)
    dots = trials.iloc[style.evenly_spaced(len(trials), _MOST_DOTS)]
    is_group = trials["participant"].nunique() > 1
    for panel, (name, label) in zip(panels, _LABELS.items(), strict=True):
        colour = style.PALE if is_group else style.OBSERVED
        panel.plot(dots["trial"], dots[name], ".", color=colour, markersize=2.5, label="One reach")
        if is_group:
            medians = trials.groupby("trial")[name].median()
            panel.plot(
                medians.index,
                medians,
                ".",
                color=style.OBSERVED,
                markersize=4,
                label="Median over people",
            )
        low, high = trials[name].quantile(list(_SHOWN_QUANTILES))
        if high > low:
            panel.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
        panel.set_ylabel(label)
    drawing.trial_axis(panels[-1])
    figure.align_ylabels()
    style.legend(figure)
    caption = "Each reach's measures. The most extreme 1% at either end may lie outside the axes."
    return style.ReportFigure("trials", caption, figure)
