"""What a model of reaches in force fields must offer."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from motorlearn.core.arrays import Floats
from motorlearn.core.model import Model
from motorlearn.reaching.kernels.arm import Arm
from motorlearn.reaching.kernels.learner import Rule
from motorlearn.reaching.optimal import Controller, Problem


class ReachingModel(Model):
    """An arm under linear feedback, whose gain a learner changes from trial to trial."""

    family: ClassVar[str] = "reaching"

    time_step: float
    """Seconds between steps of the arm."""

    @abstractmethod
    def arm(self, values: Mapping[str, float] | None = None) -> Arm:
        """Return the arm, with any of the parameters changed."""

    @abstractmethod
    def problem(self, field: Floats) -> Problem:
        """Return the control problem in a 2 x 4 field. Gain error is measured from its solution."""

    @abstractmethod
    def baseline(self) -> Controller:
        """Return the controller that the learner starts with."""

    @abstractmethod
    def rule(self, values: Mapping[str, float] | None = None) -> Rule:
        """Return the learning rule, with any of the parameters changed."""
