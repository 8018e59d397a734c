"""A lab's way of writing perturbations and feedback, turned into ours."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.reading.codes import ABOVE, Codes, is_placeholder, read_flags
from motorlearn.adaptation.reading.feedback import (
    CLAMP,
    KIND_OF_LABEL,
    NONE,
    NORMAL,
    UNSAID,
    channel_trials,
    feedback_kinds,
)
from motorlearn.adaptation.reading.notes import UNSTATED, Notes
from motorlearn.adaptation.reading.roles import Roles
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.cells import LARGEST_NUMBER, LOST, is_number
from motorlearn.io.columns import as_text
from motorlearn.io.labels import EMPTY, labels_of
from motorlearn.io.tables import numbers

_LARGEST_ROTATION = 180
_FULL_TURN = 360
"""A rotation that would change nothing, which labs therefore use as a code for a clamp."""
_CODE_RATIO = 3
"""A perturbation beyond 180 is no code if it is within this many times the median response.

The unit is then not degrees, but perhaps pixels. The factor is a judgement.
"""
_LEAST_EMPTY_SHARE = 0.1
"""Beyond this share of trials, empty clamped errors mean "no clamp" and are no slips.

The share is a judgement.
"""
_MOST_ALONE = 0.75
"""Perturbations stand alone if an empty cell follows more than this share of them. A judgement."""


def decode_schedule(
    table: pd.DataFrame, roles: Roles, codes: Codes, responses: Floats, place: str, notes: Notes
) -> dict[str, np.ndarray]:
    """Read each trial's perturbation and feedback from whichever columns a lab spread them over.

    Args:
        table: A source's table.
        roles: What its columns are.
        codes: What its codes mean.
        responses: All its responses. Their size tells a large perturbation from a code.
        place: What messages call it.
        notes: They gain each convention that is applied.

    Returns:
        The columns perturbation, feedback (as a position in `FEEDBACK`), break_follows and
        `UNSTATED`.
    """
    column = _perturbation_column(table, roles)
    kinds = feedback_kinds(table, roles, codes)
    codes = _without_feedback_codes(codes, table, roles)
    if codes.get(EMPTY) == ABOVE:
        table = _filled_down(table, column)
        codes = {label: word for label, word in codes.items() if label != EMPTY}
    perturbation, coded_kinds = _read_perturbations(table, column, codes, place)
    kinds = np.where((coded_kinds != UNSAID) & (kinds != NONE), coded_kinds, kinds)

    is_channel = channel_trials(table, roles)
    if roles["perturbation"] and perturbation[is_channel].any():
        perturbation = np.where(is_channel, 0.0, perturbation)
        notes.reading["channel trials"] = "an error of 0, whatever the perturbation"

    for name in roles["clamp_value"]:
        errors = numbers(table, name, place)
        if not roles["clamp"] and CLAMP not in kinds:
            kinds[_clamps_marked_by(errors, perturbation, kinds)] = CLAMP
        perturbation = np.where((kinds == CLAMP) & np.isfinite(errors), errors, perturbation)

    _check_none_lost(table.loc[_may_be_normal(kinds), column])
    is_unstated = np.isnan(perturbation) & _may_be_normal(kinds)
    if is_unstated.any() and roles["perturbation"]:
        _check_empty_means_clamp(table, roles, perturbation, kinds, is_unstated)
        kinds[is_unstated] = CLAMP
        notes.reading["empty perturbation"] = (
            "a zero-error clamp, since the column also holds zeros"
        )

    _check_no_codes_remain(table, column, perturbation, codes, responses)
    return {
        "perturbation": np.where(np.abs(perturbation) > 1 / LARGEST_NUMBER, perturbation, 0.0),
        "feedback": np.where(kinds == UNSAID, NORMAL, kinds).astype(np.int8),
        "break_follows": _breaks(table, roles),
        UNSTATED: is_unstated,
    }


def _perturbation_column(table: pd.DataFrame, roles: Roles) -> str:
    """Return the perturbation's column. A study of clamps alone may have only their errors."""
    columns = roles["perturbation"] or roles["clamp_value"]
    if not columns:
        raise InputError(
            "no column holds the perturbation. Name it with `perturbation`, or give the "
            "schedule with `schedule='FILE.toml'`. The columns are "
            f"{listed([repr(name) for name in table if name != 'file'], 30)}."
        )
    return columns[0]


def _without_feedback_codes(codes: Codes, table: pd.DataFrame, roles: Roles) -> Codes:
    """Drop the codes that explain the feedback column: with 0=none, a rotation of 0 is still 0."""
    for name in roles["feedback"]:
        _, labels = labels_of(table[name])
        own = set(labels) - {EMPTY}
        codes = {
            label: word for label, word in codes.items() if label not in own or is_number(word)
        }
    return codes


