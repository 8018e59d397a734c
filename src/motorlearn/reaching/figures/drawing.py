"""Pieces of figures about reaches."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.reaching.metrics import CM_A_METRE, stiffness_ellipse
from motorlearn.report.style import GREY, INK, PALE


def hand_paths(
    axes: Axes, paths: xr.DataArray, target_radius: float, colour: str, label: str | None = None
) -> None:
    """Draw reaches from above, in centimetres, with the start and the target.

    Args:
        axes: Where to draw.
        paths: The states in SI units, as (trial, time, state).
        target_radius: In metres.
        colour: The colour of all the paths.
        label: Their one entry in the legend, if any.
    """
    x = CM_A_METRE * paths.sel(state="px").to_numpy().T
    y = CM_A_METRE * paths.sel(state="py").to_numpy().T
    lines = axes.plot(x, y, color=colour, linewidth=1, alpha=0.85)
    lines[0].set_label(label)
    axes.plot(x[0, 0], y[0, 0], "o", color=INK, markersize=4)
    radius = CM_A_METRE * target_radius
    axes.add_patch(Circle((0, 0), radius, fill=False, color=INK, zorder=3))
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="x (cm)", ylabel="y (cm)")


def time_courses(axes: Axes, values: xr.DataArray, colour: str) -> None:
    """Draw values with the dimensions (trial, time) against time, one line a trial."""
    axes.plot(values["time"], values.to_numpy().T, color=colour, linewidth=0.8, alpha=0.85)


def stiffness(axes: Axes, gain: Floats, colour: str, label: str, linestyle: str = "-") -> None:
    """Draw the stiffness ellipse of a 2 x 6 gain."""
    x, y = stiffness_ellipse(gain)
    axes.plot(x, y, linestyle=linestyle, color=colour, label=label)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="Stiffness along x (N/m)", ylabel="Stiffness along y (N/m)")


def trial_axis(axes: Axes) -> None:
    """Label the x axis as trials, with ticks at whole numbers."""
    axes.set_xlabel("Trial")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))


def shade_trials(axes: Axes, marked: Booleans, label: str | None = None) -> None:
    """Shade each stretch of marked trials, which are numbered from 1."""
    # The marks change halfway between two trials, at the start and the end of each stretch in turn.
    edges = np.flatnonzero(np.diff(marked.astype(int), prepend=0, append=0)) + 0.5
    for start, end in edges.reshape(-1, 2):
        axes.axvspan(start, end, color=PALE, alpha=0.4, linewidth=0, label=label, zorder=0)


def reference_line(axes: Axes, level: float) -> None:
    """Draw a dotted horizontal line at a level."""
    axes.axhline(level, color=GREY, linewidth=0.8, linestyle=":")
