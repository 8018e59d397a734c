"""Checks of the options that the verbs share."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from motorlearn.core.errors import InputError, unknown

_END, _OPEN = r"\d{0,9}\.?\d{1,9}", 1e9


def choice(name: str, value: object, valid: Iterable[str]) -> str:
    """Return one of the valid words, however it was capitalised or joined."""
    word = str(value).strip().casefold().replace("_", "-").replace(" ", "-")
    if word not in valid:
        raise unknown(name, value, valid)
    return word


def check_flags(**flags: object) -> None:
    """Refuse anything but True, False or None."""
    for name, value in flags.items():
        if not (value is None or isinstance(value, bool | np.bool_)):
            raise InputError(f"{name} must be True or False, not {value!r:.60}.")


def check_count(name: str, value: object, low: int, high: int) -> None:
    """Refuse anything but a whole number within the limits."""
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(
            f"{name} must be a whole number from {low} to {high:,}, not {value!r:.60}."
        )


def names(value: object) -> list[str]:
    """Return the names in a list, or in text with commas."""
    if value is None:
        return []
    items = value if isinstance(value, list | tuple) else str(value).split(",")
    return [name for item in items if (name := str(item).strip())]


def check_distinct(models: list[str]) -> None:
    """Refuse two models of one name, whose scores could not be told apart."""
    if twice := [name for name in models if models.count(name) > 1]:
        raise InputError(f"Two models are called {twice[0]}. Give each once, with its own `name`.")


def values(option: str, given: object) -> dict[str, Any]:
    """Return the values in a mapping, or in text such as "rate=0.1,retention=0.9"."""
    if isinstance(given, Mapping):
        return dict(given)
    pairs = [entry.partition("=") for entry in names(given)]
    if not all(name and value for name, _, value in pairs):
        raise InputError(f"--{option} {given!s:.60}: write it as NAME=VALUE, with commas between.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def span(name: str, given: object) -> tuple[float, float]:
    """Read "FIRST:LAST", a pair or one number as a range with its ends. An end left out is open."""
    text = ":".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    both = f"{text}:{text}" if re.fullmatch(_END, text) else text
    if match := re.fullmatch(rf"\s*({_END})?\s*[:-]\s*({_END})?\s*", both):
        first, last = float(match[1] or 0), float(match[2] or _OPEN)
        if first <= last:
            return first, last
    raise InputError(f"{name} {text:.60}: write it as a rising range FIRST:LAST, such as 2:5.")


def trial_span(name: str, given: object) -> tuple[int, int]:
    """Read a range of trials, which are counted from 1."""
    first, last = span(name, given)
    bare = re.fullmatch(_END, str(given))  # "40" could as well mean the first forty.
    if first % 1 or last % 1 or bare or last < 1:
        raise InputError(f"{name} {given!s:.60}: write it as FIRST:LAST, such as 11:50.")
    return max(1, int(first)), int(last)
