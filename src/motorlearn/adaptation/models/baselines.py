"""Accounts of the responses that know nothing of the perturbation. A model must beat them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.parameters import NOISE_PARAMETERS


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


def baselines_for(reports: Sequence[str]) -> list[TrialModel]:
    """Return both baselines, which treat any reports as they treat the response."""
    return [_with_reports(one, reports)() if reports else one() for one in (Drift, Constant)]


def _with_reports(baseline: type[Drift], reports: Sequence[str]) -> type[TrialModel]:
    """Give each report a bias, a noise and, if the baseline drifts, a state of its own."""
    drifts = {name: f"drift of {name}" for name in reports if baseline.states}

    class Reporting(baseline):  # type: ignore[valid-type, misc]
        name = baseline.name
        states = (*baseline.states, *drifts.values())
        parameters = tuple(
            replace(one, name=f"{name} {one.name}") for name in reports for one in NOISE_PARAMETERS
        )

        def response(self, state: Any, p: Any, trial: Any) -> Any:
            return sum(state[name] for name in baseline.states)

        def reported(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
            drift = {name: state[own] for name, own in drifts.items()}
            return {name: p[f"{name} bias"] + drift.get(name, 0) for name in reports}

        def own_noise(self, p: Any) -> Mapping[str, Any]:
            of_states = {own: p[f"{name} state_noise"] for name, own in drifts.items()}
            return of_states | {name: p[f"{name} motor_noise"] for name in reports}

    return Reporting
