"""Trials that a person's rows skip, as trials without a response.

Labs often delete the rows of outliers. The person still made those reaches and learned from them,
so a model has to go through them too.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import MAX_TRIALS
from motorlearn.adaptation.reading.notes import LINE, MAX_ROWS, SKIPPED, UNSTATED, Notes
from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import InputError

_SCHEDULE = ["perturbation", "feedback", "break_follows"]
_MOST_SKIPPED_PER_ROW = 0.9
"""With this many skipped trials for each one that is there, their schedule cannot be guessed.

It is just under 1, so that it catches a file with every second trial.
"""


class _Extents(NamedTuple):
    """Where each person's trials lie, in a table that is sorted by person and trial."""

    first_row: Integers
    rows: Integers
    first_trial: Integers
    last_trial: Integers

    @property
    def trials(self) -> Integers:
        """How many trials each person did, with those that their rows skip."""
        return self.last_trial - self.first_trial + 1


def with_gaps_filled(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Give a row with no response to each trial number that a person skips, in a sorted table."""
    has_schedule = "perturbation" in table
    if has_schedule:
        table = _without_aborted_trials(table, notes)
    table = _counted_for_each_person(table, notes)
    extents = _from_common_start(_extents(table))
    if extents.trials.max() > MAX_TRIALS or extents.trials.sum() > MAX_ROWS:
        raise InputError(f"the limits are {MAX_TRIALS:,} trials a person and {MAX_ROWS:,} in all.")
    skipped = int(extents.trials.sum()) - len(table)
    if not skipped:
        return table.reset_index(drop=True).assign(**{SKIPPED: False})
    if has_schedule and skipped >= _MOST_SKIPPED_PER_ROW * len(table):
        raise InputError(
            "half or more of the trial numbers are skipped, so the schedule is unknown there. Give "
            "it with `schedule` or, if the rows follow each other, `ignore` the trial column."
        )
    full, is_added = _with_rows_added(table, extents)
    caution = f"Skipped trial numbers count as trials without a response: {skipped:,}."
    if has_schedule:
        full.loc[is_added, "break_follows"] = 0
        lender = _borrow_schedule(full, is_added, table)
        caution += f" Their schedule is that of {lender}."
    notes.cautions.append(caution)
    return full.assign(**{SKIPPED: is_added})


def _without_aborted_trials(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Drop the rows that have neither response nor perturbation, where most people had one.

    Their empty perturbation was no clamp, so they are filled in as skipped trials are.
    """
    share_unstated = table[UNSTATED].groupby(table["trial"].to_numpy()).transform("mean")
    is_exception = table[UNSTATED] & (share_unstated < 0.5)
    has_response = table["response"].notna()
    may_be_slip = is_exception & has_response
    if may_be_slip.any():
        notes.cautions.append(
            "Empty perturbations were taken for clamps on trials where most people had no "
            f"clamp: {may_be_slip.sum():,}, first on line {table.loc[may_be_slip, LINE].min()}. "
            "Check that they are not slips."
        )
    return table[has_response | ~is_exception].drop(columns=UNSTATED)


def _extents(table: pd.DataFrame) -> _Extents:
    person = table["participant"].cat.codes.to_numpy()
    trial = table["trial"].to_numpy()
    first_row = np.flatnonzero(np.diff(person, prepend=-1))
    rows = np.diff(first_row, append=len(table))
    return _Extents(first_row, rows, trial[first_row], trial[first_row + rows - 1])


def _counted_for_each_person(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Restart trial numbers that run on from one person to the next, as numbers of rows do."""
    extents = _extents(table)
    runs_on = len(extents.rows) > 1 and (extents.first_trial[1:] > extents.last_trial[:-1]).all()
    if not runs_on:
        return table
    notes.reading["trial"] += ", counted afresh for each person"
    return table.assign(trial=table["trial"] - extents.first_trial.repeat(extents.rows) + 1)


def _from_common_start(extents: _Extents) -> _Extents:
    """Take people who start a little late to have lost their first rows.

    Someone who would lack more than half as many trials as they have did start later.
    """
    earliest = extents.first_trial.min()
    lost_first_rows = extents.first_trial - earliest <= extents.rows / 2
    return extents._replace(first_trial=np.where(lost_first_rows, earliest, extents.first_trial))


def _with_rows_added(table: pd.DataFrame, extents: _Extents) -> tuple[pd.DataFrame, Booleans]:
    """Return a table with a row for every trial, and which of its rows were added.

    An added row has no response. Otherwise it copies the row before, or the person's first.
    """
    new_first_row = extents.trials.cumsum() - extents.trials
    trial_to_row = new_first_row - extents.first_trial
    destinations = table["trial"].to_numpy() + trial_to_row.repeat(extents.rows)
    new_rows = np.arange(extents.trials.sum())
    row_before = np.searchsorted(destinations, new_rows, side="right") - 1
    copied = np.maximum(row_before, extents.first_row.repeat(extents.trials))
    is_added = destinations[copied] != new_rows
    full = table.take(copied).reset_index(drop=True)
    full["trial"] = new_rows - trial_to_row.repeat(extents.trials)
    full.loc[is_added, "response"] = np.nan
    return full, is_added


def _borrow_schedule(full: pd.DataFrame, is_added: Booleans, recorded: pd.DataFrame) -> str:
    """Fill the added rows of `full` from other people, if everyone had the same schedule.

    Returns:
        Whose schedule the added rows now have, in words.
    """
    common = recorded.drop_duplicates(["trial", *_SCHEDULE]).set_index("trial")[_SCHEDULE]
    is_known = is_added & full["trial"].isin(common.index).to_numpy()
    if common.index.has_duplicates or not is_known.any():
        return "the trial before"
    for name in _SCHEDULE:
        full.loc[is_known, name] = common.loc[full.loc[is_known, "trial"], name].to_numpy()
    if (is_added & ~is_known).any():
        return "the other participants, or else of the trial before"
    return "the other participants"
