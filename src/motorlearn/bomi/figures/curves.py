"""What every learning curve of the target game shares: its axes, and the error floor."""

from matplotlib.axes import Axes

from motorlearn.bomi.labels import LABELS
from motorlearn.report import style

_NO_FLOOR = 1e-6
"""An error floor below this is zero but for rounding."""


def label_measure(panel: Axes, measure: str, top: float | None = None) -> None:
    """Name the vertical axis, on two lines so that it fits, and start it at 0. Call it last."""
    label = style.axis_label(*LABELS[measure]).replace(" (", "\n(")
    # Counting 0 among the data gives a flat curve its margin below the top of the panel.
    panel.update_datalim([(0, 0)], updatex=False)
    panel.autoscale(axis="y")
    panel.set(ylabel=label, ylim=(0, top))


def label_trials(panel: Axes) -> None:
    """Label the horizontal axis with whole trials."""
    panel.set_xlabel("Trial")
    panel.locator_params(axis="x", integer=True)


def draw_error_floor(panel: Axes, floor: float) -> None:
    """Mark the least forward model error that the model's synergies allow, unless that is zero."""
    if floor > _NO_FLOOR:
        panel.axhline(floor, color=style.GREY, linestyle="--", label=f"Floor ({floor:.2f})")
