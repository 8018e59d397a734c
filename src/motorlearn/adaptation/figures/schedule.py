"""The panel of the schedule, and the figures that stack it under the responses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from motorlearn.core.result import Result
from motorlearn.core.words import capitalised
from motorlearn.report import style

_INCHES = {"responses": 2.1, "overlay": 3.0, "residuals": 0.8, "schedule": 0.9}
_INCHES_OF_MARGINS = 0.9
_FEEDBACK_COLOURS = {"clamp": style.ORANGE, "none": style.SKY}
_FEEDBACK_LABELS = {"clamp": "clamp", "none": "no feedback"}
_MOST_REVERSALS = 60
"""A line that turns more often than this fills its panel, so dots are drawn in its place."""


def response_label(result: Result) -> str:
    """Return the response's name with its unit, for an axis."""
    described = result.arrays.attrs
    name = style.short(described.get("response", "response").replace("_", " "), 28)
    return style.axis_label(capitalised(name), unit_of(result))


def unit_of(result: Result) -> str:
    """Return the response's unit, or "" if it is not known."""
    return style.short(result.arrays.attrs.get("unit", ""), 14)


def stacked_panels(kinds: Sequence[str]) -> tuple[Figure, list[Axes]]:
    """Return a new figure with a panel for each kind named, such as "responses" or "schedule"."""
    heights = [_INCHES[kind] for kind in kinds]
    return style.grid(
        len(kinds),
        most_columns=1,
        height=(sum(heights) + _INCHES_OF_MARGINS) / len(kinds),
        sharex=True,
        height_ratios=heights,
    )


def draw_schedule(axes: Axes, schedule: pd.DataFrame) -> None:
    """Draw one person's perturbations, with clamps, trials without feedback, and breaks."""
    trial = schedule["trial"].to_numpy()
    draw_perturbation(axes, trial, schedule["perturbation"])
    shade_feedback(axes, trial, schedule["feedback"])
    breaks = trial[schedule["break_follows"] > 0] + 0.5
    if len(breaks):
        full_height = axes.get_xaxis_transform()
        axes.vlines(
            breaks, 0, 1, transform=full_height, color=style.GREY, linestyle=":", label="break"
        )
    axes.set_xlabel("Trial")


def draw_perturbation(
    axes: Axes, trial: ArrayLike, values: ArrayLike, colour: str = style.INK, width: float = 1.2
) -> None:
    """Draw a perturbation as steps or, if it is random, as dots."""
    steps = np.diff(values)
    directions = np.sign(steps[np.abs(steps) > 0])
    if np.count_nonzero(np.diff(directions)) > _MOST_REVERSALS:
        axes.plot(trial, values, ".", color=colour, markersize=2, rasterized=True)
    else:
        axes.stairs(values, _edges(trial), baseline=None, color=colour, linewidth=width)
    axes.margins(x=0.01, y=0.15)
    axes.set_ylabel("Perturbation")


def shade_feedback(axes: Axes, trial: ArrayLike, feedback: ArrayLike) -> None:
    """Shade the clamps, and the trials without feedback."""
    edges = _edges(trial)
    for kind, colour in _FEEDBACK_COLOURS.items():
        changes = np.flatnonzero(np.diff(np.asarray(feedback) == kind, prepend=False, append=False))
        spans = [(first, end - first) for first, end in edges[changes].reshape(-1, 2)]
        if spans:
            axes.broken_barh(
                spans,
                (0, 1),
                transform=axes.get_xaxis_transform(),
                facecolor=colour,
                alpha=0.3,
                label=_FEEDBACK_LABELS[kind],
            )


def _edges(trial: ArrayLike) -> np.ndarray:
    numbers = np.asarray(trial)
    return np.append(numbers - 0.5, numbers[-1] + 0.5)
