"""The one visual style, and the pieces that figures share."""

import io
import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from motorlearn.core.arrays import Integers

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7"),
    *("#56B4E9", "#D55E00", "#F0E442"),
)
INK = "#222222"
GREY = "#777777"
PALE = "#CCCCCC"
OBSERVED = INK
MODEL = BLUE
TRUTH = RED
HEAT = "cividis"

WIDTH_INCHES = 9.0
_LETTERS_ACROSS = 100
_LETTERS_A_MARKER = 6

_STYLE: Any = {
    "axes.prop_cycle": mpl.rcsetup.cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.edgecolor": GREY,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # Placing titles automatically measures every tick again.
    "font.size": 9.5,
    "image.cmap": HEAT,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "svg.hashsalt": "motorlearn",
    "text.parse_math": False,  # A participant called $x$ stays text.
}


class _NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with styled():
            self.savefig(buffer, format="png", dpi=100)
        return buffer.getvalue()


class ReportFigure(NamedTuple):
    """A figure with the name of its file and the caption that says how to read it."""

    name: str
    caption: str
    figure: Figure


def styled() -> AbstractContextManager[None]:
    """Apply the style inside a block, leaving the user's own settings alone."""
    return mpl.rc_context(_STYLE)


def panels(
    rows: int = 1, columns: int = 1, *, height: float = 2.8, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """Start a page-wide figure.

    Args:
        rows: How many rows of panels it has.
        columns: How many panels stand in a row.
        height: The height of a row, in inches.
        **sharing: Options of Matplotlib's `subplots`, such as `sharex`.

    Returns:
        The figure, and its panels row by row.
    """
    figure = _NotebookFigure(figsize=(WIDTH_INCHES, rows * height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def grid(
    count: int, *, most_columns: int = 4, height: float = 2.2, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """Start a figure of `count` panels, in rows that are as full as can be. See `panels`."""
    rows = math.ceil(count / most_columns)
    figure, axes = panels(rows, math.ceil(count / rows), height=height, **sharing)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def band(
    axes: Axes,
    x: ArrayLike,
    centre: ArrayLike,
    ends: Sequence[ArrayLike] | np.ndarray,
    colour: str = MODEL,
    label: str | None = None,
) -> None:
    """Draw a line inside its shaded interval, given as (lower, upper)."""
    axes.fill_between(x, ends[0], ends[1], color=colour, alpha=0.22, linewidth=0)
    axes.plot(x, centre, color=colour, label=label)


def log_scale(axes: Axes, which: Literal["x", "y"]) -> None:
    """Make an axis logarithmic, with ticks in plain numbers. Call it after drawing."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axis.get_view_interval())
    # How many ticks there is room for. Numbers such as 0.001 are wider than Matplotlib expects.
    room = max(3, axis.get_tick_space() * 3 // 4 if which == "x" else axis.get_tick_space())
    if high < 4 * low:  # Too narrow to be sure of two ticks at 1, 2 or 5.
        axis.set_major_locator(MaxNLocator(min(room, 4)))
    else:
        axis.set_ticks(_round_ticks(low, high, room))
    in_thousands = EngFormatter(sep="")  # Six figures would run into their neighbours.
    axis.set_major_formatter(lambda value, _: in_thousands(value) if value >= 1e4 else f"{value:g}")
    axis.set_minor_locator(NullLocator())


def _round_ticks(low: float, high: float, room: int) -> list[float]:
    """Return the closest round ticks of a log axis that there is room for."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in ((1, 2, 5), (1, 3), (1,)):
        ticks = [digit * 10.0**decade for decade in decades for digit in digits]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) <= room:
            break
    return ticks[:: math.ceil(len(ticks) / room)]


def legend(figure: Figure) -> None:
    """Put one legend for all panels above them, where it covers nothing."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        widest = max(map(len, entries)) + _LETTERS_A_MARKER
        columns = max(1, min(len(entries), _LETTERS_ACROSS // widest))
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)


def axis_label(name: str, unit: str = "") -> str:
    """Join a quantity and its unit."""
    return f"{name} ({unit})" if unit else name


def short(label: object, most: int = 24) -> str:
    """Cut a user's label to one line of at most so many letters."""
    text = " ".join(str(label).split())
    if text.startswith("_"):  # Matplotlib would leave it out of legends.
        text = " " + text
    return text if len(text) <= most else text[: most - 1] + "…"


def evenly_spaced(count: int, most: int) -> Integers:
    """Return the positions of at most `most` among `count` things, from the first to the last."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int))
