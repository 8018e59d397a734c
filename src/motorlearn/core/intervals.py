"""The level of intervals. Nothing numerical is imported here."""

DEFAULT_LEVEL = 0.9
"""The probability that an interval is meant to hold, unless the option `level` gives another."""


def tails(level: float) -> tuple[float, float]:
    """Return the quantiles that end a central interval: 0.05 and 0.95 for a level of 0.9."""
    outside = round((1 - level) / 2, 12)  # In floating point, 1 - 0.9 is not 0.1.
    return outside, 1 - outside


def percent(level: float) -> str:
    """Return a level as a sentence gives it: "90%" or "97.5%"."""
    return f"{100 * level:.6g}%"
