"""Responses over trials, with the schedule drawn under them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from motorlearn.core.result import Result
from motorlearn.report import style
from motorlearn.report.style import short

_MOST_PANELS, _MOST_POINTS, _MOST_PEOPLE = 4, 1000, 12
_FEEDBACK_COLOURS = {"clamp": style.ORANGE, "none": style.SKY}
_FEEDBACK_LABELS = {"clamp": "clamp", "none": "no feedback"}
LINE_COLOURS = (style.MODEL, style.RED, style.GREEN, style.PINK, style.SKY, style.YELLOW)


def unmirrored(trials: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Flip the people who met a mirrored perturbation, so that they can be averaged."""
    sign = np.where(trials["mirrored"], -1, 1)
    return trials.assign(**{name: trials[name] * sign for name in ["perturbation", *columns]})


def draw_schedule(axes: Axes, schedule: pd.DataFrame) -> None:
    """Draw one person's perturbations, with clamps, trials without feedback, and breaks."""
    trial = schedule["trial"].to_numpy()
    edges = np.append(trial - 0.5, trial[-1] + 0.5)
    axes.stairs(schedule["perturbation"], edges, baseline=None, color=style.INK, linewidth=1.2)
    for kind, colour in _FEEDBACK_COLOURS.items():
        marked = (schedule["feedback"] == kind).to_numpy()
        if len(spans := edges[np.flatnonzero(np.diff(marked, prepend=False, append=False))]):
            axes.broken_barh(
                [(first, end - first) for first, end in spans.reshape(-1, 2)],
                (0, 1),
                transform=axes.get_xaxis_transform(),
                facecolor=colour,
                alpha=0.3,
                label=_FEEDBACK_LABELS[kind],
            )
    if len(breaks := edges[1:][schedule["break_follows"] > 0]):
        where = axes.get_xaxis_transform()
        axes.vlines(breaks, 0, 1, transform=where, color=style.GREY, linestyle=":", label="break")
    axes.margins(x=0.01, y=0.15)
    axes.set(xlabel="Trial", ylabel="Perturbation")


def _name_conditions(axes: Axes, schedule: pd.DataFrame) -> None:
    """Mark where each condition begins, if there is room for the names."""
    starts = schedule[schedule["group"] != schedule["group"].shift()]
    lengths = np.diff(starts["trial"], append=schedule["trial"].max()) / len(schedule)
    if lengths.min() > 0.08:
        for trial, name, length in zip(starts["trial"], starts["group"], lengths, strict=True):
            axes.axvline(trial - 0.5, color=style.GREY, linewidth=0.8)
            label = short(name, int(70 * length))
            axes.text(trial, 1.02, label, transform=axes.get_xaxis_transform())


def over_schedule(rows: int = 1) -> tuple[Figure, list[Axes]]:
    """Start a figure with panels for responses, and a low one under them for the schedule."""
    ratios = [2.4] * rows + [1]
    return style.panels(
        rows + 1, height=(2.1 * rows + 1.8) / (rows + 1), sharex=True, height_ratios=ratios
    )


