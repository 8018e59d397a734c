"""Each trial's force field, from the columns of the table of trials or from a protocol."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.questions import Answer
from motorlearn.core.words import listed
from motorlearn.io.columns import matching_columns, normal_name
from motorlearn.io.files import read_toml
from motorlearn.reaching.fields import Fields
from motorlearn.reaching.options import ReadOptions
from motorlearn.reaching.protocol import (
    BUILT_IN,
    MATRIX_COLUMNS,
    NAMED_FIELDS,
    ForceField,
    ReachingProtocol,
)
from motorlearn.reaching.reading.columns import column_for, numbers_of_trials
from motorlearn.reaching.reading.notes import Notes
from motorlearn.reaching.reading.protocol import PROTOCOLS

_WORDS = {
    # Spreadsheets and pandas read the word "null" as an empty cell.
    **dict.fromkeys(("", "null", "none", "nullfield", "nofield", "nf", "off"), "null"),
    **dict.fromkeys(("channel", "forcechannel", "clamp", "errorclamp"), "channel"),
    **{word: name for name in (*NAMED_FIELDS, "linear") for word in (name, f"{name}field")},
}
_STRENGTH = ("(field)?strength(nsm|nm)?", "fieldgain(nsm|nm)?|gain(nsm|nm)")
"""A bare "gain" is more often the cursor's."""
_DELAY = "(force)?fielddelay"
_LONGEST_DELAY = 1.0
"""Seconds. A longer delay was written in milliseconds."""
_FEWEST_LONE_FIELDS = 6
"""Fewer trials with a field, and none in a row, are the headings of blocks. It is a judgement."""


def schedule_of_protocol(schedule: object) -> pd.DataFrame | None:
    """Return the table of trials of a reaching protocol, or None if this is no such protocol."""
    settings = schedule
    if isinstance(schedule, str | PathLike) and Path(schedule).suffix.casefold() == ".toml":
        settings = read_toml(schedule)
    blocks = settings.get("blocks") if isinstance(settings, Mapping) else None
    has_fields = isinstance(blocks, list | tuple) and any(
        isinstance(block, Mapping) and "field" in block for block in blocks
    )
    is_named = isinstance(schedule, str) and schedule.casefold() in BUILT_IN
    if has_fields or is_named or isinstance(schedule, ReachingProtocol):
        return PROTOCOLS.read(schedule).table()
    return None


def read_fields(trials: pd.DataFrame, options: ReadOptions, notes: Notes) -> Fields | None:
    """Return what each trial exerted, or None if no column names force fields."""
    column = column_for(trials, "field")
    if column is None:
        return None
    words = trials[column].astype(object).fillna("")
    kinds = words.map({word: _WORDS.get(normal_name(word)) for word in words.unique()})
    if kinds.hasnans:
        notes.cautions.append(
            f"No force was measured, since {column!r} holds {words[kinds.isna()].iloc[0]!r:.40}. "
            f"The fields are {listed(list(dict.fromkeys(_WORDS.values())))}, with a column of "
            "their strength."
        )
        return None
    flags = _numbers(trials, "(is)?(channel|errorclamp|clamp)(trial)?")
    channel = (kinds == "channel").to_numpy() | (flags > 0)
    force = _forces(trials, kinds.mask(channel, "channel"), words == "")
    if not (force.any() or channel.any()):
        return None
    learning = _numbers(trials, "maylearn") != 0
    notes.reading["field"] = f"column {column}: {listed(list(kinds.unique()))}"
    if strengths := matching_columns(trials.columns, _STRENGTH):
        notes.reading["field"] += f"; strength in column {strengths[0]}"
    _ask_about_delays(trials, np.asarray(force.any(axis=(1, 2))), channel, options, notes)
    return Fields(force, channel, learning, _walls(trials, options, notes), _delays(trials))


