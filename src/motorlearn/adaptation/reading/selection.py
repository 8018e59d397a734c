"""Choosing the people and the trials to keep."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import Notes
from motorlearn.adaptation.reading.roles import taken_for
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import names, trial_span
from motorlearn.core.words import listed
from motorlearn.io.columns import as_text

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


def chosen_people(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Keep the people that `exclude` and `only` ask for."""
    excluded = names(options.get("exclude"))
    only = options.get("only")
    if not excluded and only is None:
        return table
    is_kept = ~_people_with(table, "participant", excluded, "`exclude`")
    if excluded:
        notes.reading["excluded"] = listed(excluded, 20)
    if only is not None:
        column, wanted = _column_and_values(table, only, notes)
        is_kept &= _people_with(table, column, wanted, "`only`")
        if (table[is_kept].groupby("participant", observed=True)[column].nunique() > 1).any():
            raise InputError(
                f"`only` chooses people, but {column!r} changes within a person. Choose a range "
                "of their trials with `trials`."
            )
        notes.reading["only"] = f"people whose {column} is one of {listed(wanted, 20)}"
    if not is_kept.any():
        raise InputError("`exclude` and `only` leave nobody.")
    return _without_absent_names(table[is_kept])


def _column_and_values(table: pd.DataFrame, only: str, notes: Notes) -> tuple[str, list[str]]:
    column, _, values = str(only).partition("=")
    if not names(values):
        raise InputError(f"`only` {only!s:.60}: write it as COLUMN=VALUE,VALUE.")
    return notes.column(table, column, "only"), names(values)


def _people_with(table: pd.DataFrame, column: str, wanted: list[str], option: str) -> pd.Series:
    """Mark all rows of the people who have one of these values, which may stand on only one row."""
    values = {as_text(value): value for value in table[column].dropna().unique()}
    for name in wanted:
        if name not in values:
            raise unknown(column, name, values, option)
    has_value = table[column].isin([values[name] for name in wanted])
    return table["participant"].isin(table["participant"][has_value])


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
    return _without_absent_names(table).reset_index(drop=True)


def _without_absent_names(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(participant=table["participant"].cat.remove_unused_categories())
