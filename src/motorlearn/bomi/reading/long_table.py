"""Recordings as long tables: one row a sample."""

from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.reading.columns import find_columns, joint_columns, units_per_second
from motorlearn.bomi.reading.samples import clean_recording
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.cells import is_number, to_text
from motorlearn.io.tables import numbers

_JUMP = 0.25
"""A cursor that moves by this share of a reach between two trials was put somewhere else."""
_SHUFFLED = 0.4
"""Time falls at half the steps of shuffled rows, but at few if trials only share a number."""


def from_long_table(table: pd.DataFrame, name: str, interface: Interface) -> list[Recording]:
    """Return each participant's recording. Without a participant column there is one, `name`."""
    columns = find_columns(table)
    if table.empty:
        raise InputError("there are column names but no samples.")
    if "participant" not in columns:
        return [_recording(table, columns, name, interface)]
    column = columns["participant"]
    names = table[column].ffill()
    if names.isna().any():
        raise InputError(f"line {names.index[0]} names no participant. Fill it in.")
    # "anna" and "Anna." are Anna. Were they two people, their trials would clash and be refused.
    same = {who: normalize("NFKC", _label(who)).casefold().rstrip(".") for who in names.unique()}
    people = table.assign(**{str(column): names}).groupby(names.map(same).to_numpy(), sort=False)
    return [_recording(own, columns, _label(own[column].iloc[0]), interface) for _, own in people]


def _label(name: Any) -> str:
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def _recording(
    table: pd.DataFrame, columns: dict[str, Any], participant: str, interface: Interface
) -> Recording:
    remarks: list[str] = []
    trial = _numbered(table, columns["trial"], participant, remarks)
    session: Floats = np.ones(len(table))
    if "session" in columns:
        session = _filled_down(_numbered(table, columns["session"], participant, remarks))
    given = trial[~np.isnan(trial)]
    if np.diff(given).all():  # Numbers stand only where they change.
        trial = _filled_down(trial)
    if not len(kept := np.flatnonzero(~np.isnan(trial))):
        raise InputError(f"{participant} has no row with a trial's number. Fill them in.")
    if len(kept) < len(table):
        remarks.append("Rows without a trial's number are left out, as lying between trials.")
    if not (whole := (session[kept] % 1 == 0) & (np.abs(session[kept]) < 1e15)).all():
        line = table.index[kept[whole.argmin()]]
        raise InputError(f"line {line}: the session must be a whole number or a name.")
    time = numbers(table, columns["time"], participant) / units_per_second(columns["time"])
    order = kept[np.lexsort((trial[kept], session[kept]))]
    new = np.r_[True, (np.diff(session[order]) != 0) | (np.diff(trial[order]) != 0)]
    if (np.diff(time[order]) < 0)[~new[1:]].sum() > max(1, _SHUFFLED * np.sum(~new)):
        order = order[np.lexsort((time[order], new.cumsum()))]
    table, first = table.iloc[order], np.flatnonzero(new)
    session = session[order[first]]

    def points(*names: Any) -> Floats:
        return np.column_stack([numbers(table, name, participant) for name in names])

    def per_trial(point: str) -> Floats:
        values = points(columns[f"{point}_x"], columns[f"{point}_y"])
        return _per_trial(point, values, first, table.index)

    cursor, target = points(columns["cursor_x"], columns["cursor_y"]), per_trial("target")
    if "start_x" in columns:
        start = per_trial("start")
    else:
        start = _starts(session, target, cursor, first)
        remarks.append(
            "There are no start columns, so a trial starts from the last target, or from the "
            "cursor's first sample where a session begins or the cursor was put elsewhere."
        )
    joints = joint_columns(table)
    return clean_recording(
        participant,
        interface,
        session=session.astype(np.int64),
        start=start,
        target=target,
        counts=np.diff(np.r_[first, len(table)]),
        time=time[order],
        cursor=cursor,
        joints=points(*joints) if joints else None,
        remarks=tuple(remarks),
    )


def _numbered(table: pd.DataFrame, column: Any, participant: str, remarks: list[str]) -> Floats:
    """Return sessions or trials as numbers, also if they are names such as "Day 2" or "pre"."""
    if pd.api.types.is_numeric_dtype(table[column]):
        return numbers(table, column, participant)
    codes, texts = to_text(table[column])
    labels = pd.Series(texts[texts != ""], dtype="str").drop_duplicates()
    if labels.empty or labels.map(is_number).any():
        return numbers(table, column, participant)
    parts = labels.str.extract(r"^(\D+)(\d{1,9})$")
    if parts[0].notna().all() and parts[0].str.casefold().nunique() == 1:
        number = dict(zip(labels, parts[1].astype(float), strict=True))
    else:
        number = {label: n + 1.0 for n, label in enumerate(labels)}
        remarks.append(f"{column} is numbered in the order of the rows: {listed(list(labels))}.")
    return np.array([number.get(text, np.nan) for text in (*texts, "")])[codes]


def _filled_down(values: Floats) -> Floats:
    return pd.Series(values).ffill().to_numpy()


def _per_trial(point: str, values: Floats, first: Integers, lines: pd.Index) -> Floats:
    """Return each trial's one target or start, which any of its rows may give."""
    low, high = np.fmin.reduceat(values, first), np.fmax.reduceat(values, first)
    if (missing := np.isnan(low).any(axis=1)).any():
        line = lines[first[missing.argmax()]]
        raise InputError(f"the trial at line {line} has no {point}. Fill it in, or remove it.")
    if (changes := (low != high).any(axis=1)).any():
        raise InputError(
            f"from line {lines[first[changes.argmax()]]} on, the {point} changes within a trial. "
            "Give each trial a number of its own, and add a session or participant column "
            "if the numbers restart."
        )
    return np.asarray(low)


def _starts(session: Floats, target: Floats, cursor: Floats, first: Integers) -> Floats:
    known = pd.DataFrame(cursor)
    begins, ends = known.bfill().to_numpy()[first], known.ffill().to_numpy()[first[1:] - 1]
    with np.errstate(over="ignore"):  # Huge values are refused later, with the rest.
        jump = np.linalg.norm(begins[1:] - ends, axis=1)
        reach = np.linalg.norm(np.diff(target, axis=0), axis=1)
        from_home = np.linalg.norm(begins[1:] - begins[0], axis=1)
    # Centre-out: a beginner who hardly left the centre must not seem to go on from the last target.
    if jump.sum() > from_home.sum():
        return begins
    goes_on = (np.diff(session) == 0) & (jump < _JUMP * reach)
    return np.vstack([begins[:1], np.where(goes_on[:, None], target[:-1], begins[1:])])
