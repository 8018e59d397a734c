"""Data of one family for the models of another: raw reaches are measured first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd

from motorlearn.analysis.measured import Measured
from motorlearn.api.families import checked_options, family_named
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data
from motorlearn.core.questions import as_cautions, require_answers
from motorlearn.core.result import Result
from motorlearn.core.words import listed

AnyResult = TypeVar("AnyResult", bound=Result)


@dataclass(frozen=True)
class Handed:
    """Data as a family's models take them.

    Attributes:
        data: The data.
        measured: What they were read from, if another family measured them first.
    """

    data: Data
    measured: Measured | None = None

    def explained(self, result: AnyResult) -> AnyResult:
        """Begin a result's reading table, cautions and methods with how its data were measured."""
        if self.measured is None:
            return result
        tables = dict(result.tables)
        if "reading" in tables:
            later = tables["reading"]
            first = pd.DataFrame(list(self.measured.reading.items()), columns=later.columns)
            topics = later.columns[0]
            later[topics] = "once measured: " + later[topics]
            tables["reading"] = pd.concat([first, later], ignore_index=True)
        return replace(
            result,
            tables=tables,
            cautions=(*self.measured.cautions, *result.cautions),
            methods=f"{self.measured.methods} {result.methods}".strip(),
        )


def handed_to(family: str, data: Data) -> Handed:
    """Measure data and read them again, if they are another family's that hands them to this one.

    Their own questions come first, since those of the second reading depend on the answers.
    """
    handover = family_named(data.family).handover
    if handover is None or handover.family != family:
        return Handed(data)
    require_answers(data.questions())
    measured = handover.measured()(data)
    receiver = family_named(family)
    assert receiver.reader is not None
    options = checked_options(receiver, "read", {**measured.options, **data.handed_on})
    try:
        again: Data = receiver.reader.read()([measured.table], options)
    except InputError as error:
        raise InputError(
            f"Once the data were measured, reading them as {receiver.subject} stopped. {error}"
        ) from None
    # The record is of the files and the options that the user gave.
    object.__setattr__(again, "inputs", {**data.inputs, **again.inputs})
    object.__setattr__(again, "read_with", data.read_with)
    return Handed(again, measured)


def later_doubts(data: Data) -> list[str]:
    """Return what a fit would stop for once the data are measured, as cautions."""
    handover = family_named(data.family).handover
    if handover is None or data.questions():
        return []
    try:
        return as_cautions(handed_to(handover.family, data).data.questions())
    except InputError as error:
        return [f"A fit of the data will stop. {error}"]


def unapplied_options(data: Data) -> Iterator[str]:
    """Say which reading options play no part until the measured table is read in its turn."""
    if data.handed_on:
        names = listed([f"`{name}`" for name in data.handed_on])
        yield (f"The measured table is left as it is by {names}. Give that again when it is read.")
