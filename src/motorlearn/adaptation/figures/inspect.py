"""Figures of a table of trials."""

from collections.abc import Iterator

from motorlearn.adaptation.figures.by_design import figures_by_design
from motorlearn.adaptation.figures.curves import individual_curves, mean_curves
from motorlearn.core.results import Inspection
from motorlearn.report.style import ReportFigure


def draw_inspection(result: Inspection) -> Iterator[ReportFigure]:
    """Draw the mean response over the schedule, and some people's own."""
    caption = (
        "The mean response, without wild trials. It should move the way the perturbation does."
    )
    yield mean_curves(result, {}, caption)
    yield from figures_by_design(result)
    noise = result.participants.set_index("participant")["noise"]
    if len(noise) > 1:
        yield individual_curves(result, {}, noise, "noise")
