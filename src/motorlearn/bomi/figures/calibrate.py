"""Figures of a calibration."""

from collections.abc import Iterator

import numpy as np
from matplotlib.patches import Polygon, Rectangle
from matplotlib.ticker import MaxNLocator

from motorlearn.core.result import Result
from motorlearn.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    RED,
    SKY,
    ReportFigure,
    legend,
    panels,
)

_MOST_NAMES = 40
_LONGEST_NAME = 18


def draw_calibration(result: Result) -> Iterator[ReportFigure]:
    """Yield the variance explained, the reach of the screen, and the channels' movement."""
    yield _variance(result)
    yield _reach(result)
    yield _channels(result)


def _variance(result: Result) -> ReportFigure:
    figure, [axes] = panels()
    table, used = result.synergies, int(result.synergies_used)
    role = np.select([table.synergy <= 2, table.synergy <= used], [0, 1], 2)
    roles = {"Moves the cursor": BLUE, "Also in Phi": SKY, "Unused": PALE}
    for n, (label, colour) in enumerate(roles.items()):
        if len(own := table[role == n]):
            axes.bar(own.synergy, 100 * own.variance_explained, color=colour, label=label)
    axes.plot(table.synergy, 100 * table.cumulative, ".-", color=INK, label="Running total")
    axes.set(xlabel="Synergy", ylabel="Variance explained (%)", ylim=(0, 104))
    axes.set_xlim(0.4, len(table) + 0.6)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure)
    return ReportFigure(
        "variance", "How much of the free movement each synergy accounts for.", figure
    )


def _reach(result: Result) -> ReportFigure:
    figure, [axes] = panels(height=4.6)
    screen = float(result.screen)
    cursor, outline, targets = (
        result.arrays[n].to_numpy() for n in ("cursor", "outline", "targets")
    )
    axes.add_patch(Polygon(outline, color=SKY, alpha=0.2, linewidth=0, label="Span"))
    axes.plot(*cursor.T, ".", ms=3, mew=0, color=BLUE, alpha=0.5, label="Postures", rasterized=True)
    axes.add_patch(
        Rectangle((0, 0), screen, screen, fill=False, edgecolor=INK, zorder=3, label="Screen")
    )
    axes.plot(*targets.T, "o", ms=8, color=ORANGE, mec=INK, label="Targets")
    axes.set(xlabel="x (grid units)", ylabel="y (grid units)", aspect="equal")
    legend(figure)
    caption = (
        "Where the recorded postures put the cursor. Any point of the shaded span can be reached "
        "by a blend of them; a target outside it needs a more extreme posture."
    )
    return ReportFigure("reach", caption, figure)


def _channels(result: Result) -> ReportFigure:
    figure, [axes] = panels(height=3.2)
    table = result.channels
    number, faulty = np.arange(1, len(table) + 1), (table.note != "").to_numpy()
    spread = table.standard_deviation.to_numpy()
    axes.bar(number, spread, color=np.where(faulty, RED, GREY))
    if faulty.any():
        marks = spread[faulty] + 0.05 * spread.max()
        axes.plot(number[faulty], marks, "v", color=RED, label="Needs a look: see the cautions")
    if len(table) <= _MOST_NAMES:
        names = [name[:_LONGEST_NAME] for name in table.channel]
        axes.set_xticks(number, names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set(xlabel="Channel", ylabel="Standard deviation (sensor units)")
    legend(figure)
    return ReportFigure("channels", "How far each channel moved.", figure)
