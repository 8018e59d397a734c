"""The figure of a comparison on cursor recordings."""

from collections.abc import Iterator

import numpy as np

from motorlearn.bomi.model import LABELS
from motorlearn.bomi.scores import SCORE_NAMES
from motorlearn.core.result import Result
from motorlearn.report.style import GREY, MODEL, ReportFigure, legend, panels


def draw_comparison(result: Result) -> Iterator[ReportFigure]:
    """Draw each contender's scores, best first."""
    groups = list(result.ranking.groupby("score", sort=False))
    figure, axes = panels(-(-len(groups) // 2), min(len(groups), 2), height=2.2)
    for ax, (score, rows) in zip(axes, groups, strict=False):
        place, held_out = np.arange(len(rows)), rows["held_out"].notna().all()
        ranked = rows["held_out" if held_out else "fitted"]
        best = ranked.iloc[0]
        ax.axvline(best, color=GREY, linewidth=0.8)
        ax.hlines(place, best + rows["lower"], best + rows["upper"], color=MODEL)
        ax.plot(ranked, place, "o", color=MODEL, label="Held out" if held_out else "Fitted trials")
        if held_out:
            ax.plot(
                rows["fitted"], place + 0.25, "^", color=GREY, markersize=4, label="Fitted trials"
            )
        unit = LABELS["straightness" if "straightness" in score else "reaching_error"][1]
        ax.set_yticks(place, rows["model"])
        ax.set(xlabel=f"{SCORE_NAMES[score]} ({unit})", ylim=(len(rows) - 0.4, -0.6))
        ax.locator_params(axis="x", nbins=5)
    for ax in axes[len(groups) :]:
        ax.set_axis_off()
    legend(figure)
    caption = (
        "Lower is better. Each bar is the 90% interval of the paired difference from the best: "
        "if it crosses the vertical line, the data cannot tell the two apart."
    )
    yield ReportFigure("scores", caption, figure)
