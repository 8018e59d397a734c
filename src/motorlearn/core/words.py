"""Numbers and lists inside sentences."""

from collections.abc import Sequence

_MOST_NAMED_PEOPLE = 3


def counted(count: int, noun: str) -> str:
    """Return a count with its noun: "1 trial" or "1,200 trials"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = 8) -> str:
    """Join names as "a, b and c". Those beyond the first `most` are only counted."""
    shown = [str(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def who(participants: Sequence[str]) -> str:
    """Name a few participants, or count many."""
    if len(participants) <= _MOST_NAMED_PEOPLE:
        return listed(participants)
    return counted(len(participants), "participant")


def capitalised(text: str) -> str:
    """Return text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]
