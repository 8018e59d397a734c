"""The loop that reads numbers out of lists in text.

NumPy's and pandas' parsers take longer over a file's lists than pandas takes over the whole file.
This one knows only decimal numbers, and takes a fifth of their time. It is exact for up to 15
digits, and otherwise within a few units of the last place, as pandas' own is.
"""

import numpy as np

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.compiled import kernel

END_OF_CELL = "\0"

_END, _ZERO, _NINE, _POINT, _PLUS, _MINUS, _SMALL_E, _LARGE_E, _MISSING = b"\x0009.+-eE?"
_IS_SEPARATOR = np.isin(np.arange(256), list(b",;| \t\r\n[](){}'\""))
_LARGEST_POWER = 308
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_LARGEST_POWER + 1)])
_FULL = 10**17
"""Digits beyond this would overflow an integer, and are below a float's precision."""


def scan(text: bytes, values: Floats, counts: Integers) -> int:
    """Read the numbers of some cells, and return the position of the first fault, or -1.

    Args:
        text: The cells, each of which ends in `END_OF_CELL`. A "?" stands for NaN.
        values: It gains the numbers, and has room for one for every two bytes.
        counts: It gains how many each cell holds.
    """
    counts[:] = 0
    return int(_scan(np.frombuffer(text, np.uint8), values, counts))


@kernel
def _scan(text: np.ndarray, values: Floats, counts: Integers) -> np.int64:
    # No inner loop can run off the text, since its last byte is neither a digit nor a sign.
    at = np.uint64(0)
    one = np.uint64(1)
    found = 0
    cell = 0
    while at < len(text):
        if cell == len(counts):
            return np.int64(at)
        letter = text[at]
        if _IS_SEPARATOR[letter] or letter == _END:
            cell += letter == _END
            at += one
            continue
        if letter == _MISSING:
            value = np.nan
            at += one
        else:
            if letter in (_MINUS, _PLUS):
                at += one
            digits = 0
            whole = np.int64(0)
            power = np.int64(0)
            while _ZERO <= text[at] <= _NINE:
                if whole < _FULL:
                    whole = 10 * whole + (np.int64(text[at]) - _ZERO)
                else:
                    power += 1
                digits += 1
                at += one
            if text[at] == _POINT:
                at += one
                while _ZERO <= text[at] <= _NINE:
                    if whole < _FULL:
                        whole = 10 * whole + (np.int64(text[at]) - _ZERO)
                        power -= 1
                    digits += 1
                    at += one
            if digits and text[at] in (_SMALL_E, _LARGE_E):
                at += one
                sign = -1 if text[at] == _MINUS else 1
                if text[at] in (_MINUS, _PLUS):
                    at += one
                digits = 0
                exponent = np.int64(0)
                while _ZERO <= text[at] <= _NINE and exponent <= _LARGEST_POWER:
                    exponent = 10 * exponent + (np.int64(text[at]) - _ZERO)
                    digits += 1
                    at += one
                power += sign * exponent
            if not digits or power > _LARGEST_POWER:
                return np.int64(at)
            if power >= 0:
                value = whole * _POWERS_OF_TEN[power]
            else:
                value = whole / _POWERS_OF_TEN[-power] if power >= -_LARGEST_POWER else 0.0
            if letter == _MINUS:
                value = -value
        if not (_IS_SEPARATOR[text[at]] or text[at] == _END):
            return np.int64(at)
        values[found] = value
        found += 1
        counts[cell] += 1
    return np.int64(-1)
