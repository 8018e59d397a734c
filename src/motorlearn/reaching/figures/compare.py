"""Figures of a comparison on reaches, and of a recovery."""

from collections.abc import Iterator

import numpy as np

from motorlearn.analysis.recovery_figures import confusion_matrices, recovered_against_true
from motorlearn.core.intervals import percent
from motorlearn.core.results import Comparison, Recovery
from motorlearn.reaching.inference.scores import FITTED, SCORES
from motorlearn.report import style
from motorlearn.report.style import ReportFigure, short

_SPLITS = {"held_out": "Alternate trials", "later": "Later trials", "after_effect": "After-effects"}


def draw_comparison(result: Comparison) -> Iterator[ReportFigure]:
    """Draw a row for each score, and a column for each way of holding trials out."""
    ranking = result.ranking[result.ranking["split"] != FITTED]
    scores, splits, models = (list(ranking[name].unique()) for name in ("score", "split", "model"))
    figure, panels = style.panels(
        len(scores), len(splits), height=0.9 + 0.22 * len(models), sharey=True
    )
    for (score, split), rows in ranking.groupby(["score", "split"], sort=False):
        panel = panels[scores.index(score) * len(splits) + splits.index(split)]
        heights = -rows["model"].map(models.index)
        best = rows["value"].min()
        colours = np.where(
            rows["model"].str.startswith("baseline"), style.GREY, style.MODEL
        ).tolist()
        panel.axvline(best, color=style.PALE, linewidth=0.8, zorder=0)
        panel.hlines(heights, best + rows["lower"], best + rows["upper"], colors=colours)
        panel.scatter(rows["value"], heights, color=colours, s=18)
        name = str(score).replace("_", " ").capitalize()
        panel.set_xlabel(style.axis_label(name, SCORES[str(score)]))
    for panel, split in zip(panels, splits, strict=False):
        panel.set_title(_SPLITS[split])
    for panel in panels:
        if not panel.has_data():  # Too few trials have this score.
            panel.set_axis_off()
    panels[0].set_yticks(-np.arange(len(models)), [short(name, 30) for name in models])
    panels[0].set_ylim(0.5 - len(models), 0.5)
    caption = (
        f"Lower is better. Each bar is the {percent(result.interval_level)} interval of the paired "
        "difference from the best: if it crosses the vertical line, the data cannot separate them."
    )
    yield ReportFigure("scores", caption, figure)


def draw_recovery(result: Recovery) -> Iterator[ReportFigure]:
    """Draw any confusion of models, and the estimates against the truth."""
    if len(result.confusion):
        yield confusion_matrices(result.confusion)
    yield from recovered_against_true(result.recovered)
