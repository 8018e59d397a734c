"""Putting each person's trials in order, once each."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.notes import LINE, WORKING_COLUMNS, Notes
from motorlearn.adaptation.reading.roles import Roles, taken_for
from motorlearn.adaptation.reading.samples import sampling_clock
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.cells import distinct_texts
from motorlearn.io.columns import as_text
from motorlearn.io.rows.blocks import numbered_through_blocks
from motorlearn.io.rows.keys import is_repeat, is_trial_number

_SHARE_OF_RUNS = 0.4
"""Cycles of two trials give a half, and a few rows that were pasted twice far less."""

# A participant column with an unknown name would make a whole study one person's trials. These
# judgements say when a column looks like one.
_FEWEST_TRIALS_A_PERSON = 20
_SHARE_OF_SAME_SCHEDULE = 0.9


def in_order(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Sort by person and trial, with trials numbered from 1 through all blocks."""
    person = table["participant"].cat.codes.to_numpy()
    if "trial" in table:
        trial = _numbered_from_one(table, notes)
        blocks = notes.roles["block"]
        if blocks and (options.get("block") is not None or is_repeat(person, trial).any()):
            trial = numbered_through_blocks(table[blocks], person, trial)
            notes.reading["trials in blocks"] = f"counted on through each {listed(blocks)}"
        _check_no_repeats(table, person, trial, notes.roles)
    else:
        _check_no_hidden_people(table, notes.roles)
        notes.reading["trial"] = "no column: the order of the rows"
        trial = table.groupby(person).cumcount().to_numpy() + 1
    order = np.lexsort((trial, person))
    table = table.assign(trial=trial)
    is_sorted = (np.diff(order) == 1).all()  # As most files are, which saves a copy.
    return table if is_sorted else table.take(order)


def _numbered_from_one(table: pd.DataFrame, notes: Notes) -> Integers:
    trial = table["trial"].to_numpy()
    is_valid = is_trial_number(trial)
    if not is_valid.all():
        raise InputError(
            f"line {table[LINE].iloc[is_valid.argmin()]} has no whole trial number of at least 0. "
            f"{taken_for(notes.roles, 'trial')} Correct it, name another column with `trial`, or "
            "leave this one out with `ignore`."
        )
    if trial.min() == 0:
        trial = trial + 1
        notes.reading["trial"] += ", plus 1 to count from 1"
    return trial.astype(np.int64)


def _check_no_repeats(table: pd.DataFrame, person: Integers, trial: Integers, roles: Roles) -> None:
    repeats = is_repeat(person, trial)
    if not repeats.any():
        return
    first = repeats.argmax()
    row = table.iloc[first]
    problem = (
        f"line {row[LINE]} repeats trial {as_text(row['trial'])} of participant "
        f"{row['participant']}. {taken_for(roles, 'trial', 'participant')}"
    ).rstrip()
    same_trial = np.flatnonzero((person == person[first]) & (trial == trial[first]))
    # Where most rows have the number of the row before, it counts something longer than a row.
    is_coarse = np.mean((np.diff(trial) == 0) & (np.diff(person) == 0)) > _SHARE_OF_RUNS
    if is_coarse and (clock := sampling_clock(table.iloc[same_trial])):
        raise InputError(
            f"{problem} The rows are samples within each trial, since {clock!r} ticks evenly "
            "through them. If they are raw reaches, name the hand's columns with `x` and `y`. "
            "Otherwise give one row a trial."
        )
    if is_coarse and roles["trial"]:
        raise InputError(
            f"{problem} If each row is a trial, name the column that counts them with `trial`, or "
            f"take them in their order with `ignore={roles['trial'][0]!r}`. If the rows are "
            "different people's, name the column that tells them apart with `participant`."
        )
    raise InputError(
        f"{problem} If trials restart, name the block's column with `block`; if these are "
        "different people, name the columns that tell them apart with `participant` (`file` is "
        "the file's name). Otherwise remove the repeat, or leave out practice with `drop`."
    )


def _check_no_hidden_people(table: pd.DataFrame, roles: Roles) -> None:
    """Stop if the first person's schedule starts afresh with each value of some column.

    Without trial numbers, no repeat would show that several people were taken for one. That happens
    where the participant's column is not recognised, or each group numbers its people from 1.
    """
    own_rows = np.flatnonzero(table["participant"] == table["participant"].iloc[0])
    is_named_after_file = not roles["participant"] and len(roles["response"]) == 1
    comes_back = (np.diff(own_rows) > 1).any()
    if "perturbation" not in table or not (is_named_after_file or comes_back):
        return
    own = table.iloc[own_rows]
    sizes = own["perturbation"].abs().to_numpy()  # Other people's may be mirrored.
    for name in own.columns.difference([*STANDARD, *roles["block"], *WORKING_COLUMNS]):
        if _restarts_schedule(own[name], sizes):
            raise InputError(
                f"the schedule starts again with each value of {name!r}. If those are other "
                f"people, use `participant={','.join([name, *roles['participant']])!r}`; if "
                f"one person did it all, `block={name!r}`."
            )


def _restarts_schedule(column: pd.Series, perturbations: Floats) -> bool:
    """Return whether each value has one long run of rows, and the first two the same schedule."""
    positions, values = distinct_texts(column)
    has_long_runs = 1 < len(values) <= len(column) / _FEWEST_TRIALS_A_PERSON
    if not has_long_runs or np.count_nonzero(np.diff(positions)) != len(values) - 1:
        return False
    first = perturbations[positions == 0]
    second = perturbations[positions == 1]
    shared = min(len(first), len(second))
    agreement = (first[:shared] == second[:shared]).mean()
    return bool(np.ptp(first) > 0 and agreement > _SHARE_OF_SAME_SCHEDULE)
