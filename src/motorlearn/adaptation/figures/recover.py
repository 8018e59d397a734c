"""Figures of recovery from synthetic experiments."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.adaptation.figures.schedule import draw_schedule
from motorlearn.analysis.estimates import EXCLUDES_ZERO, noted
from motorlearn.analysis.recovery_figures import confusion_matrices, recovered_against_true
from motorlearn.core.intervals import percent
from motorlearn.core.results import Recovery
from motorlearn.report import style
from motorlearn.report.style import short

_MOST_EFFECTS = 4


def draw_recovery(result: Recovery) -> Iterator[style.ReportFigure]:
    """Draw the effect, the confusion of models, true against recovered, and the schedule."""
    if len(result.power):
        yield _effects(result.power.head(_MOST_EFFECTS), result.recovered, result.interval_level)
    if len(result.confusion):
        matrices = confusion_matrices(result.confusion)
        how = "An experiment chooses by its held-out trials, and a person by AIC."
        yield matrices._replace(caption=f"{matrices.caption} {how}")
    yield from recovered_against_true(result.recovered)
    figure, [panel] = style.grid(1, height=1.7)
    draw_schedule(panel, result.schedule)
    style.legend(figure)
    yield style.ReportFigure("schedule", "The schedule.", figure)


def _effects(power: pd.DataFrame, recovered: pd.DataFrame, level: float) -> style.ReportFigure:
    differences = recovered[recovered["level"] == "difference"]
    by_effect = differences.groupby(["model", "parameter", "group"])
    figure, panels = style.grid(len(power), most_columns=1, height=2.4)
    for panel, row in zip(panels, power.itertuples(), strict=True):
        _draw_experiments(panel, by_effect.get_group((row.model, row.parameter, row.difference)))
        panel.set_ylabel(f"Change in {short(row.parameter, 18)}")
        panel.set_title(f"{short(row.model)}: {short(row.difference, 40)}")
    style.legend(figure)
    caption = f"Each synthetic experiment's estimated effect, with its {percent(level)} interval."
    return style.ReportFigure("effect", caption, figure)


def _draw_experiments(panel: Axes, rows: pd.DataFrame) -> None:
    """Draw each experiment's estimate of one effect, coloured by whether a fit would claim it."""
    rows = rows.sort_values("estimate").assign(rank=np.arange(1, len(rows) + 1))
    is_claimed = noted(rows, EXCLUDES_ZERO)
    for some, colour, label in (
        (rows[is_claimed], style.MODEL, "claimed"),
        (rows[~is_claimed], style.GREY, "not claimed"),
    ):
        panel.vlines(some["rank"], some["lower"], some["upper"], color=colour, linewidth=1)
        panel.plot(some["rank"], some["estimate"], ".", color=colour, label=label)
    panel.axhline(0, color=style.INK, linewidth=0.8)
    panel.axhline(rows["true"].iloc[0], color=style.TRUTH, linestyle="--", label="true")
    panel.set_xlabel("Experiment, in order of its estimate")
    panel.locator_params(axis="x", integer=True, min_n_ticks=1)