def draw_mean(axes: Axes, trials: pd.DataFrame, lines: Mapping[str, str]) -> None:
    """Draw the mean response with its middle half, and the mean of each column in `lines`."""
    width = -(-trials["trial"].nunique() // _MOST_POINTS)
    kept = trials.assign(observed=trials["observed"].mask(trials["wild"]))
    by_trial = kept.groupby((trials["trial"] - 1) // width * width + (width + 1) / 2)
    means = by_trial[["observed", *lines]].mean()
    if trials["participant"].nunique() > 3:
        ends = by_trial["observed"].quantile(np.array([0.25, 0.75])).unstack().dropna()
        label = "middle half of people"
        axes.fill_between(
            ends.index, ends[0.25], ends[0.75], color=style.PALE, linewidth=0, label=label
        )
    axes.plot(means["observed"], ".", color=style.OBSERVED, markersize=3, label="observed")
    for index, (name, label) in enumerate(lines.items()):
        axes.plot(
            means[name],
            color=LINE_COLOURS[index % len(LINE_COLOURS)],
            label=label,
            zorder=3 + 1 / (1 + index),
        )
    axes.axhline(0, color=style.PALE, linewidth=0.8, zorder=0)
    axes.set_ylabel("Response (data's unit)")


def mean_curves(result: Result, lines: Mapping[str, str], caption: str) -> style.ReportFigure:
    """Draw each group's mean response and predictions over the schedule."""
    trials = unmirrored(result.trials, ["observed", *lines])
    groups = [("", trials)]
    people = trials.groupby("participant", observed=True)
    within = "group" in trials and people["group"].nunique().max() > 1
    if "group" in trials and not within:
        groups = [
            (str(name), rows) for name, rows in trials.groupby("group", observed=True, sort=False)
        ]
    if len(groups) > _MOST_PANELS:
        caption += f" The first {_MOST_PANELS} of {len(groups)} groups are shown."
    figure, axes = over_schedule(min(len(groups), _MOST_PANELS))
    for panel, (name, rows) in zip(axes[:-1], groups, strict=False):
        draw_mean(panel, rows, lines)
        panel.set_title(short(name, 60))
        if panel is not axes[0]:
            panel.sharey(axes[0])
            panel.autoscale()
    longest = trials["participant"].value_counts(sort=False).idxmax()
    draw_schedule(axes[-1], schedule := trials[trials["participant"] == longest])
    if within:
        _name_conditions(axes[0], schedule)
    style.legend(figure)
    by_trial = trials.groupby("trial")["perturbation"]
    differs = (by_trial.max() != by_trial.min()).any()
    caption += (
        f" Below: the schedule of {longest}; others' differ."
        if differs
        else " Below: the schedule."
    )
    caption += " People with a mirrored perturbation are flipped." * bool(trials["mirrored"].any())
    return style.ReportFigure("responses", caption, figure)


def each_person(
    result: Result, lines: Mapping[str, str], order: pd.Series, what: str
) -> style.ReportFigure:
    """Draw up to twelve people, spread evenly from the lowest to the highest of `order`."""
    ranked = order.sort_values(kind="stable").index
    chosen = ranked[np.unique(np.linspace(0, len(ranked) - 1, _MOST_PEOPLE).round().astype(int))]
    trials = result.trials[result.trials["participant"].isin(chosen)]
    columns = min(len(chosen), 3)
    figure, axes = style.panels(
        -(-len(chosen) // columns),
        columns,
        height=1.7 + 0.8 * (len(chosen) < 4),
        sharex=True,
        sharey=True,
    )
    for panel, name in zip(axes, chosen, strict=False):
        own = trials[trials["participant"] == name]
        own = own.iloc[:: -(-len(own) // _MOST_POINTS)]
        tame, wild = own[~own["wild"]], own[own["wild"]]
        panel.plot(
            tame["trial"],
            tame["observed"],
            ".",
            color=style.GREY,
            markersize=2,
            label="observed",
            rasterized=True,
        )
        for colour, (column, label) in zip(LINE_COLOURS, lines.items(), strict=False):
            panel.plot(own["trial"], own[column], color=colour, label=label)
        if len(wild):
            edge = np.where(wild["observed"] > 0, 0.97, 0.03)
            panel.plot(
                wild["trial"],
                edge,
                "x",
                color=style.RED,
                markersize=4,
                label="wild, drawn at the edge",
                transform=panel.get_xaxis_transform(),
            )
        panel.set_title(short(name))
    for panel in axes[len(chosen) :]:
        panel.set_visible(False)
    figure.supxlabel("Trial", fontsize="medium")
    figure.supylabel("Response (data's unit)", fontsize="medium")
    style.legend(figure)
    who = "Everyone" if len(chosen) == len(ranked) else f"{len(chosen)} of {len(ranked):,} people"
    return style.ReportFigure("people", f"{who}, from the lowest {what} to the highest.", figure)
