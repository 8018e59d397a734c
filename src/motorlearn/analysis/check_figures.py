"""Data minus model, drawn the same way in every family."""

import pandas as pd
from matplotlib.axes import Axes

from motorlearn.report import style


def draw_residuals(axes: Axes, residuals: "pd.Series[float]") -> None:
    """Fill a low panel with residuals, by trial. They are shaded from zero, so that runs show."""
    known = residuals.dropna()
    axes.fill_between(known.index, known, step="mid", color=style.GREY, linewidth=0)
    axes.axhline(0, color=style.MODEL, linewidth=0.8)
    axes.set_ylabel("Data minus\nmodel")
    axes.locator_params(axis="y", nbins=3)
