"""The base of every trial-by-trial model, built in or a user's own."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.adaptation.compiler.equations import record
from motorlearn.adaptation.compiler.steps import simulation_loop
from motorlearn.adaptation.protocol import STANDARD, TrialProtocol
from motorlearn.adaptation.trials import as_matrix
from motorlearn.core.model import Model
from motorlearn.core.parameters import Parameter
from motorlearn.core.seeds import stream

RESPONSE_UNIT = "response units"
"""A parameter in this unit has its range stretched to the size of the data's responses."""
USUAL_SIZE = 30.0
"""The size of response that declared ranges and defaults are meant for."""

BREAK_LENGTH = Parameter(
    "break_length", 2.0, (1.0, 100.0), "log", "trials", "Trials' worth of forgetting over a break",
    limits=(1.0, np.inf),
)  # fmt: skip
_NOISE = (
    Parameter("bias", 0.0, (-30.0, 30.0), "linear", RESPONSE_UNIT, "Constant added to responses"),
    Parameter("motor_noise", 3.0, (0.003, 100.0), "log", RESPONSE_UNIT, "SD of a response"),
    Parameter("state_noise", 0.5, (0.003, 30.0), "log", RESPONSE_UNIT, "SD of a state's step"),
)
_RESERVED = (*STANDARD, "error", "observed", "predicted", "one_step", "wild", "diverged", "run")
_VALUES_AT_ONCE = 2**20


class TrialModel(Model):
    """A learner that is defined by one trial's update.

    A subclass names its `states`, declares its `parameters` and writes `update`. It gains the
    parameters `bias`, `motor_noise` and `state_noise`. Its methods are run once, on stand-ins for
    numbers, and what they compute is compiled: they may use arithmetic, `if`, loops of fixed
    length, NumPy's functions and the model's own settings.
    """

    family: ClassVar[str] = "adaptation"
    added_parameters: ClassVar[tuple[Parameter, ...]] = _NOISE
    states: ClassVar[tuple[str, ...]] = ("state",)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        cls.states = (cls.states,) if isinstance(cls.states, str) else tuple(cls.states)
        cls.check_distinct([*cls.states, *_RESERVED])

    @abstractmethod
    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Return the next value of each state that changes.

        Args:
            state: The states and memory before this trial's learning, as attributes.
            p: The parameters, as attributes.
            trial: `error`, `response`, `perturbation`; the truth values `feedback`, `clamp` and
                `break_follows`; and any other column of the data or the protocol.
        """

    def start(self, p: Any) -> Mapping[str, Any]:
        """Return first values other than 0. A name that is not a state is noise-free memory."""
        return {}

    def response(self, state: Any, p: Any, trial: Any) -> Any:
        """Return the response before bias and motor noise: by default the sum of the states."""
        return sum(state[name] for name in self.states)

    def simulate(
        self,
        protocol: TrialProtocol,
        sets: pd.DataFrame,
        runs: range,
        seed: int,
        *,
        trajectories: bool,
    ) -> xr.Dataset:
        equations, schedule = record(self), protocol.table()
        loop = simulation_loop(equations, with_states=trajectories)
        carried = [name.removeprefix("state.") for name in equations.carried]
        names = ["response", "error", *(carried if trajectories else ())]
        trials, draws = len(schedule), 1 + len(self.states)
        columns = as_matrix(schedule, equations.columns, draws)
        constants = sets[equations.named("p")].to_numpy(float)[:, None]
        values = np.empty((len(names), len(sets), len(runs), trials))
        size = max(1, _VALUES_AT_ONCE // (trials * len(sets)))
        for first in range(0, len(runs), size):
            some = runs[first : first + size]
            table = np.tile(columns, (len(some), 1, 1))
            for rows, run in zip(table, some, strict=True):
                rows[:, -draws:] = stream(seed, "trials", run).standard_normal((draws, trials)).T
            starts = np.tile(np.arange(len(some)), len(sets)) * trials
            stretches = np.column_stack([starts, starts + trials])
            _, outputs = loop(np.concatenate(table), stretches, constants.repeat(len(some), axis=0))
            values[:, :, first : first + size] = outputs.T.reshape(
                len(names), len(sets), -1, trials
            )
        diverged = ~(np.abs(values[0]) < 1e6 * (USUAL_SIZE + np.abs(columns[:, :-draws]).max()))
        values[:, np.logical_or.accumulate(diverged, axis=-1)] = np.nan
        dimensions = ("parameter_set", "run", "trial")
        arrays: dict[str, Any] = {
            name: (dimensions, array, {"long_name": name.replace("_", " "), "units": ""})
            for name, array in zip(names, values, strict=True)
        }
        arrays["diverged"] = (
            dimensions[:2],
            diverged.any(-1),
            {"long_name": "diverged", "units": ""},
        )
        return xr.Dataset(arrays, {"run": np.asarray(runs), "trial": schedule["trial"].to_numpy()})


def retained(retention: Any, p: Any, trial: Any) -> Any:
    """Return a retention, raised to the power `break_length` if a break follows the trial."""
    return retention**p.break_length if trial.break_follows else retention
