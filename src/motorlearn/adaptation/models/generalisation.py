"""Learning that spreads from the trained target to its neighbours."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from motorlearn.adaptation.target_model import TargetModel
from motorlearn.core.parameters import Parameter


class Generalisation(TargetModel):
    """A state for each target, which learns from errors at other targets too.

    All targets take the same random step. So one noisy state is enough, and what has been learned
    at each target is carried beside it, without noise.
    """

    name = "generalisation"
    citation = (
        "McDougle SD, Bond KM, Taylor JA (2017). Implications of plan-based generalization in "
        "sensorimotor adaptation. J Neurophysiol 118(1):383-393."
    )
    states = ("shared",)
    parameters = (
        Parameter("retention", 0.98, (0, 1), "logit", meaning="Share of each state kept a trial"),
        Parameter("rate", 0.1, (0, 1), "logit", meaning="Share of an error learned at its target"),
        Parameter("width", 30, (3, 180), "log", "degrees", "SD of the spread to other targets"),
        Parameter("floor", 0.1, (0, 1), "logit", meaning="Share that spreads to every target"),
    )

    shape: Literal["gaussian", "cosine"] = "gaussian"
    """How learning falls off with the angle between two targets. A cosine has no width."""

    def start(self, p: Any) -> Mapping[str, Any]:
        """Begin with nothing learned at any target."""
        return {"learned": np.zeros(len(self.targets))}

    def response(self, state: Any, p: Any, trial: Any) -> Any:
        """Respond with what was learned at this trial's target."""
        return state.shared + self.at_target(state.learned, trial)

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Let every target forget, and learn a share of the error that falls with its distance."""
        turns = (trial.target - self.targets) * (1 / 360)
        angle = 360 * (turns - np.floor(turns + 0.5))
        if self.shape == "cosine":
            near = np.cos(np.radians(angle))
        else:
            near = np.exp(angle**2 * (-0.5 / p.width**2))
        spread = p.floor + (1 - p.floor) * near
        return {
            "shared": p.retention * state.shared,
            "learned": p.retention * state.learned + p.rate * trial.error * spread,
        }
