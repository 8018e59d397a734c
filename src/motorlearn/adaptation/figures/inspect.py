"""Figures of a table of trials."""

from collections.abc import Iterator

from motorlearn.adaptation.figures.curves import each_person, mean_curves
from motorlearn.core.result import Result
from motorlearn.report.style import ReportFigure


def draw_inspection(result: Result) -> Iterator[ReportFigure]:
    """Draw the mean response over the schedule, and some people's own."""
    caption = (
        "The mean response, without wild trials. It should move the way the perturbation does."
    )
    yield mean_curves(result, {}, caption)
    if len(result.participants) > 1:
        yield each_person(
            result, {}, result.participants.set_index("participant")["noise"], "noise"
        )
