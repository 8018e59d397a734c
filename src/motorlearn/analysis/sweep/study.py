"""A study as the user writes it: what to sweep, over which values, and what to keep."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import prod
from numbers import Real
from typing import Any

from pydantic import Field, field_validator

from motorlearn.analysis.sweep.grid import MAX_CELLS, WholeNumber, axis_values, with_dotted_names
from motorlearn.analysis.sweep.plan import Scoring, TrialRange, TrialSummary
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import OPEN_END, trial_span
from motorlearn.core.settings import Settings
from motorlearn.io.files import located

# Like the other limits of a sweep, these are meant to stop a slip of the pen, not a real study.
MAX_AXES = 8
MAX_RUNS = 100_000_000
MAX_DRAWS = 400
_FEWEST_DRAWS = 20
"""The least and the most of these many hold 90% of all draws, so fewer cannot give an interval."""

_NAMED_SUMMARIES: dict[str, TrialSummary] = {"mean": "mean", "last": "last", "curve": "curve"}


class Study(Settings):
    """The keys of a study. In Python, a file's name may be replaced by what the file holds.

    Attributes:
        model: A model, its name or its address, or a list of them. By default each fit's.
        grid: Names, each with a list or a range of values.
        runs: How many runs each cell has, for each draw if there are any.
        draws: How many of a fit's draws to run, if it has any. With 0 its estimates are run.
        seed: The seed of all noise, which every cell shares.
        set: Names, each with the value that it has in every cell.
        fit: One participant's fit, for the parameters that neither table names. Or a list,
            with one for each model.
        protocol: A protocol, its file, its built-in name or its settings.
        like: Data whose protocol is replayed, or a table of their `file` and reading options.
        measures: The names of those to keep, or a table that gives each its own `trials`.
        trials: What becomes of a run's trials: "mean", "last", "curve" or "FIRST:LAST".
    """

    model: Any = None
    grid: Mapping[str, object]
    runs: WholeNumber = Field(32, ge=1)
    draws: WholeNumber = Field(40, ge=0, le=MAX_DRAWS)
    seed: WholeNumber = Field(0, ge=0)
    set: Mapping[str, object] = {}
    fit: object = None
    protocol: Any = None
    like: object = None
    measures: object = None
    trials: object = "mean"

    @field_validator("grid", "set", "protocol", mode="before")
    @classmethod
    def _holds_no_key_of_the_study(cls, table: object) -> object:
        """Catch a key written at the end of the file, which TOML puts into the last table."""
        for key in ("runs", "draws", "seed", "measures", "like", "fit"):
            if isinstance(table, Mapping) and key in table:
                raise InputError(f"{key} is a key of the study. Move it above the first [table].")
        return table

    @field_validator("draws")
    @classmethod
    def _none_or_enough(cls, draws: int) -> int:
        if 0 < draws < _FEWEST_DRAWS:
            raise InputError(f"give at least {_FEWEST_DRAWS}, or 0 to run the estimates alone.")
        return draws

    @cached_property
    def swept_values(self) -> dict[str, Sequence[object]]:
        """The values of each name in the grid."""
        entries = with_dotted_names(self.grid, is_grid=True)
        if not 1 <= len(entries) <= MAX_AXES:
            raise InputError(f"grid needs 1 to {MAX_AXES} entries, such as NAME = [1, 2, 4].")
        values = {}
        for name, given in entries.items():
            with located(f"grid, {name}"):
                values[name] = axis_values(given)
        return values

    @property
    def fixed_values(self) -> dict[str, object]:
        """The values that hold in every cell."""
        return with_dotted_names(self.set, is_grid=False)

    @property
    def scoring(self) -> Scoring:
        """The chosen measures, each with what becomes of its trials."""
        trials = _trial_summary("trials", self.trials)
        if self.measures is None:
            return Scoring(measures=None, trials=trials)
        if isinstance(self.measures, Mapping) and self.measures:
            each_its_own = {
                name: _trial_summary(f"measures, {name}", given)
                for name, given in self.measures.items()
            }
            return Scoring(each_its_own)
        names = [self.measures] if isinstance(self.measures, str) else self.measures
        if not (isinstance(names, list | tuple) and {type(name) for name in names} == {str}):
            raise InputError('measures must be a list of names, or a table such as { x = "last" }.')
        return Scoring(dict.fromkeys(names, trials))

    def check_size(self) -> None:
        """Refuse a study with too many cells or runs, as far as its own keys show."""
        check_size(prod(len(values) for values in self.swept_values.values()), self.runs)


def check_size(cells: int, runs: int) -> None:
    """Refuse too many cells, or too many runs in all of them."""
    if cells > MAX_CELLS or cells * runs > MAX_RUNS:
        raise InputError(
            f"this study asks for {cells * runs:,} runs ({cells:,} cells of {runs:,}). The limits "
            f"are {MAX_RUNS:,} runs and {MAX_CELLS:,} cells. Use a coarser grid or fewer runs."
        )


def _trial_summary(place: str, given: object) -> TrialSummary:
    if isinstance(given, str) and given.isalpha():
        if given.casefold() not in _NAMED_SUMMARIES:
            raise unknown("choice", given, [*_NAMED_SUMMARIES, "FIRST:LAST"], place)
        return _NAMED_SUMMARIES[given.casefold()]
    if isinstance(given, Real):
        raise InputError(
            f'{place} says which trials to keep, as in "last" or "11:50". '
            "The number of trials belongs in the protocol."
        )
    first, last = trial_span(place, given)
    return TrialRange(first, None if last >= OPEN_END else last)
