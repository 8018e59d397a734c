"""The single-rate state-space model."""

from collections.abc import Mapping
from typing import Any

from motorlearn.adaptation.model import BREAK_LENGTH, TrialModel, faded, retained
from motorlearn.core.parameters import Parameter


class SingleRate(TrialModel):
    """One state that learns from each error and forgets: x <- retention x + rate e."""

    name = "single-rate"
    citation = (
        "Thoroughman KA, Shadmehr R (2000). Learning of action through adaptive combination of "
        "motor primitives. Nature 407:742-747."
    )
    parameters = (
        Parameter("retention", 0.98, (0, 1), "logit", meaning="Share of the state kept a trial"),
        Parameter("rate", 0.1, (0, 1), "logit", meaning="Share of an error that is learned"),
        BREAK_LENGTH,
        Parameter("time_constant", 60, (1, 1e6), "log", "s", "Of forgetting, if times are known"),
    )

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Forget a share of the state, and learn a share of the error."""
        learned = retained(p.retention, p, trial) * state.state + p.rate * trial.error
        return {"state": faded(learned, p, trial)}
