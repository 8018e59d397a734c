"""The two-rate state-space model."""

from collections.abc import Mapping
from typing import Any

from motorlearn.adaptation.model import BREAK_LENGTH, TrialModel, faded, retained
from motorlearn.core.parameters import Parameter


def _share(name: str, default: float, meaning: str, at_most: str | None = None) -> Parameter:
    return Parameter(name, default, (0, 1), "logit", meaning=meaning, at_most=at_most)


class TwoRate(TrialModel):
    """A slow state that retains well and a fast one that forgets, driven by the same error.

    Each state follows x <- retention x + rate error, and the response is their sum. The slow state
    is the one that retains more and learns less; without that order the two could swap names.
    """

    name = "two-rate"
    citation = (
        "Smith MA, Ghazizadeh A, Shadmehr R (2006). Interacting adaptive processes with different "
        "timescales underlie short-term motor learning. PLoS Biol 4(6):e179."
    )
    states = ("slow", "fast")
    parameters = (
        _share("retention_slow", 0.99, "Share of the slow state kept a trial"),
        _share(
            "retention_fast", 0.6, "Share of the fast state kept a trial", at_most="retention_slow"
        ),
        _share(
            "rate_slow", 0.02, "Share of an error that the slow state learns", at_most="rate_fast"
        ),
        _share("rate_fast", 0.2, "Share of an error that the fast state learns"),
        BREAK_LENGTH,
        Parameter(
            "time_constant", 60, (1, 1000), "log", "s", "Of the fast state, if times are known"
        ),
    )

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Let each state forget a share of itself, and learn a share of the error."""
        slow = retained(p.retention_slow, p, trial) * state.slow + p.rate_slow * trial.error
        fast = retained(p.retention_fast, p, trial) * state.fast + p.rate_fast * trial.error
        return {"slow": slow, "fast": faded(fast, p, trial)}
