"""The option `drop`: rows that are left out as if they had never been run.

The trials that remain close up, so that a dropped trial is not taken for a skipped one. A number
that the file itself skips stays skipped.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.io.columns import column_named
from motorlearn.io.labels import Mark, is_marked
from motorlearn.io.rows.blocks import numbered_through_blocks
from motorlearn.io.rows.keys import Keys, is_repeat, is_trial_number

ORIGINAL_TRIAL = "original_trial"
"""The column that keeps the file's own trial numbers, where dropping rows changed them."""


class Numbering(NamedTuple):
    """The trials' numbers once some are dropped. Entries for dropped rows mean nothing.

    Attributes:
        trial: Each row's new number.
        dropped_before: How many of the person's dropped rows came before it.
    """

    trial: Floats
    dropped_before: Integers


def marks_to_drop(given: object) -> list[Mark]:
    """Return what the option `drop` says, as text, a list of texts, or values by column."""
    if isinstance(given, Mapping):
        given = [f"{column}={','.join(names(values))}" for column, values in given.items()]
    entries = given if isinstance(given, list | tuple) else [] if given is None else [given]
    marks = []
    for entry in entries:
        mark = Mark.parse(entry)
        if mark is None or not mark.values:
            raise InputError(
                f"`drop` {entry!s:.60}: write it as COLUMN=VALUES, such as phase=practice or "
                "trial=1:10."
            )
        marks.append(mark)
    return marks


def has_column(table: pd.DataFrame, name: str) -> bool:
    """Return whether a table has the column that a user names."""
    try:
        column_named(table, name, "")
    except InputError:
        return False
    return True


def dropped_rows(table: pd.DataFrame, marks: Iterable[Mark]) -> Booleans:
    """Mark the rows that any of the marks applies to."""
    is_dropped = np.zeros(len(table), dtype=bool)
    for mark in marks:
        column = table[column_named(table, mark.column, "`drop`")]
        is_dropped |= is_marked(column, mark.values, "drop")
    return is_dropped


def closed_up(table: pd.DataFrame, keys: Keys, is_dropped: Booleans) -> Numbering:
    """Number the trials that remain, on through any blocks in which the count restarts."""
    person = keys.person.codes
    trial = keys.trial_or_order
    is_whole = is_trial_number(trial)
    if not is_whole[~is_dropped].all():  # The reader will say which line is at fault.
        return Numbering(trial, np.zeros(len(trial), dtype=int))
    trial = trial + (trial[~is_dropped].min() == 0)
    if not is_dropped.any() and not is_repeat(person, trial).any():
        return Numbering(trial, np.zeros(len(trial), dtype=int))
    # Practice may be numbered 0, -1 or not at all, or have a count of its own.
    blocks = keys.columns["block"]
    counts = is_whole & (trial > 0) & ~_is_opening_count(person, trial, table[blocks], is_dropped)
    trial = np.where(counts, trial, np.nan)
    if blocks and is_repeat(person[~is_dropped], trial[~is_dropped]).any():
        labels = table[blocks].ffill()[counts]
        trial[counts] = numbered_through_blocks(labels, person[counts], trial[counts].astype(int))

    # A number is freed only if no remaining row has it, since each kind of trial may have a count.
    rows = pd.DataFrame({"person": person, "trial": trial, "dropped": is_dropped})
    is_freed = rows.groupby(["person", "trial"], dropna=False)["dropped"].transform("all") & counts
    rows["freed"] = is_freed & ~is_repeat(person, trial)
    # Any other dropped row was run where it stands in the file.
    rows["place"] = rows["trial"].where(is_freed | ~is_dropped).groupby(person).ffill().fillna(0)
    in_order = rows.sort_values("place", kind="stable")
    before = in_order.groupby("person")[["freed", "dropped"]].cumsum().sort_index()
    return Numbering(trial - before["freed"].to_numpy(), before["dropped"].to_numpy())


def _is_opening_count(
    person: Integers, trial: Floats, blocks: pd.DataFrame, is_dropped: Booleans
) -> Booleans:
    """Mark the dropped rows that open a person's trials, after which the count starts again."""
    numbers = pd.Series(trial).groupby(person)
    restarts = (numbers.diff() < 0) & (trial <= numbers.transform("first"))
    is_opening = restarts.groupby(person).cumsum() == 0
    is_all_dropped = (~is_opening | is_dropped).groupby(person).transform("all")
    # Shuffled rows fall just so, but their numbers do not come again, except in other blocks.
    rows = pd.DataFrame({"person": person, "trial": trial, "dropped": is_dropped})
    labels = [pd.factorize(column)[0] for _, column in blocks.items()]
    in_blocks = rows.groupby([person, *labels])
    block = in_blocks.ngroup().where(~in_blocks["dropped"].transform("all"))
    is_taken_again = rows.assign(block=block).duplicated(["person", "trial", "block"], keep="last")
    is_taken_again |= block.isna() & rows.duplicated(["person", "trial"], keep="last")
    comes_again = (is_taken_again & is_opening).groupby(person).transform("any")
    return np.asarray(is_opening & is_all_dropped & comes_again)
