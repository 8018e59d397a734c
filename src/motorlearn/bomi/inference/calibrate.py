"""A calibration as a result: the interface, and how well it will serve."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial import ConvexHull

from motorlearn.bomi.calibration import FIRST_SYNERGY_LENGTH, calibration
from motorlearn.bomi.citation import CITATION
from motorlearn.bomi.datasets import interface_to_dataset
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.results import Calibration

_GRID_POINTS = 100
_POSTURES_DRAWN = 5000


def calibrate(
    postures: Floats,
    channels: Sequence[str],
    protocol: GameProtocol,
    *,
    synergies: int | None = None,
) -> Calibration:
    """Make an interface, and measure how much variance it explains and screen it covers."""
    made = calibration(postures, protocol.screen, synergies, channels)
    interface, shares = made.interface, made.variances / np.sum(made.spreads**2)
    hull = ConvexHull(made.cursor)
    side = (np.arange(_GRID_POINTS) + 0.5) * protocol.screen / _GRID_POINTS
    reach = float(_inside(hull, np.dstack(np.meshgrid(side, side)).reshape(-1, 2)).mean())
    targets = np.array(list(dict.fromkeys([*protocol.targets, protocol.start])))
    reached = _inside(hull, targets)
    cautions = made.cautions
    if not reached.all():
        places = ", ".join(f"({x:g}, {y:g})" for x, y in targets[~reached][:10])
        cautions += (
            f"Reaching {places} takes a posture beyond those recorded. "
            "Calibrate again with more varied movement.",
        )
    return Calibration(
        kind="bomi.calibrate",
        title="Calibration of an interface",
        finding=(
            f"The cursor's two synergies explain {shares[:2].sum():.0%} of the variance in "
            f"{len(made.cursor):,} postures of {interface.joints} channels, and Phi's "
            f"{interface.used} explain {shares[: interface.used].sum():.0%}. The postures span "
            f"{reach:.0%} of the screen and {reached.sum()} of its {len(targets)} targets."
        ),
        tables={
            "synergies": pd.DataFrame(
                {
                    "synergy": np.arange(1, len(shares) + 1),
                    "variance_explained": shares,
                    "cumulative": shares.cumsum(),
                    "length": np.linalg.norm(interface.synergies, axis=1),
                }
            ),
            "channels": pd.DataFrame(
                {
                    "channel": interface.channels,
                    "mean": interface.mean_posture,
                    "standard_deviation": made.spreads,
                    "weight_x": interface.cursor_map[0],
                    "weight_y": interface.cursor_map[1],
                    "note": made.faults,
                }
            ),
        },
        arrays=xr.Dataset(
            {
                "reach": reach,
                "screen": protocol.screen,
                "synergies_used": interface.used,
                "cursor": (
                    ("posture", "axis"),
                    made.cursor[:: 1 + len(made.cursor) // _POSTURES_DRAWN],
                ),
                "outline": (("corner", "axis"), made.cursor[hull.vertices]),
                "targets": (("target", "axis"), targets),
            },
            coords={"axis": ["x", "y"]},
        ),
        shown={"synergies": "Synergies", "channels": "Channels"},
        cautions=cautions,
        methods=(
            f"Principal components were taken of {len(made.cursor):,} centred postures. Each was "
            "divided by its standard deviation and scaled so that one standard deviation spans "
            f"half of the {protocol.screen:g}-unit screen, and its largest weight was made "
            f"positive. The first two form C and the first {interface.used} form Phi. Joints are "
            f"measured in units of {interface.joint_unit:.4g} sensor units, which gives the first "
            f"synergy a length of {FIRST_SYNERGY_LENGTH:g}. The span is the share of the screen "
            "inside the convex hull of the postures' cursor positions."
        ),
        citations=(CITATION,),
        data=interface_to_dataset(interface),
    )


def _inside(hull: ConvexHull, points: Floats) -> Booleans:
    inside = np.ones(len(points), dtype=bool)
    for x, y, offset in hull.equations:
        inside &= points @ (x, y) + offset <= 0
    return inside
