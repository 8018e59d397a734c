"""Figures of cursor recordings as they were read."""

from collections.abc import Iterator

import pandas as pd

from motorlearn.bomi.figures.curves import label_measure, label_trials
from motorlearn.bomi.figures.paths import early_and_late_paths
from motorlearn.bomi.metrics import AVERAGED, averaged
from motorlearn.core.results import Inspection
from motorlearn.report import style

_MEASURES = ("reaching_error", "straightness", "duration")


def draw_inspection(result: Inspection) -> Iterator[style.ReportFigure]:
    """Draw each participant's measures by trial, and the first one's paths."""
    yield _measures_by_trial(result.trials)
    arrays = result.arrays
    yield early_and_late_paths(
        cursor=arrays["cursor"].to_numpy(),
        trial_of_sample=arrays["sample_trial"].to_numpy(),
        targets=arrays["target"].to_numpy(),
        whose=result.recordings["participant"].iloc[0],
    )


def _measures_by_trial(trials: pd.DataFrame) -> style.ReportFigure:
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
