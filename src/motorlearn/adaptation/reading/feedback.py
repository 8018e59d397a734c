"""Which trials are normal, clamped or without feedback, from a lab's labels and flags."""

import re

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.reading.codes import FLAG_LABELS, NO, YES, Codes, read_flags
from motorlearn.adaptation.reading.roles import Roles
from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.columns import ANGLE_UNIT, normal_name
from motorlearn.io.labels import EMPTY, labels_of

NORMAL = FEEDBACK.index("normal")
CLAMP = FEEDBACK.index("clamp")
NONE = FEEDBACK.index("none")
UNSAID = -1
"""The kind of a trial about which no column has yet said anything. In the end it is normal."""

_SEEN = ("normal", "veridical", "online", "endpoint", "cursor", "rotated", "visible", "feedback")
_CHANNELS = ("channel", "forcechannel", "zeroclamp")
KIND_OF_LABEL = {
    **dict.fromkeys((*_SEEN, "fb"), NORMAL),
    **dict.fromkeys(("clamp", "clamped", "errorclamp", "ec", *_CHANNELS), CLAMP),
    **dict.fromkeys(("none", "nofeedback", "nofb", "nocursor", "novision", "hidden"), NONE),
}
"""The labels that need no `codes`."""

_ENDPOINT_FLAG = re.compile("endpoint(fb|feedback)")
_MOST_EMPTY_SHARE = 0.05
"""Up to this share of empty cells in the feedback are taken for slips, and for normal trials.

More may be the lab's way of writing "no feedback". The share is a judgement.
"""


def feedback_kinds(table: pd.DataFrame, roles: Roles, codes: Codes) -> Integers:
    """Return the kind of feedback that the feedback and flag columns give, or else `UNSAID`."""
    kinds = np.full(len(table), UNSAID)
    is_hidden = np.zeros(len(table), dtype=bool)
    for name in roles["feedback"]:
        kinds, is_hidden = _read_feedback_column(table, name, roles, codes)
    for name in roles["clamp"]:
        is_clamp = read_flags(table, name, "clamp")
        kinds[is_clamp & (kinds != NONE)] = CLAMP
        # A lab with one flag for each kind has the feedback flag off in every clamp.
        if is_hidden[is_clamp].all():
            is_hidden &= ~is_clamp
    # A cursor that is shown only where the reach ends is feedback too.
    for name in table.columns:
        if _ENDPOINT_FLAG.fullmatch(normal_name(name, ANGLE_UNIT)):
            is_hidden &= ~read_flags(table, name, "feedback")
    for name in roles["no_feedback"]:
        is_hidden = read_flags(table, name, "no_feedback")
    return np.where(is_hidden, NONE, kinds)


def _read_feedback_column(
    table: pd.DataFrame, name: str, roles: Roles, codes: Codes
) -> tuple[Integers, Booleans]:
    """Return the kinds that a feedback column names, and where it merely says no."""
    positions, labels = labels_of(table[name])
    coded = {label: FEEDBACK.index(word) for label, word in codes.items() if word in FEEDBACK}
    kind_of = KIND_OF_LABEL | coded
    if strange := [label for label in labels if label not in kind_of and label not in FLAG_LABELS]:
        raise InputError(
            f"we know no kind of feedback for {listed([f'{label!r:.40}' for label in strange])} in "
            f"{name!r}. Say whether each is normal, clamp or none, as in "
            f"`codes='{strange[0]:.40}=normal'`, or leave the column out with `ignore`."
        )
    # Where only the special trials are marked, an empty cell can only mean a normal one.
    marks_normal = any(label in YES or kind_of.get(label) == NORMAL for label in labels)
    if marks_normal and EMPTY not in kind_of and not roles["no_feedback"]:
        _check_seldom_empty(table, name, roles, np.equal(labels, EMPTY)[positions])
    kinds = np.array([kind_of.get(label, UNSAID) for label in labels])[positions]
    return kinds, (kinds == UNSAID) & np.isin(labels, NO)[positions]


def _check_seldom_empty(table: pd.DataFrame, name: str, roles: Roles, is_empty: Booleans) -> None:
    """Stop if the feedback is often empty, and no other column explains it."""
    for other in roles["perturbation"]:  # An aborted trial's row is empty throughout.
        is_empty = is_empty & table[other].notna().to_numpy()
    for other in roles["clamp"]:
        is_empty = is_empty & ~read_flags(table, other, "clamp")
    if is_empty.mean() > _MOST_EMPTY_SHARE:
        raise InputError(
            f"{name!r} is often empty, first on line {table.index[is_empty][0]}. Say what that "
            "means, with `codes='empty=none'` or `codes='empty=normal'`, or fill it in."
        )


def channel_trials(table: pd.DataFrame, roles: Roles) -> Booleans:
    """Mark force channels, whose error is 0 even if the field's strength stays in its column."""
    is_channel = np.zeros(len(table), dtype=bool)
    for name in roles["feedback"]:
        positions, labels = labels_of(table[name])
        is_channel |= np.isin(labels, _CHANNELS)[positions]
    for name in roles["clamp"]:
        if "channel" in normal_name(name, ANGLE_UNIT):
            is_channel |= read_flags(table, name, "clamp")
    return is_channel
