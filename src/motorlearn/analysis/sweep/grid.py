"""The tables of a study: dotted names, lists and ranges of values, and labels for those values."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, StrictInt

from motorlearn.analysis.sweep.plan import OWNERS
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.settings import Settings

MAX_CELLS = 1_000_000

_LONGEST_LABEL = 40
_LARGEST_NUMERIC_LABEL = 2**63
"""A larger whole number would not fit the 64 bits of an array."""

# A range's points carry rounding errors of some 1e-16 of its size. These are taken off, so that the
# third of 0.1, 0.2, ... can be looked up as 0.3, and a range through zero holds exactly 0.
_DIGITS_KEPT = 12
_AS_GOOD_AS_ZERO = 1e-13
_AS_GOOD_AS_A_WHOLE_STEP = 1e-9


def _plain_integer(value: object) -> object:
    return int(value) if isinstance(value, np.integer) else value


WholeNumber = Annotated[StrictInt, BeforeValidator(_plain_integer)]
"""An integer of Python's or NumPy's, but not 2.0, "2" or True."""


def with_dotted_names(table: Mapping[str, object], *, is_grid: bool) -> dict[str, object]:
    """Undo TOML's reading of a name such as `protocol.SETTING.2.PART` as tables inside tables.

    A table can also be one value, or in the grid a range. It is taken for part of a name only if it
    is an owner's, if an entry's number is involved, or if it holds only axes of the grid.
    """
    flat: dict[str, object] = {}
    for key, value in table.items():
        inside = {}
        if isinstance(value, Mapping):
            inside = {str(name): inner for name, inner in value.items()}
        is_path = key in OWNERS or any(step.isdecimal() for step in (key, *inside))
        holds_axes = is_grid and all(isinstance(inner, list | Mapping) for inner in inside.values())
        if inside and (is_path or holds_axes):
            for name, inner in with_dotted_names(inside, is_grid=is_grid).items():
                flat[f"{key}.{name}"] = inner
        else:
            flat[key] = value
    return flat


def axis_values(given: object) -> Sequence[object]:
    """Return the values of one entry of the grid, which is a list, an array or a range's table."""
    if isinstance(given, Mapping) and "cycles" in given:  # The protocol will spell these out.
        return [given]
    if isinstance(given, Mapping):
        return _Range(**{str(key): value for key, value in given.items()}).values()
    if isinstance(given, np.ndarray | pd.Series | pd.Index):
        given = given.tolist()
    # By a slice, because `len` overflows on an enormous `range`.
    if not isinstance(given, list | tuple | range) or not given or given[MAX_CELLS:]:
        raise InputError(
            f"give a list of 1 to {MAX_CELLS:,} values, or a range such as "
            "{ first = 1, last = 5, step = 0.5 }. A single value belongs in [set]."
        )
    return list(given)


def axis_labels(values: Sequence[object]) -> Sequence[object]:
    """Return coordinates for an axis: numbers as they are, and anything else as short text."""
    labels = values
    if not all(map(_is_number, values)):
        labels = [_text_label(value, position) for position, value in enumerate(values, 1)]
    index = pd.Index(list(labels))
    if index.has_duplicates:
        raise InputError(f"{index[index.duplicated()][0]} is listed twice. Give each value once.")
    return _without_folders(labels)


class _Range(Settings):
    """Evenly spaced values from `first` to `last`, given by either their step or their count."""

    first: WholeNumber | float
    last: WholeNumber | float
    step: WholeNumber | float | None = None
    count: WholeNumber | None = Field(None, ge=2, le=MAX_CELLS)
    scale: Literal["linear", "log"] = "linear"

    def values(self) -> list[int] | list[float]:
        """Return the values: as integers if `first` is one, and all of them are whole."""
        self._check()
        points = self._points()
        if self.scale == "linear":
            points[np.abs(points) < _AS_GOOD_AS_ZERO * np.abs(points).max()] = 0
        values = [float(f"{point:.{_DIGITS_KEPT}g}") for point in points]
        if isinstance(self.first, int) and all(value.is_integer() for value in values):
            return [int(value) for value in values]
        return values

    def _check(self) -> None:
        if (self.step is None) == (self.count is None):
            raise InputError("give either step or count, as in { first = 1, last = 5, step = 1 }.")
        if max(abs(self.first), abs(self.last), abs(self.step or 0)) > 1e15:
            raise InputError("first, last and step must lie within 1e15 of zero.")
        if self.scale == "log" and (self.count is None or min(self.first, self.last) <= 0):
            raise InputError("a log scale needs a count, and ends above 0.")

    def _points(self) -> Floats:
        if self.count is not None:
            spaced = np.geomspace if self.scale == "log" else np.linspace
            return spaced(self.first, self.last, self.count)
        if self.step and 0 <= (steps := (self.last - self.first) / self.step) < MAX_CELLS:
            whole_steps = int(steps + _AS_GOOD_AS_A_WHOLE_STEP)
            return self.first + self.step * np.arange(whole_steps + 1, dtype=float)
        raise InputError(f"step must lead from first to last in under {MAX_CELLS:,} steps.")


def _is_number(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return bool(abs(value) < _LARGEST_NUMERIC_LABEL)  # type: ignore[operator]


def _text_label(value: object, position: int) -> str:
    """Spell a value as the study might, or name its place in the list if that would be long."""
    if isinstance(value, str | PathLike):
        return str(value)
    by_position = f"entry {position}"
    try:
        text = json.dumps(value)
    except (TypeError, ValueError):
        return by_position
    names_a_folder = any(map(_is_absolute, text.split('"')))
    return by_position if len(text) > _LONGEST_LABEL or names_a_folder else text


def _without_folders(labels: Sequence[object]) -> Sequence[object]:
    """Cut absolute paths, which can name people, to their files' names, numbered if they repeat."""
    if not any(map(_is_absolute, labels)):
        return labels
    names = [Path(str(label)).name if _is_absolute(label) else label for label in labels]
    counts = Counter(names)
    return [f"{name} ({n})" if counts[name] > 1 else name for n, name in enumerate(names, 1)]


def _is_absolute(label: object) -> bool:
    return isinstance(label, str) and bool(Path(label).anchor)
