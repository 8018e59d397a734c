"""A study's file: what to sweep, over which values, and what to keep."""

import json
from collections.abc import Mapping
from numbers import Real
from os import PathLike
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, StrictInt, field_validator

from motorlearn.analysis.sweep.plan import OWNERS, Scoring, Trials
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import OPEN_END, trial_span
from motorlearn.core.settings import Settings
from motorlearn.io.files import located

MAX_CELLS = 1_000_000
MAX_AXES = 8
_TRIALS: dict[str, Trials] = {"mean": "mean", "last": "last", "curve": "curve"}
_LONGEST_LABEL = 40

Whole = Annotated[StrictInt, BeforeValidator(lambda n: int(n) if isinstance(n, np.integer) else n)]


class Study(Settings):
    """The keys of a study. In Python, a file's name may be replaced by what the file holds."""

    model: Any
    grid: Mapping[str, Any]
    runs: Whole = Field(32, ge=1)
    seed: Whole = Field(0, ge=0)
    set: Mapping[str, Any] = {}
    fit: Any = None
    protocol: Any = None
    like: Any = None
    measures: Any = None
    trials: Any = "mean"

    @field_validator("grid", "set", "protocol", mode="before")
    @classmethod
    def _holds_no_key_of_the_study(cls, table: Any) -> Any:
        for key in ("runs", "seed", "measures", "like", "fit"):
            if isinstance(table, Mapping) and key in table:
                raise InputError(f"{key} is a key of the study. Move it above the first [table].")
        return table

    def axes(self) -> dict[str, list[Any]]:
        """Return the values of each name in the grid."""
        entries = _flat(self.grid, lists=True)
        if not 1 <= len(entries) <= MAX_AXES:
            raise InputError(f"grid needs 1 to {MAX_AXES} entries, such as eta = [1, 2, 4].")
        return {name: _values(f"grid, {name}", given) for name, given in entries.items()}

    def fixed(self) -> dict[str, Any]:
        """Return the values that hold in every cell."""
        return _flat(self.set, lists=False)

    def scoring(self) -> Scoring:
        """Return the chosen measures, each with what becomes of its trials."""
        trials, measures = _trials("trials", self.trials), self.measures
        if measures is None:
            return Scoring(None, trials)
        if isinstance(measures, Mapping) and measures:
            return Scoring({n: _trials(f"measures, {n}", how) for n, how in measures.items()})
        names = [measures] if isinstance(measures, str) else measures
        if not (isinstance(names, list | tuple) and {type(name) for name in names} == {str}):
            raise InputError('measures must be a list of names, or a table such as { x = "last" }.')
        return Scoring(dict.fromkeys(names, trials))


class _Range(Settings):
    first: Whole | float
    last: Whole | float
    step: Whole | float | None = None
    count: Whole | None = Field(None, ge=2, le=MAX_CELLS)
    scale: Literal["linear", "log"] = "linear"

    def values(self) -> list[Any]:
        if (self.step is None) == (self.count is None):
            raise InputError("give either step or count, as in { first = 1, last = 5, step = 1 }.")
        if max(abs(self.first), abs(self.last), abs(self.step or 0)) > 1e15:
            raise InputError("first, last and step must lie within 1e15 of zero.")
        if self.scale == "log" and (self.count is None or min(self.first, self.last) <= 0):
            raise InputError("a log scale needs a count, and ends above 0.")
        if self.count is not None:
            spaced = np.geomspace if self.scale == "log" else np.linspace
            points = spaced(self.first, self.last, self.count)
        else:
            steps = (self.last - self.first) / self.step if self.step else -1
            if not 0 <= steps < MAX_CELLS:
                raise InputError(f"step must lead from first to last in under {MAX_CELLS:,} steps.")
            points = self.first + (self.step or 0) * np.arange(int(steps + 1e-9) + 1.0)
        if self.scale == "linear":
            points[np.abs(points) < 1e-13 * np.abs(points).max()] = 0
        # Rounded, so that the third of 0.1, 0.2, ... can be looked up as 0.3.
        values = [float(f"{point:.12g}") for point in points]
        whole = isinstance(self.first, int) and all(value.is_integer() for value in values)
        return [int(value) for value in values] if whole else values


def labels(values: list[Any]) -> list[Any]:
    """Return coordinates for an axis: numbers as they are, anything else as short text."""
    if all(isinstance(v, Real) and not isinstance(v, bool) and abs(v) < 2**63 for v in values):  # type: ignore[operator]
        shown = values
    else:
        shown = [_text(value, position) for position, value in enumerate(values, 1)]
    index = pd.Index(shown)
    if index.has_duplicates:
        raise InputError(f"{index[index.duplicated()][0]} is listed twice. Give each value once.")
    return shown


def _text(value: Any, position: int) -> str:
    if isinstance(value, str | PathLike):
        return str(value)
    try:
        text = json.dumps(value)
    except (TypeError, ValueError):
        text = ""
    return text if 0 < len(text) <= _LONGEST_LABEL else f"entry {position}"


def _flat(table: Mapping[str, Any], lists: bool) -> dict[str, Any]:
    """Undo TOML's reading of `protocol.trials` or `blocks.2.trials` as tables inside tables.

    Where names take `lists`, a table is a range, unless it holds lists or ranges itself.
    """
    flat: dict[str, Any] = {}
    for key, value in table.items():
        inside = {str(k): v for k, v in value.items()} if isinstance(value, Mapping) else {}
        is_path = key in OWNERS or any(step.isdecimal() for step in (key, *inside))
        holds_axes = lists and all(isinstance(v, list | Mapping) for v in inside.values())
        if inside and (is_path or holds_axes):
            flat |= {f"{key}.{name}": inner for name, inner in _flat(inside, lists).items()}
        else:
            flat[key] = value
    return flat


def _values(place: str, given: Any) -> list[Any]:
    with located(place):
        if isinstance(given, Mapping):
            return _Range(**{str(key): value for key, value in given.items()}).values()
        if isinstance(given, np.ndarray | pd.Series | pd.Index):
            given = given.tolist()
        if not isinstance(given, list | tuple | range) or not given or given[MAX_CELLS:]:
            raise InputError(
                f"give a list of 1 to {MAX_CELLS:,} values, or a range such as "
                "{ first = 1, last = 5, step = 0.5 }. A single value belongs in [set]."
            )
        return list(given)


def _trials(place: str, given: Any) -> Trials:
    if isinstance(given, str) and given.isalpha():
        if given.casefold() not in _TRIALS:
            raise unknown("choice", given, [*_TRIALS, "FIRST:LAST"], place)
        return _TRIALS[given.casefold()]
    if isinstance(given, Real):
        raise InputError(
            f'{place} says which trials to keep, as in "last" or "11:50". '
            "The number of trials belongs in the protocol."
        )
    first, last = trial_span(place, given)
    return first, None if last >= OPEN_END else last
