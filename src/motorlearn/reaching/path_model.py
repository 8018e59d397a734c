"""The models that are fitted to people's paths. They share an arm, and differ in how they learn."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter
from motorlearn.reaching.fields import Fields
from motorlearn.reaching.kernels.arm import Arm
from motorlearn.reaching.model import MOTOR_NOISE, Changes, ReachingModel, force_of
from motorlearn.reaching.optimal import Problem
from motorlearn.reaching.protocol import ForceField
from motorlearn.reaching.runs import SimulatedModel

ACTUATOR_COSTS = (3e-4, 7e-4)
"""The paper's costs of the actuators' forces. People's paths determined no cost of velocity."""

# The defaults are the median fits to the ten people of group ND of Avraham et al. (2017).
_ARM = (
    Parameter("mass", 0.2, (0.1, 5), "log", "kg", "the arm's effective mass, m", (0.01, 100)),
    Parameter("viscosity_per_mass", 19, (0.05, 60), "log", "1/s", "b / m", (0, 1000)),
    Parameter("lateral_cost", 8.9e4, (1, 1e7), "log", "N²/m²", "cost of px", (1e-3, 1e10)),
    Parameter("forward_cost", 1.9e5, (10, 1e8), "log", "N²/m²", "cost of py", (1e-3, 1e10)),
    Parameter("latency", 0, (-0.1, 0.06), "linear", "s", "from the onset to the start", (-1, 1)),
    Parameter(
        "time_constant", 0.5, (0.02, 0.5), "log", "s", "the actuator's tau", (0.001, 10), held=True
    ),
)


class PathModel(SimulatedModel):
    """A learner whose gains can be found without noise, and whose arm is among its parameters.

    Attributes:
        usual: Where a search begins to look for each parameter, if not in its whole range.
        noise_free_rule: Its gains in words, as the end of a sentence for a paper.
    """

    added_parameters: ClassVar[tuple[Parameter, ...]] = (*_ARM, *MOTOR_NOISE)
    usual: ClassVar[Mapping[str, tuple[float, float]]] = {
        "mass": (0.3, 1.5),
        "viscosity_per_mass": (1, 15),
        "lateral_cost": (100, 3000),
        "forward_cost": (2000, 30_000),
        "latency": (-0.04, 0.01),
    }
    remedies: ClassVar[Mapping[str, str]] = {
        "diverged": "Lower the step, or raise the mass.",
        "too little data": "Widen lateral_limit, or raise the motor noise.",
        "not converged": "Add trials, or raise the step or the rate.",
    }
    noise_free_rule: ClassVar[str]

    time_step: float = Field(0.0001, ge=1e-5)
    """Seconds between steps of the simulated arm. So light an arm needs short ones."""

    @abstractmethod
    def gains(self, values: Mapping[str, Floats], fields: Fields, trials: Integers) -> Floats:
        """Return the gains with which some trials begin, as (set, trial, 2, 6).

        Args:
            values: Each parameter's value in each set.
            fields: The whole schedule.
            trials: The wanted ones, in rising order. A set that diverges on any trial has NaN.
        """

    def held_in(self, fields: Fields) -> tuple[str, ...]:
        """Return the parameters that a fit holds by default because this schedule hides them."""
        return ()

    def arm(self, values: Changes = None) -> Arm:
        """Return the arm, which has no hidden dynamics."""
        values = self.with_defaults(values)
        mass, viscosity, time_constant = arms_of(values)[0]
        noise = (values["noise_along"], values["noise_across"])
        return Arm(
            mass, viscosity, time_constant, *noise, uncertainty_gain=0.0, uncertainty_time=1.0
        )

    def problem(self, field: str | ForceField | Floats = "null", values: Changes = None) -> Problem:
        """Return the control problem in a field."""
        a, b = self.arm(values).matrices(force_of(field))
        return Problem(a, b, np.diag(costs_of(self.with_defaults(values))[0]), np.eye(2))


def as_path_model(model: ReachingModel) -> PathModel:
    """Return a model in its fitted form, or stop if it has none."""
    fitted = model.fitted_form()
    if not isinstance(fitted, PathModel):
        raise InputError(f"{model.name} can be simulated, but not fitted.")
    return fitted


def arms_of(values: Mapping[str, Floats | float]) -> Floats:
    """Return each set's mass, viscosity and time constant, as (set, 3)."""
    viscosity = values["viscosity_per_mass"] * values["mass"]
    return np.column_stack([values["mass"], viscosity, values["time_constant"]]).astype(float)


def costs_of(values: Mapping[str, Floats | float]) -> Floats:
    """Return the diagonal of each set's Q, as (set, 6)."""
    costs = np.tile([0, 0, 0, 0, *ACTUATOR_COSTS], (np.size(values["mass"]), 1))
    costs[:, 0] = values["lateral_cost"]
    costs[:, 1] = values["forward_cost"]
    return costs
