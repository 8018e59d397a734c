"""The figures that every family's `recover` shares."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from motorlearn.core.words import capitalised
from motorlearn.report import style

_MOST_POINTS = 1000
_MOST_INTERVALS = 60
"""More intervals than this would merge into a grey wall, so none is drawn."""

_SHADES = LinearSegmentedColormap.from_list("share", ["#F4F4F4", style.MODEL])
_DARK_SHADE = 0.6
"""A share above this is written in white."""
_MOST_LEVEL_NAMES = 5
"""More contenders than this leave no room for their names, except at a slant."""


def recovered_against_true(recovered: pd.DataFrame) -> Iterator[style.ReportFigure]:
    """Draw people's estimates against their true values, one figure a model."""
    people = recovered[recovered["participant"] != ""]
    for number, (model, rows) in enumerate(people.groupby("model", sort=False), 1):
        by_parameter = rows.groupby("parameter", sort=False)
        figure, panels = style.grid(len(by_parameter), height=2.5)
        for panel, (name, own) in zip(panels, by_parameter, strict=True):
            _draw_parameter(panel, own, label=f"Synthetic {style.short(model)}")
            panel.set_title(style.short(name))
        style.legend(figure)
        caption = (
            f"Synthetic participants of {model}. Perfect recovery would put them on the line. A "
            "cloud that is flat, or far taller than it is wide, means that a person's data say "
            "little."
        )
        yield style.ReportFigure(f"recovery-{number}", caption, figure)


def confusion_matrices(confusion: pd.DataFrame) -> style.ReportFigure:
    """Draw how often each contender was chosen, with a matrix for each way of choosing.

    The matrices are stacked, and share their columns: the true models, and whatever else was ever
    chosen.
    """
    shares = confusion.set_index(["share of", "true model"])
    is_true_model = shares.columns.isin(confusion["true model"])
    shares = shares.loc[:, is_true_model | shares.any()]
    by_way = shares.groupby("share of", sort=False)
    rows_in_each = by_way.size().tolist()
    # In inches: the labels at the foot, then a title for each matrix, then each of their rows.
    height = 0.7 + 0.3 * len(by_way) + 0.35 * len(shares)
    figure, panels = style.grid(
        len(by_way),
        most_columns=1,
        height=height / len(by_way),
        sharex=True,
        height_ratios=rows_in_each,
    )
    for panel, (way, matrix) in zip(panels, by_way, strict=True):
        _draw_matrix(panel, matrix.droplevel("share of"))
        panel.set_title(capitalised(str(way)).replace("_", " "))
    names = [style.short(name) for name in shares.columns]
    if len(names) <= _MOST_LEVEL_NAMES:
        panels[-1].set_xticks(range(len(names)), names)
    else:
        panels[-1].set_xticks(range(len(names)), names, rotation=20, ha="right")
    panels[-1].set_xlabel("Chosen")
    figure.supylabel("True model", fontsize="medium")
    caption = (
        "How often each model was chosen, for each true one. The right choice is outlined, and an "
        "empty cell was never chosen."
    )
    return style.ReportFigure("confusion", caption, figure)


def _draw_matrix(panel: Axes, shares: pd.DataFrame) -> None:
    """Draw shares from 0 to 1, with a row for each true model and a column for each contender."""
    panel.imshow(shares, cmap=_SHADES, vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        if share > 0:
            colour = "white" if share > _DARK_SHADE else style.INK
            panel.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
        if shares.index[row] == shares.columns[column]:
            corner = (column - 0.5, row - 0.5)
            panel.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor=style.INK, clip_on=False))
    panel.set_yticks(range(len(shares)), [style.short(name) for name in shares.index])
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)


def _draw_parameter(panel: Axes, people: pd.DataFrame, label: str) -> None:
    """Draw one parameter, over the same range on both axes so that the truth is the diagonal."""
    shown = people.iloc[style.evenly_spaced(len(people), _MOST_POINTS)]
    true = shown["true"]
    panel.plot(
        true, shown["estimate"], ".", color=style.MODEL, alpha=0.7, label=label, rasterized=True
    )
    in_view = ["true", "estimate"]
    if shown["lower"].count() and len(shown) <= _MOST_INTERVALS:
        in_view += ["lower", "upper"]
        panel.vlines(
            true, shown["lower"], shown["upper"], style.PALE, lw=1, zorder=1, label="Interval"
        )
    values = shown[in_view].to_numpy(dtype=float)
    ends = [np.nanmin(values), np.nanmax(values)]
    panel.plot(ends, ends, color=style.TRUTH, linewidth=1, zorder=1.5, label="Perfect recovery")
    # A result saved by 0.1.0 may lack the columns `unit` and `scale`.
    declared = people.iloc[0]
    panel.set(xlabel=style.axis_label("True", declared.get("unit", "")), ylabel="Recovered")
    if declared.get("scale") == "log":
        style.log_scale(panel, "x")
        style.log_scale(panel, "y")
    else:
        panel.locator_params(nbins=3)
