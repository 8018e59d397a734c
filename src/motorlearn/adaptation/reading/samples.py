"""Noticing samples within movements, where one value a trial was expected."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.reading.roles import recognised
from motorlearn.io.columns import SENSOR_TIME, TIME, matching_columns

# A sampling clock ticks evenly, which a clock of trials seldom does. These are judgements.
_JITTER = 0.25
"""An even tick is within this share of the usual one."""
_LEAST_EVEN_SHARE = 0.8
_LONGEST_TICK = 20
"""Fifty samples a second, if the unit is milliseconds."""


def sampling_clock(rows: pd.DataFrame) -> str | None:
    """Return the column of times which shows that these rows are samples of one movement."""
    # Within one movement, neither the trial nor its perturbation changes.
    steady = [name for role in ("trial", "perturbation") for name in recognised(rows.columns, role)]
    if len(rows) < 3 or any(rows[name].nunique() > 1 for name in steady):
        return None
    numeric = rows.select_dtypes("number")
    for name in matching_columns(numeric.columns, [f"{TIME}|{SENSOR_TIME}"]):
        ticks = np.diff(numeric[name].to_numpy(dtype=float, na_value=np.nan))
        usual = np.median(ticks)
        is_even = np.abs(ticks - usual) < _JITTER * usual
        if usual <= _LONGEST_TICK and is_even.mean() >= _LEAST_EVEN_SHARE:
            return name
    return None
