"""What a family of models offers: its data, its models, its protocol and its verbs.

Each family describes itself with one `Family`, in its `family.py`. The command line reads every
family's options before it knows which is needed, so the description itself imports nothing
numerical. It names code by a function that returns it, as in `lambda: adaptation.fit`, and
the family's package imports that on first use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from motorlearn.analysis.options import NoOptions

if TYPE_CHECKING:
    import pandas as pd

    from motorlearn.analysis.measured import Measured
    from motorlearn.core.model import Data, Model, Protocol
    from motorlearn.core.results import (
        Comparison,
        Fit,
        Inspection,
        Measurement,
        Recovery,
        Simulation,
    )
    from motorlearn.core.space import Space
    from motorlearn.io.protocols import ProtocolReader
    from motorlearn.io.sources import Content, Source
    from motorlearn.report.style import ReportFigure

Code = TypeVar("Code")
OwnData = TypeVar("OwnData", bound="Data")
OwnModel = TypeVar("OwnModel", bound="Model")
OwnProtocol = TypeVar("OwnProtocol", bound="Protocol")

Deferred: TypeAlias = Callable[[], Code]
"""A function that imports some code and returns it."""
Draw: TypeAlias = "Callable[[Any], Iterable[ReportFigure]]"
"""Draws a result's figures from the result alone, so that a loaded one draws the same."""


class Recognition(IntEnum):
    """A family's answer to whether a file is its own. The surest family reads it."""

    NO = 0
    POSSIBLY = 1
    LIKELY = 2
    VERY_LIKELY = 3
    YES = 4


@dataclass(frozen=True)
class Reader(Generic[OwnData]):
    """How a family reads its data.

    Attributes:
        options: The `TypedDict` of its reading options.
        recognise: Says whether a source is the family's own, given the options that came with it.
        read: Turns one or more sources into data, given the checked options.
        mark_synthetic: Adds to a simulated table what shows that it is one, if its data would
            otherwise have `questions`.
        simulated_table: The table of its simulations that it reads, if that is not their `data`.
        telling_option: An option that shows a file to be its own, to suggest where that is open.
    """

    options: type
    recognise: Deferred[Callable[[Source, Mapping[str, object]], Recognition]]
    read: Deferred[Callable[[Sequence[Content], Any], OwnData]]
    mark_synthetic: Deferred[Callable[[pd.DataFrame], pd.DataFrame]] | None = None
    simulated_table: str = ""
    telling_option: str = ""


@dataclass(frozen=True)
class Handover(Generic[OwnData]):
    """How a family's data become another's, for that one's models.

    Attributes:
        family: The name of the other family. Its reading options are accepted too, and handed on.
        measured: Returns a plain table for its reader.
    """

    family: str
    measured: Deferred[Callable[[OwnData], Measured]]


@dataclass(frozen=True)
class Verb(Generic[Code]):
    """One thing that a family does.

    Attributes:
        options: The `TypedDict` of its options, which inherits those that all families share.
        run: The function that does it. Its last argument is the checked options.
        figures: Draws its result, whose `kind` is "FAMILY.VERB".
    """

    options: type
    run: Deferred[Code]
    figures: Deferred[Draw]


@dataclass(frozen=True, kw_only=True)
class Family(Generic[OwnData, OwnModel, OwnProtocol]):
    """A kind of experiment, with the models that explain it. It leaves out the verbs that it lacks.

    Attributes:
        name: The name that its data and its models give as their `family`.
        subject: Its data in a few words, for messages and help: "tables of trials".
        models: Its built-in models by name. `fit` takes the first unless it is given another.
        compared: The names of those that `compare` takes unless it is given others.
        protocols: Reads its protocols.
        protocol_options: Those options of `simulate` and `recover` that change the protocol.
        reader: Reads its data.
        handover: Makes its data into those of another family.
        inspect: Takes data.
        measure: Takes data.
        fit: Takes data, a model, and its free and fixed parameters.
        compare: Takes data and models, whose labels differ.
        simulate: Takes a model, a protocol and parameter sets.
        recover: Takes models, whose labels differ, and a protocol.
        other_figures: Draws its other results, by what follows "FAMILY." in their `kind`.
    """

    name: str
    subject: str
    models: Mapping[str, Deferred[type[OwnModel]]]
    compared: tuple[str, ...] = ()
    protocols: Deferred[ProtocolReader[OwnProtocol]]
    protocol_options: type = NoOptions
    reader: Reader[OwnData] | None = None
    handover: Handover[OwnData] | None = None
    inspect: Verb[Callable[[OwnData, Any], Inspection]] | None = None
    measure: Verb[Callable[[OwnData, Any], Measurement]] | None = None
    fit: Verb[Callable[[OwnData, OwnModel, Space, Any], Fit]] | None = None
    compare: Verb[Callable[[OwnData, Sequence[OwnModel], Any], Comparison]] | None = None
    simulate: Verb[Callable[[OwnModel, OwnProtocol, pd.DataFrame, Any], Simulation]] | None = None
    recover: Verb[Callable[[Sequence[OwnModel], OwnProtocol, Any], Recovery]] | None = None
    other_figures: Mapping[str, Deferred[Draw]] = field(default_factory=dict)

    @property
    def default_model(self) -> str:
        """The name of the model that `fit` takes unless it is given another."""
        return next(iter(self.models))

    @property
    def verbs(self) -> dict[str, Verb[Any]]:
        """The verbs that it has, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Verb)}

    @property
    def options(self) -> dict[str, type]:
        """The `TypedDict` of options for each of its verbs, and for `read`."""
        reading = {"read": self.reader.options} if self.reader else {}
        return reading | {name: verb.options for name, verb in self.verbs.items()}

    @property
    def figures(self) -> dict[str, Deferred[Draw]]:
        """What draws each `kind` of result that it makes."""
        own = {name: verb.figures for name, verb in self.verbs.items()} | dict(self.other_figures)
        return {f"{self.name}.{name}": draw for name, draw in own.items()}
