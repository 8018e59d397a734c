"""Responses over trials, with the schedule drawn under them."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.adaptation.figures.schedule import draw_schedule, response_label, stacked_panels
from motorlearn.analysis.check_figures import draw_residuals
from motorlearn.core.result import Result
from motorlearn.core.words import listed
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


def mean_curves(
    result: Result, lines: Mapping[str, str], caption: str, *, with_residuals: bool = False
) -> style.ReportFigure:
    """Draw each group's mean response and predictions over its schedule.

    Args:
        result: A result with a table of `trials`.
        lines: The columns to draw beside the responses, each with its label.
        caption: The caption's first sentences.
        with_residuals: Whether to draw the responses minus `predicted` under each group's.
    """
    trials = _unmirrored(result.trials, ["perturbation", "observed", *lines])
    groups = _groups(trials)
    if len(groups) > _MOST_GROUPS:
        caption += f" The first {_MOST_GROUPS} of {len(groups)} groups are shown."
    shown = dict(list(groups.items())[:_MOST_GROUPS])
    has_own_schedules = not _is_one_schedule(pd.concat(map(_longest, shown.values())))

    layout = []
    for number, name in enumerate(shown, 1):
        layout.append((name, "responses"))
        if with_residuals:
            layout.append((name, "residuals"))
        if has_own_schedules or number == len(shown):
            layout.append((name, "schedule"))
    figure, panels = stacked_panels([kind for _, kind in layout])
    first_of_kind: dict[str, Axes] = {}
    for panel, (name, kind) in zip(panels, layout, strict=True):
        if kind in first_of_kind:  # Groups are easier to compare on one scale.
            panel.sharey(first_of_kind[kind])
        first_of_kind.setdefault(kind, panel)
        if kind == "responses":
            _draw_mean(panel, shown[name], lines)
            panel.set(title=short(name, 60), ylabel=response_label(result))
        elif kind == "residuals":
            _draw_residuals(panel, shown[name])
        else:
            draw_schedule(panel, _longest(shown[name]))
        panel.xaxis.label.set_visible(panel is panels[-1])
    if has_conditions(trials):
        _name_conditions(panels[0], _longest(trials))
    style.legend(figure)

    caption += f" Below: {'data minus model, and ' if with_residuals else ''}"
    caption += "each group's schedule." if has_own_schedules else "the schedule."
    if not all(map(_is_one_schedule, shown.values())):
        whose = [_longest(rows)["participant"].iloc[0] for rows in shown.values()]
        caption += f" It is that of {listed(whose)}; others' differ."
    if trials["mirrored"].any():
        caption += " People with a mirrored perturbation are flipped."
    return style.ReportFigure("responses", caption, figure)


def _groups(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each group's trials by its name, which is "" if people are not in groups."""
    if "group" not in trials or has_conditions(trials):
        return {"": trials}
    return {str(name): rows for name, rows in trials.groupby("group", observed=True, sort=False)}


def _longest(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials of the person who had the most."""
    return trials[trials["participant"] == trials["participant"].value_counts(sort=False).idxmax()]


def _is_one_schedule(trials: pd.DataFrame) -> bool:
    """Return whether each trial was the same for everyone who had it."""
    different = trials[["trial", "perturbation", "feedback", "break_follows"]].drop_duplicates()
    return different["trial"].is_unique


def _unmirrored(trials: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Flip the people who met a mirrored perturbation, so that they can be averaged."""
    sign = np.where(trials["mirrored"], -1, 1)
    return trials.assign(**{name: trials[name] * sign for name in columns})


def has_conditions(trials: pd.DataFrame) -> bool:
    """Return whether the column `group` changes within a person."""
    if "group" not in trials:
        return False
    return bool(trials.groupby("participant", observed=True)["group"].nunique().max() > 1)


def _bin_centres(trials: pd.DataFrame) -> "pd.Series[float]":
    """Return where each trial is drawn: at its number or, if there are too many, in a bin."""
    width = math.ceil(trials["trial"].nunique() / _MOST_POINTS)
    return (trials["trial"] - 1) // width * width + (width + 1) / 2


def _draw_mean(axes: Axes, trials: pd.DataFrame, lines: Mapping[str, str]) -> None:
    """Draw the mean response with its middle half, and the mean of each column in `lines`."""
    ordinary = trials.assign(observed=trials["observed"].mask(trials["wild"]))
    by_bin = ordinary.groupby(_bin_centres(trials))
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


def _draw_residuals(axes: Axes, trials: pd.DataFrame) -> None:
    """Draw the mean of the responses minus the model, without wild trials."""
    residuals = (trials["observed"] - trials["predicted"]).mask(trials["wild"])
    draw_residuals(axes, residuals.groupby(_bin_centres(trials)).mean())


def _name_conditions(axes: Axes, schedule: pd.DataFrame) -> None:
    """Mark where each condition begins, if there is room for the names."""
    starts = schedule[schedule["group"] != schedule["group"].shift()]
    shares = np.diff(starts["trial"], append=schedule["trial"].max()) / len(schedule)
    if shares.min() > _SHORTEST_NAMED_CONDITION:
        for trial, name, share in zip(starts["trial"], starts["group"], shares, strict=True):
            axes.axvline(trial - 0.5, color=style.GREY, linewidth=0.8)
            label = short(name, int(_LETTERS_ACROSS * share))
            axes.text(trial, 1.02, label, transform=axes.get_xaxis_transform())


def hidden_states(means: pd.DataFrame, caption: str) -> style.ReportFigure:
    """Draw states that do not add up to the response, and so are kept apart from it, by trial."""
    figure, [panel] = style.panels(height=2.4)
    for colour, (name, mean) in zip(LINE_COLOURS, means.items(), strict=False):
        panel.plot(mean, color=colour, label=short(name))
    panel.set(xlabel="Trial", ylabel="State")
    style.legend(figure)
    if means.shape[1] > len(LINE_COLOURS):
        caption += f" The first {len(LINE_COLOURS)} of {means.shape[1]} are shown."
    return style.ReportFigure("states", caption, figure)


def individual_curves(
    result: Result, lines: Mapping[str, str], measure: "pd.Series[float]", measure_name: str
) -> style.ReportFigure:
    """Draw some people's own responses, spread evenly from the lowest of a measure to the highest.

    Args:
        result: A result with a table of `trials`.
        lines: The columns to draw beside the responses, each with its label.
        measure: A number for each person, by their name.
        measure_name: What the caption calls it.
    """
    ranked = measure.sort_values(kind="stable").index
    chosen = ranked[style.evenly_spaced(len(ranked), _MOST_PEOPLE)]
    trials = result.trials[result.trials["participant"].isin(chosen)]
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
    panels[0].locator_params(nbins=4)  # Ticks take most of the time to draw, and all share these.
    figure.supxlabel("Trial", fontsize="medium")
    figure.supylabel(response_label(result), fontsize="medium")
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
