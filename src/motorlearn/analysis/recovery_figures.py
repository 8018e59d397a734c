"""The figures that every family's `recover` shares."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.core.words import capitalised
from motorlearn.report import style

_MOST_POINTS = 1000
_MOST_INTERVALS = 60
"""More intervals than this would merge into a grey wall, so none is drawn."""


def recovered_against_true(recovered: pd.DataFrame) -> Iterator[style.ReportFigure]:
    """Draw people's estimates against their true values, one figure a model."""
    people = recovered[recovered["participant"] != ""]
    for number, (model, rows) in enumerate(people.groupby("model", sort=False), 1):
        by_parameter = rows.groupby("parameter", sort=False)
        figure, axes = style.grid(len(by_parameter), height=2.4)
        for panel, (name, own) in zip(axes, by_parameter, strict=True):
            _draw_parameter(panel, own)
            panel.set_title(style.short(name))
        caption = (
            f"Synthetic participants of {model}. Perfect recovery would put them on the line, and "
            "a flat cloud means that a person's data say little."
        )
        yield style.ReportFigure(f"recovery-{number}", caption, figure)


def confusion_matrices(confusion: pd.DataFrame) -> style.ReportFigure:
    """Draw how often each contender was chosen, with a panel for each way of choosing."""
    by_unit = confusion.groupby("share of", sort=False)
    height = 1.9 + 0.4 * by_unit.size().max()
    figure, axes = style.grid(len(by_unit), most_columns=2, height=height)
    for panel, (unit, rows) in zip(axes, by_unit, strict=True):
        shares = rows.set_index("true model").drop(columns="share of")
        shares = shares.loc[:, shares.columns.isin(shares.index) | shares.any()]
        panel.imshow(shares, vmin=0, vmax=1, aspect="auto")
        for place, share in np.ndenumerate(shares):
            colour = "black" if share > 0.5 else "white"
            panel.text(place[1], place[0], f"{share:.0%}", ha="center", va="center", color=colour)
        chosen = [style.short(name, 18) for name in shares.columns]
        slant = {"rotation": 30, "ha": "right"} if len(chosen) > 3 else {}
        panel.set_xticks(range(len(chosen)), chosen, **slant)  # type: ignore[arg-type]
        panel.set_yticks(range(len(shares)), [style.short(name, 18) for name in shares.index])
        panel.set(title=capitalised(str(unit)), xlabel="Chosen", ylabel="True model")
    caption = "How often each model was chosen, for each true model."
    return style.ReportFigure("confusion", caption, figure)


def _draw_parameter(panel: Axes, people: pd.DataFrame) -> None:
    shown = people.iloc[style.evenly_spaced(len(people), _MOST_POINTS)]
    if len(shown) <= _MOST_INTERVALS:
        panel.vlines(shown["true"], shown["lower"], shown["upper"], color=style.PALE, linewidth=1)
    panel.plot(shown["true"], shown["estimate"], ".", color=style.MODEL, alpha=0.6, rasterized=True)
    ends = (people["true"].min(), people["true"].max())
    panel.plot(ends, ends, color=style.TRUTH, linewidth=1)
    first = people.iloc[0]
    panel.set(xlabel=style.axis_label("True", first.get("unit", "")), ylabel="Recovered")
    if first.get("scale") == "log":
        style.log_scale(panel, "x")
        style.log_scale(panel, "y")
    else:
        panel.locator_params(nbins=4)
