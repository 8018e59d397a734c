"""People's trials, in one table."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.adaptation.standalone import columns_read, reports_of
from motorlearn.adaptation.suitability import suited_models
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data, Model
from motorlearn.core.questions import Question
from motorlearn.core.words import counted
from motorlearn.io.columns import column_named
from motorlearn.io.tables import numbers

LEFT_OUT = "Left out, with"
"""What begins each caution that names people whom reading left out. Methods repeat those."""
_FEWEST_VISITS = 3
"""Targets that are visited less often than this, on average, were drawn at random."""
_LARGE_RESPONSE = 0.9
"""The quantile of responses' sizes that counts as large: near the top, but below wild trials."""


@dataclass(frozen=True, eq=False, repr=False)
class Trials(Data):
    """What people did, trial by trial.

    Attributes:
        table: One row a trial, person by person: `participant` and `feedback` (categorical),
            `trial`, `perturbation`, `break_follows`, `response`, and the file's other columns.
            The perturbation has the sign of the response that cancels it.
        reading: What was taken for what.
        cautions: What looked wrong, and who was left out.
        inputs: The SHA-256 of each file that was read, by file name.
        doubts: What the files left open, of which `questions` returns those that matter to a fit.
        response_name: What the file calls the response.
        unit: The response's unit, or "" if nothing says.
    """

    family: ClassVar[str] = "adaptation"
    table: pd.DataFrame
    reading: Mapping[str, str] = field(default_factory=dict)
    cautions: tuple[str, ...] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)
    doubts: tuple[Question, ...] = ()
    response_name: str = "response"
    unit: str = ""

    @cached_property
    def stretches(self) -> Integers:
        """Each person's first row, and the row after their last, as (person, 2)."""
        codes = self.table["participant"].cat.codes.to_numpy()
        edges = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
        return np.column_stack([edges[:-1], edges[1:]])

    @cached_property
    def participants(self) -> list[str]:
        """People's names, in the order of the table."""
        return list(self.table["participant"].iloc[self.stretches[:, 0]])

    @cached_property
    def person(self) -> Integers:
        """Each row's position in `participants`."""
        return np.repeat(np.arange(len(self.stretches)), np.diff(self.stretches).ravel())

    @cached_property
    def response(self) -> Floats:
        """Each row's response, in the data's unit; NaN where it is missing."""
        return self.table["response"].to_numpy(float)

    def outputs(self, reports: Sequence[str]) -> Floats:
        """Return the responses and then some reports, as (row, output), with NaN where missing."""
        columns = [self.response]
        for name in reports:
            column = column_named(self.table, name, "The model predicts a column of the data")
            columns.append(numbers(self.table, column, "The model's report"))
        return np.column_stack(columns)

    @cached_property
    def scale(self) -> float:
        """The size of a large but ordinary response."""
        sizes = np.abs(self.response[np.isfinite(self.response)])
        return float(np.quantile(sizes, _LARGE_RESPONSE) or sizes.max())

    @cached_property
    def largest_felt(self) -> float:
        """The size of the largest perturbation on a normal trial, or 0 if there is none."""
        sizes = self.table["perturbation"].abs()
        return float(sizes.where(self.table["feedback"] == "normal", 0).max())

    @cached_property
    def mirror(self) -> Floats:
        """For each row, -1 if the person's first perturbation opposes most people's, else 1."""
        signs = np.sign(self.table["perturbation"].to_numpy())
        first_signs = np.array([own[(own != 0).argmax()] for own in self.each(signs)])
        usual_sign = 1 if first_signs.sum() >= 0 else -1
        return np.where(first_signs == -usual_sign, -1.0, 1.0)[self.person]

    @cached_property
    def target(self) -> Integers:
        """A number for each row's target, or 0 throughout if there is no fixed set of them."""
        if "target" in self.table:
            target, _ = pd.factorize(self.table["target"], use_na_sentinel=False)
            distinct = pd.Series(target).groupby(self.person).nunique().sum()
            if len(target) >= _FEWEST_VISITS * distinct:
                return target
        return np.zeros(len(self.table), dtype=np.int64)

    @cached_property
    def is_trained(self) -> Booleans:
        """Whether each row's person met a perturbation at its target, or met none at all."""
        if not self.target.any():
            return np.ones(len(self.table), dtype=bool)
        is_perturbed = (self.table["perturbation"] != 0) & (self.table["feedback"] != "none")
        at_target = is_perturbed.groupby([self.person, self.target]).transform("any")
        return np.asarray(at_target | ~is_perturbed.groupby(self.person).transform("any"))

    @property
    def protocol(self) -> TrialProtocol:
        """The first person's schedule, as `simulate` takes it."""
        first, end = self.stretches[0]
        return TrialProtocol.of(self.table.iloc[first:end])

    def questions(
        self, models: Iterable[Model] = (), columns: Iterable[str] = ()
    ) -> list[Question]:
        """Return what is still open. A column that the analysis uses raises no question."""
        if not any(doubt.column for doubt in self.doubts):
            return list(self.doubts)
        of_models = [
            name
            for model in models
            for read in (columns_read, reports_of)
            for name in read(model, self.table)
        ]
        used = set()
        for name in (*columns, *of_models):
            with suppress(InputError):  # A column that is not there is for the analysis to report.
                used.add(column_named(self.table, name, ""))
        return [doubt for doubt in self.doubts if doubt.column not in used]

    def further_models(self) -> Mapping[str, str]:
        """Return the models that only data like these can speak to, each with the reason."""
        return suited_models(self.table, self.unit)

    def each(self, values: np.ndarray) -> list[np.ndarray]:
        """Split an array with one entry a row into one array a person."""
        return np.split(values, self.stretches[1:, 0])

    def total(self, values: np.ndarray) -> Floats:
        """Return each person's sum of an array with one entry a row, skipping NaN."""
        numbers = np.nan_to_num(np.asarray(values, dtype=float))
        totals: Floats = np.add.reduceat(numbers, self.stretches[:, 0])
        return totals

    def __repr__(self) -> str:
        return (
            f"Trials({counted(len(self.participants), 'participant')}, {len(self.table):,} trials)"
        )


def numeric_columns(table: pd.DataFrame, names: Sequence[str]) -> Floats:
    """Return the columns that a model reads, as (row, column). Every cell must hold a number.

    `feedback` becomes the position of each trial's kind in `FEEDBACK`.
    """
    matrix = np.empty((len(table), len(names)))
    for index, name in enumerate(names):
        column = table[column_named(table, name, "The model reads the data or the protocol")]
        if name == "feedback":
            column = column.cat.codes
        matrix[:, index] = pd.to_numeric(column, errors="coerce")
        wrong = ~np.isfinite(matrix[:, index])
        if wrong.any():
            row = wrong.argmax()
            whose = f" of {table['participant'].iloc[row]}" if "participant" in table else ""
            raise InputError(
                f"The model reads the column {name!r}, which must hold a number on every trial, "
                f"but holds {column.iloc[row]!s:.40} on trial {table['trial'].iloc[row]}{whose}."
            )
    return matrix
