"""Which trials are normal, clamped or without feedback, from a lab's labels and flags."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import FEEDBACK, STANDARD
from motorlearn.adaptation.reading.roles import Roles, flag, plain
from motorlearn.adaptation.trials import as_text
from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import values
from motorlearn.core.words import listed
from motorlearn.io.cells import to_text
from motorlearn.io.tables import normal_name

NORMAL, CLAMP, NONE = range(3)
UNSAID = -1
EMPTY = "empty"
_YES = ("1", "true", "yes", "y", "t", "on", "wahr")
_NO = ("0", "false", "no", "n", "f", "off", "falsch")
_FLAGS = (*_YES, *_NO, EMPTY)
_SEEN = ("normal", "veridical", "online", "endpoint", "cursor", "rotated", "visible", "feedback")
_ZERO_CLAMPS = ("channel", "forcechannel", "zeroclamp")
WORDS = {
    **dict.fromkeys((*_SEEN, "fb"), NORMAL),
    **dict.fromkeys(("clamp", "clamped", "errorclamp", "ec", *_ZERO_CLAMPS), CLAMP),
    **dict.fromkeys(("none", "nofeedback", "nofb", "nocursor", "novision", "hidden"), NONE),
}


class _Hint(NamedTuple):
    """Patterns that suggest a kind of trial, in a column's name and in its labels."""

    kind: int
    trials: str
    option: str
    in_name: str
    in_label: str


_HINTS = (
    _Hint(CLAMP, "clamps", "`clamp`", ".*(clamp|channel).*|ec(trial)?", ".*(clamp|channel).*|ec"),
    _Hint(
        NONE,
        "trials without feedback",
        "`feedback` or `no_feedback`",
        "(is|has|show|hide|no)?(visual|online|cursor|vision|visible|vis|feedback|fb)+"
        "(on|off|shown|hidden|flag|trial|type|i)?",
        ".*no(visual)?(fb|feedback|cursor|vision).*",
    ),
)

Codes = dict[str, str]


def read_codes(given: Any) -> Codes:
    """Return what `codes` says each value means: a kind of feedback, or a perturbation."""
    codes = {}
    for value, meaning in values("`codes`", given).items():
        word = as_text(meaning).strip().casefold()
        if word not in FEEDBACK and not re.fullmatch(r"[+-]?\d{0,9}\.?\d{1,20}(e-\d+)?", word):
            raise unknown("meaning", meaning, [*FEEDBACK, "a number"], "`codes`")
        codes[_key(value)] = word
    return codes


def labels(column: pd.Series) -> tuple[Integers, list[str]]:
    """Return each cell's position in a list of the column's labels, spelled as `Codes` are."""
    cells, texts = to_text(column)
    return cells, [*map(_key, texts), EMPTY]  # An empty cell's position is -1.


def _key(value: Any) -> str:
    """Return one spelling for 360, 360.0 and "360", and for "No FB" and "no_fb"."""
    text = str(value).strip()
    try:
        return as_text(float(text))
    except ValueError:
        return normal_name(text) or EMPTY


def flags(table: pd.DataFrame, name: str, role: str) -> Booleans:
    """Return a column of yes and no, in which an empty cell is no."""
    cells, keys = labels(table[name])
    if (wrong := ~np.isin(keys, _FLAGS)[cells]).any():
        raise InputError(
            f"line {table.index[wrong][0]} has {as_text(table[name][wrong].iloc[0])!r:.60} in "
            f"{name!r}, where 0 or 1 is expected. Name another column with {flag(role)}, or leave "
            "the column out with `ignore`."
        )
    return np.isin(keys, _YES)[cells]


