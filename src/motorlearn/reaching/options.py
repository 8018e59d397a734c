"""The options for raw reaches. Nothing numerical is imported here."""

from typing import TYPE_CHECKING, Annotated

from typing_extensions import TypedDict

from motorlearn.analysis import options as common
from motorlearn.analysis.options import Names
from motorlearn.core.options import Option

if TYPE_CHECKING:
    import pandas as pd

    from motorlearn.io.protocols import ProtocolLike

DEFAULT_FRACTION = 0.2
"""Early enough that feedback has not yet bent the path, as in D'Amario et al."""
SIDES = ("right", "up", "left", "down")
"""Directions on the screen, a quarter of a turn apart and counter-clockwise."""
SENSES = ("counter-clockwise", "clockwise")

_COLUMN = Option(metavar="COLUMN")


class PathOptions(TypedDict, total=False):
    """The options that only raw reaches have, so that any of them shows what a file holds."""

    time: Annotated[str, _COLUMN]
    """The column of the samples' times."""
    x: Annotated[str, _COLUMN]
    """The column of the hand's x."""
    y: Annotated[str, _COLUMN]
    """The column of the hand's y."""
    distance: Annotated[float, Option(within=(1e-9, 1e9))]
    """The target's distance from home, in the file's unit of length."""
    length_unit: Annotated[str, Option(choices=("m", "cm", "mm", "px"), metavar="UNIT")]
    """The file's unit of length. By default what the name of x says. Angles do not depend on it."""
    time_unit: Annotated[str, Option(choices=("s", "ms", "us"), metavar="UNIT")]
    """The unit of the times, where neither their name nor their steps show it."""
    sample_rate: Annotated[float, Option(within=(1, 1e6), metavar="HZ")]
    """Samples a second, if the file has no times or only counts frames."""
    home: Annotated[str | tuple[float, float], Option(metavar="X,Y")]
    """Where reaches start: two numbers, two columns, or "first" for each one's first sample. By
    default the columns home_x and home_y, or else the origin."""
    go: Annotated[str | float, Option(metavar="COLUMN|TIME")]
    """When the go signal came, in the samples' unit of time. By default at time 0."""
    positions: Annotated[str, Option(choices=("hand", "cursor"), metavar="WHOSE")]
    """Whose positions the file holds. A cursor's are turned back by the perturbation."""
    rotation_sense: Annotated[str, Option(choices=SENSES, metavar="SENSE")]
    """Which way a positive perturbation turned the cursor, if the positions are the cursor's."""
    y_axis: Annotated[str, Option(choices=("up", "down"), metavar="WAY")]
    """Which way y rises: up the screen and away from the body, or down, as pixels do."""
    target_zero: Annotated[str, Option(choices=SIDES, metavar="WAY")]
    """Where on the screen a target at 0 degrees lies."""
    target_sense: Annotated[str, Option(choices=SENSES, metavar="SENSE")]
    """Which way round the targets' angles rise."""
    angle_at: Annotated[str, Option(choices=("distance", "peak-speed"), metavar="WHERE")]
    """Where hand angle is read: at `fraction` of the distance, which is the default, or at the
    peak of outward speed."""
    fraction: Annotated[float, Option(within=(0.01, 2))]
    """The share of the target's distance at which hand angle is read. By default 0.2."""
    interpolate: bool
    """Read hand angle between two samples, and not at the first one beyond `fraction`."""


class ReadOptions(PathOptions, common.RowOptions, common.SheetOptions, total=False):
    """How to read and measure raw reaches, where the file does not say."""

    participant: Annotated[Names, _COLUMN]
    """The column that says who did each trial, or several that do so together."""
    trial: Annotated[str, _COLUMN]
    """The column of trial numbers."""
    block: Annotated[Names, _COLUMN]
    """The column of blocks, if trial numbers restart in each."""
    perturbation: Annotated[str, _COLUMN]
    """The column of rotations, field strengths or clamped errors."""
    target: Annotated[str, _COLUMN]
    """The column of the targets' angles; their columns X,Y; or the angle of the only target."""
    schedule: Annotated["ProtocolLike | pd.DataFrame", Option(metavar="FILE")]
    """A table with a row for every trial, recorded or not; or a protocol of trials."""
    ignore: Annotated[Names, _COLUMN]
    """Columns to leave out."""
    exclude: Annotated[Names, Option(metavar="NAMES")]
    """Participants to leave out."""
    only: Annotated[str, Option(metavar="COLUMN=VALUES")]
    """Keep only the people who have one of some values, as in group=A,B."""
