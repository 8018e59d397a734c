"""The two-rate state-space model."""

from collections.abc import Mapping
from typing import Any

from motorlearn.adaptation.model import BREAK_LENGTH, TrialModel, retained
from motorlearn.core.parameters import Parameter

_SHARE: dict[str, Any] = {"range": (0, 1), "scale": "logit"}


class TwoRate(TrialModel):
    """A slow state that retains well and a fast one that forgets, driven by the same error."""

    name = "two-rate"
    citation = (
        "Smith MA, Ghazizadeh A, Shadmehr R (2006). Interacting adaptive processes with different "
        "timescales underlie short-term motor learning. PLoS Biol 4(6):e179."
    )
    states = ("slow", "fast")
    parameters = (
        Parameter("retention_slow", 0.99, **_SHARE, meaning="Share of the slow state kept a trial"),
        Parameter(
            "retention_fast",
            0.6,
            **_SHARE,
            meaning="Share of the fast state kept a trial",
            at_most="retention_slow",
        ),
        Parameter(
            "rate_slow",
            0.02,
            **_SHARE,
            meaning="Share of an error that the slow state learns",
            at_most="rate_fast",
        ),
        Parameter(
            "rate_fast", 0.2, **_SHARE, meaning="Share of an error that the fast state learns"
        ),
        BREAK_LENGTH,
    )

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        return {
            "slow": retained(p.retention_slow, p, trial) * state.slow + p.rate_slow * trial.error,
            "fast": retained(p.retention_fast, p, trial) * state.fast + p.rate_fast * trial.error,
        }