def feedback_kinds(table: pd.DataFrame, roles: Roles, codes: Codes) -> Integers:
    """Return the kind of feedback that the feedback and flag columns give, where they give one."""
    kinds, dark = np.full(len(table), UNSAID), np.zeros(len(table), dtype=bool)
    for name in roles["feedback"]:
        kinds, dark = _labelled(table, name, roles, codes)
    for name in roles["clamp"]:
        clamp = flags(table, name, "clamp")
        kinds[clamp & (kinds != NONE)] = CLAMP
        if dark[clamp].all():  # One flag for each kind: the feedback flag is off in every clamp.
            dark &= ~clamp
    for name in table.columns:
        if re.fullmatch("endpoint(fb|feedback)", plain(name)):
            dark &= ~flags(table, name, "feedback")
    for name in roles["no_feedback"]:
        dark = flags(table, name, "no_feedback")
    return np.where(dark, NONE, kinds)


def _labelled(
    table: pd.DataFrame, name: str, roles: Roles, codes: Codes
) -> tuple[Integers, Booleans]:
    """Return the kinds that a feedback column names, and where it merely says no."""
    cells, keys = labels(table[name])
    words = WORDS | {key: FEEDBACK.index(word) for key, word in codes.items() if word in FEEDBACK}
    if strange := [key for key in keys if key not in (*words, *_FLAGS)]:
        raise InputError(
            f"we know no kind of feedback for {listed([f'{key!r:.40}' for key in strange])} in "
            f"{name!r}. Say whether each is normal, clamp or none, as in "
            f"`codes='{strange[0]:.40}=normal'`, or leave the column out with `ignore`."
        )
    blank = np.equal(keys, EMPTY)[cells] & (EMPTY not in words)
    for other in roles["perturbation"]:  # An aborted trial's row is empty throughout.
        blank &= table[other].notna().to_numpy()
    for other in roles["clamp"]:
        blank &= ~flags(table, other, "clamp")
    marks_normal = any(key in _YES or words.get(key) == NORMAL for key in keys)
    if blank.mean() > 0.05 and marks_normal and not roles["no_feedback"]:
        raise InputError(
            f"{name!r} is often empty, first on line {table.index[blank][0]}. Say what that means, "
            "with `codes='empty=none'` or `codes='empty=normal'`, or fill it in."
        )
    kinds = np.array([words.get(key, UNSAID) for key in keys])[cells]
    return kinds, (kinds == UNSAID) & np.isin(keys, _NO)[cells]


def zero_clamps(table: pd.DataFrame, roles: Roles) -> Booleans:
    """Mark force channels, whose error is 0 even if the field's strength stays in its column."""
    zero = np.zeros(len(table), dtype=bool)
    for name in roles["feedback"]:
        cells, keys = labels(table[name])
        zero |= np.isin(keys, _ZERO_CLAMPS)[cells]
    for name in roles["clamp"]:
        zero |= flags(table, name, "clamp") & ("channel" in plain(name))
    return zero


def refuse_overlooked(table: pd.DataFrame, codes: Codes) -> None:
    """Stop if an unused column speaks of clamps, or of no feedback, and the schedule has none."""
    for hint in _HINTS:
        if (table["feedback"] == hint.kind).any():
            continue
        for name in table.columns.difference([*STANDARD, "file"], sort=False):
            named = re.fullmatch(hint.in_name, plain(name))
            if not named and pd.api.types.is_numeric_dtype(table[name]):
                continue
            cells, keys = labels(table[name])
            # A flag for the cursor may be off in clamps too, which says nothing new.
            found = {keys[cell] for cell in np.unique(cells[table["feedback"] == NORMAL])}
            words = sorted(
                key
                for key in found - set(codes)
                if re.fullmatch(hint.in_label, key) or (named and WORDS.get(key) == hint.kind)
            )
            is_flag = len(found) > 1 and found <= set(_FLAGS) and found & set(_YES)
            if words or (named and is_flag):
                raise InputError(
                    f"the column {name!r} seems to mark {hint.trials}, but the schedule has none. "
                    f"Name it with {'`feedback`' if words else hint.option}, or put them in your "
                    "`schedule`. If those are normal trials, use "
                    + (f"`codes='{words[0]:.40}=normal'`." if words else "`ignore`.")
                )
