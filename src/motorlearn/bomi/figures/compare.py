"""The figure of a comparison on cursor recordings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.bomi.model import LABELS
from motorlearn.bomi.scores import SCORE_NAMES
from motorlearn.core.intervals import percent
from motorlearn.core.results import Comparison
from motorlearn.report import style


def draw_comparison(result: Comparison) -> Iterator[style.ReportFigure]:
    """Draw each contender's scores, best first, with a panel for each score."""
    by_score = result.ranking.groupby("score", sort=False)
    height = 0.9 + 0.22 * by_score.size().max()
    figure, panels = style.grid(len(by_score), most_columns=2, height=height)
    for panel, (score, contenders) in zip(panels, by_score, strict=True):
        _draw_ranking(panel, contenders)
        panel.set_xlabel(_score_label(str(score)))
    style.legend(figure)
    caption = (
        f"Lower is better. Each bar is the {percent(result.interval_level)} interval of the paired "
        "difference from the best: if it crosses the vertical line, the data cannot tell the two "
        "apart."
    )
    yield style.ReportFigure("scores", caption, figure)


def _draw_ranking(panel: Axes, contenders: pd.DataFrame) -> None:
    """Draw one score, of the held-out trials if there are any, from the best contender down."""
    rows = np.arange(len(contenders))
    fitted = contenders["fitted"]
    if contenders["held_out"].notna().all():
        ranked = contenders["held_out"]
        panel.plot(ranked, rows, "o", color=style.MODEL, label="Held out")
        panel.plot(fitted, rows + 0.25, "^", color=style.GREY, markersize=4, label="Fitted trials")
    else:
        ranked = fitted
        panel.plot(ranked, rows, "o", color=style.MODEL, label="Fitted trials")
    best = ranked.iloc[0]
    panel.axvline(best, color=style.GREY, linewidth=0.8, zorder=1)
    panel.hlines(rows, best + contenders["lower"], best + contenders["upper"], color=style.MODEL)
    panel.set_yticks(rows, contenders["model"])
    panel.set_ylim(len(rows) - 0.4, -0.6)
    panel.locator_params(axis="x", nbins=5)


def _score_label(score: str) -> str:
    """Name a score with its unit. All but that of straightness are distances on the screen."""
    _, unit = LABELS["straightness" if "straightness" in score else "reaching_error"]
    return style.axis_label(SCORE_NAMES[score], unit)
