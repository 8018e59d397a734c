"""A schedule that the data lack, from a protocol or from a table of its own."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.codes import Codes
from motorlearn.adaptation.reading.long_form import standard_columns
from motorlearn.adaptation.reading.notes import DROPPED_BEFORE, UNSTATED, Notes
from motorlearn.adaptation.reading.protocol import PROTOCOLS
from motorlearn.adaptation.reading.roles import find_roles
from motorlearn.adaptation.reading.selection import trial_range
from motorlearn.adaptation.reading.sources import open_table
from motorlearn.core.arrays import Integers
from motorlearn.core.errors import InputError
from motorlearn.io.files import fingerprint, located
from motorlearn.io.rows.keys import is_trial_number
from motorlearn.io.sources import TableSource, place_of

_SHORTEST_CYCLE = 2
"""A schedule this many times as long as the data suggests that each row averages a cycle."""


def read_schedule(options: ReadOptions, codes: Codes, notes: Notes) -> pd.DataFrame | None:
    """Return the trials of the option `schedule` with the standard columns, if it was given."""
    source = options.get("schedule")
    if source is None:
        return None
    path = Path(source) if isinstance(source, str | PathLike) else Path()
    notes.reading["schedule"] = f"from {path.name}" if path.name else "as given"
    if isinstance(source, pd.DataFrame):
        return _from_table(source, "", codes, notes)
    if isinstance(source, str | PathLike) and path.suffix.casefold() not in ("", ".toml"):
        return _from_table(source, path.stem, codes, notes)
    table = PROTOCOLS.read(source).table()
    if path.suffix:
        notes.inputs |= fingerprint(path)
    return table.assign(feedback=table["feedback"].cat.codes)


def _from_table(source: TableSource, name: str, codes: Codes, notes: Notes) -> pd.DataFrame:
    """Read a schedule as data are read. The options that name columns are for the data alone."""
    place = place_of(source)
    with located(place):
        table, _ = open_table(source, name, {}, notes)
        no_responses = np.empty(0)
        schedule = standard_columns(table, find_roles(table, {}), codes, no_responses, place, notes)
    return schedule.drop(columns=UNSTATED)


def with_schedule(
    table: pd.DataFrame, schedule: pd.DataFrame, options: ReadOptions, notes: Notes
) -> pd.DataFrame:
    """Join by trial, and by participant or group if the schedule has such a column."""
    span = trial_range(options)
    people_keys = _columns_that_choose_people(table, schedule)
    schedule = _numbered_from_one(schedule, people_keys)
    keys = [*people_keys, "trial"]
    if not is_trial_number(schedule["trial"].to_numpy()).all():
        raise InputError("the schedule lacks a whole trial number on some row. Fill it in.")
    if schedule.duplicated(keys).any():
        raise InputError("the schedule repeats a trial. Number its trials from first to last.")
    numbers = _trials_as_scheduled(table, int(schedule["trial"].max()), notes)
    # The schedule need not reach beyond the chosen range, unless a baseline may lie there.
    if span and options.get("baseline") is None:
        _, last_chosen = span
        table = table[table["trial"] <= last_chosen]
    rows = _matching_rows(table.assign(trial=numbers), schedule, keys)

    scheduled = int(schedule["trial"].max())
    recorded = numbers[table.index].max()
    if scheduled >= _SHORTEST_CYCLE * recorded and not span:
        raise InputError(
            f"the schedule has {scheduled:,} trials, but the data only {recorded:,}. If a row is a "
            "cycle of several trials, count the schedule in cycles; otherwise add "
            f"`trials='1:{recorded}'`."
        )
    if scheduled > recorded:
        notes.reading["schedule"] += (
            f"; the data end {scheduled - recorded:,} trials before it does"
        )
    added = schedule.drop(columns=keys).take(rows).set_axis(table.index)
    return table.assign(**{str(name): column for name, column in added.items()})


def _trials_as_scheduled(table: pd.DataFrame, scheduled: int, notes: Notes) -> pd.Series:
    """Return each row's trial in the schedule, whose length says if it has the dropped ones too."""
    trial = table["trial"]
    if DROPPED_BEFORE not in table or not table[DROPPED_BEFORE].any():
        return trial
    with_dropped = trial + table[DROPPED_BEFORE]
    if scheduled == trial.max():
        notes.reading["schedule"] += ", for the trials that `drop` leaves"
        return trial
    if scheduled == notes.rows_before_drop:
        notes.reading["schedule"] += ", for all trials, with those that `drop` takes out"
        return with_dropped
    raise InputError(
        f"the schedule has {scheduled:,} trials, but the data have {notes.rows_before_drop:,} "
        f"before `drop` and {trial.max():,} after it. Make it as long as one of these, so that it "
        "is clear which trials it describes."
    )


def _columns_that_choose_people(table: pd.DataFrame, schedule: pd.DataFrame) -> list[str]:
    """Return the schedule's columns, such as "group", that say whom each of its rows is for."""
    people = table.groupby("participant", observed=True)
    shared = [name for name in schedule.columns if name in table and name not in STANDARD]
    keys = [
        name
        for name in shared
        if people[name].nunique().max() == 1 and schedule[name].nunique() > 1
    ]
    if "participant" in schedule:
        keys.append("participant")
    return keys


def _numbered_from_one(schedule: pd.DataFrame, people_keys: list[str]) -> pd.DataFrame:
    if "trial" in schedule:
        trial = schedule["trial"]
        return schedule.assign(trial=trial + 1) if trial.min() == 0 else schedule
    if people_keys:
        return schedule.assign(trial=schedule.groupby(people_keys, observed=True).cumcount() + 1)
    return schedule.assign(trial=np.arange(len(schedule)) + 1)


def _matching_rows(table: pd.DataFrame, schedule: pd.DataFrame, keys: list[str]) -> Integers:
    """Return the position in the schedule of each of the table's trials."""
    index = pd.MultiIndex.from_frame(schedule[keys])
    rows = index.get_indexer(pd.MultiIndex.from_frame(table[keys]))
    if (rows < 0).any():
        row = table.iloc[(rows < 0).argmax()]
        raise InputError(
            f"the schedule has no trial {row['trial']} for participant {row['participant']}. "
            "Lengthen it, or keep fewer trials with `trials`."
        )
    return rows
