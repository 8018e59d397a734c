"""One trial of a model, as recorded arithmetic.

The equations are written in four kinds of variable:

    state.NAME    a state or a piece of memory, before this trial's learning
    p.NAME        a parameter
    trial.NAME    a column of the table of trials
    `RESPONSE`    the response that was made on this trial, with its bias and motor noise

The last is left open because it depends on the use. A filter puts the recorded response in its
place, a noise-free run the model's own, and a simulation a noisy one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from motorlearn.adaptation.compiler.expressions import (
    Expression,
    Operand,
    as_expression,
    variable,
    where,
)
from motorlearn.adaptation.compiler.traversal import substitute, variable_names
from motorlearn.adaptation.protocol import FEEDBACK

RESPONSE = "produced response"

# The variable trial.feedback is a code: the position of the trial's kind in `FEEDBACK`. A model's
# methods never see it. Their `trial.feedback` is a truth value, which `recording` makes from it.
IS_NORMAL = variable("trial.feedback") == FEEDBACK.index("normal")
IS_CLAMP = variable("trial.feedback") == FEEDBACK.index("clamp")
_PERTURBATION = variable("trial.perturbation")
ERROR = where(IS_NORMAL, _PERTURBATION - variable(RESPONSE), where(IS_CLAMP, _PERTURBATION, 0))
"""What the learner sees: what the response left uncancelled, the clamped error, or nothing."""

_SEVERAL_FORMULAS = ("state_noises", "first_values", "next_values", "report_means", "report_noises")


@dataclass(frozen=True, eq=False)
class Equations:
    """How a model responds, and what it carries to the next trial.

    Equations with the same formulas are equal, so one compiled loop serves them all.

    Attributes:
        states: The names of the variables that receive state noise, and that a filter tracks.
        memory: The names of those that are carried along without noise.
        response: The response, before bias and motor noise.
        bias: The constant that is added to it.
        motor_noise: The standard deviation of a response.
        state_noises: The standard deviation of each state's step.
        first_values: The value of each of `carried` on the first trial.
        next_values: The value of each of `carried` on the next trial, before state noise.
        reports: The names of any further outputs, such as an aim. Each comes before the response.
        report_means: Their values before noise.
        report_noises: Their standard deviations.
        targets: Every target's angle, in rising order, if the equations are written out for those.
    """

    states: tuple[str, ...]
    memory: tuple[str, ...]
    response: Expression
    bias: Expression
    motor_noise: Expression
    state_noises: tuple[Expression, ...]
    first_values: tuple[Expression, ...]
    next_values: tuple[Expression, ...]
    reports: tuple[str, ...] = ()
    report_means: tuple[Expression, ...] = ()
    report_noises: tuple[Expression, ...] = ()
    targets: tuple[float, ...] = ()

    @property
    def carried(self) -> tuple[str, ...]:
        """The names of all variables that pass from trial to trial: the states, then the memory."""
        return self.states + self.memory

    @property
    def state_names(self) -> list[str]:
        """The states' names as the model declares them, without "state."."""
        return [name.removeprefix("state.") for name in self.states]

    @property
    def adds_up_states(self) -> bool:
        """Whether the response is the plain sum of several states, which a figure can then show."""
        total = as_expression(sum(map(variable, self.states)))
        return len(self.states) > 1 and self.response.key == total.key

    @cached_property
    def parameters(self) -> list[str]:
        """The parameters that the equations use, in alphabetical order and without "p."."""
        return sorted(self._names_after("p."))

    @cached_property
    def columns(self) -> list[str]:
        """The columns of a table of trials that must be supplied, in alphabetical order."""
        return sorted({"perturbation", "feedback", *self._names_after("trial.")})

    def given(self, values: Mapping[str, Operand]) -> "Equations":
        """Return the equations with numbers or expressions in the place of the named variables."""
        response, bias, noise = substitute([self.response, self.bias, self.motor_noise], values)
        several: dict[str, Any] = {
            name: tuple(substitute(getattr(self, name), values)) for name in _SEVERAL_FORMULAS
        }
        return replace(self, response=response, bias=bias, motor_noise=noise, **several)

    def without_reports(self) -> "Equations":
        """Return the equations of the response alone."""
        return replace(self, reports=(), report_means=(), report_noises=())

    def without_noise(self) -> "Equations":
        """Return the equations in which no state or report has noise."""
        zero = (as_expression(0),)
        return replace(
            self, state_noises=zero * len(self.states), report_noises=zero * len(self.reports)
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Equations) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _formulas(self) -> tuple[Expression, ...]:
        several = (formula for name in _SEVERAL_FORMULAS for formula in getattr(self, name))
        return (self.response, self.bias, self.motor_noise, *several)

    @cached_property
    def _key(self) -> tuple[object, ...]:
        names = (self.states, self.memory, self.reports, self.targets)
        return (*names, *(formula.key for formula in self._formulas))

    def _names_after(self, prefix: str) -> list[str]:
        names = variable_names(self._formulas)
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
