"""Numbers and lists inside sentences."""

from collections.abc import Sequence
from typing import Any


def counted(count: int, noun: str) -> str:
    """Return a count with its noun."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[Any], most: int = 8) -> str:
    """Join names for a sentence, and count those that do not fit."""
    shown = [str(name) for name in names[:most]]
    shown += [f"{len(names) - most:,} more"] if len(names) > most else []
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
