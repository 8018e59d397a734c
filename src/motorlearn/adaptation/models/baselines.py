"""Accounts of the responses that know nothing of the perturbation. A model must beat them."""

from collections.abc import Mapping
from typing import Any

from motorlearn.adaptation.model import TrialModel


class Drift(TrialModel):
    """A random walk seen through noise, which predicts a weighted mean of recent responses."""

    name = "baseline: recent mean"

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Learn nothing, so that only its noise moves the state."""
        return {}


class Constant(Drift):
    """One mean for all trials: with no state, the response is the bias plus motor noise."""

    name = "baseline: constant"
    states = ()


BASELINES = (Drift(), Constant())
