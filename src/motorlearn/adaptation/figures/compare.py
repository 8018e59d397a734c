"""Figures of a comparison of trial-by-trial models."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.adaptation.figures.curves import mean_curves
from motorlearn.core.intervals import percent
from motorlearn.core.results import Comparison
from motorlearn.report import style
from motorlearn.report.style import short

_CROWD = 200
"""So many people are drawn with smaller dots."""


def draw_comparison(result: Comparison) -> Iterator[style.ReportFigure]:
    """Draw how far each model is behind the best, and the models' held-out predictions."""
    yield _leads(result.ranking, result.scores, result.interval_level)
    models = [name for name in result.ranking["model"] if not name.startswith("baseline: ")]
    caption = (
        "The mean response, and each model's mean prediction of held-out trials from the trials "
        "before."
    )
    yield mean_curves(result, {f"held_out {name}": short(name) for name in models}, caption)


def _leads(ranking: pd.DataFrame, scores: pd.DataFrame, level: float) -> style.ReportFigure:
    is_best = ranking["behind"].isna()
    best = ranking.loc[is_best, "model"].item()
    others = ranking[~is_best]
    held_out = scores[(scores["split"] == "held_out") & (scores["score"] == "log_likelihood")]
    people = held_out[held_out["participant"] != ""]
    by_model = people.pivot(index="participant", columns="model", values="value")

    label = f"mean, with its {percent(level)} interval"
    figure, panels = style.grid(len(others), most_columns=1, height=1.15)
    for panel, (_, row) in zip(panels, others.iterrows(), strict=True):
        if len(by_model) > 1:
            _draw_people(panel, by_model[best] - by_model[row.model])
        panel.hlines(0, row.lower, row.upper, color=style.MODEL, linewidth=2)
        panel.plot(row.behind, 0, "o", color=style.MODEL, label=label)
        panel.axvline(0, color=style.INK, linewidth=0.8)
        panel.set(title=f"{short(best)} over {short(row.model)}", yticks=[], ylim=(-0.3, 1.15))
        panel.spines["left"].set_visible(False)
    panels[-1].set_xlabel("Lead in held-out log likelihood (nats a person)")
    style.legend(figure)
    caption = f"Right of zero, {best} predicts held-out trials better. Each row has its own scale."
    return style.ReportFigure("leads", caption, figure)


def _draw_people(panel: Axes, leads: "pd.Series[float]") -> None:
    """Draw each person's lead at a random height, which keeps the dots apart."""
    heights = np.random.default_rng(0).uniform(0.25, 1, len(leads))
    size = 4 if len(leads) < _CROWD else 1.5
    panel.plot(
        leads, heights, ".", color=style.GREY, markersize=size, label="person", rasterized=True
    )
