"""Clamps and hidden cursors that some values of a column mark, as in `clamp='kind=probe'`.

Such a column keeps its place in the table, since its other values may matter to a model. The marks
are laid over the schedule, whether that came from the file or from the option `schedule`.
"""

from typing import cast

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.codes import Codes
from motorlearn.adaptation.reading.feedback import CLAMP, NONE, feedback_kinds
from motorlearn.adaptation.reading.notes import LINE, SKIPPED, Notes
from motorlearn.adaptation.reading.roles import Roles, columns_of
from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import counted, listed
from motorlearn.io.columns import CLASH
from motorlearn.io.labels import Mark, is_marked

ALL_SEEN = "normal"
"""What the option `feedback` is given, in place of a column, to say that every trial was seen."""

_KIND_OF_OPTION = {"clamp": CLAMP, "no_feedback": NONE}
"""In this order, so that a clamp whose cursor was hidden is a trial without feedback."""


def says_all_seen(options: ReadOptions) -> bool:
    """Return whether `feedback='normal'` was given."""
    return str(options.get("feedback")).strip().casefold() == ALL_SEEN


def naming_only_columns(options: ReadOptions) -> ReadOptions:
    """Leave out the options that stand where a column's name could, but say something else."""
    others = {*_marks(options), *(["feedback"] if says_all_seen(options) else [])}
    return cast(ReadOptions, {name: value for name, value in options.items() if name not in others})


def with_marked_feedback(
    table: pd.DataFrame, codes: Codes, options: ReadOptions, notes: Notes
) -> pd.DataFrame:
    """Give the marked trials their kind of feedback."""
    if says_all_seen(options):
        _check_none_is_hidden(table, options, notes)
        notes.reading.setdefault("feedback", "no column: every trial was seen, as given")
    kinds = table["feedback"]
    if "schedule" in options:
        named = _kinds_in_named_columns(table, codes, options, notes)
        for kind in _KIND_OF_OPTION.values():
            kinds = kinds.mask(_as_others_where_skipped(table, named == kind), kind)
    for option, mark in _marks(options).items():
        column = _marking_column(table, mark.column, option, notes)
        marked = is_marked(table[column], mark.values, option)
        kinds = kinds.mask(_as_others_where_skipped(table, marked), _KIND_OF_OPTION[option])
        notes.reading[option.replace("_", " ")] = f"where {mark._replace(column=column)}"
        notes.used.add(column)
    return table.assign(feedback=kinds)


def _marks(options: ReadOptions) -> dict[str, Mark]:
    return {name: mark for name in _KIND_OF_OPTION if (mark := Mark.parse(options.get(name)))}


def _kinds_in_named_columns(
    table: pd.DataFrame, codes: Codes, options: ReadOptions, notes: Notes
) -> Integers:
    """Read the columns of feedback that options name. A schedule replaces only the others."""
    roles: Roles = {"perturbation": [], "feedback": [], "clamp": [], "no_feedback": []}
    for role in ("feedback", "clamp", "no_feedback"):
        if role in naming_only_columns(options):
            [name] = notes.roles[role]
            notes.reading[role.replace("_", " ")] = f"column {name}, laid over the schedule"
            roles[role] = [name + CLASH if name in STANDARD else name]
    notes.used.update(columns_of(roles))
    return feedback_kinds(table[columns_of(roles)].set_axis(table[LINE]), roles, codes)


def _check_none_is_hidden(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> None:
    """Stop where `feedback='normal'` contradicts a column that was recognised by its name."""
    columns = [*notes.roles["feedback"], *notes.roles["no_feedback"]]
    hidden = int((table["feedback"] == NONE).sum())
    if hidden and columns and "no_feedback" not in options and "schedule" not in options:
        raise InputError(
            f"`feedback='normal'` says that every trial was seen, but {listed(columns)} marks "
            f"{counted(hidden, 'trial')} without feedback. Leave out the option or, if the column "
            "means something else, leave that out with `ignore`."
        )


def _marking_column(table: pd.DataFrame, name: str, option: str, notes: Notes) -> str:
    for role in ("feedback", "clamp", "no_feedback"):
        if name in notes.roles[role] and (name not in table or name == "feedback"):
            raise InputError(
                f"{name!r} is already read as `{role}`. In place of `{option}`, say what its "
                f"values mean, as in `feedback={name!r}` `codes='1=normal,2=clamp,3=none'`."
            )
    return notes.column(table, name, option)


def _as_others_where_skipped(table: pd.DataFrame, marked: Booleans) -> Booleans:
    """Mark skipped trials as the other people's are, if everyone has the same trials marked."""
    recorded = pd.Series(marked, table.index, float).mask(table[SKIPPED])
    share = recorded.groupby(table["trial"]).transform("mean")
    if share.between(0, 1, inclusive="neither").any():
        return marked
    return np.where(share.isna(), marked, share == 1)