def _filled_down(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Give each empty cell of a column the value above it."""
    if pd.isna(table[name].iloc[0]):
        raise InputError(
            f"line {table.index[0]} has an empty {name!r} with no value above it, so "
            "`codes='empty=above'` cannot fill it. Write in each person's first perturbation."
        )
    return table.assign(**{name: table[name].ffill()})


def _read_perturbations(
    table: pd.DataFrame, name: str, codes: Codes, place: str
) -> tuple[Floats, Integers]:
    """Return the perturbations, and the kinds of feedback that stand in their column as codes."""
    if not codes and pd.api.types.is_numeric_dtype(table[name]):
        return numbers(table, name, place), np.full(len(table), UNSAID)
    positions, labels = labels_of(table[name])
    # A word for a clamp needs no code. "None" does, since it may mean no rotation or no feedback.
    meaning_of = {label: "clamp" for label, kind in KIND_OF_LABEL.items() if kind == CLAMP} | codes
    meanings = [meaning_of.get(label, "") for label in labels]
    kinds = np.array([FEEDBACK.index(word) if word in FEEDBACK else UNSAID for word in meanings])
    sizes = np.array([float(word) if is_number(word) else 0.0 for word in meanings])
    is_coded = np.array([bool(word) for word in meanings])[positions]
    try:
        uncoded = numbers(table[[name]].mask(is_coded[:, None]), name, place)
    except InputError as error:
        raise InputError(
            f"{error} If it is a code, say what it means: `codes='VALUE=clamp'`."
        ) from None
    return np.where(is_coded, sizes[positions], uncoded), kinds[positions]


def _may_be_normal(kinds: Integers) -> Booleans:
    open_or_normal: Booleans = (kinds == UNSAID) | (kinds == NORMAL)
    return open_or_normal


def _clamps_marked_by(errors: Floats, perturbation: Floats, kinds: Integers) -> Booleans:
    """Mark the clamps of a table that has a column of clamped errors, but no flags.

    Some labs fill that column with 0 outside clamps, and others leave it empty. Only for the second
    kind, or where the perturbation is empty, is a 0 a zero-error clamp.
    """
    is_seen = _may_be_normal(kinds)
    leaves_empty = np.mean(np.isnan(errors) & is_seen) > _LEAST_EMPTY_SHARE
    zero_is_clamp = np.isnan(perturbation) | leaves_empty
    is_clamp: Booleans = is_seen & np.isfinite(errors) & ((errors != 0) | zero_is_clamp)
    return is_clamp


def _check_none_lost(perturbations: pd.Series) -> None:
    """Stop at a failed formula, which must not take the meaning of an empty cell."""
    lost = perturbations[perturbations.isin(LOST)]
    if len(lost):
        raise InputError(
            f"line {lost.index[0]} has {lost.iloc[0]!r} in {lost.name!r}. Correct it or, if such "
            "cells stand for zero-error clamps, use `codes='empty=clamp'`."
        )


def _check_empty_means_clamp(
    table: pd.DataFrame, roles: Roles, perturbation: Floats, kinds: Integers, is_empty: Booleans
) -> None:
    """Stop unless an empty perturbation can only be a zero-error clamp.

    That is so where "no perturbation" is written as 0, and no other column marks the clamps or
    calls these trials normal. It is not so under values that each stand alone, as where only a
    block's first trial has one.
    """
    [name] = roles["perturbation"]
    writes_zeros = (perturbation == 0).any()
    stand_alone = is_empty[1:][~is_empty[:-1]].sum() > _MOST_ALONE * (~is_empty).sum()
    if not writes_zeros or stand_alone or roles["clamp"] or (kinds[is_empty] == NORMAL).any():
        raise InputError(
            f"line {table.index[is_empty][0]} has an empty {name!r}, which could mean no "
            "perturbation, a zero-error clamp, or the same as the cell above. Say which: "
            "`codes='empty=0'`, `codes='empty=clamp'` or `codes='empty=above'`."
        )


def _check_no_codes_remain(
    table: pd.DataFrame, name: str, perturbation: Floats, codes: Codes, responses: Floats
) -> None:
    """Stop at a value that is far too large to be a perturbation, such as 360 or 999."""
    sizes = np.abs(np.nan_to_num(perturbation))
    is_code = is_placeholder(perturbation) | (sizes == _FULL_TURN)
    is_code |= (sizes > _LARGEST_ROTATION) & (sizes > _CODE_RATIO * _median_size(responses))
    is_code &= ~np.isin(perturbation, [float(word) for word in codes.values() if is_number(word)])
    if is_code.any():
        value = as_text(float(perturbation[is_code.argmax()]))
        raise InputError(
            f"line {table.index[is_code][0]} has {value} in {name!r}, which looks like a code and "
            f"not a perturbation. Say what it means: `codes='{value}=clamp'`, {value}=none, or "
            f"{value}=NUMBER for a perturbation of that size."
        )


def _median_size(responses: Floats) -> float:
    sizes = np.abs(responses[np.isfinite(responses)])
    return float(np.median(sizes)) if len(sizes) else 0.0


def _breaks(table: pd.DataFrame, roles: Roles) -> Integers:
    if not roles["breaks"]:
        return np.zeros(len(table), dtype=np.int8)
    [name] = roles["breaks"]
    try:
        return read_flags(table, name, "breaks").astype(np.int8)
    except InputError as error:
        raise InputError(
            f"{error} If it holds the length of each rest, name it with `gap_after` or "
            "`gap_before`, in place of `breaks`."
        ) from None
