"""Figures of a comparison of trial-by-trial models."""

from collections.abc import Iterator

import numpy as np

from motorlearn.adaptation.figures.curves import mean_curves
from motorlearn.core.result import Result
from motorlearn.report import style
from motorlearn.report.style import short


def draw_comparison(result: Result) -> Iterator[style.ReportFigure]:
    """Draw how far each model is behind the best, and the models' held-out predictions."""
    ranking, scores = result.ranking, result.scores
    best = ranking.loc[ranking["behind"].isna(), "model"].iloc[0]
    held_out = scores[(scores["split"] == "held_out") & (scores["score"] == "log_likelihood")]
    people = held_out[held_out["participant"] != ""].pivot(
        index="participant", columns="model", values="value"
    )
    others = ranking[ranking["model"] != best]
    figure, axes = style.panels(len(others), height=1.15)
    for panel, row in zip(axes, others.itertuples(), strict=True):
        behind = people[best] - people[row.model]
        if len(behind) > 1:
            heights = np.random.default_rng(0).uniform(0.25, 1, len(behind))
            panel.plot(
                behind,
                heights,
                ".",
                color=style.GREY,
                markersize=4 if len(behind) < 200 else 1.5,
                label="person",
                rasterized=True,
            )
        panel.hlines(0, row.lower, row.upper, color=style.MODEL, linewidth=2)
        panel.plot(row.behind, 0, "o", color=style.MODEL, label="mean, with its 90% interval")
        panel.axvline(0, color=style.INK, linewidth=0.8)
        panel.set(title=f"{short(best)} over {short(row.model)}", yticks=[], ylim=(-0.3, 1.15))
        panel.spines["left"].set_visible(False)
    axes[-1].set_xlabel("Lead in held-out log likelihood (nats a person)")
    style.legend(figure)
    yield style.ReportFigure(
        "leads",
        f"Right of zero, {best} predicts held-out trials better. Each row has its own scale.",
        figure,
    )
    lines = {f"held_out {name}": short(name) for name in ranking["model"].iloc[:-2]}
    yield mean_curves(
        result,
        lines,
        "The mean response, and each model's mean prediction of held-out trials from the trials "
        "before.",
    )
