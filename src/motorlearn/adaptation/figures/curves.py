"""Responses over trials, with the schedule drawn under them."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from motorlearn.report import style
from motorlearn.report.style import short

LINE_COLOURS = (style.MODEL, style.RED, style.GREEN, style.PINK, style.SKY, style.YELLOW)

# What a page has room for.
_MOST_GROUPS = 4
_MOST_PEOPLE = 12
_PEOPLE_IN_A_ROW = 3
_MOST_POINTS = 1000
_LETTERS_ACROSS = 70
_SHORTEST_NAMED_CONDITION = 0.08  # As a share of the trials.

_FEWEST_FOR_QUARTILES = 4
_FEEDBACK_COLOURS = {"clamp": style.ORANGE, "none": style.SKY}
_FEEDBACK_LABELS = {"clamp": "clamp", "none": "no feedback"}
_RESPONSE_LABEL = "Response (data's unit)"


def panels_over_schedule(count: int = 1) -> tuple[Figure, list[Axes], Axes]:
    """Return a new figure, its `count` panels for responses, and a low one for the schedule."""
    inches = 2.1 * count + 1.8
    figure, (*panels, below) = style.grid(
        count + 1,
        most_columns=1,
        height=inches / (count + 1),
        sharex=True,
        height_ratios=[2.4] * count + [1],
    )
    return figure, panels, below


def draw_schedule(axes: Axes, schedule: pd.DataFrame) -> None:
    """Draw one person's perturbations, with clamps, trials without feedback, and breaks."""
    trial = schedule["trial"].to_numpy()
    edges = np.append(trial - 0.5, trial[-1] + 0.5)
    axes.stairs(schedule["perturbation"], edges, baseline=None, color=style.INK, linewidth=1.2)
    full_height = axes.get_xaxis_transform()
    for kind, colour in _FEEDBACK_COLOURS.items():
        marked = (schedule["feedback"] == kind).to_numpy()
        changes = np.flatnonzero(np.diff(marked, prepend=False, append=False))
        spans = [(first, end - first) for first, end in edges[changes].reshape(-1, 2)]
        if spans:
            label = _FEEDBACK_LABELS[kind]
            axes.broken_barh(
                spans, (0, 1), transform=full_height, facecolor=colour, alpha=0.3, label=label
            )
    breaks = edges[1:][schedule["break_follows"] > 0]
    if len(breaks):
        axes.vlines(
            breaks, 0, 1, transform=full_height, color=style.GREY, linestyle=":", label="break"
        )
    axes.margins(x=0.01, y=0.15)
    axes.set(xlabel="Trial", ylabel="Perturbation")


def mean_curves(trials: pd.DataFrame, lines: Mapping[str, str], caption: str) -> style.ReportFigure:
    """Draw each group's mean response and predictions over the schedule.

    Args:
        trials: A result's table of trials.
        lines: The columns to draw beside the responses, each with its label.
        caption: The caption's first sentences.
    """
    trials = _unmirrored(trials, ["perturbation", "observed", *lines])
    has_conditions = _has_conditions(trials)
    groups = {"": trials}
    if "group" in trials and not has_conditions:
        by_group = trials.groupby("group", observed=True, sort=False)
        groups = {str(name): rows for name, rows in by_group}

    figure, panels, below = panels_over_schedule(min(len(groups), _MOST_GROUPS))
    top = panels[0]
    for panel, (name, rows) in zip(panels, groups.items(), strict=False):
        _draw_mean(panel, rows, lines)
        panel.set_title(short(name, 60))
        if panel is not top:
            panel.sharey(top)
            panel.autoscale()
    longest = trials["participant"].value_counts(sort=False).idxmax()
    schedule = trials[trials["participant"] == longest]
    draw_schedule(below, schedule)
    if has_conditions:
        _name_conditions(top, schedule)
    style.legend(figure)

    if len(groups) > _MOST_GROUPS:
        caption += f" The first {_MOST_GROUPS} of {len(groups)} groups are shown."
    perturbations = trials.groupby("trial")["perturbation"]
    if (perturbations.max() != perturbations.min()).any():
        caption += f" Below: the schedule of {longest}; others' differ."
    else:
        caption += " Below: the schedule."
    if trials["mirrored"].any():
        caption += " People with a mirrored perturbation are flipped."
    return style.ReportFigure("responses", caption, figure)


