"""A schedule that the data lack, from a protocol or from a table of its own."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.feedback import Codes
from motorlearn.adaptation.reading.long_form import standard_columns
from motorlearn.adaptation.reading.protocol import PROTOCOLS
from motorlearn.adaptation.reading.roles import find_roles
from motorlearn.adaptation.reading.sources import UNSTATED, Notes, open_table, place_of
from motorlearn.core.errors import InputError
from motorlearn.io.files import fingerprint, located


def read_schedule(source: Any, codes: Codes, notes: Notes) -> pd.DataFrame:
    """Return a schedule's trials, with the standard columns."""
    path = Path(source) if isinstance(source, str | PathLike) else Path()
    notes.said["schedule"] = f"from {path.name}" if path.name else "as given"
    if not isinstance(source, pd.DataFrame) and path.suffix.casefold() in ("", ".toml"):
        table = PROTOCOLS.read(source).table()
        notes.inputs |= fingerprint(path) if path.suffix else {}
        return table.assign(feedback=table["feedback"].cat.codes)
    with located(place := place_of(source)):
        table, _ = open_table(source, path.stem, None, {}, notes)
        roles = find_roles(table, {})
        return standard_columns(table, roles, codes, np.empty(0), place, notes).drop(
            columns=UNSTATED
        )


def with_schedule(
    table: pd.DataFrame, schedule: pd.DataFrame, ranged: bool, notes: Notes
) -> pd.DataFrame:
    """Join by trial, and by participant or group if the schedule has such a column.

    `ranged` says that the user chose a range of trials, and so expects fewer than are scheduled.
    """
    people = table.groupby("participant", observed=True)
    common = [name for name in schedule.columns if name in table and name not in STANDARD]
    keys = [name for name in common if people[name].nunique().max() == 1 < schedule[name].nunique()]
    keys += ["participant"] * ("participant" in schedule)
    if "trial" not in schedule:
        numbers = (
            schedule.groupby(keys, observed=True).cumcount() if keys else np.arange(len(schedule))
        )
        schedule = schedule.assign(trial=numbers + 1)
    schedule = schedule.assign(trial=schedule["trial"] + (schedule["trial"].min() == 0))
    index = pd.MultiIndex.from_frame(schedule[[*keys, "trial"]])
    if index.has_duplicates:
        raise InputError("the schedule repeats a trial. Number its trials from first to last.")
    rows = index.get_indexer(pd.MultiIndex.from_frame(table[[*keys, "trial"]]))
    if (rows < 0).any():
        row = table.iloc[(rows < 0).argmax()]
        raise InputError(
            f"the schedule has no trial {row['trial']} for participant {row['participant']}. "
            "Lengthen it, or keep fewer trials with `trials`."
        )
    length, last = int(schedule["trial"].max()), table["trial"].max()
    if length >= 2 * last and not ranged:
        raise InputError(
            f"the schedule has {length:,} trials, but the data only {last:,}. If a row is a cycle "
            f"of several trials, count the schedule in cycles; otherwise add `trials='1:{last}'`."
        )
    if length > last:
        notes.said["schedule"] += f"; the data end {length - last:,} trials before it does"
    added = schedule.drop(columns=[*keys, "trial"]).take(rows).set_axis(table.index)
    return table.assign(**{str(name): column for name, column in added.items()})
