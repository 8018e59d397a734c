"""The options for raw reaches. Nothing numerical is imported here."""

from typing import TYPE_CHECKING, Annotated

from typing_extensions import TypedDict

from motorlearn.analysis import options as common
from motorlearn.analysis.options import Names
from motorlearn.core.options import Option

if TYPE_CHECKING:
    import pandas as pd

    from motorlearn.core.parameters import Values
    from motorlearn.io.files import FilePath
    from motorlearn.io.protocols import ProtocolLike

DEFAULT_FRACTION = 0.2
"""Early enough that feedback has not yet bent the path, as in D'Amario et al."""
SIDES = ("right", "up", "left", "down")
"""Directions on the screen, a quarter of a turn apart and counter-clockwise."""
SENSES = ("counter-clockwise", "clockwise")

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}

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
    length_unit: Annotated[str, Option(choices=(*METRES, "px"), metavar="UNIT")]
    """The file's unit of length. By default what the name of x says. Only forces depend on it."""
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
    force: Annotated[str, _COLUMN]
    """The column of the lateral force in newtons, or the columns X,Y of its two components."""
    force_on: Annotated[str, Option(choices=("hand", "robot"), metavar="WHAT")]
    """What that force acts on. By default it is found from the channel trials."""
    channel_stiffness: Annotated[float, Option(within=(1, 1e5), metavar="N/M")]
    """The channel's lateral spring, if no column gives it."""
    channel_damping: Annotated[float, Option(within=(0, 1e4), metavar="NS/M")]
    """The channel's lateral damper, if no column gives it. By default 0."""
    onset: Annotated[str | float, Option(metavar="COLUMN|SECONDS")]
    """When a movement in a force field began, in seconds from the go signal. By default where its
    forward velocity passes 5% of its peak."""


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
    """A table with a row for every trial, recorded or not; or a protocol."""
    ignore: Annotated[Names, _COLUMN]
    """Columns to leave out."""
    exclude: Annotated[Names, Option(metavar="NAMES")]
    """Participants to leave out."""
    only: Annotated[str, Option(metavar="COLUMN=VALUES")]
    """Keep only the people who have one of some values, as in group=A,B."""
    as_read: bool
    """Take the data as they were read, though they look misread. It does not say which trials were
    seen."""


class RecoverOptions(common.InferenceOptions, total=False):
    """The options of `recover`."""

    participants: Annotated[int, Option(default=10, within=(1, common.MAX_PARTICIPANTS))]
    """How many people to draw from each model."""
    typical: Annotated["FilePath | Values", Option(metavar="FIT|VALUES")]
    """A fit or its folder, or the typical person's parameters, as in mass=1,step=0.01. By default
    the models' own."""
