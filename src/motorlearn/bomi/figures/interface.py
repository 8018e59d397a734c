"""The figure of an interface that nobody has played yet."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motorlearn.core.arrays import Floats
from motorlearn.core.results import Inspection
from motorlearn.report import style


def draw_interface(result: Inspection) -> Iterator[style.ReportFigure]:
    """Draw what each joint does, and what each further synergy buys."""
    figure, (left, right) = style.grid(2, height=2.8)
    _draw_cursor_map(left, result.arrays["cursor_map"].to_numpy())
    _draw_error_floors(right, result.floors)
    style.legend(figure)
    caption = (
        "How each joint moves the cursor, and the least forward model error by synergies used."
    )
    yield style.ReportFigure("interface", caption, figure)


def _draw_cursor_map(panel: Axes, cursor_map: Floats) -> None:
    x_weights, y_weights = cursor_map
    joints = np.arange(1, len(x_weights) + 1)
    panel.bar(joints - 0.2, x_weights, width=0.4, label="Cursor x")
    panel.bar(joints + 0.2, y_weights, width=0.4, label="Cursor y")
    panel.set(xlabel="Joint", ylabel="C (grid units a joint unit)")
    panel.locator_params(axis="x", integer=True)


def _draw_error_floors(panel: Axes, floors: pd.DataFrame) -> None:
    panel.plot(floors["synergies"], floors["error_floor"], "o-", color=style.INK, clip_on=False)
    panel.set(xlabel="Synergies", ylabel="Error floor (fraction of |C|)", ylim=(-0.02, 1.02))
    panel.locator_params(axis="x", integer=True)
