"""What a model, and a family's data, must offer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Literal, TypeAlias

import pandas as pd
import xarray as xr

from motorlearn.core.parameters import Parameter
from motorlearn.core.settings import Settings

Family: TypeAlias = Literal["bomi", "adaptation", "reaching"]


class Model(Settings, ABC):
    """A learner's settings (its fields) and declared parameters. Values travel apart from it."""

    name: ClassVar[str]
    family: ClassVar[Family]
    parameters: ClassVar[tuple[Parameter, ...]]
    citation: ClassVar[str] = ""

    @abstractmethod
    def simulate(
        self, protocol: Any, sets: pd.DataFrame, runs: range, seed: int, *, trajectories: bool
    ) -> xr.Dataset:
        """Run every parameter set through the protocol once for each run number.

        A run's noise depends on `seed` and its number alone, so any split of the sets and runs
        gives the same numbers. Variables lead with the dimensions (parameter_set, run), and carry
        `long_name` and `units`. Boolean ones, such as `diverged`, mark outcomes that are counted
        and not averaged. A measure that a run or trial does not have is NaN, never zero.
        """


class Data(ABC):
    """What people did, with the protocol they did it in."""

    family: ClassVar[Family]
    inputs: Mapping[str, str]
    """The SHA-256 of each file that was read, by file name."""
    read_with: Mapping[str, Any] = MappingProxyType({})
    """The options that `read` was given."""

    @property
    @abstractmethod
    def protocol(self) -> Settings:
        """What happened to the (first) participant, as `simulate` takes it."""
