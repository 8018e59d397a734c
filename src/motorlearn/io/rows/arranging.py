"""`join` and `drop` together, as every reader of trials applies them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from motorlearn.core.arrays import Booleans
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.words import counted, listed
from motorlearn.io.columns import column_named
from motorlearn.io.labels import Mark
from motorlearn.io.rows.dropping import Numbering, closed_up, dropped_rows, has_column
from motorlearn.io.rows.joining import SecondTable
from motorlearn.io.rows.keys import Keys


@dataclass
class ReadingNotes:
    """What is learned while reading, to be shown with the data.

    Attributes:
        reading: What was taken for what, by topic, as `inspect` shows it.
        cautions: What looked wrong, and who was left out.
        inputs: Each file's SHA-256, by its name.
    """

    reading: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)


def tables_to_join(given: object) -> list[SecondTable]:
    """Open what the option `join` names: one table, or a list of them."""
    sources = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [SecondTable.open(source) for source in sources]


def without_ignored(
    table: pd.DataFrame, ignored: object, others: Sequence[SecondTable]
) -> pd.DataFrame:
    """Leave out the columns that `ignore` names. Some may be in the other tables instead."""
    own = [
        column_named(table, name, "`ignore`")
        for name in names(ignored)
        if has_column(table, name) or not any(other.offers(name) for other in others)
    ]
    return table.drop(columns=own)


def joined_and_marked(
    table: pd.DataFrame,
    keys: Keys,
    others: Sequence[SecondTable],
    marks: Sequence[Mark],
    notes: ReadingNotes,
) -> tuple[pd.DataFrame, Booleans]:
    """Return the columns that other tables add, and which rows to drop, by old or new columns."""
    table = _with_standard_names(table, keys)
    added = table[[]]
    matches = []
    for other in others:
        known = [mark for mark in marks if has_column(table, mark.column)]
        further = [mark.column for mark in known]
        match = other.match(table, keys, ~dropped_rows(table, known), further)
        columns = {str(name): own for name, own in other.columns_to_add(table, match).items()}
        table = table.assign(**columns)
        added = added.assign(**columns)
        matches.append(match)
        topic = "schedule" if other.is_schedule else f"joined with {other.name}"
        source = f"from {other.name}, " if other.is_schedule else ""
        notes.reading[topic] = (
            f"{source}matched on {listed(list(match.theirs.columns))}; it gives "
            f"{listed(list(columns), 20) or 'no new column'}"
        )
        for name, digest in other.inputs.items():
            notes.inputs[f"{name} ({topic})" if name in notes.inputs else name] = digest
    is_dropped = dropped_rows(table, marks)
    if is_dropped.all():
        raise InputError("`drop` leaves no rows.")
    for other, match in zip(others, matches, strict=True):
        notes.cautions += other.mismatches(match, keys, ~is_dropped)
    return added, is_dropped


def _with_standard_names(table: pd.DataFrame, keys: Keys) -> pd.DataFrame:
    """Let `drop` name the participant and the trial so, whatever their columns are called."""
    standard: dict[str, Any] = {"participant": keys.person, "trial": keys.trial_or_order}
    return table.assign(**{name: own for name, own in standard.items() if name not in table})


def renumbered(
    table: pd.DataFrame,
    keys: Keys,
    marks: Sequence[Mark],
    is_dropped: Booleans,
    notes: ReadingNotes,
) -> Numbering:
    """Number the trials that are not dropped, and say what the numbers then are."""
    numbering = closed_up(table, keys, is_dropped)
    if not marks:
        return numbering
    notes.reading["dropped"] = (
        f"{counted(int(is_dropped.sum()), 'row')} where {', or where '.join(map(str, marks))}. "
        "They count as never run: the others are numbered on without them, and `trials` and "
        "`baseline` use the new numbers"
    )
    # Rows that only some people lose within their trials are more likely outliers than practice.
    shifts = pd.DataFrame({"trial": numbering.trial, "shift": numbering.dropped_before})
    shifts = shifts[~is_dropped]
    shifts["shift"] -= shifts.groupby(keys.person.codes[~is_dropped])["shift"].transform("min")
    if (shifts.groupby("trial")["shift"].nunique() > 1).any():
        notes.cautions.append(
            "`drop` took different trials from different people, so their later trials no longer "
            "line up, and a model learns nothing from the dropped ones. To set outliers aside, "
            "empty their responses instead."
        )
    return numbering
