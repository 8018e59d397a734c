"""Notice clamps, and trials without feedback, that only an unused column tells of.

Fitted as normal trials, they would give wrong rates without any sign of trouble.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.codes import FLAG_LABELS, YES, Codes, labels_of
from motorlearn.adaptation.reading.feedback import CLAMP, KIND_OF_LABEL, NONE, NORMAL
from motorlearn.core.errors import InputError
from motorlearn.io.columns import ANGLE_UNIT, normal_name


class _Hint(NamedTuple):
    """What suggests a kind of trial. The patterns are wider than those that give a column a role.

    Attributes:
        kind: The kind of feedback.
        trials: What messages call such trials.
        flag_options: The options that can name a column of flags for them.
        in_name: The pattern of a column's name.
        in_label: The pattern of a label in a column of any name, such as "trial_type".
    """

    kind: int
    trials: str
    flag_options: str
    in_name: str
    in_label: str


_HINTS = (
    _Hint(
        kind=CLAMP,
        trials="clamps",
        flag_options="`clamp`",
        in_name=".*(clamp|channel).*|ec(trial)?",
        in_label=".*(clamp|channel).*|ec",
    ),
    _Hint(
        kind=NONE,
        trials="trials without feedback",
        flag_options="`feedback` or `no_feedback`",
        in_name="(is|has|show|hide|no)?(visual|online|cursor|vision|visible|vis|feedback|fb)+"
        "(on|off|shown|hidden|flag|trial|type|i)?",
        in_label=".*no(visual)?(fb|feedback|cursor|vision).*",
    ),
)


def check_no_feedback_overlooked(table: pd.DataFrame, codes: Codes) -> None:
    """Stop if an unused column speaks of clamps, or of no feedback, and the schedule has none."""
    for hint in _HINTS:
        if not (table["feedback"] == hint.kind).any():
            for name in table.columns.difference([*STANDARD, "file"], sort=False):
                _check_column(table, name, hint, codes)


def _check_column(table: pd.DataFrame, name: str, hint: _Hint, codes: Codes) -> None:
    has_telling_name = re.fullmatch(hint.in_name, normal_name(name, ANGLE_UNIT)) is not None
    if not has_telling_name and pd.api.types.is_numeric_dtype(table[name]):
        return
    positions, labels = labels_of(table[name])
    # Only normal trials count: a flag for the cursor may be off in clamps, which says nothing new.
    found = {labels[position] for position in np.unique(positions[table["feedback"] == NORMAL])}
    telling_labels = [
        label
        for label in found - set(codes)
        if re.fullmatch(hint.in_label, label)
        or (has_telling_name and KIND_OF_LABEL.get(label) == hint.kind)
    ]
    if telling_labels:
        raise _error(name, hint, "`feedback`", f"`codes='{min(telling_labels):.40}=normal'`")
    is_flag = len(found) > 1 and found <= set(FLAG_LABELS) and not found.isdisjoint(YES)
    if has_telling_name and is_flag:
        raise _error(name, hint, hint.flag_options, "`ignore`")


def _error(name: str, hint: _Hint, to_use_it: str, to_dismiss_it: str) -> InputError:
    return InputError(
        f"the column {name!r} seems to mark {hint.trials}, but the schedule has none. Name it with "
        f"{to_use_it}, or put them in your `schedule`. If those are normal trials, use "
        f"{to_dismiss_it}."
    )
