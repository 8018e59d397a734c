"""Recordings as long tables: one row a sample."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from motorlearn.bomi.interface import UnknownInterface
from motorlearn.bomi.reading.columns import Columns, find_columns, joint_columns, named_unit
from motorlearn.bomi.reading.samples import clean_recording
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.cells import distinct_texts, is_number
from motorlearn.io.columns import as_text, folded_name, units_per_second
from motorlearn.io.tables import numbers

_LEAST_JUMP = 0.25
"""A cursor that moves by this share of a reach between two trials was put somewhere else.

The share is a judgement. It leaves room for the drift between one trial's end and the next's start.
"""
_FALLS_IF_SHUFFLED = 0.4
"""Time falls at half the steps of shuffled rows, but at few if trials only share a number."""
_LARGEST_SESSION = 1e15
"""Not far beyond this, a float no longer holds every whole number."""
_NUMBERED_LABEL = r"^(?P<word>\D+)(?P<number>\d{1,9})$"


def from_long_table(table: pd.DataFrame, name: str) -> list[Recording]:
    """Return each participant's recording, as yet without an interface.

    Without a participant column there is one, `name`.
    """
    columns = find_columns(table)
    if table.empty:
        raise InputError("there are column names but no samples.")
    if "participant" not in columns:
        return [_recording(table, columns, name)]
    column = columns["participant"]
    names = table[column].ffill()
    if names.isna().any():
        raise InputError(f"line {names.index[0]} names no participant. Fill it in.")
    # "anna" and "Anna." are Anna. Were they two people, their trials would clash and be refused.
    folded = {spelling: folded_name(spelling, loosely=True) for spelling in names.unique()}
    people = table.assign(**{column: names}).groupby(names.map(folded).to_numpy(), sort=False)
    return [_recording(own, columns, as_text(own[column].iloc[0])) for _, own in people]


def _recording(table: pd.DataFrame, columns: Columns, participant: str) -> Recording:
    """Sort one participant's rows into trials, and read each trial's start and target."""
    remarks: list[str] = []
    session, trial = _sessions_and_trials(table, columns, participant, remarks)
    time = numbers(table, columns["time"], participant) / units_per_second(columns["time"])
    order, first_rows = _in_order(session, trial, time)
    table = table.iloc[order]
    session = session[order[first_rows]]

    cursor = _matrix(table, [columns["cursor_x"], columns["cursor_y"]], participant)
    target = _point_of_each_trial("target", table, columns, first_rows, participant)
    if "start_x" in columns:
        start = _point_of_each_trial("start", table, columns, first_rows, participant)
    else:
        start = _inferred_starts(session, target, cursor, first_rows)
        remarks.append(
            "There are no start columns, so a trial starts from the last target, or from the "
            "cursor's first sample where a session begins or the cursor was put elsewhere."
        )
    joints = joint_columns(table)
    person = clean_recording(
        participant,
        UnknownInterface(),
        session=session.astype(np.int64),
        start=start,
        target=target,
        counts=np.diff(first_rows, append=len(table)),
        time=time[order],
        cursor=cursor,
        joints=_matrix(table, joints, participant) if joints else None,
        remarks=remarks,
    )
    return replace(person, named_unit=named_unit(columns))


def _sessions_and_trials(
    table: pd.DataFrame, columns: Columns, participant: str, remarks: list[str]
) -> tuple[Floats, Floats]:
    """Return each row's session and trial as numbers. The trial is NaN between trials."""
    trial = _as_numbers(table, columns["trial"], participant, remarks)
    session: Floats = np.ones(len(table))
    if "session" in columns:
        session = _filled_down(_as_numbers(table, columns["session"], participant, remarks))
    stands_only_where_it_changes = np.diff(trial[~np.isnan(trial)]).all()
    if stands_only_where_it_changes:
        trial = _filled_down(trial)
    in_trial = np.flatnonzero(~np.isnan(trial))
    if not len(in_trial):
        raise InputError(f"{participant} has no row with a trial's number. Fill them in.")
    if len(in_trial) < len(table):
        remarks.append("Rows without a trial's number are left out, as lying between trials.")
    is_whole = (session[in_trial] % 1 == 0) & (np.abs(session[in_trial]) < _LARGEST_SESSION)
    if not is_whole.all():
        line = table.index[in_trial[is_whole.argmin()]]
        raise InputError(f"line {line}: the session must be a whole number or a name.")
    return session, trial


