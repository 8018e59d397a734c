"""The options `join` and `drop`, applied to the sources' tables before their cells are decoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.codes import ABOVE, Codes, read_flags
from motorlearn.adaptation.reading.notes import DROPPED_BEFORE, Notes
from motorlearn.adaptation.reading.roles import ROLES, Roles, find_roles, recognised
from motorlearn.adaptation.reading.shapes import rows_of_people_as_long
from motorlearn.core.arrays import Booleans
from motorlearn.core.parsing import names
from motorlearn.io.files import located
from motorlearn.io.labels import EMPTY
from motorlearn.io.rows.arranging import joined_and_marked, renumbered
from motorlearn.io.rows.dropping import ORIGINAL_TRIAL, has_column, marks_to_drop
from motorlearn.io.rows.joining import SecondTable
from motorlearn.io.rows.keys import Keys, on_every_row, participants, trial_numbers
from motorlearn.io.tables import numbers

_KEYS = ("participant", "trial", "block")


@dataclass
class Opened:
    """One source's table, with the options that apply to it, its name and its place in messages."""

    table: pd.DataFrame
    options: ReadOptions
    name: str
    place: str


def is_for_wide_tables(other: SecondTable, opened: Sequence[Opened]) -> bool:
    """Return whether the people whom a table is to be joined with are the data's columns."""
    first = opened[0]
    if "participant" in first.options or recognised(first.table.columns, "participant"):
        return False
    response = first.options.get("response")
    if response is None:
        return not recognised([*first.table.columns, *other.table.columns], "response")
    return len(names(response)) > 1 or "*" in str(response)


def join_to_long_table(
    long: pd.DataFrame, others: Sequence[SecondTable], notes: Notes
) -> pd.DataFrame:
    """Join tables whose people were columns. What is added is kept, but plays no role."""
    trial = long.get(ORIGINAL_TRIAL, long.get("trial"))
    columns = {role: notes.roles[role] for role in _KEYS}
    person = cast("pd.Categorical[str]", long["participant"].array)
    keys = Keys(person, None if trial is None else trial.to_numpy(float), columns)
    added, _ = joined_and_marked(long, keys, others, [], notes)
    return long.join(added.rename(columns={"response": "response (joined)"}))


def join_and_drop(
    opened: Sequence[Opened], others: Sequence[SecondTable], codes: Codes, notes: Notes
) -> None:
    """Change the tables in place. They are taken together, since a person may be in several."""
    marks = marks_to_drop(opened[0].options.get("drop"))
    if not marks and not others:
        return
    roles = []
    people = []
    for one in opened:
        with located(one.place):
            roles.append(_roles_so_far(one, notes))
            columns = roles[-1]["participant"]
            rows = len(one.table)
            people.append(
                participants(one.table, columns) if columns else on_every_row(one.name, rows)
            )
    has_numbers = all(own["trial"] for own in roles)
    trials = [
        trial_numbers(one.table[own["trial"][0]])
        for one, own in zip(opened, roles, strict=True)
        if has_numbers
    ]
    keys = Keys(
        union_categoricals(people),
        np.concatenate(trials) if has_numbers else None,
        {role: roles[0][role] for role in _KEYS},
    )
    stacked = pd.concat([one.table for one in opened], ignore_index=True)
    added, is_dropped = joined_and_marked(stacked, keys, others, marks, notes)
    if marks:
        numbering = renumbered(stacked, keys, marks, is_dropped, notes)
        added[DROPPED_BEFORE] = numbering.dropped_before
        dropped = np.bincount(keys.person.codes, is_dropped)[keys.person.codes]
        notes.rows_before_drop = int(np.nan_to_num(numbering.trial + dropped)[~is_dropped].max())
        original = keys.trial_or_order
        if (numbering.trial != original)[~is_dropped].any() and ORIGINAL_TRIAL not in stacked:
            added[ORIGINAL_TRIAL] = original
    first = 0
    for one, own, person in zip(opened, roles, people, strict=True):
        part = slice(first, first := first + len(one.table))
        table = one.table.assign(**{str(name): new.array[part] for name, new in added.items()})
        if marks:
            table = _without_rows(table, own, person.codes, is_dropped[part], codes, one.place)
            if has_numbers:
                numbers(table, own["trial"][0], one.place)  # It reports a cell that is no number.
                table[own["trial"][0]] = numbering.trial[part][~is_dropped[part]]
        one.table = table


def _roles_so_far(one: Opened, notes: Notes) -> Roles:
    """Find the roles but for those in tables to be joined, and make a row a person into trials."""
    options = {
        name: value
        for name, value in one.options.items()
        if name not in ROLES or name in _KEYS or has_column(one.table, str(value))
    }
    roles = find_roles(one.table, cast(ReadOptions, options))
    if not roles["response"] and "response" not in one.options:
        long = rows_of_people_as_long(one.table, roles, one.place)
        if long is not None:
            notes.reading["layout"] = "wide: one row a person, one column a trial"
            one.table = long
            return _roles_so_far(one, notes)
    return roles


def _without_rows(
    table: pd.DataFrame,
    roles: Roles,
    person: np.ndarray,
    is_dropped: Booleans,
    codes: Codes,
    place: str,
) -> pd.DataFrame:
    """Drop rows, but not what they say of the others: a name, a block's rotation, or a break."""
    is_later_row = pd.Series(person).duplicated().to_numpy()
    written_once = [name for name in table.columns if table[name][is_later_row].isna().all()]
    table[written_once] = table[written_once].groupby(person).ffill()
    filled_down = [*roles["participant"], *roles["block"]]
    if codes.get(EMPTY) == ABOVE:
        filled_down += roles["perturbation"]
    for name in filled_down:
        table[name] = table[name].ffill()

    is_kept = pd.Series(~is_dropped, table.index)
    kept_so_far = is_kept.groupby(person).cumsum().to_numpy()
    for role in ("breaks", "break_before", "gap_after", "gap_before"):
        # What follows a dropped trial follows the kept one before it, and the other way round.
        kept_trial = kept_so_far + (is_dropped & role.endswith("before"))
        for name in roles.get(role, []):
            values = numbers(table, name, place) if "gap" in role else read_flags(table, name, role)
            joined = pd.Series(values, dtype=float).groupby([person, kept_trial])
            merged = (
                joined.transform("sum", min_count=1) if "gap" in role else joined.transform("max")
            )
            table[name] = merged.to_numpy()
    kept: pd.DataFrame = table.loc[~is_dropped]
    return kept
