"""A lab's way of writing perturbations and feedback, turned into ours."""

from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.reading.feedback import (
    CLAMP,
    EMPTY,
    NONE,
    NORMAL,
    UNSAID,
    WORDS,
    Codes,
    feedback_kinds,
    flags,
    labels,
    zero_clamps,
)
from motorlearn.adaptation.reading.roles import Roles
from motorlearn.adaptation.trials import as_text
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.io.cells import is_number
from motorlearn.io.tables import numbers

_USUAL_CODES = (99, 999, 9999, 99999)
_LARGEST_ANGLE = 180


def decode(
    table: pd.DataFrame, roles: Roles, codes: Codes, size: float, place: str, said: dict[str, str]
) -> dict[str, Any]:
    """Return the columns perturbation, feedback (as its number), break_follows and unstated.

    `size` is that of a large response. `said` gains a line for each convention that was applied.
    """
    kinds = feedback_kinds(table, roles, codes)
    for name in roles["feedback"]:  # With 0=none for this column, a rotation of 0 is still 0.
        own = set(labels(table[name])[1]) - {EMPTY}
        codes = {key: word for key, word in codes.items() if key not in own or is_number(word)}
    [column] = roles["perturbation"] or roles["clamp_value"]
    perturbation, coded = _perturbations(table, column, codes, place)
    kinds = np.where((coded != UNSAID) & (kinds != NONE), coded, kinds)
    if roles["perturbation"] and perturbation[zero := zero_clamps(table, roles)].any():
        perturbation = np.where(zero, 0.0, perturbation)
        said["channel trials"] = "an error of 0, whatever the perturbation"
    for name in roles["clamp_value"]:
        clamped = numbers(table, name, place)
        if not roles["clamp"] and CLAMP not in kinds:
            # Where empty cells mark the other trials, a 0 is a zero-error clamp.
            seen = kinds <= NORMAL
            zero_counts = np.isnan(perturbation) | (np.mean(np.isnan(clamped) & seen) > 0.1)
            kinds[seen & np.isfinite(clamped) & ((clamped != 0) | zero_counts)] = CLAMP
        perturbation = np.where((kinds == CLAMP) & np.isfinite(clamped), clamped, perturbation)
    empty = np.isnan(perturbation) & (kinds <= NORMAL)
    if empty.any() and roles["perturbation"]:
        if (kinds[empty] == NORMAL).any() or roles["clamp"] or not (perturbation == 0).any():
            raise InputError(
                f"line {table.index[empty][0]} has an empty {column!r}, which could mean no "
                "perturbation or a zero-error clamp. Say which: `codes='empty=0'` or "
                "`codes='empty=clamp'`."
            )
        kinds[empty] = CLAMP
        said["empty perturbation"] = "a zero-error clamp, since the column also holds zeros"
    _refuse_codes(perturbation, table.index, column, codes, size)
    breaks = [flags(table, name, "breaks") for name in roles["breaks"]]
    return {
        "perturbation": np.nan_to_num(perturbation),
        "feedback": np.maximum(kinds, NORMAL).astype(np.int8),
        "break_follows": np.int8(breaks[0] if breaks else 0),
        "unstated": empty,
    }


def usual_codes(values: Floats) -> Booleans:
    """Mark values such as 999, where they are far larger than all the others."""
    sizes = np.abs(np.nan_to_num(values))
    usual = np.isin(sizes, _USUAL_CODES)
    marked: Booleans = usual & (sizes > 2 * sizes[~usual].max(initial=0))
    return marked


def _perturbations(
    table: pd.DataFrame, name: str, codes: Codes, place: str
) -> tuple[Floats, Integers]:
    """Return the perturbations, and the kinds of feedback that stand in their column as codes."""
    if not codes and pd.api.types.is_numeric_dtype(table[name]):
        return numbers(table, name, place), np.full(len(table), UNSAID)
    cells, keys = labels(table[name])
    meanings = [codes.get(key, FEEDBACK[CLAMP] if WORDS.get(key) == CLAMP else "") for key in keys]
    kinds = np.array([FEEDBACK.index(word) if word in FEEDBACK else UNSAID for word in meanings])
    stated = np.array([float(word) if is_number(word) else 0.0 for word in meanings])
    coded = np.array([bool(word) for word in meanings])[cells]
    try:
        rest = numbers(table[[name]].mask(coded[:, None]), name, place)
    except InputError as error:
        raise InputError(
            f"{error} If it is a code, say what it means: `codes='VALUE=clamp'`."
        ) from None
    return np.where(coded, stated[cells], rest), kinds[cells]


def _refuse_codes(
    perturbation: Floats, lines: pd.Index, name: str, codes: Codes, size: float
) -> None:
    """Stop at a value that is far too large to be a perturbation, such as 360 or 999."""
    sizes = np.abs(np.nan_to_num(perturbation))
    suspect = usual_codes(perturbation)
    suspect |= (sizes > _LARGEST_ANGLE) & ((sizes > 3 * size) | (sizes == 360))
    suspect &= ~np.isin(perturbation, [float(word) for word in codes.values() if is_number(word)])
    if suspect.any():
        value = as_text(float(perturbation[suspect.argmax()]))
        raise InputError(
            f"line {lines[suspect][0]} has {value} in {name!r}, which looks like a code and "
            f"not a perturbation. Say what it means: `codes='{value}=clamp'`, {value}=none, or "
            f"{value}=NUMBER for a perturbation of that size."
        )
