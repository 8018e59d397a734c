"""The adaptive dynamic programming learner of Bian, Wolpert and Jiang (2020)."""

import math
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field, model_validator

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.model import Model
from motorlearn.core.parameters import Parameter, find
from motorlearn.reaching.kernels.arm import Arm
from motorlearn.reaching.kernels.learner import Rule
from motorlearn.reaching.optimal import Controller, Problem
from motorlearn.reaching.protocol import ForceField, ReachingProtocol
from motorlearn.reaching.runs import Simulator

_Cost: TypeAlias = Annotated[float, Field(ge=1e-9, le=1e9)]

_PARAMETERS = tuple(
    Parameter(name, default, searched, "linear", unit, meaning, limits)
    for name, default, searched, limits, unit, meaning in (
        ("step_scale", 1.0, (0.1, 2), (0, 1e6), "s", "a in the step size a / (k^c + b)"),
        ("step_offset", 50.0, (15, 200), (0, 1e9), "", "b in the step size"),
        ("step_power", 1.0, (0.5, 1), (0, 10), "", "c in the step size"),
        ("memory", 0.0, (0, 1), (0, 1), "", "weight that earlier data keep at each trial"),
        ("fast_share", 0.0, (0, 1), (0, 1), "", "share of the gain from a second, fast process"),
        ("fast_step_offset", 30.0, (15, 200), (0, 1e9), "", "b of the fast process"),
        ("noise_along", 0.075, (0.01, 0.15), (0, 10), "√s", "motor noise along the command, c1"),
        ("noise_across", 0.025, (0, 0.05), (0, 10), "√s", "motor noise across the command, c2"),
        ("uncertainty_gain", 0.0, (0, 2), (0, 1e3), "", "gain of the hidden dynamics, gamma0"),
        ("uncertainty_time", 1.0, (0.5, 5), (1e-3, 1e3), "s", "their time constant, T"),
    )
)


class ADP(Model):
    """A reaching arm that learns its feedback gain with no model of itself or of the field."""

    name: ClassVar[str] = "adp"
    family: ClassVar[str] = "reaching"
    parameters: ClassVar[tuple[Parameter, ...]] = _PARAMETERS
    citation: ClassVar[str] = (
        "Bian T, Wolpert DM, Jiang ZP (2020). Model-free robust optimal feedback mechanisms of "
        "biological motor control. Neural Comput 32(3):562–595."
    )

    robustness_gain: float | None = Field(None, le=1e9)
    """The paper's gamma, above 1. Giving it makes the learner robust; lower is more cautious."""
    updates: Literal["trial", "interval"] = "trial"
    """Take one step of value iteration a trial, or one for each of the trial's intervals."""
    restart_each_block: bool = False
    """Tell the learner when a block starts: its step count restarts and its memory clears."""
    reset_norm: float | None = Field(None, gt=0, le=1e100)
    """Return to the first cost-to-go matrix when the Frobenius norm passes this, such as 1e5."""
    time_step: float = Field(0.001, ge=1e-5)
    """Seconds between steps of the arm, which the learner sees one by one."""
    interval_steps: int = Field(5, ge=1, le=1000)
    """Time steps that are summed into one row of the regression."""
    mass: float = Field(1.3, ge=0.01, le=100)
    """The hand's mass in kg."""
    viscosity: float = Field(10.0, ge=0, le=1000)
    """The arm's viscosity in N s/m."""
    time_constant: float = Field(0.05, ge=0.001, le=10)
    """The actuator's time constant in seconds."""
    state_cost: tuple[_Cost, _Cost, _Cost, _Cost, _Cost, _Cost] = (3e3, 7e3, 30, 70, 3e-4, 7e-4)
    """The diagonal of Q, on (px, py, vx, vy, ax, ay)."""
    effort_cost: tuple[_Cost, _Cost] = (1.0, 1.0)
    """The diagonal of R."""

    @model_validator(mode="after")
    def _game_has_a_solution(self) -> Self:
        least = math.sqrt(max(self.effort_cost))
        if self.robustness_gain is not None and self.robustness_gain <= least:
            raise InputError(
                f"robustness_gain must be above {least:g} (the root of the largest effort_cost), "
                f"not {self.robustness_gain:g}: otherwise no gain withstands the worst "
                "disturbance. The paper uses 10."
            )
        return self

    def simulate(
        self,
        protocol: ReachingProtocol,
        sets: pd.DataFrame,
        runs: range,
        seed: int,
        *,
        trajectories: bool,
    ) -> xr.Dataset:
        simulation = Simulator(self, protocol)
        return simulation.for_averaging(simulation.run(sets, runs, seed, trajectories))

    def problem(self, field: str | ForceField | Floats = "null") -> Problem:
        """Return the control problem in a field: its name, itself or its 2 x 4 force."""
        field = ForceField(field=field) if isinstance(field, str) else field
        a, b = self.arm().matrices(field.force if isinstance(field, ForceField) else field)
        return Problem(a, b, np.diag(self.state_cost), np.diag(self.effort_cost), self._robustness)

    def baseline(self) -> Controller:
        """Return the paper's P0 and K0: optimal with no field, and with no margin of robustness."""
        return self.problem()._replace(robustness=0.0).solve()

    def arm(self, values: Mapping[str, float] | None = None) -> Arm:
        """Return the arm, with any of the parameters changed."""
        given = self._completed(values)
        noise = {name: given[name] for name in Arm._fields if name in given}
        return Arm(self.mass, self.viscosity, self.time_constant, **noise)

    def rule(self, values: Mapping[str, float] | None = None) -> Rule:
        """Return the learning rule, with any of the parameters changed."""
        given = self._completed(values)
        return Rule(
            **{name: given[name] for name in Rule._fields if name in given},
            robustness=self._robustness,
            reset_norm=self.reset_norm or math.inf,
            interval_steps=self.interval_steps,
            each_interval=self.updates == "interval",
        )

    @property
    def _robustness(self) -> float:
        return self.robustness_gain**-2 if self.robustness_gain else 0.0

    def _completed(self, values: Mapping[str, float] | None) -> dict[str, float]:
        given = {n: find(self.parameters, n).check(v).item() for n, v in (values or {}).items()}
        return {parameter.name: parameter.default for parameter in self.parameters} | given
