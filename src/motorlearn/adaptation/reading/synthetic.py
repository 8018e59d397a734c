"""Tables that show by themselves that they are synthetic, and were read as they were simulated.

A synthetic learner may overshoot or hardly learn, and so look like a misread file. A flag that
excused it would go on excusing the file after any edit. So `simulate` writes down each trial's
error, which agrees with the schedule and the responses only as long as they are the simulated ones.
"""

import numpy as np
import pandas as pd

from motorlearn.adaptation.reading.feedback import CLAMP, NORMAL
from motorlearn.adaptation.reading.notes import IS_SYNTHETIC, Notes
from motorlearn.core.arrays import Floats, Integers

SYNTHETIC_ERROR = "synthetic_error"

_ROUNDING = 0.002
"""Errors agree within this share of the largest perturbation, so that a file may be rounded."""


def errors_of(table: pd.DataFrame, kinds: Integers) -> Floats:
    """Return the error on each trial, given its kind of feedback. It is NaN if none was seen."""
    perturbation = table["perturbation"].to_numpy(float)
    uncancelled = perturbation - table["response"].to_numpy(float)
    return np.where(kinds == NORMAL, uncancelled, np.where(kinds == CLAMP, perturbation, np.nan))


def with_synthetic_marked(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Replace `SYNTHETIC_ERROR` with `IS_SYNTHETIC`: whether all a person's trials agree."""
    if SYNTHETIC_ERROR not in table:
        return table.assign(**{IS_SYNTHETIC: False})
    written = pd.to_numeric(table[SYNTHETIC_ERROR], errors="coerce").astype(float)
    expected = errors_of(table, table["feedback"].to_numpy())
    tolerance = _ROUNDING * table["perturbation"].abs().max()
    is_close = np.isclose(written, expected, atol=tolerance, equal_nan=True)
    agrees = table["response"].isna() | is_close
    people = table["participant"]
    is_synthetic = agrees.groupby(people, observed=True).transform("all")
    is_synthetic &= written.notna().groupby(people, observed=True).transform("any")
    if is_synthetic.any():
        notes.reading["synthetic"] = (
            f"{people[is_synthetic].nunique():,} of {people.nunique():,} participants, whose "
            f"trials agree with the column {SYNTHETIC_ERROR}"
        )
    return table.drop(columns=SYNTHETIC_ERROR).assign(**{IS_SYNTHETIC: is_synthetic})