def _unmirrored(trials: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Flip the people who met a mirrored perturbation, so that they can be averaged."""
    sign = np.where(trials["mirrored"], -1, 1)
    return trials.assign(**{name: trials[name] * sign for name in columns})


def _has_conditions(trials: pd.DataFrame) -> bool:
    """Return whether the column `group` changes within a person."""
    if "group" not in trials:
        return False
    return bool(trials.groupby("participant", observed=True)["group"].nunique().max() > 1)


def _draw_mean(axes: Axes, trials: pd.DataFrame, lines: Mapping[str, str]) -> None:
    """Draw the mean response with its middle half, and the mean of each column in `lines`."""
    bin_width = math.ceil(trials["trial"].nunique() / _MOST_POINTS)
    bin_centres = (trials["trial"] - 1) // bin_width * bin_width + (bin_width + 1) / 2
    by_bin = trials.assign(observed=trials["observed"].mask(trials["wild"])).groupby(bin_centres)
    means = by_bin[["observed", *lines]].mean()
    if trials["participant"].nunique() >= _FEWEST_FOR_QUARTILES:
        quartiles = by_bin["observed"].quantile(np.array([0.25, 0.75])).unstack().dropna()
        axes.fill_between(
            quartiles.index,
            quartiles[0.25],
            quartiles[0.75],
            color=style.PALE,
            linewidth=0,
            label="middle half of people",
        )
    axes.plot(means["observed"], ".", color=style.OBSERVED, markersize=3, label="observed")
    for index, (name, label) in enumerate(lines.items()):
        colour = LINE_COLOURS[index % len(LINE_COLOURS)]
        layer = 3 + 1 / (1 + index)  # Over the responses, and with the first line on top.
        axes.plot(means[name], color=colour, label=label, zorder=layer)
    axes.axhline(0, color=style.PALE, linewidth=0.8, zorder=0)
    axes.set_ylabel(_RESPONSE_LABEL)


def _name_conditions(axes: Axes, schedule: pd.DataFrame) -> None:
    """Mark where each condition begins, if there is room for the names."""
    starts = schedule[schedule["group"] != schedule["group"].shift()]
    shares = np.diff(starts["trial"], append=schedule["trial"].max()) / len(schedule)
    if shares.min() > _SHORTEST_NAMED_CONDITION:
        for trial, name, share in zip(starts["trial"], starts["group"], shares, strict=True):
            axes.axvline(trial - 0.5, color=style.GREY, linewidth=0.8)
            label = short(name, int(_LETTERS_ACROSS * share))
            axes.text(trial, 1.02, label, transform=axes.get_xaxis_transform())


def individual_curves(
    trials: pd.DataFrame, lines: Mapping[str, str], measure: "pd.Series[float]", measure_name: str
) -> style.ReportFigure:
    """Draw some people's own responses, spread evenly from the lowest of a measure to the highest.

    Args:
        trials: A result's table of trials.
        lines: The columns to draw beside the responses, each with its label.
        measure: A number for each person, by their name.
        measure_name: What the caption calls it.
    """
    ranked = measure.sort_values(kind="stable").index
    chosen = ranked[style.evenly_spaced(len(ranked), _MOST_PEOPLE)]
    trials = trials[trials["participant"].isin(chosen)]
    figure, panels = style.grid(
        len(chosen),
        most_columns=_PEOPLE_IN_A_ROW,
        height=2.5 if len(chosen) <= _PEOPLE_IN_A_ROW else 1.7,
        sharex=True,
        sharey=True,
    )
    for panel, name in zip(panels, chosen, strict=True):
        _draw_person(panel, trials[trials["participant"] == name], lines)
        panel.set_title(short(name))
    figure.supxlabel("Trial", fontsize="medium")
    figure.supylabel(_RESPONSE_LABEL, fontsize="medium")
    style.legend(figure)
    who = "Everyone" if len(chosen) == len(ranked) else f"{len(chosen)} of {len(ranked):,} people"
    caption = f"{who}, from the lowest {measure_name} to the highest."
    return style.ReportFigure("people", caption, figure)


def _draw_person(axes: Axes, trials: pd.DataFrame, lines: Mapping[str, str]) -> None:
    trials = trials.iloc[:: math.ceil(len(trials) / _MOST_POINTS)]
    ordinary = trials[~trials["wild"]]
    axes.plot(
        ordinary["trial"],
        ordinary["observed"],
        ".",
        color=style.GREY,
        markersize=2,
        label="observed",
        rasterized=True,
    )
    for colour, (column, label) in zip(LINE_COLOURS, lines.items(), strict=False):
        axes.plot(trials["trial"], trials[column], color=colour, label=label)
    wild = trials[trials["wild"]]
    if len(wild):  # At their own values they would squash everything else.
        axes.plot(
            wild["trial"],
            np.where(wild["observed"] > 0, 0.97, 0.03),
            "x",
            color=style.RED,
            markersize=4,
            label="wild, drawn at the edge",
            transform=axes.get_xaxis_transform(),
        )
