"""Tables that `measure` made of raw reaches, which say by themselves what their columns are."""

import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import Notes
from motorlearn.analysis.measured import (
    ADAPTATION_INDEX,
    HAND_ANGLE,
    IN_A_FIELD,
    MEASURED_AS,
    TIMES,
    is_measured,
)
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed


def with_known_columns(table: pd.DataFrame, options: ReadOptions) -> ReadOptions:
    """Name a measured table's own columns, so that those of the rig cannot pass for them."""
    if not is_measured(table):
        return options
    known: ReadOptions = {}
    if "participant" in table:
        known["participant"] = "participant"
    if "trial" in table:
        known["trial"] = "trial"
    if "target" in table:
        known["target"] = "target"
    if HAND_ANGLE in table:
        known["response"] = HAND_ANGLE
    if _has_index(table):
        known |= {
            "response": ADAPTATION_INDEX,
            "perturbation": "perturbation",
            "feedback": "feedback",
        }
    return known | options


def _has_index(table: pd.DataFrame) -> bool:
    """Return whether the reaches were made in a force field, and probed by channel trials."""
    return set(IN_A_FIELD) <= set(table.columns) and bool(table[ADAPTATION_INDEX].count())


def as_measured(
    table: pd.DataFrame, options: ReadOptions, notes: Notes
) -> tuple[pd.DataFrame, ReadOptions]:
    """Take measured hand angles for degrees from the target, whatever they look like."""
    if not is_measured(table):
        return table, options
    notes.used.update(TIMES)
    if notes.roles["response"] == [HAND_ANGLE]:
        if options.get("angles") == "absolute":
            raise InputError(f"{HAND_ANGLE} is already taken from the target. Leave out `angles`.")
        notes.reading["angles"] = listed(list(table[MEASURED_AS].unique()))
        options = ReadOptions(angles="relative", unit="degrees") | options
    elif notes.roles["response"] == [ADAPTATION_INDEX]:
        notes.used.update(table.columns)  # Whatever says more of the fields has been read.
        options = ReadOptions(angles="relative", sign="same") | options
    return table.drop(columns=MEASURED_AS), options
