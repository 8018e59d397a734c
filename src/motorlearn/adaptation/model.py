"""The base of every trial-by-trial model, built in or a user's own."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.adaptation.compiler.equations import Equations
from motorlearn.adaptation.compiler.recording import record
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.adaptation.likelihood.kalman import KalmanLikelihood
from motorlearn.adaptation.parameters import NOISE_PARAMETERS, scaled_to_responses
from motorlearn.adaptation.protocol import GAP, NO_AIM, STANDARD, TrialProtocol
from motorlearn.adaptation.simulation import simulate_runs
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Integers
from motorlearn.core.model import Model
from motorlearn.core.parameters import Parameter
from motorlearn.core.space import Space
from motorlearn.io.columns import matching_columns, normal_name

BREAK_LENGTH = Parameter(
    "break_length",
    2.0,
    (1.0, 100.0),
    "log",
    unit="trials",
    meaning="Trials' worth of forgetting over a break",
    limits=(1.0, np.inf),
)
"""The parameter that a model declares if it calls `retained`."""

_RESERVED = (*STANDARD, "error", "observed", "predicted", "one_step", "wild", "diverged", "run")
"""Results have columns and arrays of these names beside the states, so no state may take one."""


class TrialModel(Model):
    """A learner that is defined by one trial's update.

    A subclass names its `states`, declares its `parameters` and writes `update`. It gains the
    parameters `bias`, `motor_noise` and `state_noise`. Its methods are run once, on stand-ins for
    numbers, and what they compute is compiled: they may use arithmetic, `if`, loops of fixed
    length, NumPy's functions and the model's own settings.

    Attributes:
        states: The names of the hidden states. Each starts at 0, and receives state noise.
    """

    family: ClassVar[str] = "adaptation"
    added_parameters: ClassVar[tuple[Parameter, ...]] = NOISE_PARAMETERS
    states: ClassVar[tuple[str, ...]] = ("state",)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        # Without its comma, ("x") is text and not a tuple.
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

    def reported(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Return any further outputs before their noise, by the names of the data's columns.

        They are made before the response, as an aim is, and each may be missing on any trial.
        """
        return {}

    def own_noise(self, p: Any) -> Mapping[str, Any]:
        """Return the SD of each report, and that of any state whose SD is not `state_noise`."""
        return {}

    def check_data(self, data: Trials) -> None:
        """Refuse data that the model cannot describe."""
        return

    def cautions_for(self, data: Trials) -> Iterable[str]:
        """Return what a reader of a fit to these data should know of the model."""
        return ()

    def equations_for(self, table: pd.DataFrame) -> Equations:
        """Return the model's equations, without what these trials have no use for."""
        equations = record(self)
        given: dict[str, float] = {}
        if not table["break_follows"].any():
            given["trial.break_follows"] = 0
        if not matching_columns(table.columns, [normal_name(NO_AIM)]):
            given[f"trial.{NO_AIM}"] = 0
        if GAP in equations.columns and BREAK_LENGTH.name in equations.parameters:
            # It can forget by time or over breaks, and does the first if the times are known.
            given |= {f"p.{BREAK_LENGTH.name}": 1} if GAP in table else {f"trial.{GAP}": 0}
        return equations.given(given)

    def simulate(
        self,
        protocol: TrialProtocol,
        sets: pd.DataFrame,
        runs: range,
        seed: int,
        *,
        trajectories: bool,
    ) -> xr.Dataset:
        """Return each run's `response` and `error` and, with `trajectories`, its hidden states."""
        schedule = protocol.table()
        equations = self.equations_for(schedule)
        return simulate_runs(equations, schedule, sets, runs, seed, trajectories=trajectories)

    def likelihood(
        self,
        data: Trials,
        space: Space | None = None,
        *,
        least_squares: bool = False,
        conditions: Integers | None = None,
        differ: Collection[str] = (),
        with_reports: bool = True,
    ) -> Likelihood:
        """Return each person's likelihood, through which every fit and comparison sees the model.

        By default it is an extended Kalman filter, which is derived from `update` and `response`.

        Args:
            data: People's trials.
            space: The free parameters with their ranges, and the fixed ones. By default all are
                free within their declared ranges.
            least_squares: Whether the cost is to be half the squared error of the noise-free curve.
            conditions: Each row's condition, counted from 0, if there are several within a person.
            differ: The parameters that have a value for each condition.
            with_reports: Whether it is of any reports too, or of the responses alone.
        """
        self.check_data(data)
        equations = self.equations_for(data.table)
        space = space or Space.of(self.parameters)
        return KalmanLikelihood.of(
            equations if with_reports else equations.without_reports(),
            data,
            scaled_to_responses(space, self.parameters, data.scale),
            least_squares=least_squares,
            conditions=conditions,
            differ=differ,
        )


def retained(retention: Any, p: Any, trial: Any) -> Any:
    """Return a retention, raised to the power `break_length` if a break follows the trial."""
    return retention**p.break_length if trial.break_follows else retention


def faded(value: Any, p: Any, trial: Any) -> Any:
    """Return what is left of a value after the seconds until the next trial, by `time_constant`."""
    return value * np.exp(-trial[GAP] / p.time_constant)
