"""The adaptive dynamic programming learner of Bian, Wolpert and Jiang (2020).

This file declares its parameters and settings. The equations are in `kernels/arm.py`,
`kernels/regression.py` and `kernels/learner.py`.
"""

import math
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter
from motorlearn.reaching.fields import Fields
from motorlearn.reaching.kernels.arm import Arm
from motorlearn.reaching.kernels.learner import Rule
from motorlearn.reaching.kernels.riccati import iterated_gains
from motorlearn.reaching.model import MOTOR_NOISE, Changes, force_of
from motorlearn.reaching.optimal import Problem
from motorlearn.reaching.path_model import PathModel, arms_of, costs_of
from motorlearn.reaching.protocol import ForceField, ReachingProtocol
from motorlearn.reaching.runs import SimulatedModel

_Cost: TypeAlias = Annotated[float, Field(ge=1e-9, le=1e9)]

_INTERVAL = 0.005
"""The seconds of movement that make one row of the regression, as they do by default in `ADP`."""

# The paper gives no step size for its first figures, so ours, 1 / (k + 50), was chosen with its
# results in view.
_PARAMETERS = (
    Parameter(
        "step_scale",
        default=1.0,
        range=(0.1, 2),
        limits=(0, 1e6),
        unit="s",
        meaning="a in the step size a / (k^c + b)",
    ),
    Parameter(
        "step_offset",
        default=50.0,
        range=(15, 200),
        limits=(0, 1e9),
        meaning="b in the step size",
    ),
    Parameter(
        "step_power",
        default=1.0,
        range=(0.5, 1),
        limits=(0, 10),
        meaning="c in the step size",
    ),
    Parameter(
        "memory",
        default=0.0,
        range=(0, 1),
        limits=(0, 1),
        meaning="weight that earlier data keep at each trial",
    ),
    Parameter(
        "fast_share",
        default=0.0,
        range=(0, 1),
        limits=(0, 1),
        meaning="share of the gain from a second, fast process",
    ),
    Parameter(
        "fast_step_offset",
        default=30.0,
        range=(15, 200),
        limits=(0, 1e9),
        meaning="b of the fast process",
    ),
    *MOTOR_NOISE,
    Parameter(
        "uncertainty_gain",
        default=0.0,
        range=(0, 2),
        limits=(0, 1e3),
        meaning="gain of the hidden dynamics, gamma0",
    ),
    Parameter(
        "uncertainty_time",
        default=1.0,
        range=(0.5, 5),
        limits=(1e-3, 1e3),
        unit="s",
        meaning="their time constant, T",
    ),
)


