"""Figures of a calibration."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.patches import Polygon, Rectangle

from motorlearn.bomi.figures.paths import label_screen
from motorlearn.core.results import Calibration
from motorlearn.report import style

_CURSOR_SYNERGIES = 2
"""The first synergy moves the cursor along x, and the second along y."""
_MOST_NAMED_CHANNELS = 40
_LONGEST_NAME = 18


def draw_calibration(result: Calibration) -> Iterator[style.ReportFigure]:
    """Draw the variance explained, the reach of the screen, and the channels' movement."""
    arrays = result.arrays
    yield _variance_explained(result.synergies, used=int(arrays["synergies_used"]))
    yield _reach_of_screen(arrays)
    yield _movement_of_channels(result.channels)


def _variance_explained(synergies: pd.DataFrame, used: int) -> style.ReportFigure:
    figure, [panel] = style.panels()
    number = synergies["synergy"]
    moves_cursor = number <= _CURSOR_SYNERGIES
    is_in_phi = number <= used
    for chosen, colour, label in (
        (moves_cursor, style.BLUE, "Moves the cursor"),
        (~moves_cursor & is_in_phi, style.SKY, "Also in Phi"),
        (~moves_cursor & ~is_in_phi, style.PALE, "Unused"),
    ):
        if chosen.any():
            percent = 100 * synergies.loc[chosen, "variance_explained"]
            panel.bar(number[chosen], percent, color=colour, label=label)
    panel.plot(number, 100 * synergies["cumulative"], ".-", color=style.INK, label="Running total")
    panel.set(xlabel="Synergy", xlim=(0.4, len(synergies) + 0.6))
    panel.set(ylabel="Variance explained (%)", ylim=(0, 104))
    panel.locator_params(axis="x", integer=True)
    style.legend(figure)
    caption = "How much of the free movement each synergy accounts for."
    return style.ReportFigure("variance", caption, figure)


def _reach_of_screen(arrays: xr.Dataset) -> style.ReportFigure:
    figure, [panel] = style.panels(height=4.6)
    outline = arrays["outline"].to_numpy()
    panel.add_patch(Polygon(outline, color=style.SKY, alpha=0.2, linewidth=0, label="Span"))
    panel.plot(
        *arrays["cursor"].to_numpy().T,
        ".",
        color=style.BLUE,
        markersize=3,
        markeredgewidth=0,
        alpha=0.5,
        label="Postures",
        rasterized=True,
    )
    side = float(arrays["screen"])
    panel.add_patch(
        Rectangle((0, 0), side, side, fill=False, edgecolor=style.INK, zorder=3, label="Screen")
    )
    panel.plot(
        *arrays["targets"].to_numpy().T,
        "o",
        color=style.ORANGE,
        markersize=8,
        markeredgecolor=style.INK,
        label="Targets",
    )
    label_screen(panel)
    style.legend(figure)
    caption = (
        "Where the recorded postures put the cursor. Any point of the shaded span can be reached "
        "by a blend of them; a target outside it needs a more extreme posture."
    )
    return style.ReportFigure("reach", caption, figure)


def _movement_of_channels(channels: pd.DataFrame) -> style.ReportFigure:
    figure, [panel] = style.panels(height=3.2)
    number = np.arange(1, len(channels) + 1)
    spread = channels["standard_deviation"].to_numpy()
    is_faulty = (channels["note"] != "").to_numpy()
    panel.bar(number, spread, color=np.where(is_faulty, style.RED, style.GREY))
    if is_faulty.any():  # A dead channel has no bar to colour, so faults are also pointed at.
        above = spread[is_faulty] + 0.05 * spread.max()
        label = "Needs a look: see the cautions"
        panel.plot(number[is_faulty], above, "v", color=style.RED, label=label)
    if len(channels) <= _MOST_NAMED_CHANNELS:
        names = [style.short(name, _LONGEST_NAME) for name in channels["channel"]]
        panel.set_xticks(number, names, rotation=45, ha="right", rotation_mode="anchor")
    panel.set(xlabel="Channel", ylabel="Standard deviation\n(sensor units)")
    style.legend(figure)
    return style.ReportFigure("channels", "How far each channel moved.", figure)
