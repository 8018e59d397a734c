"""Perceptual error adaptation."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from motorlearn.adaptation.models.error_size import ErrorSizeModel
from motorlearn.core.parameters import Parameter


class PEA(ErrorSizeModel):
    """The learner corrects where they perceive their hand, from sight, feeling and prediction."""

    name = "pea"
    citation = (
        "Zhang Z, Wang H, Zhang T, Nie Z, Wei K (2024). Perceptual error based on Bayesian cue "
        "combination drives implicit motor adaptation. eLife 13:RP94608."
    )
    parameters = (
        Parameter("retention", 0.974, (0, 1), "logit", meaning="Share of the state kept a trial"),
        Parameter("rate", 0.208, (0, 1), "logit", meaning="Share of the perceived error learned"),
        Parameter("felt_sd", 11.119, (1, 50), "log", "degrees", "SD of proprioception"),
        Parameter("predicted_sd", 5.048, (1, 50), "log", "degrees", "SD of the prediction"),
    )

    seen_sd: float = Field(1.853, gt=0, le=1e3)
    """The SD in degrees of a cursor at the target. Only ratios matter, so it is not fitted."""
    seen_sd_slope: float = Field(0.309, ge=0, le=1e3)
    """How much that SD grows with each degree of error."""

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Weigh each cue by its precision. The prediction is that the hand is on target."""
        seen = trial.feedback / (self.seen_sd + self.seen_sd_slope * abs(trial.error)) ** 2
        felt = 1 / p.felt_sd**2
        predicted = 1 / p.predicted_sd**2
        perceived = (seen * trial.error - felt * state.state) / (seen + felt + predicted)
        return {"state": p.retention * state.state + p.rate * perceived}
