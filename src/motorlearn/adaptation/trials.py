"""People's trials, in one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Data


@dataclass(frozen=True, eq=False, repr=False)
class Trials(Data):
    """What people did, trial by trial.

    Attributes:
        table: One row a trial, person by person: `participant` and `feedback` (categorical),
            `trial`, `perturbation`, `break_follows`, `response`, and the file's other columns.
            The perturbation has the sign of the response that cancels it.
        reading: What was taken for what.
        cautions: What looked wrong, and who was left out.
    """

    family: ClassVar[str] = "adaptation"
    table: pd.DataFrame
    reading: Mapping[str, str] = field(default_factory=dict)
    cautions: tuple[str, ...] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def stretches(self) -> Integers:
        """Each person's first row, and the row after their last."""
        codes = self.table["participant"].cat.codes.to_numpy()
        edges = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
        return np.column_stack([edges[:-1], edges[1:]])

    @cached_property
    def participants(self) -> list[str]:
        return list(self.table["participant"].iloc[self.stretches[:, 0]])

    @cached_property
    def person(self) -> Integers:
        """Each row's position in `participants`."""
        return np.repeat(np.arange(len(self.stretches)), np.diff(self.stretches).ravel())

    @cached_property
    def response(self) -> Floats:
        return self.table["response"].to_numpy(float)

    @cached_property
    def scale(self) -> float:
        """The size of a large but ordinary response."""
        sizes = np.abs(self.response[np.isfinite(self.response)])
        return float(np.quantile(sizes, 0.9) or sizes.max())

    @cached_property
    def mirror(self) -> Floats:
        """For each row, -1 if the person's first perturbation opposes most people's, else 1."""
        signs = np.sign(self.table["perturbation"].to_numpy())
        firsts = np.array([own[(own != 0).argmax()] for own in self.each(signs)])
        return np.where(firsts == (-1 if firsts.sum() >= 0 else 1), -1.0, 1.0)[self.person]

    @property
    def protocol(self) -> TrialProtocol:
        first, end = self.stretches[0]
        return TrialProtocol.of(self.table.iloc[first:end])

    def each(self, values: np.ndarray) -> list[np.ndarray]:
        """Split a column by person."""
        return np.split(values, self.stretches[1:, 0])

    def total(self, values: np.ndarray) -> Floats:
        """Sum a column by person, skipping NaN."""
        totals: Floats = np.add.reduceat(np.nan_to_num(values * 1.0), self.stretches[:, 0])
        return totals

    def __repr__(self) -> str:
        return f"Trials({len(self.participants):,} participants, {len(self.table):,} trials)"


def as_text(label: Any) -> str:
    """Return a participant's or a group's label as text; 101.0 is 101."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def column_named(table: pd.DataFrame, name: Any, place: str) -> str:
    """Return the column of this name, in any letter case and with spaces for underscores."""
    names = [str(column) for column in table.columns]
    if str(name) in names:
        return str(name)
    plain = {column.casefold().replace(" ", "_"): column for column in names}
    if (key := str(name).strip().casefold().replace(" ", "_")) not in plain:
        raise unknown("column", name, names, place)
    return plain[key]


def as_matrix(table: pd.DataFrame, names: Sequence[str], spare: int = 0) -> Floats:
    """Return the columns that a model reads as numbers, with room for `spare` more."""
    matrix = np.empty((len(table), len(names) + spare))
    for index, name in enumerate(names):
        column = table[column_named(table, name, "The model reads the data or the protocol")]
        if name == "feedback":
            column = column.cat.codes
        matrix[:, index] = pd.to_numeric(column, errors="coerce")
        if (wrong := ~np.isfinite(matrix[:, index])).any():
            raise InputError(
                f"The model reads the column {name!r}, which must hold a number on every trial, "
                f"but holds {column.iloc[wrong.argmax()]!s:.40} on trial "
                f"{table['trial'].iloc[wrong.argmax()]}."
            )
    return matrix
