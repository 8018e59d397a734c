"""Figures of COIN's simulations and fits."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from motorlearn.adaptation.coin.model import COIN
from motorlearn.adaptation.figures.by_design import figures_by_design
from motorlearn.adaptation.figures.curves import LINE_COLOURS, mean_curves
from motorlearn.adaptation.figures.fit import MODEL_LINE, peoples_fits
from motorlearn.adaptation.figures.schedule import draw_schedule, stacked_panels
from motorlearn.adaptation.figures.simulate import draw_simulation
from motorlearn.analysis.estimates import FIXED, noted
from motorlearn.core.parameters import find
from motorlearn.core.results import Fit, Simulation
from motorlearn.report import style

_VISIBLE = 0.02
"""A context whose mean probability never reaches this is not drawn."""


def draw_coin_simulation(result: Simulation) -> Iterator[style.ReportFigure]:
    """Draw the responses and, if they were kept, the contexts of the first parameter set."""
    yield from draw_simulation(replace(result, arrays=result.arrays[["response"]]))
    if "context_probability" not in result.arrays:
        return
    means = result.arrays[["context_probability", "contexts"]].isel(parameter_set=0).mean("run")
    figure, (above, middle, below) = stacked_panels(["responses", "schedule", "schedule"])
    probabilities = means["context_probability"].to_pandas()
    visible = probabilities.loc[:, probabilities.max() >= _VISIBLE]  # type: ignore[index]
    for colour, (context, values) in zip(LINE_COLOURS, visible.items(), strict=False):
        above.plot(values, color=colour, label=f"context {context}")
    above.set(ylabel="Predicted probability", ylim=(-0.03, 1.03))
    middle.plot(means["trial"], means["contexts"], color=style.INK)
    middle.set_ylabel("Contexts")
    draw_schedule(below, result.schedule)
    style.legend(figure)
    whose = " of the first parameter set" if len(result.parameter_sets) > 1 else ""
    caption = (
        f"Means over particles and synthetic runs{whose}: each context's probability before the "
        "trial's feedback, and how many have been created. Each particle numbers its contexts in "
        "order of creation, with the next new one, so a number need not stand for one perturbation."
    )
    yield style.ReportFigure("contexts", caption, figure)


def draw_coin_fit(result: Fit) -> Iterator[style.ReportFigure]:
    """Draw the fitted curves, the two seeds' estimates, and some people's own fits."""
    caption = "The mean response, and the mean of the fitted model's free runs."
    yield mean_curves(result, MODEL_LINE, caption, with_residuals=True)
    yield from figures_by_design(result)
    rows = result.parameters[~noted(result.parameters, FIXED)]
    people = rows[rows["level"] == "participant"]
    if people["participant"].nunique() > 1:
        yield _seeds(people)
        yield peoples_fits(result)


def _seeds(people: pd.DataFrame) -> style.ReportFigure:
    by_parameter = people.groupby("parameter", sort=False)
    figure, panels = style.grid(len(by_parameter), height=2.4)
    for panel, (name, own) in zip(panels, by_parameter, strict=True):
        values = own[["estimate", "other_seed"]].to_numpy()
        ends = [np.min(values), np.max(values)]
        panel.plot(ends, ends, color=style.PALE, linewidth=1)
        panel.plot(*values.T, ".", color=style.MODEL)
        panel.set_title(str(name))
        if find(COIN.parameters, str(name)).scale == "log":
            style.log_scale(panel, "x")
            style.log_scale(panel, "y")
        else:
            panel.locator_params(nbins=3)
    figure.supxlabel("Estimate from the better seed", fontsize="medium")
    figure.supylabel("From the other seed", fontsize="medium")
    caption = (
        "Each person's estimates from two searches. Distance from the line is the search's own "
        "noise; it does not show how uncertain the data leave an estimate."
    )
    return style.ReportFigure("seeds", caption, figure)
