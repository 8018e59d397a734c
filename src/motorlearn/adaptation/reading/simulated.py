"""Making sure that a simulation's table is read back as it was written."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.reading.synthetic import SYNTHETIC_ERROR, errors_of
from motorlearn.adaptation.reading.trials import read_trials
from motorlearn.core.errors import InputError

_MOST_ROWS_TRIED = 50_000
"""A longer table is marked without a look, since reading it takes longer than simulating it."""


def mark_synthetic(table: pd.DataFrame) -> pd.DataFrame:
    """Add the column `SYNTHETIC_ERROR`, unless the plain table is read rightly without it."""
    if len(table) <= _MOST_ROWS_TRIED and _reads_back(table):
        return table
    kinds = pd.Index(FEEDBACK).get_indexer(pd.Index(table["feedback"]))
    return table.assign(**{SYNTHETIC_ERROR: errors_of(table, kinds)})


def _reads_back(table: pd.DataFrame) -> bool:
    try:
        data = read_trials([table], {})
    except InputError:
        return False
    numbers = ["perturbation", "response"]
    return not data.doubts and np.array_equal(data.table[numbers], table[numbers], equal_nan=True)
