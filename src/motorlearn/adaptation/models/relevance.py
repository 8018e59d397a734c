"""Learning that discounts errors which are too large to be one's own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from motorlearn.adaptation.models.error_size import ErrorSizeModel
from motorlearn.core.parameters import Parameter


class Relevance(ErrorSizeModel):
    """Each error teaches in proportion to the probability that the learner caused it."""

    name = "relevance"
    citation = (
        "Wei K, Körding K (2009). Relevance of error: what drives motor adaptation? "
        "J Neurophysiol 101(2):655-664."
    )
    parameters = (
        Parameter("retention", 0.95, (0, 1), "logit", meaning="Share of the state kept a trial"),
        Parameter("rate", 0.12, (0, 1), "logit", meaning="Share of a small error that is learned"),
        Parameter("width", 18, (1, 180), "log", "degrees", "SD of errors that are one's own"),
        # It trades off with the width.
        Parameter("relevance", 0.5, (0, 1), "logit", meaning="Chance at zero error", held=True),
    )

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Weigh the error by its relevance, relative to that of a small one."""
        own = np.exp(-0.5 * (trial.error / p.width) ** 2)
        weight = own / (p.relevance * own + 1 - p.relevance)
        return {"state": p.retention * state.state + p.rate * weight * trial.error}
