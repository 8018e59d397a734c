"""Choosing the people and the trials to keep."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import Notes
from motorlearn.adaptation.reading.roles import taken_for
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import trial_span
from motorlearn.core.words import listed
from motorlearn.io.rows.people import without_absent_names

TrialRange: TypeAlias = tuple[int, int]
"""The first and the last of some trials, counted from 1."""

FEWEST_RESPONSES = 8
"""With fewer, a person has hardly more responses than a model has parameters."""
_SMALLEST_CHANGE = 1e-12
"""Responses that differ by less are constant but for rounding."""
_LARGEST_RESPONSE = 1e12
"""No unit gives larger responses, so they are a fault of the recording."""


def trial_range(options: ReadOptions) -> TrialRange | None:
    """Return the range that the option `trials` chooses, if it was given."""
    return trial_span("`trials`", options["trials"]) if "trials" in options else None


def chosen_trials(table: pd.DataFrame, span: TrialRange | None, notes: Notes) -> pd.DataFrame:
    """Keep a range of trials, and the people who have enough responses in it."""
    if span is None:
        return table
    table = usable_people(table[table["trial"].between(*span)], notes)
    trial = table["trial"]
    notes.reading["trials"] = f"{trial.min()} to {trial.max()}; states are 0 at the first"
    return table


def usable_people(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Leave out, and name, the people whose responses cannot be fitted."""
    people = table.groupby("participant", observed=False)["response"].agg(["count", "min", "max"])
    has_few = people["count"] < FEWEST_RESPONSES
    is_constant = people["max"] - people["min"] < _SMALLEST_CHANGE
    is_huge = np.maximum(people["max"], -people["min"]) > _LARGEST_RESPONSE
    reasons = {
        f"fewer than {FEWEST_RESPONSES} responses": has_few,
        "responses that never change": is_constant & ~has_few,
        "impossibly large responses": is_huge,
    }
    left_out = [
        f"Left out, with {reason}: {listed(list(people.index[applies]), 20)}."
        for reason, applies in reasons.items()
        if applies.any()
    ]
    usable = people.index[~(has_few | is_constant | is_huge)]
    if usable.empty:
        raise InputError(
            f"no participant can be fitted. {' '.join(left_out)} "
            f"{taken_for(notes.roles, 'participant', 'response')} Check `participant` and "
            "`response`."
        )
    if left_out:
        notes.cautions += left_out
        table = table[table["participant"].isin(usable)]
    return without_absent_names(table).reset_index(drop=True)
