"""Figures of recovery in the target game."""

from collections.abc import Iterator

from motorlearn.core.result import Result
from motorlearn.report.style import GREY, MODEL, PALE, Plate, axis_label, log_scale, panels


def figures(result: Result) -> Iterator[Plate]:
    """Draw recovered against true values, one figure a model."""
    for number, (model, summary) in enumerate(result.summary.groupby("model", sort=False), 1):
        own = result.recovered[result.recovered["model"] == model]
        columns = min(len(summary), 4)
        figure, axes = panels(-(-len(summary) // columns), columns, height=2.3)
        for ax, parameter in zip(axes, summary.itertuples(), strict=False):
            rows = own[own["parameter"] == parameter.parameter]
            ax.vlines(rows["true"], rows["lower"], rows["upper"], color=PALE)
            ax.plot(rows["true"], rows["estimate"], "o", color=MODEL, markersize=3.5)
            ends = [rows[["true", "lower"]].min(axis=None), rows[["true", "upper"]].max(axis=None)]
            ax.plot(ends, ends, color=GREY, linewidth=0.8)
            unit = rows["unit"].fillna("").iloc[0]
            ax.set(title=parameter.parameter, xlabel=axis_label("True", unit), ylabel="Recovered")
            if parameter.median_ratio > 0:
                log_scale(ax, "x")
                log_scale(ax, "y")
        for ax in axes[len(summary) :]:
            ax.set_axis_off()
        caption = (
            f"Synthetic participants of {model}: estimates and their intervals against the "
            "truth. Perfect recovery would put them on the line."
        )
        yield Plate(f"recovery-{number}", caption, figure)
