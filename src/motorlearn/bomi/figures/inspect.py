"""Figures of cursor recordings as they were read."""

from collections.abc import Iterator

from motorlearn.bomi.figures.measure import measures_by_trial
from motorlearn.bomi.figures.paths import early_and_late_paths
from motorlearn.core.results import Inspection
from motorlearn.report import style


def draw_inspection(result: Inspection) -> Iterator[style.ReportFigure]:
    """Draw each participant's measures by trial, and the first one's paths."""
    yield measures_by_trial(result.trials)
    arrays = result.arrays
    yield early_and_late_paths(
        cursor=arrays["cursor"].to_numpy(),
        trial_of_sample=arrays["sample_trial"].to_numpy(),
        targets=arrays["target"].to_numpy(),
        whose=result.recordings["participant"].iloc[0],
    )
