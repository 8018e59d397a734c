"""What a model of reaches in force fields must offer."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar, TypeAlias

from motorlearn.core.arrays import Floats
from motorlearn.core.model import Model
from motorlearn.core.parameters import Parameter, find
from motorlearn.reaching.kernels.arm import Arm
from motorlearn.reaching.kernels.learner import Rule
from motorlearn.reaching.optimal import Controller, Problem
from motorlearn.reaching.protocol import ForceField, ReachingProtocol

# The motor noise is that of Table 1 of Bian, Wolpert and Jiang (2020).
MOTOR_NOISE = (
    Parameter(
        "noise_along",
        default=0.075,
        range=(0.01, 0.15),
        limits=(0, 10),
        unit="√s",
        meaning="motor noise along the command, c1",
    ),
    Parameter(
        "noise_across",
        default=0.025,
        range=(0, 0.05),
        limits=(0, 10),
        unit="√s",
        meaning="motor noise across the command, c2",
    ),
)

Changes: TypeAlias = Mapping[str, float] | None
"""The parameters that differ from their defaults."""


class ReachingModel(Model):
    """An arm under linear feedback, whose gain a learner changes from trial to trial.

    Attributes:
        how_it_learns: A sentence for a simulation's methods.
        remedies: What to do about each kind of failed run, if not what suits the paper's learner.
        needs: Further sentences for those methods, on what it assumes.
    """

    family: ClassVar[str] = "reaching"
    how_it_learns: ClassVar[str]
    remedies: ClassVar[Mapping[str, str]] = {}
    needs: ClassVar[str] = ""

    time_step: float
    """Seconds between steps of the arm."""

    @abstractmethod
    def arm(self, values: Changes = None) -> Arm:
        """Return the arm."""

    @abstractmethod
    def problem(self, field: str | ForceField | Floats = "null", values: Changes = None) -> Problem:
        """Return the control problem in a field. Gain error is measured from its solution."""

    @abstractmethod
    def learner(self, protocol: ReachingProtocol, values: Changes = None) -> Rule | Floats:
        """Return the rule by which it learns from its own movements.

        A learner that does not depend on those returns its gains in its place: the one before each
        trial and the one after the last, as (trial, 2, 6).
        """

    def baseline(self, values: Changes = None) -> Controller:
        """Return the paper's P0 and K0: optimal with no field, and with no margin of robustness."""
        return self.problem("null", values)._replace(robustness=0.0).solve()

    def with_defaults(self, values: Changes) -> dict[str, float]:
        """Check the values that were given, and add the defaults of the other parameters."""
        complete = {parameter.name: parameter.default for parameter in self.parameters}
        for name, value in (values or {}).items():
            complete[name] = find(self.parameters, name).check(value).item()
        return complete


def force_of(field: str | ForceField | Floats) -> Floats:
    """Return the 2 x 4 matrix of a field's name, of a block, or of such a matrix."""
    if isinstance(field, str):
        field = ForceField(field=field)
    return field.force if isinstance(field, ForceField) else field
