"""Notice clamps, and trials without feedback, that only an unused column tells of.

Fitted as normal trials, they would give wrong rates without any sign of trouble.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.codes import FLAG_LABELS, YES, Codes
from motorlearn.adaptation.reading.feedback import CLAMP, KIND_OF_LABEL, NONE, NORMAL
from motorlearn.adaptation.reading.marks import says_all_seen
from motorlearn.adaptation.reading.notes import WORKING_COLUMNS
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.questions import Question, spelled
from motorlearn.io.cells import distinct_texts
from motorlearn.io.columns import ANGLE_UNIT, normal_name
from motorlearn.io.labels import labels_of


class _Hint(NamedTuple):
    """What suggests a kind of trial. The patterns are wider than those that give a column a role.

    Attributes:
        kind: The kind of feedback.
        trials: What messages call such trials.
        option: The option that marks them.
        in_name: The pattern of a column's name.
        in_label: The pattern of a label in a column of any name, such as "trial_type".
    """

    kind: int
    trials: str
    option: str
    in_name: str
    in_label: str


_HINTS = (
    _Hint(
        kind=CLAMP,
        trials="clamps",
        option="clamp",
        in_name=".*(clamp|channel).*|ec(trial)?",
        in_label=".*(clamp|channel).*|ec",
    ),
    _Hint(
        kind=NONE,
        trials="trials without feedback",
        option="no_feedback",
        in_name="(is|has|show|hide|no)?(visual|online|cursor|vision|visible|vis|feedback|fb)+"
        "(on|off|shown|hidden|flag|trial|type|i)?",
        in_label=".*no(visual)?(fb|feedback|cursor|vision).*",
    ),
)


def check_no_feedback_overlooked(
    table: pd.DataFrame, codes: Codes, options: ReadOptions, questions: Iterable[Question]
) -> None:
    """Stop if an unused column speaks of clamps, or of no feedback, and the schedule has none.

    Args:
        table: The trials, with their schedule.
        codes: The labels that the user has explained.
        options: The reading options.
        questions: Those about unused columns. A flag that they cover is left to them.
    """
    asked = {question.column for question in questions}
    findings: list[str] = []
    for hint in _HINTS:
        if (table["feedback"] == hint.kind).any() or (hint.kind == NONE and says_all_seen(options)):
            continue
        for name in table.columns.difference([*STANDARD, *WORKING_COLUMNS, "file"], sort=False):
            found = _finding(table, name, hint, codes, options, is_asked=name in asked)
            if found and (hint.kind == CLAMP or not _names_groups(table, name)):
                findings.append(found)
    if findings:
        raise InputError(" Also, ".join(findings))


def _names_groups(table: pd.DataFrame, name: str) -> bool:
    """Return whether a column is the same on all a person's trials.

    Nobody learns without ever seeing the cursor, so a group called "nocursor" is named for
    something else. One called "clamp" may well have had clamps.
    """
    positions, _ = distinct_texts(table[name])
    filled = pd.Series(positions, table.index).where(positions >= 0)
    return bool(filled.groupby(table["participant"], observed=True).nunique().max() == 1)


def _finding(
    table: pd.DataFrame,
    name: str,
    hint: _Hint,
    codes: Codes,
    options: ReadOptions,
    *,
    is_asked: bool,
) -> str | None:
    """Return what a column seems to mark, with the options that use it or dismiss it."""
    has_telling_name = re.fullmatch(hint.in_name, normal_name(name, ANGLE_UNIT)) is not None
    if not has_telling_name and pd.api.types.is_numeric_dtype(table[name]):
        return None
    positions, labels = labels_of(table[name])
    # Only normal trials count: a flag for the cursor may be off in clamps, which says nothing new.
    found = {labels[position] for position in np.unique(positions[table["feedback"] == NORMAL])}
    telling_labels = sorted(
        label
        for label in found - set(codes)
        if re.fullmatch(hint.in_label, label)
        or (has_telling_name and KIND_OF_LABEL.get(label) == hint.kind)
    )
    is_flag = len(found) > 1 and found <= set(FLAG_LABELS) and not found.isdisjoint(YES)
    if telling_labels:
        marks = [",".join(telling_labels)]
        as_normal = codes | dict.fromkeys(telling_labels, "normal")
        dismissal = {"codes": ",".join(f"{label}={word}" for label, word in as_normal.items())}
    elif has_telling_name and is_flag and not (is_asked and hint.kind == NONE):
        marks = sorted(found)
        dismissal = {"ignore": ",".join([*names(options.get("ignore")), name])}
    else:
        return None
    to_use_it = " or ".join(spelled({hint.option: f"{name}={values}"}) for values in marks)
    return (
        f"the column {name!r} seems to mark {hint.trials}, but the schedule has none. If it does, "
        f"use {to_use_it}. If those are normal trials, use {spelled(dismissal)}."
    )
