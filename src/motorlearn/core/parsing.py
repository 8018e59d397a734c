"""Reading the values of options, which come as Python objects or as text from the shell.

Each function takes a `label` for its message. For an option that is its keyword in backticks, which
the command line turns into the flag (see `InputError`).
"""

import math
import re
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any, TypeGuard

from motorlearn.core.errors import InputError, unknown

OPEN_END = 10**9
"""Stands for the end of a range that was left out, as in "11:"."""

_NUMBER = r"\d{0,9}\.?\d{1,9}"
_RANGE = re.compile(rf"\s*({_NUMBER})?\s*[:-]\s*({_NUMBER})?\s*")


def choice(label: str, given: object, valid: Collection[str]) -> str:
    """Return one of the valid words, however it was capitalised or joined."""
    word = str(given).strip().casefold().replace("_", "-").replace(" ", "-")
    if word not in valid:
        raise unknown(label, given, valid)
    return word


def check_flag(label: str, given: object) -> None:
    """Refuse anything but True or False."""
    import numpy as np  # Not at the top, since `--help` imports this module.

    if not isinstance(given, bool | np.bool_):
        raise InputError(f"{label} must be True or False, not {given!r:.60}.")


def check_count(label: str, given: object, low: float, high: float) -> None:
    """Refuse anything but a whole number from `low` to `high`, which may be infinite."""
    if not isinstance(given, Integral) or not low <= int(given) <= high:
        raise InputError(f"{label} must be a whole number {_from(low, high)}, not {given!r:.60}.")


def check_number(label: str, given: object, low: float, high: float) -> None:
    """Refuse anything but a number from `low` to `high`."""
    if not isinstance(given, Real) or not low <= given <= high:  # type: ignore[operator]
        raise InputError(f"{label} must be a number {_from(low, high)}, not {given!r:.60}.")


def names(given: object) -> list[str]:
    """Return the names in a collection, or in text with commas. None holds no names."""
    if given is None:
        return []
    items = given if _is_several(given) else str(given).split(",")
    trimmed = (str(item).strip() for item in items)
    return [name for name in trimmed if name]


def values(label: str, given: object) -> dict[str, Any]:
    """Return the values in a mapping, or in text such as "rate=0.1,retention=0.9"."""
    if isinstance(given, Mapping):
        return dict(given)
    pairs = [entry.partition("=") for entry in names(given)]
    if not all(name and value for name, _, value in pairs):
        raise InputError(f"{label} {given!s:.60}: write it as NAME=VALUE, with commas between.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def span(label: str, given: object) -> tuple[float, float]:
    """Return the ends of a range given as "FIRST:LAST", as a pair or as one number.

    A first end that is left out is 0, and a last one is `OPEN_END`.
    """
    text = ":".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    is_one_number = re.fullmatch(_NUMBER, text)
    if match := _RANGE.fullmatch(f"{text}:{text}" if is_one_number else text):
        first = float(match[1] or 0)
        last = float(match[2] or OPEN_END)
        if first <= last:
            return first, last
    raise InputError(f"{label} {text:.60}: write it as a rising range FIRST:LAST, such as 2:5.")


def trial_span(label: str, given: object) -> tuple[int, int]:
    """Return the first and last of a range of trials, which are counted from 1."""
    first, last = span(label, given)
    is_one_number = re.fullmatch(_NUMBER, str(given))  # "40" could as well mean the first forty.
    if first % 1 or last % 1 or is_one_number or last < 1:
        raise InputError(f"{label} {given!s:.60}: write it as FIRST:LAST, such as 11:50.")
    return max(1, int(first)), int(last)


def _is_several(given: object) -> TypeGuard[Collection[object]]:
    return isinstance(given, Collection) and not isinstance(given, str)


def _from(low: float, high: float) -> str:
    return f"from {low:,.12g} to {high:,.12g}" if math.isfinite(high) else f"of at least {low:,}"
