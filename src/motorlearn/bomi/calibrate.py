"""The verb that makes an interface."""

from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from motorlearn.bomi.inference.calibrate import calibrate as calibrate_postures
from motorlearn.bomi.options import CalibrateOptions
from motorlearn.bomi.reading.postures import read_postures
from motorlearn.bomi.reading.protocol import PROTOCOLS
from motorlearn.core.options import checked, declarations, documented
from motorlearn.core.record import recorded
from motorlearn.core.results import Calibration
from motorlearn.io.files import FilePath, located
from motorlearn.io.protocols import ProtocolLike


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
    plan, table = PROTOCOLS.read(protocol), read_postures(postures, options.get("sheet"))
    whole, remarks = ~np.isnan(table.values).any(axis=1), table.remarks
    if not whole.all():
        remarks += (f"Postures with an empty cell are left out ({np.sum(~whole):,}).",)
    with located("The postures" if isinstance(postures, pd.DataFrame) else postures):
        result = calibrate_postures(table.values[whole], table.channels, plan, synergies=synergies)
    result = replace(result, cautions=(*result.cautions, *remarks))
    return recorded(
        result, inputs=table.inputs, screen=plan.screen, targets=plan.targets, synergies=synergies
    )
