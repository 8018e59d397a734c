"""One source's reaches, whether it has a row a trial with lists in its cells, or a row a sample."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.columns import column_named, normal_name
from motorlearn.io.labels import Mark
from motorlearn.io.lists import holds_lists, listed_numbers
from motorlearn.io.rows.arranging import ReadingNotes
from motorlearn.io.rows.dropping import dropped_rows, has_column
from motorlearn.io.tables import numbers
from motorlearn.reaching.reading.columns import FURTHER_SIGNALS
from motorlearn.reaching.samples import Samples

UNEQUAL_LISTS = "its lists differ in length"

_MOST_CHANGES = 3
"""A column that changes no more often than this within a reach is a state, and not a signal."""
_JUDGED_ROWS = 20_000
"""A signal shows itself within so many rows, which saves going through the rest."""
_SHARE_IF_SHUFFLED = 0.4
"""Time falls at half the steps of shuffled rows, and the trial changes at nearly all."""


class Layout(NamedTuple):
    """A source's reaches.

    Attributes:
        trials: One row a reach, indexed by its first line.
        samples: Their signals, as the file has them.
        faults: Why a reach has lost its samples, or "".
        used_marks: Those of `drop` that chose samples, and so are not for whole trials.
    """

    trials: pd.DataFrame
    samples: Samples
    faults: np.ndarray
    used_marks: Sequence[Mark] = ()


def from_lists(table: pd.DataFrame, signals: Mapping[str, str], notes: ReadingNotes) -> Layout:
    """Read a table with one row a trial. `signals` has the column for "x", "y" and any "time"."""
    lists = {role: listed_numbers(table[name]) for role, name in signals.items()}
    for role in lists.keys() & FURTHER_SIGNALS:
        lists[role] = _as_long_as(*lists[role], lists["x"][1])
    lengths = np.array([counts for _, counts in lists.values()])
    is_unequal = (lengths != lengths[0]).any(axis=0)
    if is_unequal.mean() > 0.5:
        row = is_unequal.argmax()
        sizes = [
            f"{n} in {name!r}" for n, name in zip(lengths[:, row], signals.values(), strict=True)
        ]
        raise InputError(
            f"line {table.index[row]} has {listed(sizes)}, but each sample needs one number in "
            "each. Check `x`, `y` and `time`."
        )
    values = {
        role: own[np.repeat(~is_unequal, counts)] if is_unequal.any() else own
        for role, (own, counts) in lists.items()
    }
    samples = Samples.of_lengths(values, np.where(is_unequal, 0, lengths[0]))
    trials = table.drop(columns=list(signals.values()))
    others = [name for name in trials if holds_lists(trials[name])]
    notes.reading["layout"] = "one row a trial, with lists of samples"
    points: dict[str, Floats] = {}
    for name in others:  # A pair, such as a target's "[0, 10]", is a point.
        if listed_numbers(trials[name].dropna().head(1))[1] == 2:
            pairs, counts = listed_numbers(trials[name])
            if (counts == 2).all():
                points |= {f"{name}_x": pairs[::2], f"{name}_y": pairs[1::2]}
    if unused := [name for name in others if f"{name}_x" not in points]:
        notes.reading["other lists"] = f"left out: {listed(unused, 20)}"
    trials = trials.drop(columns=others).assign(**points)
    return Layout(trials, samples, np.where(is_unequal, UNEQUAL_LISTS, "").astype(object))


def _as_long_as(values: Floats, counts: Integers, wanted: Integers) -> tuple[Floats, Integers]:
    """Put NaN in the place of each list that has another length, as a force's may be empty."""
    is_right = counts == wanted
    filled = np.full(wanted.sum(), np.nan)
    filled[is_right.repeat(wanted)] = values[is_right.repeat(counts)]
    return filled, wanted


