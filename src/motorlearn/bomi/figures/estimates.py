"""Figures of the parameters that a fit to cursor recordings found."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from motorlearn.analysis.estimates import UNDETERMINED, noted
from motorlearn.core.results import Fit
from motorlearn.core.words import capitalised
from motorlearn.report import style

_MOST_NAMED_PEOPLE = 20
"""Beyond this the figure grows no taller: its rows get thinner, and lose their names."""


def intervals_figure(result: Fit, people: Sequence[str]) -> style.ReportFigure:
    """Draw a forest plot for each free parameter, with one row a participant."""
    arrays = result.arrays
    estimates = result.parameters
    truth = result.tables.get("truth")  # The demo has one synthetic participant.
    free = arrays["parameter"].to_numpy()
    height = 0.95 + 0.17 * min(len(people), _MOST_NAMED_PEOPLE)
    figure, panels = style.grid(len(free), height=height, sharey=True)
    for panel, name in zip(panels, free, strict=True):
        _draw_forest(panel, estimates[estimates["parameter"] == name])
        if truth is not None:
            true = truth.loc[truth["parameter"] == name, "true"]
            panel.plot(true, 0, "x", color=style.TRUTH, markersize=9, label="True value", zorder=4)
        _span_searched_range(panel, "x", arrays.sel(parameter=name))
    named = people if 1 < len(people) <= _MOST_NAMED_PEOPLE else []
    panels[0].set_yticks(range(len(named)), [style.short(name) for name in named])
    panels[0].set_ylim(len(people) - 0.3, -0.7)
    style.legend(figure)
    caption = f"Estimates, with {arrays.attrs['intervals']}"
    if len(people) > 1:
        caption += ", one row a participant"
    return style.ReportFigure(
        "intervals", f"{caption}. Each axis spans the searched range.", figure
    )


def combination_figures(person: xr.Dataset) -> Iterator[style.ReportFigure]:
    """Draw one participant's good fits, for each pair of parameters that may trade off.

    The model declares the pairs. There is no figure unless both of some pair were free.
    """
    free = set(person["parameter"].to_numpy())
    declared = [names.split(",") for names in person.attrs["pairs"].split(";")]
    pairs = [names for names in declared if len(names) == 2 and free.issuperset(names)]
    if not pairs:
        return
    figure, panels = style.grid(len(pairs), height=2.4)
    for panel, (across, up) in zip(panels, pairs, strict=True):
        x = person.sel(parameter=across)
        y = person.sel(parameter=up)
        panel.plot(
            x["draws"],
            y["draws"],
            ".",
            color=style.MODEL,
            markersize=3,
            markeredgewidth=0,
            alpha=0.5,
        )
        _span_searched_range(panel, "x", x)
        _span_searched_range(panel, "y", y)
    caption = (
        "Parameter sets that fit about equally well, within the searched ranges. A thin, slanted "
        "cloud means that a product or ratio is determined although its factors are not."
    )
    yield style.ReportFigure("combinations", caption, figure)


def _draw_forest(panel: Axes, estimates: pd.DataFrame) -> None:
    rows = np.arange(len(estimates))
    is_crowded = len(estimates) > _MOST_NAMED_PEOPLE
    is_undetermined = noted(estimates, UNDETERMINED).to_numpy()
    for chosen, colour, label in (
        (~is_undetermined, style.MODEL, "Determined"),
        (is_undetermined, style.PALE, capitalised(UNDETERMINED)),
    ):
        if chosen.any():
            own = estimates[chosen]
            width = 1 if is_crowded else 4
            panel.hlines(rows[chosen], own["lower"], own["upper"], colour, lw=width, label=label)
    size = 1.5 if is_crowded else 4
    # Unclipped, so that an estimate on its bound is not cut in half.
    panel.plot(estimates["estimate"], rows, "o", color=style.OBSERVED, ms=size, clip_on=False)


def _span_searched_range(panel: Axes, which: Literal["x", "y"], parameter: xr.Dataset) -> None:
    """Give an axis a parameter's name, its bounds and the scale on which it was searched."""
    label = style.axis_label(parameter["parameter"].item(), parameter["unit"].item())
    bounds = tuple(parameter["bounds"].to_numpy())
    panel.set(**{f"{which}label": label, f"{which}lim": bounds})
    if parameter["logarithmic"]:
        style.log_scale(panel, which)
