"""Figures of cursor recordings as they were read."""

from collections.abc import Iterator

import numpy as np

from motorlearn.bomi.figures.shared import label, screen, trial_axis
from motorlearn.bomi.metrics import AVERAGED, averaged
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.result import Result
from motorlearn.report.style import GREY, OBSERVED, ReportFigure, panels

_SHOWN = 12


def draw_inspection(result: Result) -> Iterator[ReportFigure]:
    """Draw each participant's measures by trial, and the first one's paths."""
    figure, axes = panels(3, height=1.9, sharex=True)
    people = [rows for _, rows in result.trials.groupby("participant", sort=False)]
    for ax, measure in zip(axes, ("reaching_error", "straightness", "duration"), strict=True):
        if len(people) == 1:
            ax.plot(people[0]["trial"], people[0][measure], ".", color=GREY, markersize=2.5)
        for rows in people:
            style = {"linewidth": 1.1, "alpha": max(0.1, len(people) ** -0.5)}
            ax.plot(rows["trial"], averaged(rows[measure]), color=OBSERVED, **style)
        ax.set(ylabel=label(measure), ylim=(0, None))
    trial_axis(axes[-1])
    lines = "Single trials, and their average" if len(people) == 1 else "Each participant's average"
    yield ReportFigure("trials", f"{lines} over {AVERAGED} trials.", figure)
    cursor, trial, target = (
        result.arrays[n].to_numpy() for n in ("cursor", "sample_trial", "target")
    )
    yield early_and_late(cursor, trial, target, result.recordings["participant"].iloc[0])


def early_and_late(cursor: Floats, trial: Integers, target: Floats, whose: str) -> ReportFigure:
    """Draw the first and the last trials' paths. `trial` numbers each sample of `cursor`."""
    figure, axes = panels(1, 2, height=3.8, sharex=True, sharey=True)
    numbers = np.arange(len(target))
    for ax, shown, title in zip(
        axes, (numbers[:_SHOWN], numbers[-_SHOWN:]), ("First", "Last"), strict=True
    ):
        screen(ax, (cursor[trial == number] for number in shown), target[shown], target)
        ax.set(title=f"{title} {len(shown)} trials", xlabel="x (grid units)")
    axes[0].set_ylabel("y (grid units)")
    return ReportFigure(
        "paths", f"Cursor paths of {whose}, each in the colour of its target.", figure
    )
