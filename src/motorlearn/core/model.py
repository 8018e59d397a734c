"""What the models, protocols and data of every family offer."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from types import FunctionType, MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic.fields import FieldInfo

from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter, find
from motorlearn.core.questions import Question
from motorlearn.core.settings import Settings


class Protocol(Settings):
    """What happens to a learner in an experiment. Each family has its own kind.

    One whose settings include a training design says so, and a sweep over them then ranks designs.

    Attributes:
        usual_design: The settings that make up a design, each with the value to compare against if
            a study gives none. None stands for the first value in the grid.
        ranked_by: The measure by which designs are ranked. Less is better.
        capped_outcome: The outcome of a run that ended before that measure was complete.
    """

    usual_design: ClassVar[Mapping[str, object]] = {}
    ranked_by: ClassVar[str] = ""
    capped_outcome: ClassVar[str] = ""

    def cautions(self) -> Iterable[str]:
        """Return what a reader of any simulation in this protocol should know."""
        return ()

    def expand(self, setting: str, value: object) -> Sequence[object]:
        """Return the values that one entry of a sweep's grid stands for. Usually it is itself."""
        return [value]

    def against(self, baseline: Self) -> Self:
        """Return this design as it is to be judged against a baseline."""
        return self

    def cautions_against(self, baseline: Self) -> Iterable[str]:
        """Return what a reader of that comparison should know."""
        return ()

    def design_in_words(self, settings: Collection[str]) -> str:
        """Name this design as a baseline, for a grid over these settings."""
        return "the baseline"

    def why_unranked(self) -> str:
        """Say what keeps this protocol from giving the measure `ranked_by`, if anything does."""
        return ""


class Model(Settings, ABC):
    """A learner: its settings, which are its fields, and its declared parameters.

    The parameters' values are not part of it. They are given to each simulation, or found by a fit.

    Attributes:
        name: What reports call it. By default the name of its class; it is never inherited.
        family: The name of the family whose data it explains.
        parameters: What a fit estimates.
        added_parameters: Those that every model of its family gains.
        citation: The paper that it comes from.
    """

    name: ClassVar[str]
    family: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    added_parameters: ClassVar[tuple[Parameter, ...]] = ()
    citation: ClassVar[str] = ""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """Name and check each model as it is defined, whoever wrote it."""
        super().__pydantic_init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__
        if not (isinstance(cls.name, str) and cls.name.strip()):
            raise InputError(f"{cls.__name__}.name must be some text, not {cls.name!r:.60}.")
        own: object = cls.parameters
        if "parameters" in cls.model_fields:  # A type annotation would make it a setting.
            raise InputError(f"In {cls.__name__}, write parameters = (...), with no annotation.")
        if not isinstance(own, tuple | list) or not all(isinstance(p, Parameter) for p in own):
            raise InputError(f"{cls.__name__}.parameters must be a tuple of Parameter objects.")
        for setting in cls.model_fields:
            if isinstance(getattr(cls, setting, None), property | FunctionType):
                raise InputError(
                    f"In {cls.__name__}, the setting {setting!r} has the name of a method or "
                    "property. Change it."
                )
        names = [parameter.name for parameter in own]
        cls.check_distinct(names)
        cls.parameters = (*own, *(p for p in cls.added_parameters if p.name not in names))
        for parameter in cls.parameters:
            if parameter.at_most:
                find(cls.parameters, parameter.at_most)

    @classmethod
    def check_distinct(cls, names: list[str]) -> None:
        """Refuse a definition that uses one name for two things."""
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"In {cls.__name__}, the name {twice[0]!r} is taken. Change it.")

    @property
    def label(self) -> str:
        """The name with any changed settings, under which it competes: "hml (synergies=3)"."""
        changed = []
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if name in self.model_fields_set and not _is_default(value, field):
                # A function goes by its name, and an array's rows by one line.
                text = " ".join(str(getattr(value, "__name__", value)).split())
                changed.append(f"{name}={text}")
        return f"{self.name} ({', '.join(changed)})" if changed else self.name

    def fitted_form(self) -> "Model":
        """Return the model as it is fitted. That is itself, unless a fit has other parameters."""
        return self

    def for_measures(self, names: Collection[str]) -> "Model":
        """Return a model that gives the same values of these measures, and may spare the rest."""
        return self

    @abstractmethod
    def simulate(
        self, protocol: Any, sets: pd.DataFrame, runs: range, seed: int, *, trajectories: bool
    ) -> xr.Dataset:
        """Run every parameter set through the protocol, once for each run number.

        Args:
            protocol: A protocol of the model's family.
            sets: One row a parameter set, and one column a parameter.
            runs: The runs' numbers. A run's noise depends on `seed` and its number alone, so any
                split of the sets and runs gives the same numbers.
            seed: The seed of all noise.
            trajectories: Whether to keep movements within trials, and hidden states.

        The models of a family whose fits have draws also take `draws`: parameters by name, each as
        (parameter_set, draw), of which run n takes draw n, starting again after the last.

        Returns:
            Variables that lead with the dimensions (parameter_set, run), and carry `long_name` and
            `units`. Boolean ones, such as `diverged`, mark outcomes that are counted and not
            averaged. A measure that a run or trial does not have is NaN, never zero.
        """


class Data(ABC):
    """What people did, with the protocol that they did it in.

    Attributes:
        family: The name of the family whose models explain it.
        inputs: The SHA-256 of each file that was read, by file name.
        read_with: The options that `read` was given.
        handed_on: Those of them that are for another family's reader, once the data are measured.
    """

    family: ClassVar[str]
    inputs: Mapping[str, str]
    read_with: Mapping[str, object] = MappingProxyType({})
    handed_on: Mapping[str, object] = MappingProxyType({})

    @property
    def suits_own_models(self) -> bool:
        """Whether it is for its family's models by default, or for those of another."""
        return True

    @property
    @abstractmethod
    def protocol(self) -> Protocol:
        """What happened to the (first) participant, as `simulate` takes it."""

    def further_models(self) -> Mapping[str, str]:
        """Return the models that `compare` adds to its usual ones, each with the reason."""
        return {}

    def questions(
        self, models: Iterable[Model] = (), columns: Iterable[str] = ()
    ) -> Sequence[Question]:
        """Return what the files leave open. Nothing is estimated until that is answered.

        Args:
            models: The models that are about to meet the data.
            columns: The columns that the analysis names, as `by` does.
        """
        return ()


def check_labels(labels: Iterable[str]) -> None:
    """Refuse two contenders of one name, models or baselines, whose scores would be confused."""
    seen = set()
    for label in labels:
        if label in seen:
            raise InputError(f"Two models are called {label}. Give each once, with its own `name`.")
        seen.add(label)


def citations(models: Iterable[Model]) -> tuple[str, ...]:
    """Return the papers that the models come from, each once."""
    return tuple(dict.fromkeys(model.citation for model in models if model.citation))


def _is_default(value: Any, field: FieldInfo) -> bool:
    default = field.get_default(call_default_factory=True, validated_data={})
    if isinstance(value, np.ndarray) or isinstance(default, np.ndarray):
        return np.array_equal(value, default)
    return bool(value == default)
