"""Figures of recovery from synthetic experiments."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.figures.curves import draw_schedule
from motorlearn.analysis.recovery_figures import confusion_matrices, recovered_against_true
from motorlearn.core.result import Result
from motorlearn.report import style
from motorlearn.report.style import short


def draw_recovery(result: Result) -> Iterator[style.ReportFigure]:
    """Draw the effect, the confusion of models, true against recovered, and the schedule."""
    if len(result.power):
        yield _effects(result.power.head(4), result.recovered)
    if len(result.confusion):
        yield confusion_matrices(result.confusion)
    yield from recovered_against_true(result.recovered)
    figure, [panel] = style.panels(height=1.7)
    draw_schedule(panel, result.schedule)
    style.legend(figure)
    yield style.ReportFigure("schedule", "The schedule.", figure)


def _effects(power: pd.DataFrame, recovered: pd.DataFrame) -> style.ReportFigure:
    figure, axes = style.panels(len(power), height=2.4)
    by_effect = recovered[recovered["level"] == "difference"].groupby(
        ["model", "parameter", "group"]
    )
    for panel, row in zip(axes, power.itertuples(), strict=True):
        own = by_effect.get_group((row.model, row.parameter, row.difference)).sort_values(
            "estimate"
        )
        x = np.arange(1, len(own) + 1)
        clear = ((own["lower"] > 0) | (own["upper"] < 0)).to_numpy()
        for marked, colour, label in (
            (clear, style.MODEL, "excludes zero"),
            (~clear, style.GREY, "includes zero"),
        ):
            panel.vlines(
                x[marked], own["lower"][marked], own["upper"][marked], color=colour, linewidth=1
            )
            panel.plot(x[marked], own["estimate"][marked], ".", color=colour, label=label)
        panel.axhline(0, color=style.INK, linewidth=0.8)
        panel.axhline(own["true"].iloc[0], color=style.TRUTH, linestyle="--", label="true")
        panel.set(
            xlabel="Experiment, in order of its estimate",
            ylabel=f"Change in {short(row.parameter, 18)}",
        )
        panel.locator_params(axis="x", integer=True, min_n_ticks=1)
        panel.set_title(f"{short(row.model)}: {short(row.difference, 40)}")
    style.legend(figure)
    return style.ReportFigure(
        "effect",
        "The estimated effect in each synthetic experiment, with its 90% interval.",
        figure,
    )
