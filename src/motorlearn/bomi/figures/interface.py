"""The figure of an interface that nobody has played yet."""

from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import MaxNLocator

from motorlearn.core.result import Result
from motorlearn.report.style import ReportFigure, legend, panels


def draw_interface(result: Result) -> Iterator[ReportFigure]:
    """Draw what each joint does, and what each further synergy buys."""
    figure, (weights, floors) = panels(1, 2)
    cursor_map = result.arrays["cursor_map"].to_numpy()
    joints = np.arange(1, cursor_map.shape[1] + 1)
    for shift, row, name in zip((-0.2, 0.2), cursor_map, ("Cursor x", "Cursor y"), strict=True):
        weights.bar(joints + shift, row, 0.4, label=name)
    weights.set(xlabel="Joint", ylabel="C (grid units a joint unit)")
    floors.plot(result.floors["synergies"], result.floors["error_floor"], "o-", clip_on=False)
    floors.set(xlabel="Synergies", ylabel="Error floor (fraction of |C|)", ylim=(-0.02, 1.02))
    for axes in (weights, floors):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure)
    caption = (
        "How each joint moves the cursor, and the least forward model error by synergies used."
    )
    yield ReportFigure("interface", caption, figure)
