"""Pieces of figures about reaches. Paths have the dimensions (trial, time, state)."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from motorlearn.core.arrays import Floats
from motorlearn.reaching.metrics import stiffness_ellipse
from motorlearn.report.style import GREY, INK, PALE

_CENTIMETRES = 100


def hand_paths(
    axes: Axes, paths: xr.DataArray, radius: float, colour: str, label: str | None = None
) -> None:
    """Draw reaches from above, in centimetres, with the start and the target."""
    x, y = (_CENTIMETRES * paths.sel(state=state).to_numpy().T for state in ("px", "py"))
    axes.plot(x, y, color=colour, linewidth=1, alpha=0.85)[0].set_label(label)
    axes.plot(x[0, 0], y[0, 0], "o", color=INK, markersize=4)
    axes.add_patch(Circle((0, 0), _CENTIMETRES * radius, fill=False, color=INK, zorder=3))
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="x (cm)", ylabel="y (cm)")


def time_courses(axes: Axes, values: xr.DataArray, colour: str) -> None:
    """Draw one line a trial against time."""
    axes.plot(values["time"], values.to_numpy().T, color=colour, linewidth=0.8, alpha=0.85)


def ellipse(axes: Axes, gain: Floats, colour: str, label: str, line: str = "-") -> None:
    """Draw the stiffness ellipse of a gain."""
    axes.plot(*stiffness_ellipse(gain), line, color=colour, label=label)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="Stiffness along x (N/m)", ylabel="Stiffness along y (N/m)")


def shade(axes: Axes, marked: np.ndarray, label: str | None = None) -> None:
    """Shade each stretch of marked trials, which are numbered from 1."""
    edges = np.flatnonzero(np.diff(marked.astype(int), prepend=0, append=0)) + 0.5
    for start, end in edges.reshape(-1, 2):
        axes.axvspan(start, end, color=PALE, alpha=0.4, linewidth=0, label=label, zorder=0)


def guide(axes: Axes, level: float) -> None:
    """Mark a level of reference."""
    axes.axhline(level, color=GREY, linewidth=0.8, linestyle=":")
