"""Ranges as users write them."""

from typing import Any

from motorlearn.core.errors import InputError


def span(name: str, given: Any) -> tuple[float, float]:
    """Read "FIRST:LAST", a pair or a single number as a range that includes both ends."""
    try:
        parts: Any = given.split(":") if isinstance(given, str) else given
        ends = [float(part) for part in (parts if hasattr(parts, "__len__") else [parts])]
    except (TypeError, ValueError, OverflowError):
        ends = []
    if len(ends) not in (1, 2) or not 0 <= ends[0] <= ends[-1] < 1e12:
        raise InputError(f"{name} must be a rising range such as 1:6, not {given!r:.60}.")
    return ends[0], ends[-1]
