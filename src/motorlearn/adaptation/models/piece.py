"""Parsing of internal and external causes of error."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from motorlearn.adaptation.models.error_size import ErrorSizeModel
from motorlearn.adaptation.suitability import is_restless
from motorlearn.adaptation.trials import Trials
from motorlearn.core.parameters import Parameter

_SEEN_SD = 1.179
_SEEN_SD_SLOPE = 0.384
"""The authors' SD of a seen cursor in degrees, and its growth with each degree of error."""


class PIECE(ErrorSizeModel):
    """The next reach cancels the last rotation, as far as it can be told from motor noise."""

    name = "piece"
    citation = (
        "Kim HE, Chua R, Hu D (2025). Causal inference, prediction and state estimation in "
        "sensorimotor learning. Proc R Soc B 292:20251320."
    )
    parameters = (
        Parameter("perturbation_sd", 5.7, (0.1, 30), "log", "degrees", "SD of expected rotations"),
        Parameter("felt_sd", 0.5, (0.05, 25), "log", "degrees", "SD of the sensed hand"),
    )

    def own_noise(self, p: Any) -> Mapping[str, Any]:
        """Leave out state noise. The state is new on each trial, so it would be motor noise."""
        return {"state": 0}

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Weigh the estimated rotation by the probability that there was one."""
        if not trial.feedback:
            return {"state": 0}
        seen = (_SEEN_SD + _SEEN_SD_SLOPE * abs(trial.error)) ** 2
        rotation = p.perturbation_sd**2
        trust = p.motor_noise**2 / (p.motor_noise**2 + p.felt_sd**2)
        # How far the cursor was from the sensed hand, and the variance of that with no rotation.
        gap = trial.error + p.bias + trust * (trial.response - p.bias)
        unrotated = trust * p.felt_sd**2 + seen
        rotated = unrotated + rotation
        odds_against = np.sqrt(rotated / unrotated) * np.exp(
            -0.5 * gap**2 * rotation / (rotated * unrotated)
        )
        estimate = rotation / (rotation + seen) * (trial.error + trial.response)
        return {"state": estimate / (1 + odds_against)}

    def cautions_for(self, data: Trials) -> Iterable[str]:
        """Say if the schedule is not of the kind that the model was made for."""
        if not is_restless(data.table):
            yield "piece accumulates nothing. It suits small random rotations, and these are not."
