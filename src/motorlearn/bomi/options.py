"""The options of each verb for cursor recordings. Nothing numerical is imported here."""

import math
from typing import TYPE_CHECKING, Annotated

from typing_extensions import TypedDict

from motorlearn.analysis import options as common
from motorlearn.analysis.options import MAX_PARTICIPANTS, Span
from motorlearn.core.options import Option

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from motorlearn.bomi.reading.protocol import InterfaceLike
    from motorlearn.io.files import FilePath

MAX_GENERATIONS = 10_000

_FILE = Option(metavar="FILE")


class ReadOptions(common.SheetOptions, total=False):
    """How to read cursor recordings, where the file does not say."""

    cursor_map: Annotated["FilePath | ArrayLike", _FILE]
    """C, a matrix with two rows and one column a joint, for a long table. By default it is
    derived from the table's joints."""
    synergies: Annotated["FilePath | ArrayLike", _FILE]
    """Phi, a matrix with one synergy a row, for a long table. By default it is derived from C and
    the table's joints."""
    screen: Annotated[float, Option(within=(1e-6, 1e6))]
    """The screen's width in the unit of the cursor and C, such as pixels or centimetres. For grid
    units it is 5."""
    sessions: Annotated[Span, Option(metavar="FIRST:LAST")]
    """Use only these sessions."""
    error_time: Annotated[float, Option(within=(1e-6, 3600))]
    """The seconds into a trial at which reaching error is read. By default the file's own, or 2."""


class ScoringOptions(TypedDict, total=False):
    """The options of every verb that scores paths."""

    window: Annotated[Span, Option(default="0.3:3.5", metavar="FROM:TO")]
    """The seconds of each trial over which paths are scored."""


class CompareOptions(ScoringOptions, common.InferenceOptions, total=False):
    """The options of `compare`."""

    hold_out: Annotated[int, Option(metavar="N")]
    """How many of the last sessions to score without fitting them. By default a quarter."""


class FitOptions(ScoringOptions, common.FitOptions, total=False):
    """The options of `fit`."""

    method: Annotated[str, Option(default="moments", choices=("moments", "nsga2"))]
    """How to fit: by simulated moments, or by the NSGA-II search of Kamboj et al."""
    hold_out: Annotated[int, Option(default=0, metavar="N")]
    """How many of the last sessions to score without fitting them."""
    generations: Annotated[int, Option(within=(1, MAX_GENERATIONS))]
    """How many generations NSGA-II runs for. By default 500, as in the paper."""


class InterfaceOptions(TypedDict, total=False):
    """The option that changes a protocol's interface."""

    interface: Annotated["InterfaceLike", Option(metavar="FILE", recorded=False)]
    """The interface to use, from `calibrate` or a recording, in place of the protocol's own."""


class SimulateOptions(InterfaceOptions, common.SimulateOptions, total=False):
    """The options of `simulate`."""

    joints: Annotated[bool, Option(default=False)]
    """Keep the joint angles, as well as the cursor."""
    draws: Annotated[bool, Option(default=True, negatable=True)]
    """From a fit, give each run after the first another of the parameter sets that fit about as
    well, so that the runs carry the fit's uncertainty. Otherwise all runs use the estimates."""


class RecoverOptions(InterfaceOptions, common.InferenceOptions, total=False):
    """The options of `recover`."""

    participants: Annotated[int, Option(default=6, within=(1, MAX_PARTICIPANTS))]
    """How many people to draw from each model."""


class CalibrateOptions(common.SheetOptions, total=False):
    """The options of `calibrate`."""

    synergies: Annotated[int, Option(metavar="N")]
    """How many synergies make up Phi. By default 4, or as many as there are."""


class PlayOptions(InterfaceOptions, total=False):
    """The options of `play`."""

    clock: Annotated[str, Option(default="s", choices=("s", "ms", "us", "ns", "none"))]
    """The unit of the time that begins each line from a pipe or a serial port, or of a table's or
    a stream's times. With "none", lines hold only channels, and samples are stamped as they
    arrive."""
    baud: Annotated[int, Option(default=115_200, within=(1, 100_000_000), metavar="RATE")]
    """The speed of a serial port, in bits a second."""
    markers: Annotated[bool, Option(default=False)]
    """Send the game's events as LSL markers. With an LSL sensor they are always sent."""
    seed: Annotated[int, Option(within=(0, math.inf))]
    """The seed of the targets, which are those of `simulate`'s first run, and of the mouse's map.
    By default 0, or that of the game which is resumed."""
    resume: Annotated[bool, Option(default=False)]
    """Go on with the game in the folder, under its own protocol, interface and seed."""
    fullscreen: Annotated[bool, Option(default=False)]
    """Fill the screen."""
