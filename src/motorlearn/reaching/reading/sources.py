"""Files and DataFrames of either layout, as one table of reaches with their samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.columns import POSITION, check_one_role, normal_name
from motorlearn.io.files import existing_file, located
from motorlearn.io.frames import as_if_from_file
from motorlearn.io.labels import Mark
from motorlearn.io.lists import holds_lists
from motorlearn.io.rows.arranging import ReadingNotes, without_ignored
from motorlearn.io.rows.dropping import marks_to_drop
from motorlearn.io.rows.joining import SecondTable
from motorlearn.io.rows.keys import Keys, key_columns, on_every_row, participants, trial_numbers
from motorlearn.io.sources import TableSource, fingerprint_as, place_of, source_names
from motorlearn.io.tables import read_table
from motorlearn.reaching.options import ReadOptions
from motorlearn.reaching.reading.columns import FURTHER_SIGNALS, column_for, needed_column
from motorlearn.reaching.reading.layouts import from_lists, from_rows
from motorlearn.reaching.samples import Samples


class Recorded(NamedTuple):
    """Reaches as the files have them.

    Attributes:
        trials: One row a reach, with the columns that hold one value for it.
        keys: Each row's person and trial.
        samples: Their signals.
        faults: Why a reach has lost its samples, or "".
        signals: The column that each signal came from.
        marks: What `drop` says of whole trials.
    """

    trials: pd.DataFrame
    keys: Keys
    samples: Samples
    faults: np.ndarray
    signals: dict[str, str]
    marks: Sequence[Mark]


def read_sources(
    sources: Sequence[TableSource],
    others: Sequence[SecondTable],
    options: ReadOptions,
    notes: ReadingNotes,
) -> Recorded:
    """Read every source, and stack them. `others` are the tables that will be joined."""
    parts = []
    for source, name in zip(sources, source_names(sources), strict=True):
        with located(place_of(source)):
            table = without_ignored(
                _opened(source, name, options, notes), options.get("ignore"), others
            )
            parts.append(_read_one(table, name, place_of(source), options, notes))
    if len(parts) == 1:
        return parts[0]
    first = parts[0]
    for part, source in zip(parts, sources, strict=True):
        if (
            part.signals != first.signals
            or part.keys.columns["trial"] != first.keys.columns["trial"]
        ):
            raise InputError(
                f"{place_of(source)}: its columns for the samples or the trial are not those of "
                f"{place_of(sources[0])}. Name them alike in all files."
            )
    person = union_categoricals([part.keys.person for part in parts])
    has_numbers = first.keys.trial is not None
    if has_numbers or len(person.categories) < sum(len(p.keys.person.categories) for p in parts):
        # Rows are counted file by file, so that a name in two files is reported as a repeat.
        trial = np.concatenate([part.keys.trial_or_order for part in parts])
    else:
        trial = None
    signals = {
        role: np.concatenate([part.samples[role] for part in parts]) for role in first.signals
    }
    return first._replace(
        trials=pd.concat([part.trials for part in parts]),
        keys=Keys(person, trial, first.keys.columns),
        samples=Samples.of_lengths(signals, np.concatenate([p.samples.counts for p in parts])),
        faults=np.concatenate([part.faults for part in parts]),
    )


def _opened(
    source: TableSource, name: str, options: ReadOptions, notes: ReadingNotes
) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        table = as_if_from_file(source, keeps_lists=True)
    else:
        path = existing_file(source)
        notes.inputs |= fingerprint_as(name, path)
        table = read_table(path, sheet=options.get("sheet"), of_samples=True)
        if "file" not in table:
            table = table.assign(file=on_every_row(name, len(table)))
    if not len(table):
        raise InputError("there are no rows of data.")
    return table


def _read_one(
    table: pd.DataFrame, name: str, place: str, options: ReadOptions, notes: ReadingNotes
) -> Recorded:
    signals = _signal_columns(table, options)
    roles = ("participant", "trial", "block")
    columns = {role: key_columns(table, role, options.get(role)) for role in roles}
    if "block" not in options:
        taken = [*columns["participant"], *columns["trial"]]
        columns["block"] = [one for one in columns["block"] if one not in taken]
    check_one_role([*signals.values(), *(one for own in columns.values() for one in own)])
    if POSITION in table and not columns["participant"] and "block" not in options:
        columns["participant"] = [POSITION]
        notes.cautions.append(
            f"Each row of the struct array in {name} was taken for a person. If the rows are one "
            f"person's blocks, add `block={POSITION!r}`."
        )
    marks = marks_to_drop(options.get("drop"))
    if holds_lists(table[signals["x"]]):
        layout = from_lists(table, signals, notes)
    else:
        layout = from_rows(table, signals, columns, marks, place, notes)
    trials = layout.trials.astype(dict.fromkeys(layout.trials.select_dtypes("category"), "str"))
    columns = {role: [one for one in own if one in trials] for role, own in columns.items()}

    for role, column in signals.items():
        notes.reading[role] = f"column {column}"
    for role, otherwise in (
        ("participant", "one person a file"),
        ("trial", "the order of the reaches"),
    ):
        own = columns[role]
        notes.reading[role] = f"column {listed(own)}" if own else f"no column: {otherwise}"
    people = columns["participant"]
    keys = Keys(
        participants(trials, people) if people else on_every_row(name, len(trials)),
        trial_numbers(trials[columns["trial"][0]]) if columns["trial"] else None,
        columns,
    )
    of_trials = [mark for mark in marks if mark not in layout.used_marks]
    return Recorded(trials, keys, layout.samples, layout.faults, signals, of_trials)


def _signal_columns(table: pd.DataFrame, options: ReadOptions) -> dict[str, str]:
    """Find x and y, and the time unless samples are only to be counted."""
    signals = {axis: needed_column(table, axis, options.get(axis)) for axis in ("x", "y")}
    if holds_lists(table[signals["x"]]) and "time" not in options:
        # A trial's own time stamp is not its samples'.
        table = table.drop(columns=[name for name in table if not holds_lists(table[name])])
    if "sample_rate" not in options:
        otherwise = ", or give their `sample_rate`"
        signals["time"] = needed_column(table, "time", options.get("time"), otherwise)
    elif time := column_for(table, "time", options.get("time")):
        signals["time"] = time
    return signals | _further_signals(table, holds_lists(table[signals["x"]]), options)


def _further_signals(table: pd.DataFrame, in_lists: bool, options: ReadOptions) -> dict[str, str]:
    """Find any velocities, and the lateral force or both components of the force."""
    usable = table[[name for name in table if not in_lists or holds_lists(table[name])]]
    found = {role: column_for(usable, role) for role in FURTHER_SIGNALS}
    if given := names(options.get("force")):
        if len(given) > 2:
            raise InputError("`force` takes the lateral force's column, or two columns X,Y.")
        columns = [column_for(usable, "force", name) for name in given]
        found["force"], found["force_y"], *_ = *columns, None
    elif not normal_name(found["force"]).rstrip("n").endswith(("x", "xforce")):
        found["force_y"] = None  # It is no component's partner.
    return {role: name for role, name in found.items() if name}
