"""The base of a model of trials that is not one trial's update, and so brings its own inference."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, cast

import pandas as pd

from motorlearn.adaptation.compiler.equations import Equations
from motorlearn.core.model import Model

if TYPE_CHECKING:
    from types import ModuleType


class _Traced(Protocol):
    """A `TrialModel`, which cannot be imported here since it imports the data that use this."""

    def equations_for(self, table: pd.DataFrame) -> Equations: ...


class StandaloneModel(Model):
    """A learner that cannot be traced, such as one that is itself a particle filter.

    Attributes:
        how_scored: What `compare` adds to its methods.
        caution_on_scores: What it adds to its cautions.
    """

    family: ClassVar[str] = "adaptation"
    how_scored: ClassVar[str]
    caution_on_scores: ClassVar[str]

    @abstractmethod
    def columns(self, table: pd.DataFrame) -> Sequence[str]:
        """Return the columns of a table of trials that it reads."""

    @property
    @abstractmethod
    def verbs(self) -> ModuleType:
        """The module to which the family's verbs hand over.

        It has `fit` and `recover`, with the arguments of the family's own; `score`, which gives a
        contender's `Scored` to `compare`; and `described`, which completes a simulation's report.
        """


def standalone_among(models: Sequence[Any]) -> list[StandaloneModel]:
    """Return those of some models that bring their own inference."""
    return [model for model in models if isinstance(model, StandaloneModel)]


def columns_read(model: Model, table: pd.DataFrame) -> Sequence[str]:
    """Return the columns that any model of trials reads."""
    if isinstance(model, StandaloneModel):
        return model.columns(table)
    return cast(_Traced, model).equations_for(table).columns


def reports_of(model: Model, table: pd.DataFrame) -> tuple[str, ...]:
    """Return the outputs beside the response that any model of trials predicts."""
    if isinstance(model, StandaloneModel):
        return ()
    return cast(_Traced, model).equations_for(table).reports
