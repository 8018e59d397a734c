"""`calibrate`: an interface from free movement, and how well it will serve.

The analysis itself is in `bomi/calibration.py`, which the game also uses.
"""

from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial import ConvexHull

from motorlearn.bomi.calibration import FIRST_SYNERGY_LENGTH, CalibratedInterface, calibration
from motorlearn.bomi.datasets import interface_to_dataset
from motorlearn.bomi.options import CalibrateOptions
from motorlearn.bomi.paper import CITATION
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.postures import read_postures
from motorlearn.bomi.reading.protocol import PROTOCOLS
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.options import checked, declarations, documented
from motorlearn.core.record import recorded
from motorlearn.core.results import Calibration
from motorlearn.io.files import FilePath, located
from motorlearn.io.protocols import ProtocolLike

_GRID_POINTS = 100
"""The share of the screen that is spanned is counted on a square grid with this many a side."""
_MOST_DRAWN_POSTURES = 5000
_MOST_NAMED_TARGETS = 10


class _Coverage(NamedTuple):
    """How much of the game lies within the convex hull of the postures' cursor positions.

    Attributes:
        outline: The hull's corners, in order.
        screen_share: The share of the screen inside it.
        targets: The game's targets and its start, each once.
        reached: Whether each of those is inside.
    """

    outline: Floats
    screen_share: float
    targets: Floats
    reached: Booleans


@documented(declarations(CalibrateOptions).values())
def calibrate(
    postures: FilePath | pd.DataFrame,
    protocol: ProtocolLike | None = None,
    **options: Unpack[CalibrateOptions],
) -> Calibration:
    """Make an interface from free movement.

    Args:
        postures: A table with one row a posture and one column a channel, or a folder from
            `play`. Columns of times, counters and labels are left out.
        protocol: The game whose screen and targets to use. By default the paper's.

    Returns:
        The calibration, which is taken wherever an interface is. `save` writes it as interface.nc.

    Example:
        ```python
        import numpy as np
        import pandas as pd

        postures = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 8)))
        ml.simulate("hml", {"sessions": 1}, interface=ml.calibrate(postures, synergies=3))
        ```
    """
    options = checked(CalibrateOptions, options)
    synergies = options.get("synergies")
    game = PROTOCOLS.read(protocol)
    table = read_postures(postures, options.get("sheet"))
    incomplete = np.isnan(table.values).any(axis=1)
    remarks = table.remarks
    if incomplete.any():
        remarks += (f"Postures with an empty cell are left out ({incomplete.sum():,}).",)
    with located("The postures" if isinstance(postures, pd.DataFrame) else postures):
        made = calibration(table.values[~incomplete], game.screen, synergies, table.channels)
    return recorded(
        _result(made, game, remarks),
        inputs=table.inputs,
        screen=game.screen,
        targets=game.targets,
        synergies=synergies,
    )


def _result(made: CalibratedInterface, game: GameProtocol, remarks: tuple[str, ...]) -> Calibration:
    interface = made.interface
    explained = made.variances / np.sum(made.spreads**2)
    coverage = _coverage(made.cursor, game)
    drawn = made.cursor[:: 1 + len(made.cursor) // _MOST_DRAWN_POSTURES]
    return Calibration(
        kind="bomi.calibrate",
        title="Calibration of an interface",
        finding=(
            f"The cursor's two synergies explain {explained[:2].sum():.0%} of the variance in "
            f"{len(made.cursor):,} postures of {interface.joints} channels, and Phi's "
            f"{interface.used} explain {explained[: interface.used].sum():.0%}. The postures span "
            f"{coverage.screen_share:.0%} of the screen and {coverage.reached.sum()} of its "
            f"{len(coverage.targets)} targets."
        ),
        tables={"synergies": _synergy_table(made, explained), "channels": _channel_table(made)},
        arrays=xr.Dataset(
            {
                "reach": coverage.screen_share,
                "screen": game.screen,
                "synergies_used": interface.used,
                "cursor": (("posture", "axis"), drawn),
                "outline": (("corner", "axis"), coverage.outline),
                "targets": (("target", "axis"), coverage.targets),
            },
            coords={"axis": ["x", "y"]},
        ),
        shown={"synergies": "Synergies", "channels": "Channels"},
        cautions=(*made.cautions, *_coverage_cautions(coverage), *remarks),
        methods=(
            f"Principal components were taken of {len(made.cursor):,} centred postures. Each was "
            "divided by its standard deviation and scaled so that one standard deviation spans "
            f"half of the {game.screen:g}-unit screen, and its largest weight was made "
            f"positive. The first two form C and the first {interface.used} form Phi. Joints are "
            f"measured in units of {interface.joint_unit:.4g} sensor units, which gives the first "
            f"synergy a length of {FIRST_SYNERGY_LENGTH:g}. The span is the share of the screen "
            "inside the convex hull of the postures' cursor positions."
        ),
        citations=(CITATION,),
        data=interface_to_dataset(interface),
    )


def _coverage(cursor: Floats, game: GameProtocol) -> _Coverage:
    hull = ConvexHull(cursor)
    side = (np.arange(_GRID_POINTS) + 0.5) * game.screen / _GRID_POINTS
    grid = np.dstack(np.meshgrid(side, side)).reshape(-1, 2)
    targets = np.array(list(dict.fromkeys([*game.targets, game.start])))
    return _Coverage(
        outline=cursor[hull.vertices],
        screen_share=float(_inside(hull, grid).mean()),
        targets=targets,
        reached=_inside(hull, targets),
    )


def _inside(hull: ConvexHull, points: Floats) -> Booleans:
    inside = np.ones(len(points), dtype=bool)
    for normal_x, normal_y, offset in hull.equations:  # Each edge, with its normal pointing out.
        inside &= points @ (normal_x, normal_y) + offset <= 0
    return inside


def _coverage_cautions(coverage: _Coverage) -> list[str]:
    missed = coverage.targets[~coverage.reached]
    if not len(missed):
        return []
    places = ", ".join(f"({x:g}, {y:g})" for x, y in missed[:_MOST_NAMED_TARGETS])
    return [
        f"Reaching {places} takes a posture beyond those recorded. "
        "Calibrate again with more varied movement."
    ]


def _synergy_table(made: CalibratedInterface, explained: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "synergy": np.arange(1, len(explained) + 1),
            "variance_explained": explained,
            "cumulative": explained.cumsum(),
            "length": np.linalg.norm(made.interface.synergies, axis=1),
        }
    )


def _channel_table(made: CalibratedInterface) -> pd.DataFrame:
    weight_x, weight_y = made.interface.cursor_map
    return pd.DataFrame(
        {
            "channel": made.interface.channels,
            "mean": made.interface.mean_posture,
            "standard_deviation": made.spreads,
            "weight_x": weight_x,
            "weight_y": weight_y,
            "note": made.faults,
        }
    )
