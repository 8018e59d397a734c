"""The pieces that figures of the target game share."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from motorlearn.bomi.model import LABELS
from motorlearn.core.arrays import Floats
from motorlearn.report.style import INK, PALETTE, axis_label

_SHAPES = "os^D"


def label(measure: str) -> str:
    """Return a measure's name and unit, on two lines so that it fits a short axis."""
    return axis_label(*LABELS[measure]).replace(" (", "\n(")


def trial_axis(axes: Axes) -> None:
    """Label the horizontal axis with whole trials."""
    axes.set_xlabel("Trial")
    axes.locator_params(axis="x", integer=True)


def screen(axes: Axes, paths: Iterable[Floats], targets: Floats, all_targets: Floats) -> None:
    """Draw cursor paths in the colours of their targets."""
    points = np.unique(all_targets[np.isfinite(all_targets).all(axis=1)], axis=0)
    for path, target in zip(paths, targets, strict=True):
        which = int(np.linalg.norm(points - target, axis=1).argmin())
        axes.plot(*path.T, color=PALETTE[which % 6], linewidth=1, alpha=0.85)
    for which, point in enumerate(points[:24]):
        shape, colour = _SHAPES[which % 4], PALETTE[which % 6]
        axes.plot(*point, shape, color=colour, markeredgecolor=INK, markersize=8, zorder=3)
    axes.set_aspect("equal", adjustable="box")