def _forces(trials: pd.DataFrame, kinds: pd.Series, is_empty: pd.Series) -> Floats:
    strength = _numbers(trials, *_STRENGTH)
    force = np.zeros((len(trials), 2, 4))
    for name in set(kinds) & set(NAMED_FIELDS):
        own = (kinds == name).to_numpy()
        force[own] = ForceField(field=name, strength=1).force * strength[own, None, None]
    if (own := (kinds == "linear").to_numpy()).any():
        entries = [_numbers(trials, normal_name(name)) for name in MATRIX_COLUMNS]
        matrices = np.column_stack(entries).reshape(force.shape)[own]
        has_any = np.isfinite(matrices).any(axis=(1, 2), keepdims=True)
        force[own] = np.where(has_any, np.nan_to_num(matrices), np.nan)
    _refuse(
        trials,
        np.isnan(force.sum(axis=(1, 2))),
        "has a field without its size. Give it in a column called strength or, for a linear field, "
        f"in columns such as {MATRIX_COLUMNS[3]}",
    )
    has_field = np.asarray(force.any(axis=(1, 2)))
    is_lone = has_field.sum() < _FEWEST_LONE_FIELDS and not (has_field[1:] & has_field[:-1]).any()
    is_unclear = (np.abs(strength) > 0) | (np.roll(has_field, 1) & is_lone)
    _refuse(
        trials,
        (is_empty & (kinds == "null")).to_numpy() & is_unclear,
        "has a strength or follows a field, but names none. Name the field on every trial, and "
        "write none with a strength of 0 where there was none",
    )
    return force


def _walls(trials: pd.DataFrame, options: ReadOptions, notes: Notes) -> Floats:
    """Return each trial's channel stiffness and damping. A stiffness alone has no damping."""
    stiffness = _numbers(trials, "(channel|wall)stiffness(nm)?")
    damping = _numbers(trials, "(channel|wall)(damping|viscosity)(nsm)?")
    stiffness[:] = options.get("channel_stiffness", stiffness)
    damping[:] = options.get("channel_damping", damping)
    _refuse(trials, (stiffness < 0) | (damping < 0), "has a channel with negative constants")
    walls = np.column_stack([stiffness, np.nan_to_num(damping)])
    if len(known := walls[stiffness > 0]):
        notes.reading["channel"] = "{:g} N/m and {:g} N s/m".format(*np.median(known, axis=0))
    return np.where(walls[:, :1] > 0, walls, np.nan)


def _ask_about_delays(
    trials: pd.DataFrame, in_field: Booleans, channel: Booleans, options: ReadOptions, notes: Notes
) -> None:
    """Ask about a column that is only called a delay, or that has one in the field alone."""
    for name in matching_columns(
        trials.columns, [f"(?!{_DELAY}(s|sec|ms)?$).*(delay|(?<!f)lag).*"]
    ):
        has_one = (pd.to_numeric(trials[name], errors="coerce") > 0).to_numpy()
        is_bare = matching_columns([name], ["(force|field)?(delay|lag)(s|sec|ms)?"])
        if has_one[in_field].any() and (is_bare or not has_one[~in_field & ~channel].any()):
            ignored = ",".join([*names(options.get("ignore")), name])
            evidence = f"If it is, call {name!r} field_delay, or field_delay_ms for milliseconds."
            answer = Answer("it delays something else", {"ignore": ignored})
            notes.ask(f"Is {name!r} a delay of the field?", evidence, [answer])


def _delays(trials: pd.DataFrame) -> Floats:
    seconds = np.nan_to_num(_numbers(trials, f"{_DELAY}(s|sec)?"))
    seconds += np.nan_to_num(_numbers(trials, f"{_DELAY}ms")) / 1000
    _refuse(
        trials,
        (seconds < 0) | (seconds > _LONGEST_DELAY),
        f"has a field delay outside 0 to {_LONGEST_DELAY:g} s. For milliseconds, call the column "
        "field_delay_ms",
    )
    return seconds


def _numbers(trials: pd.DataFrame, *patterns: str) -> Floats:
    """Return the column whose name fits the earliest pattern, or NaN throughout."""
    columns = matching_columns(trials.columns, patterns)
    if not columns:
        return np.full(len(trials), np.nan)
    return numbers_of_trials(trials, columns[0])


def _refuse(trials: pd.DataFrame, is_faulty: np.ndarray, fault: str) -> None:
    if is_faulty.any():
        row = trials.iloc[is_faulty.argmax()]
        raise InputError(f"trial {row['trial']} of participant {row['participant']} {fault}.")
