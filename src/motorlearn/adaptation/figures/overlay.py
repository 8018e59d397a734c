"""Groups drawn over each other, with their standard errors."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from motorlearn.adaptation.figures.schedule import draw_perturbation, shade_feedback, stacked_panels
from motorlearn.adaptation.measuring.phases import run_edges
from motorlearn.report import style
from motorlearn.report.style import short

GROUP_COLOURS = (style.BLUE, style.RED, style.GREEN, style.PINK, style.INK, style.SKY)
"""Only so many groups are drawn together."""

_MOST_POINTS = 1000
_CROWDED = 400
_LETTERS_ACROSS = 135
_HEIGHTS_OF_NAMES = (1.02, 1.08)


def colours_of(groups: Iterable[str]) -> dict[str, str]:
    """Give each of the first groups its colour, which it keeps in every figure."""
    return dict(zip(dict.fromkeys(groups), GROUP_COLOURS, strict=False))


def groups_left_out(groups: Iterable[str]) -> str:
    """Return what a caption says if there are more groups than colours."""
    count = len(set(groups))
    most = len(GROUP_COLOURS)
    return f" The first {most} of {count} groups are shown." if count > most else ""


def overlaid_curves(
    means: pd.DataFrame, x_label: str, y_label: str, fitted_label: str
) -> tuple[Figure, Axes]:
    """Draw each group's mean in the band of its standard error, above each group's schedule.

    Args:
        means: Rows of `group_means`.
        x_label: What `number` counts.
        y_label: What the response is.
        fitted_label: What the legend calls the fitted curve, or "" to leave that out.

    Returns:
        The figure, and its panel of responses.
    """
    figure, (panel, below) = stacked_panels(["overlay", "schedule"])
    colours = colours_of(means["group"])
    by_group = {group: means[means["group"] == group] for group in colours}
    schedules = [own[["perturbation", "clamped", "unseen"]].round(6) for own in by_group.values()]
    is_shared = all(np.array_equal(schedules[0], other, equal_nan=True) for other in schedules)
    for rank, (group, own) in enumerate(by_group.items()):
        _draw_group(panel, own, colours[group], short(group) or "mean", fitted_label)
        if rank == 0 or not is_shared:
            # Later lines are thinner, so that none hides another where they coincide.
            width = 1.2 if is_shared else 1 + 0.9 * (len(colours) - 1 - rank)
            colour = style.INK if is_shared else colours[group]
            draw_perturbation(below, own["number"], own["perturbation"], colour, width)
    shares = means.groupby("number")[["clamped", "unseen"]].mean()
    kinds = np.select([shares["clamped"] > 0.5, shares["unseen"] > 0.5], ["clamp", "none"], "")
    shade_feedback(below, shares.index.to_numpy(), kinds)
    _name_phases(panel, next(iter(by_group.values())))
    panel.axhline(0, color=style.PALE, linewidth=0.8, zorder=0)
    panel.set_ylabel(y_label)
    panel.margins(x=0.01)
    below.set_xlabel(x_label)
    below.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return figure, panel


def _draw_group(panel: Axes, means: pd.DataFrame, colour: str, name: str, fitted: str) -> None:
    """Draw a phase at a time, so that no line suggests a gradual change between two."""
    means = means.iloc[style.evenly_spaced(len(means), _MOST_POINTS)]
    has_fit = bool(fitted) and means["fitted"].notna().any()
    size = 5.5 if len(means) < _CROWDED else 3
    for _, own in means.groupby("phase", sort=False):
        x, mean, error = own["number"], own["mean"], own["standard_error"]
        if len(own) == 1:
            panel.errorbar(x, mean, error, fmt=".", color=colour, label=name)
            continue
        panel.fill_between(x, mean - error, mean + error, color=colour, alpha=0.2, linewidth=0)
        if has_fit:
            panel.plot(x, mean, ".", color=colour, markersize=size, markeredgewidth=0, label=name)
            panel.plot(x, own["fitted"], color=colour, linewidth=1.8, zorder=4)
        else:
            panel.plot(x, mean, color=colour, label=name)
    if has_fit:
        panel.plot([], [], color=style.GREY, linewidth=1.8, label=fitted)


def _name_phases(panel: Axes, means: pd.DataFrame) -> None:
    """Divide the phases, and name each on the lowest line that has room, the longest first."""
    edges = run_edges(means["phase"].to_numpy())
    panel.vlines(edges[1:-1] + 0.5, 0, 1, style.PALE, lw=0.8, transform=panel.get_xaxis_transform())
    lines: list[list[pd.Interval[float]]] = [[] for _ in _HEIGHTS_OF_NAMES]
    for number in np.argsort(-np.diff(edges), kind="stable"):
        name = short(means["phase"].iloc[edges[number]], 30)
        half = (len(name) + 2) / _LETTERS_ACROSS * len(means) / 2
        centre = np.clip(edges[number : number + 2].mean(), half / 2, len(means) - half / 2) + 0.5
        room = pd.Interval(centre - half, centre + half)
        for height, taken in zip(_HEIGHTS_OF_NAMES, lines, strict=True):
            if not any(room.overlaps(other) for other in taken):
                taken.append(room)
                place = panel.get_xaxis_transform()
                panel.text(centre, height, name, ha="center", size=8, transform=place)
                break


def learning_by_size(
    means: pd.DataFrame, labels: Mapping[float, str], unit: str, fitted_label: str = ""
) -> Figure:
    """Draw single-trial learning against the size of the imposed error.

    Args:
        means: The columns `group`, `size`, `mean`, `standard_error` and, with a label, `fitted`.
        labels: The tick at each size.
        unit: The responses' unit, or "".
        fitted_label: What the legend calls the fitted model.
    """
    figure, [panel] = style.panels(height=3.2)
    for group, colour in colours_of(means["group"]).items():
        own = means[means["group"] == group].sort_values("size")
        label = short(group) or "mean"
        panel.errorbar(
            own["size"], own["mean"], own["standard_error"], fmt="o-", color=colour, label=label
        )
        if fitted_label:
            panel.plot(own["size"], own["fitted"], "x--", color=colour)
    if fitted_label:
        panel.plot([], [], "x--", color=style.GREY, label=fitted_label)
    panel.axhline(0, color=style.PALE, linewidth=0.8, zorder=0)
    panel.set_xticks(list(labels), labels.values())
    panel.set_xlim(left=0)
    panel.set_xlabel(style.axis_label("Size of the imposed error", unit))
    panel.set_ylabel(style.axis_label("Single-trial learning", unit))
    style.legend(figure)
    return figure
