"""Figures of the measures of cursor recordings."""

from collections.abc import Iterator

import pandas as pd

from motorlearn.bomi.figures.curves import label_measure, label_trials
from motorlearn.bomi.metrics import AVERAGED, averaged
from motorlearn.core.results import Measurement
from motorlearn.report import style

_MEASURES = ("reaching_error", "straightness", "duration")


def draw_measurement(result: Measurement) -> Iterator[style.ReportFigure]:
    """Draw the measures by trial."""
    yield measures_by_trial(result.trials)


def measures_by_trial(trials: pd.DataFrame) -> style.ReportFigure:
    """Draw a panel for each measure, with a line for each participant."""
    people = [rows for _, rows in trials.groupby("participant", sort=False)]
    is_alone = len(people) == 1
    opacity = max(0.1, len(people) ** -0.5)  # Fainter in a crowd, so that its middle stands out.
    figure, panels = style.grid(len(_MEASURES), most_columns=1, height=1.9, sharex=True)
    for panel, measure in zip(panels, _MEASURES, strict=True):
        if is_alone:
            panel.plot(trials["trial"], trials[measure], ".", color=style.GREY, markersize=2.5)
        for rows in people:
            curve = averaged(rows[measure])
            panel.plot(rows["trial"], curve, color=style.OBSERVED, linewidth=1.1, alpha=opacity)
        label_measure(panel, measure)
    label_trials(panels[-1])
    lines = "Single trials, and their average" if is_alone else "Each participant's average"
    return style.ReportFigure("trials", f"{lines} over {AVERAGED} trials.", figure)