class ADP(SimulatedModel):
    """A reaching arm that learns its feedback gain with no model of itself or of the field."""

    name: ClassVar[str] = "adp"
    parameters: ClassVar[tuple[Parameter, ...]] = _PARAMETERS
    citation: ClassVar[str] = (
        "Bian T, Wolpert DM, Jiang ZP (2020). Model-free robust optimal feedback mechanisms of "
        "biological motor control. Neural Comput 32(3):562–595."
    )
    how_it_learns: ClassVar[str] = (
        "The feedback gain was learned by model-free value iteration on a least-squares fit to the "
        "states and realised inputs (Bian et al., 2020, Algorithm 1, with the cost on the realised "
        "input and a rank gate)."
    )
    needs: ClassVar[str] = (
        "The learner sees its realised input and its state without error. With the command alone, "
        "or with noisy sensing, this method does not find the optimal gain."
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
        # The command and the worst disturbance play a game, which needs R < gamma^2 I (4.2).
        least = math.sqrt(max(self.effort_cost))
        if self.robustness_gain is not None and self.robustness_gain <= least:
            raise InputError(
                f"robustness_gain must be above {least:g} (the root of the largest effort_cost), "
                f"not {self.robustness_gain:g}: otherwise no gain withstands the worst "
                "disturbance. The paper uses 10."
            )
        return self

    def fitted_form(self) -> "ConstantStepADP":
        """Return the learner that is fitted, which estimates what these settings would fix."""
        if self.model_fields_set:
            raise InputError(
                f"{min(self.model_fields_set)} is a setting of the simulated adp, and a fit has "
                "parameters in its place. Leave it out, and hold any of those with `fix`."
            )
        return ConstantStepADP()

    def problem(self, field: str | ForceField | Floats = "null", values: Changes = None) -> Problem:
        """Return the control problem in a field. Its `solve` gives the gain to be learned.

        Args:
            field: A field's name such as "curl", a block of a protocol, or the 2 x 4 matrix that
                turns (px, py, vx, vy) into newtons.
            values: They change nothing, since this learner's arm and costs are settings.
        """
        a, b = self.arm().matrices(force_of(field))
        return Problem(a, b, np.diag(self.state_cost), np.diag(self.effort_cost), self._robustness)

    def arm(self, values: Changes = None) -> Arm:
        """Return the arm, with any of the parameters changed from their defaults."""
        values = self.with_defaults(values)
        return Arm(
            mass=self.mass,
            viscosity=self.viscosity,
            time_constant=self.time_constant,
            noise_along=values["noise_along"],
            noise_across=values["noise_across"],
            uncertainty_gain=values["uncertainty_gain"],
            uncertainty_time=values["uncertainty_time"],
        )

    def learner(self, protocol: ReachingProtocol, values: Changes = None) -> Rule:
        """Return `rule`, which is the same in any protocol."""
        return self.rule(values)

    def rule(self, values: Changes = None) -> Rule:
        """Return the learning rule, with any of the parameters changed from their defaults."""
        values = self.with_defaults(values)
        return Rule(
            step_scale=values["step_scale"],
            step_power=values["step_power"],
            step_offset=values["step_offset"],
            fast_step_offset=values["fast_step_offset"],
            fast_share=values["fast_share"],
            memory=values["memory"],
            robustness=self._robustness,
            reset_norm=self.reset_norm or math.inf,
            interval_steps=self.interval_steps,
            each_interval=self.updates == "interval",
            restart_each_block=self.restart_each_block,
        )

    @property
    def _robustness(self) -> float:
        """The paper's gamma^-2, which is 0 for the ordinary learner."""
        return self.robustness_gain**-2 if self.robustness_gain else 0.0


class ConstantStepADP(PathModel):
    """`adp` as it is fitted to people: with a constant step, and with an arm of their own.

    The learner's regression is an identity, so its gains are those of plain value iteration, and a
    fit needs neither noise nor regression. A simulation has both.
    """

    name: ClassVar[str] = "adp"
    parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("step", 0.0068, (1e-4, 0.3), "log", "s", "step of value iteration", (0, 1e6)),
    )
    usual: ClassVar[Mapping[str, tuple[float, float]]] = {**PathModel.usual, "step": (0.003, 0.02)}
    citation: ClassVar[str] = ADP.citation
    how_it_learns: ClassVar[str] = ADP.how_it_learns
    needs: ClassVar[str] = (
        "This is adp as it is fitted to people, with a constant step. Any parameter that was not "
        f"given is a typical fit's, far from the paper's arm. {ADP.needs}"
    )
    noise_free_rule: ClassVar[str] = (
        "K was B'P, where P began at the optimum with no field and, after each trial outside the "
        "channel, P <- P + step (A'P + PA + Q − PBB'P), with that trial's field in A."
    )

    def gains(self, values: Mapping[str, Floats], fields: Fields, trials: Integers) -> Floats:
        """Return the gains with which some trials begin. See `PathModel.gains`."""
        steps = np.outer(values["step"], fields.learning & ~fields.channel)
        return gains_by_value_iteration(arms_of(values), costs_of(values), steps, fields, trials)

    def learner(self, protocol: ReachingProtocol, values: Changes = None) -> Rule:
        """Return the paper's rule, with a / (k^0 + 0) for its step."""
        steps_an_interval = max(1, round(_INTERVAL / self.time_step))
        constant = {
            "step_scale": self.with_defaults(values)["step"],
            "step_power": 0,
            "step_offset": 0,
        }
        return ADP(interval_steps=steps_an_interval).rule(constant)


def gains_by_value_iteration(
    arms: Floats, costs: Floats, steps: Floats, fields: Fields, trials: Integers
) -> Floats:
    """Return the gains (set, trial, 2, 6) for steps (set, trial). See `iterated_gains`."""
    gains = np.empty((len(arms), len(trials), 2, 6))
    iterated_gains(arms, costs, fields.force.copy(), steps, trials.astype(np.int64), gains)
    return gains