def from_rows(
    table: pd.DataFrame,
    signals: Mapping[str, str],
    keys: Mapping[str, list[str]],
    marks: Sequence[Mark],
    place: str,
    notes: ReadingNotes,
) -> Layout:
    """Read a table with one row a sample.

    Args:
        table: The table.
        signals: The column for "x", "y" and any "time".
        keys: The columns for "participant", "trial" and "block".
        marks: What `drop` says. Those on columns that change within reaches leave out samples.
        place: What messages call the table.
        notes: They gain what was done with the other columns.
    """
    notes.reading["layout"] = "one row a sample"
    mixed = [name for name in table if pd.api.types.infer_dtype(table[name]) == "mixed"]
    table = table.astype(dict.fromkeys(mixed, "str"))  # Lists in cells cannot be compared.
    table, starts = _sorted_into_reaches(table, signals, keys, place)
    values = {role: numbers(table, name, place) for role, name in signals.items()}
    samples = Samples(values, np.append(np.flatnonzero(starts), len(table)))
    reaches = len(samples.counts)
    trials = table.drop(columns=list(signals.values())).iloc[samples.edges[:-1]]

    states = []
    varying = []
    for name in trials.columns.difference([*keys["participant"], *keys["trial"]], sort=False):
        column = table[name]
        top = slice(_JUDGED_ROWS)
        most = _MOST_CHANGES * starts[top].sum()
        if np.count_nonzero(_changes(column.iloc[top]) & ~starts[top]) > most:
            varying.append(name)
        elif (_changes(column) & ~starts).any():
            # A value may stand on only some of a trial's rows, such as the first or the last.
            by_reach = column.groupby(np.cumsum(starts))
            trials[name] = by_reach.first().array
            if by_reach.nunique().max() > 1:
                states.append(name)
    if states:
        halfway = _halfway(samples)
        for name in states:
            trials[name] = table[name].iloc[halfway].array
        notes.reading["states"] = f"change within reaches; read halfway out: {listed(states, 20)}"
    if varying:
        notes.reading["other signals"] = f"left out: {listed(varying, 20)}"

    of_samples = [
        mark
        for mark in marks
        if has_column(table, mark.column)
        and column_named(table, mark.column, "") in (*states, *varying, *signals.values())
    ]
    if of_samples:
        samples = samples.without(dropped_rows(table, of_samples))
        where = ", or where ".join(map(str, of_samples))
        notes.reading["dropped samples"] = f"those where {where}; their trials remain"
    return Layout(trials.drop(columns=varying), samples, np.full(reaches, "", object), of_samples)


def _sorted_into_reaches(
    table: pd.DataFrame, signals: Mapping[str, str], keys: Mapping[str, list[str]], place: str
) -> tuple[pd.DataFrame, Booleans]:
    """Return the rows with each reach's together and in order, and mark each reach's first."""
    for name in keys["trial"]:
        table = _with_trial_on_every_row(table, name)
    # A phase may be a part of each trial, so it never ends a reach.
    blocks = [name for name in keys["block"] if "phase" not in normal_name(name)]
    labels = [*keys["participant"], *blocks, *keys["trial"]]
    starts = _starts(table, labels)
    if "time" not in signals:
        falls = np.zeros(len(table), dtype=bool)
    else:
        time = numbers(table, signals["time"], place)
        falls = np.append(False, time[1:] < time[:-1])
    if not keys["trial"]:
        if not (falls & ~starts).any():
            raise InputError(
                "no column numbers the trials, and no clock restarts to show where one ends. Name "
                "it with `trial`."
            )
        return table, starts | falls
    if "time" in signals and (starts | falls).mean() > _SHARE_IF_SHUFFLED:
        filled = table[labels].ffill()
        ranks = [
            filled[name] if name in keys["trial"] else pd.factorize(filled[name])[0]
            for name in labels
        ]
        table = table.iloc[np.lexsort([time, *reversed(ranks)])]
        starts = _starts(table, labels)
    if starts.mean() > _SHARE_IF_SHUFFLED:
        raise InputError(
            f"most trials have one row, and {signals['x']!r} holds no lists, so there are no "
            "paths. If this is a table of trials, leave out the options of raw reaches."
        )
    return table, starts


def _with_trial_on_every_row(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Carry on numbers that stand only where they change. Otherwise empty rows are in no trial."""
    if not table[name].hasnans:
        return table
    given = table[name].dropna()
    if _changes(given).mean() > 0.5:
        table = table.assign(**{name: table[name].ffill()})
    if given.empty:
        raise InputError(f"the column {name!r} is empty. Name the trials' column with `trial`.")
    return table.dropna(subset=name)


def _starts(table: pd.DataFrame, labels: Sequence[str]) -> Booleans:
    starts = np.zeros(len(table), dtype=bool)
    starts[0] = True
    for name in labels:
        # An empty cell carries on the label above it, so only a few rows need a second look.
        changed = np.flatnonzero(_changes(table[name]))
        starts[changed[_changes(table[name].iloc[changed].ffill())]] = True
    return starts


def _changes(column: pd.Series) -> Booleans:
    """Mark the first cell, and each that differs from the one above. Empty cells are all alike."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.codes
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype != object
    cells = column.to_numpy() if is_plain else pd.factorize(column)[0]
    differs = np.ones(len(cells), dtype=bool)
    differs[1:] = cells[1:] != cells[:-1]
    if cells.dtype.kind == "f":
        is_empty = np.isnan(cells)
        differs[1:] &= ~(is_empty[1:] & is_empty[:-1])
    return differs


def _halfway(samples: Samples) -> Integers:
    """Return each reach's first sample beyond half of its greatest distance from where it began."""
    firsts = samples.edges[:-1]
    away: Floats = np.nan_to_num(
        sum((samples[axis] - samples.first(axis).repeat(samples.counts)) ** 2 for axis in "xy")
    )
    is_beyond = away >= np.maximum.reduceat(away, firsts).repeat(samples.counts) / 4
    beyond = np.flatnonzero(is_beyond)
    return beyond[np.searchsorted(beyond, firsts)]
