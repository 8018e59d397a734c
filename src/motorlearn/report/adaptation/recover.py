"""Figures of recovery from synthetic experiments."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.core.result import Result
from motorlearn.report import style
from motorlearn.report.adaptation.curves import draw_schedule, short
from motorlearn.report.adaptation.fit import grid

_MOST_PEOPLE = 1000


def figures(result: Result) -> Iterator[style.Plate]:
    """Draw the effect, the confusion of models, true against recovered, and the schedule."""
    if len(result.power):
        yield _effects(result.power.head(4), result.recovered)
    if len(result.confusion):
        yield _confusion(result.confusion)
    people = result.recovered[result.recovered["level"] == "participant"]
    for number, (model, rows) in enumerate(people.groupby("model", sort=False), 1):
        by_name = rows.groupby("parameter", sort=False)
        figure, axes = grid(len(by_name), 2.4)
        for panel, (name, own) in zip(axes, by_name, strict=True):
            shown = own.iloc[:: -(-len(own) // _MOST_PEOPLE)]
            panel.plot(
                shown["true"],
                shown["estimate"],
                ".",
                color=style.MODEL,
                markersize=3,
                alpha=0.5,
                rasterized=True,
            )
            ends = (own["true"].min(), own["true"].max())
            panel.plot(ends, ends, color=style.TRUTH, linewidth=1)
            panel.set(title=short(name), xlabel="True", ylabel="Recovered")
            panel.locator_params(nbins=4)
        caption = (
            f"Synthetic people of the {model} model. A flat cloud means that a person's trials "
            "say little."
        )
        yield style.Plate(f"recovery-{number}", caption, figure)
    figure, [panel] = style.panels(height=1.7)
    draw_schedule(panel, result.schedule)
    style.legend(figure)
    yield style.Plate("schedule", "The schedule.", figure)


def _effects(power: pd.DataFrame, recovered: pd.DataFrame) -> style.Plate:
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
    return style.Plate(
        "effect",
        "The estimated effect in each synthetic experiment, with its 90% interval.",
        figure,
    )


def _confusion(confusion: pd.DataFrame) -> style.Plate:
    figure, axes = style.panels(1, 2, height=1.3 + 0.25 * len(confusion))
    titles = ("Experiments, by held-out trials", "People, by AIC")
    for panel, title, (unit, rows) in zip(
        axes, titles, confusion.groupby("share of", sort=False), strict=True
    ):
        shares = rows.iloc[:, 2 : None if unit == "experiments" else -1]
        panel.imshow(shares, vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            panel.text(
                column,
                row,
                f"{share:.0%}",
                ha="center",
                va="center",
                color="black" if share > 0.5 else "white",
            )
        panel.set_xticks(
            range(shares.shape[1]),
            [short(name, 14) for name in shares],
            rotation=45 * (len(rows) > 2),
        )
        panel.set_yticks(range(len(rows)), [short(name, 14) for name in rows["true model"]])
        panel.set(title=title, xlabel="Chosen", ylabel="True model")
    return style.Plate("confusion", "How often each model was chosen, for each true model.", figure)