def _as_numbers(table: pd.DataFrame, column: str, participant: str, remarks: list[str]) -> Floats:
    """Return sessions or trials as numbers, also if they are names such as "Day 2" or "pre"."""
    if pd.api.types.is_numeric_dtype(table[column]):
        return numbers(table, column, participant)
    positions, texts = distinct_texts(table[column])
    labels = pd.Series(texts[texts != ""], dtype="str").drop_duplicates()
    if labels.empty or labels.map(is_number).any():  # Among numbers, a word is a typing error.
        return numbers(table, column, participant)
    parts = labels.str.extract(_NUMBERED_LABEL)
    if parts["word"].notna().all() and parts["word"].str.casefold().nunique() == 1:
        number_of = dict(zip(labels, parts["number"].astype(float), strict=True))
    else:
        number_of = {label: float(number) for number, label in enumerate(labels, 1)}
        remarks.append(f"{column} is numbered in the order of the rows: {listed(list(labels))}.")
    return np.array([number_of.get(text, np.nan) for text in texts] + [np.nan])[positions]


def _filled_down(values: Floats) -> Floats:
    return pd.Series(values).ffill().to_numpy()


def _in_order(session: Floats, trial: Floats, time: Floats) -> tuple[Integers, Integers]:
    """Return the rows that lie in trials, in order, and where among them each trial begins.

    Rows are sorted by time only if they were shuffled. Otherwise two trials that share a number
    would be interleaved, where they should be refused.
    """
    in_trial = np.flatnonzero(~np.isnan(trial))
    order = in_trial[np.lexsort((trial[in_trial], session[in_trial]))]
    changes_trial = (np.diff(session[order]) != 0) | (np.diff(trial[order]) != 0)
    begins_trial = np.append(True, changes_trial)
    time_falls = (np.diff(time[order]) < 0)[~changes_trial]
    if time_falls.sum() > max(1, _FALLS_IF_SHUFFLED * len(time_falls)):
        order = order[np.lexsort((time[order], begins_trial.cumsum()))]
    return order, np.flatnonzero(begins_trial)


def _matrix(table: pd.DataFrame, names: Sequence[str], participant: str) -> Floats:
    return np.column_stack([numbers(table, name, participant) for name in names])


def _point_of_each_trial(
    point: str, table: pd.DataFrame, columns: Columns, first_rows: Integers, participant: str
) -> Floats:
    """Return each trial's one "target" or "start", which any of its rows may give."""
    values = _matrix(table, [columns[f"{point}_x"], columns[f"{point}_y"]], participant)
    lowest = np.fmin.reduceat(values, first_rows)
    highest = np.fmax.reduceat(values, first_rows)
    lines = table.index[first_rows].to_numpy()
    is_missing = np.isnan(lowest).any(axis=1)
    if is_missing.any():
        raise InputError(
            f"the trial at line {lines[is_missing.argmax()]} has no {point}. Fill it in, or "
            "remove it."
        )
    changes = (lowest != highest).any(axis=1)
    if changes.any():
        raise InputError(
            f"from line {lines[changes.argmax()]} on, the {point} changes within a trial. "
            "Give each trial a number of its own, and add a session or participant column "
            "if the numbers restart."
        )
    return np.asarray(lowest)


def _inferred_starts(
    session: Floats, target: Floats, cursor: Floats, first_rows: Integers
) -> Floats:
    """Return each trial's start: the last target if the cursor went on from there, else its own."""
    positions = pd.DataFrame(cursor)
    first_position = positions.bfill().to_numpy()[first_rows]
    position_before = positions.ffill().to_numpy()[first_rows[1:] - 1]
    with np.errstate(over="ignore"):  # Huge values are refused later, with the rest.
        jump = np.linalg.norm(first_position[1:] - position_before, axis=1)
        reach = np.linalg.norm(np.diff(target, axis=0), axis=1)
        from_home = np.linalg.norm(first_position[1:] - first_position[0], axis=1)
    # Judged over all trials, or a beginner who hardly left the centre would seem to go on.
    is_centre_out = jump.sum() > from_home.sum()
    if is_centre_out:
        return first_position
    goes_on = (np.diff(session) == 0) & (jump < _LEAST_JUMP * reach)
    later_starts = np.where(goes_on[:, None], target[:-1], first_position[1:])
    return np.vstack([first_position[:1], later_starts])
