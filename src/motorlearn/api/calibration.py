"""The verb that makes an interface."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.core.record import recorded
from motorlearn.core.result import Result
from motorlearn.inference.bomi.calibrate import calibrate as calibrate_postures
from motorlearn.io.bomi.postures import read_postures
from motorlearn.io.bomi.protocol import read_protocol
from motorlearn.io.files import FilePath, located


def calibrate(
    postures: FilePath | pd.DataFrame,
    protocol: Any = None,
    *,
    synergies: int | None = None,
    sheet: str | None = None,
) -> Result:
    """Make an interface from free movement. `save` writes it as interface.nc.

    Args:
        postures: A table with one row a posture and one column a channel, or a folder from
            `play`. Columns of times, counters and labels are left out.
        protocol: The game whose screen and targets to use. By default the paper's.
        synergies: How many synergies make up Phi. By default 4, or as many as there are.
        sheet: The sheet of a workbook that holds several tables.
    """
    plan, table = read_protocol(protocol), read_postures(postures, sheet)
    whole, remarks = ~np.isnan(table.values).any(axis=1), table.remarks
    if not whole.all():
        remarks += (f"Postures with an empty cell are left out ({np.sum(~whole):,}).",)
    with located("The postures" if isinstance(postures, pd.DataFrame) else postures):
        result = calibrate_postures(table.values[whole], table.channels, plan, synergies=synergies)
    result = replace(result, cautions=(*result.cautions, *remarks))
    return recorded(
        result, inputs=table.inputs, screen=plan.screen, targets=plan.targets, synergies=synergies
    )
