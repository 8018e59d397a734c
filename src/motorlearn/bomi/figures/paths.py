"""Cursor paths on the screen."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from motorlearn.core.arrays import Floats, Integers
from motorlearn.report import style

_TRIALS_IN_A_PANEL = 12
_COLOURS = tuple(colour for colour in style.PALETTE if colour != style.YELLOW)
"""A thin yellow line is lost on white."""
_SHAPES = "os^D"
_MOST_TARGETS = 24


def early_and_late_paths(
    cursor: Floats, trial_of_sample: Integers, targets: Floats, whose: str
) -> style.ReportFigure:
    """Draw the paths of someone's first trials beside those of their last.

    Args:
        cursor: Positions in grid units, of the shape (sample, 2).
        trial_of_sample: The trial of each position, counted from 0.
        targets: Each trial's target, of the shape (trial, 2).
        whose: Who played, for the caption.
    """
    trials = np.arange(len(targets))
    shown = {"First": trials[:_TRIALS_IN_A_PANEL], "Last": trials[-_TRIALS_IN_A_PANEL:]}
    figure, panels = style.grid(len(shown), height=3.8, sharex=True, sharey=True)
    for panel, (title, own) in zip(panels, shown.items(), strict=True):
        paths = [cursor[trial_of_sample == trial] for trial in own]
        draw_paths(panel, paths, targets[own], all_targets=targets)
        panel.set_title(f"{title} {len(own)} trials")
    caption = f"Cursor paths of {whose}, each in the colour of its target."
    return style.ReportFigure("paths", caption, figure)


def draw_paths(panel: Axes, paths: Iterable[Floats], targets: Floats, all_targets: Floats) -> None:
    """Draw the screen's targets, and cursor paths in the colours of theirs.

    Args:
        panel: One of a grid of panels that share both axes.
        paths: Positions in grid units, each of the shape (sample, 2).
        targets: The target of each path, of the shape (path, 2).
        all_targets: Those of all the panels, so that each has one colour throughout. Rows may
            repeat, or be NaN.
    """
    places = np.unique(all_targets[np.isfinite(all_targets).all(axis=1)], axis=0)
    for path, target in zip(paths, targets, strict=True):
        number = int(np.linalg.norm(places - target, axis=1).argmin())
        panel.plot(*path.T, color=_COLOURS[number % len(_COLOURS)], linewidth=1, alpha=0.85)
    for number, place in enumerate(places[:_MOST_TARGETS]):
        panel.plot(
            *place,
            marker=_SHAPES[number % len(_SHAPES)],
            color=_COLOURS[number % len(_COLOURS)],
            markeredgecolor=style.INK,
            markersize=8,
            zorder=3,
        )
    label_screen(panel)
    panel.label_outer()


def label_screen(panel: Axes) -> None:
    """Name a panel's axes as the screen's, and give them one scale."""
    panel.set(xlabel="x (grid units)", ylabel="y (grid units)")
    panel.set_aspect("equal", adjustable="box")
