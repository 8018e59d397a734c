"""Figures of recovery in the target game."""

from collections.abc import Iterator

from motorlearn.analysis.recovery_figures import confusion_matrices, recovered_against_true
from motorlearn.core.results import Recovery
from motorlearn.report.style import ReportFigure


def draw_recovery(result: Recovery) -> Iterator[ReportFigure]:
    """Draw the confusion of models, and recovered against true values."""
    confusion = result.tables.get("confusion")
    # A result saved by 0.1.0 has counts in its place, which its report shows as a table.
    if confusion is not None and "share of" in confusion and len(confusion):
        yield confusion_matrices(confusion)
    yield from recovered_against_true(result.recovered)
