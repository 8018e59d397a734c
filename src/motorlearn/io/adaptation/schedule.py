"""A lab's way of writing perturbations and feedback, turned into ours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.trials import as_text
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.options import values
from motorlearn.io.adaptation.roles import Roles, flag
from motorlearn.io.cells import is_number, to_text
from motorlearn.io.tables import normal_name, numbers

NORMAL, CLAMP, NONE = range(3)
_UNSAID = -1
_YES, _NO = (
    ("1", "true", "yes", "y", "t", "on", "wahr"),
    ("0", "false", "no", "n", "f", "off", "falsch"),
)
_WORDS = {
    **dict.fromkeys(
        (
            "normal",
            "veridical",
            "online",
            "endpoint",
            "cursor",
            "rotated",
            "visible",
            "feedback",
            "fb",
        ),
        NORMAL,
    ),
    **dict.fromkeys(("clamp", "clamped", "errorclamp", "channel", "ec", "zeroclamp"), CLAMP),
    **dict.fromkeys(("none", "nofeedback", "nofb", "nocursor", "novision", "hidden"), NONE),
}
_USUAL_CODES = (99, 999, 9999)
_LARGEST_ANGLE = 180

Codes = dict[str, str]


def read_codes(given: Any) -> Codes:
    """Return what --codes says each value means: a kind of feedback, or a perturbation."""
    codes = {}
    for value, meaning in values("codes", given).items():
        word = as_text(meaning).strip().casefold()
        if word not in FEEDBACK and not is_number(word):
            raise unknown("meaning", meaning, [*FEEDBACK, "a number"], "--codes")
        codes[_key(value)] = word
    return codes


def decode(
    table: pd.DataFrame, roles: Roles, codes: Codes, size: float, place: str, said: dict[str, str]
) -> dict[str, Any]:
    """Return the columns perturbation, feedback (as its number), break_follows and unstated.

    `size` is that of a large response. `said` gains a line for each convention that was applied.
    """
    kinds = _kinds(table, roles, codes, said)
    [column] = roles["perturbation"] or roles["clamp_value"]
    perturbation, coded = _perturbations(table, column, codes, place)
    kinds = np.where((coded != _UNSAID) & (kinds != NONE), coded, kinds)
    for name in roles["clamp_value"]:
        clamped = numbers(table, name, place)
        if not roles["clamp"]:
            kinds[
                (kinds == _UNSAID)
                & np.isfinite(clamped)
                & ((clamped != 0) | np.isnan(perturbation))
            ] = CLAMP
        perturbation = np.where((kinds == CLAMP) & np.isfinite(clamped), clamped, perturbation)
    empty = np.isnan(perturbation) & (kinds <= NORMAL)
    if empty.any() and roles["perturbation"]:
        if (kinds[empty] == NORMAL).any() or roles["clamp"] or not (perturbation == 0).any():
            raise InputError(
                f"line {table.index[empty][0]} has an empty {column!r}, which could mean no "
                "perturbation or a zero-error clamp. Say which: --codes empty=0 or --codes "
                "empty=clamp."
            )
        kinds[empty] = CLAMP
        said["empty perturbation"] = "a zero-error clamp, since the column also holds zeros"
    _refuse_codes(perturbation, table.index, column, codes, size)
    breaks = [_flags(table, name, "breaks") for name in roles["breaks"]]
    return {
        "perturbation": np.nan_to_num(perturbation),
        "feedback": np.maximum(kinds, NORMAL).astype(np.int8),
        "break_follows": np.int8(breaks[0] if breaks else 0),
        "unstated": empty,
    }


def _key(value: Any) -> str:
    """Return one spelling for 360, 360.0 and "360", and for "No FB" and "no_fb"."""
    text = str(value).strip()
    try:
        return as_text(float(text))
    except ValueError:
        return normal_name(text) or "empty"


def _keys(column: pd.Series) -> tuple[Integers, list[str]]:
    codes, texts = to_text(column)
    return codes, [*map(_key, texts), "empty"]  # The code of an empty cell is -1.


def _refuse(column: pd.Series, wrong: Booleans, remedy: str) -> None:
    if wrong.any():
        value = as_text(column.iloc[wrong.argmax()])
        raise InputError(
            f"line {column.index[wrong][0]} has {value!r:.60} in {column.name!r}, {remedy}, "
            "or leave the column out with --ignore."
        )


def _flags(table: pd.DataFrame, name: str, role: str) -> Booleans:
    cells, keys = _keys(table[name])
    wrong = ~np.isin(keys, [*_YES, *_NO, "empty"])[cells]
    _refuse(table[name], wrong, f"where 0 or 1 is expected. Name another column with {flag(role)}")
    return np.isin(keys, _YES)[cells]


def _kinds(table: pd.DataFrame, roles: Roles, codes: Codes, said: dict[str, str]) -> Integers:
    """Return the kind of feedback that the feedback and flag columns give, where they give one."""
    kinds, dark = np.full(len(table), _UNSAID), np.zeros(len(table), dtype=bool)
    for name in roles["feedback"]:
        cells, keys = _keys(table[name])
        words = _WORDS | {
            key: FEEDBACK.index(word) for key, word in codes.items() if word in FEEDBACK
        }
        kinds = np.array([words.get(key, _UNSAID) for key in keys])[cells]
        wrong = (kinds == _UNSAID) & ~np.isin(keys, [*_YES, *_NO, "empty"])[cells]
        _refuse(
            table[name],
            wrong,
            "which is no kind of feedback that we know. Say what it means, as in --codes "
            "2=clamp,off=none",
        )
        dark = (kinds == _UNSAID) & np.isin(keys, _NO)[cells]
    for name in roles["clamp"]:
        clamp = _flags(table, name, "clamp")
        kinds[clamp & (kinds != NONE)] = CLAMP
        if dark[clamp].all():  # One flag for each kind: the feedback flag is off in every clamp.
            dark &= ~clamp
    for name in roles["no_feedback"]:
        dark = _flags(table, name, "no_feedback")
    if dark.any():
        said["trials without feedback"] = f"{dark.mean():.0%} of rows"
    return np.where(dark, NONE, kinds)


def _perturbations(
    table: pd.DataFrame, name: str, codes: Mapping[str, str], place: str
) -> tuple[Floats, Integers]:
    """Return the perturbations, and the kinds of feedback that stand in their column as codes."""
    if not codes and pd.api.types.is_numeric_dtype(table[name]):
        return numbers(table, name, place), np.full(len(table), _UNSAID)
    cells, keys = _keys(table[name])
    meanings = [codes.get(key, FEEDBACK[CLAMP] if _WORDS.get(key) == CLAMP else "") for key in keys]
    kinds = np.array([FEEDBACK.index(word) if word in FEEDBACK else _UNSAID for word in meanings])
    stated = np.array([float(word) if is_number(word) else 0.0 for word in meanings])
    coded = np.array([bool(word) for word in meanings])[cells]
    try:
        rest = numbers(table[[name]].mask(coded[:, None]), name, place)
    except InputError as error:
        raise InputError(
            f"{error} If it is a code, say what it means: --codes VALUE=clamp."
        ) from None
    return np.where(coded, stated[cells], rest), kinds[cells]


def _refuse_codes(
    perturbation: Floats, lines: pd.Index, name: str, codes: Codes, size: float
) -> None:
    """Stop at a value that is far too large to be a perturbation, such as 360 or 999."""
    sizes = np.abs(np.nan_to_num(perturbation))
    usual = np.isin(sizes, _USUAL_CODES)
    suspect = usual & (sizes > 2 * sizes[~usual].max(initial=0))
    suspect |= (sizes > _LARGEST_ANGLE) & ((sizes > 3 * size) | (sizes == 360))
    suspect &= ~np.isin(perturbation, [float(word) for word in codes.values() if is_number(word)])
    if suspect.any():
        value = as_text(float(perturbation[suspect.argmax()]))
        raise InputError(
            f"line {lines[suspect.argmax()]} has {value} in {name!r}, which looks like a code and "
            f"not a perturbation. Say what it means: --codes {value}=clamp, {value}=none, or "
            f"{value}=NUMBER for a perturbation of that size."
        )
