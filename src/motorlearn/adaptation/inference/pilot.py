"""What a pilot says of the people in a planned experiment: who is typical, and how they differ.

Power depends on the spread between people as much as on the effect, and a small pilot gives that
spread only roughly. So each synthetic experiment draws its own, from the pilot's interval.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from motorlearn.adaptation.likelihood.coordinates import Axis
from motorlearn.analysis.estimates import FIXED, noted
from motorlearn.core import parsing
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.intervals import DEFAULT_LEVEL, tails
from motorlearn.core.parameters import Parameter, Values, find
from motorlearn.core.result import Result
from motorlearn.io.files import FilePath
from motorlearn.io.results import load


class Spread(NamedTuple):
    """Standard deviations between people, in logits, with the ends of their intervals."""

    median: Floats
    lower: Floats
    upper: Floats
    level: float = DEFAULT_LEVEL

    def draw(self, random: np.random.Generator) -> Floats:
        """Draw them with these quantiles, from a log-normal distribution on either side."""
        shares = random.standard_normal(self.median.shape) / ndtri(tails(self.level)[1])
        ends = np.where(shares < 0, self.lower, self.upper)
        ratios = np.divide(ends, self.median, out=np.ones_like(ends), where=self.median > 0)
        spreads: Floats = self.median * ratios ** np.abs(shares)
        return spreads


@dataclass(frozen=True, eq=False)
class Pilot:
    """What the option `typical` gives.

    Attributes:
        typical: The typical person's values. Of a fit, they are the first group's or condition's.
        fixed: The parameters that the fit held at one value for everyone.
        population: The fit's population.csv, if it was pooled.
        level: The level of the intervals in that.
        has_covariates: Whether its spreads are only what numeric covariates left unexplained.
    """

    typical: Mapping[str, float]
    fixed: frozenset[str] = frozenset()
    population: pd.DataFrame = field(default_factory=pd.DataFrame)
    level: float = DEFAULT_LEVEL
    has_covariates: bool = False

    @classmethod
    def of(cls, given: FilePath | Values | None, declared: Sequence[Parameter]) -> "Pilot":
        """Read values, a fit, its saved folder or its table of parameters."""
        if isinstance(given, PathLike) or (isinstance(given, str) and _names_a_folder(given)):
            given = load(given)
        if not isinstance(given, Result | pd.DataFrame):
            return cls(_checked(parsing.values("`typical`", given), declared))

        tables = given.tables if isinstance(given, Result) else {"parameters": given}
        rows = tables.get("parameters", pd.DataFrame())
        if not {"parameter", "estimate"} <= set(rows.columns):
            raise InputError(
                "`typical` holds no estimates. Give the result of a fit, or its parameters."
            )
        if "level" in rows:
            rows = rows[rows["level"] != "difference"]
        firsts = rows.groupby("parameter")["estimate"].first()
        typical = _checked({str(name): value for name, value in firsts.items()}, declared)
        if not (isinstance(given, Result) and len(tables.get("population", ()))):
            return cls(typical)
        fixed = frozenset(rows.loc[noted(rows, FIXED), "parameter"])
        return cls(
            typical, fixed, tables["population"], given.interval_level, "covariates" in tables
        )

    @property
    def has_spreads(self) -> bool:
        """Whether it says how much people differ."""
        return not self.population.empty

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Each parameter's range, on which the meaning of its logit depends."""
        return {
            row["parameter"]: (row["range_low"], row["range_high"])
            for _, row in self.population.iterrows()
        }

    def spread(self, group: int, axis: Axis) -> tuple[float, float, float] | None:
        """Return the median and the ends for one axis of a planned group, if the pilot has them.

        Planned groups take the pilot's in order, and any further one takes its last.
        """
        name = axis.parameter.name
        if name in self.fixed and not axis.condition:
            return (0, 0, 0)
        if not self.has_spreads:
            return None
        groups = self.population["group"].unique()
        rows = self.population[self.population["group"] == groups[min(group, len(groups) - 1)]]
        is_change = rows["change"] != ""
        rows = rows[(rows["parameter"] == name) & (is_change == bool(axis.condition))]
        return tuple(rows[["spread", "lower", "upper"]].iloc[0]) if len(rows) else None


def _names_a_folder(text: str) -> bool:
    return bool(text) and ("=" not in text or Path(text).is_dir())


def _checked(values: Mapping[str, object], declared: Sequence[Parameter]) -> dict[str, float]:
    return {name: find(declared, name).check([value]).item() for name, value in values.items()}
