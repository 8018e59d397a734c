"""A reported strategy beside implicit adaptation."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.parameters import RESPONSE_UNIT
from motorlearn.adaptation.protocol import AIM
from motorlearn.adaptation.trials import Trials
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter
from motorlearn.core.words import listed

_OPPOSED = -0.15
"""A lower slope of someone's aims on their responses is a wrong sign.

It is a judgement. Someone who uses no strategy may report a degree or two the wrong way.
"""


class ExplicitImplicit(TrialModel):
    """An explicit state, which aim reports show, and an implicit one; the hand is their sum."""

    name = "explicit-implicit"
    citation = (
        "Albert ST, Jang J, Modchalingam S, et al. (2022). Competition between parallel "
        "sensorimotor learning systems. eLife 11:e65361."
    )
    states = ("explicit", "implicit")
    parameters = (
        Parameter("retention_explicit", 0.95, (0, 1), "logit", meaning="Share of the aim kept"),
        Parameter("rate_explicit", 0.15, (0, 1), "logit", meaning="Share of an error re-aimed"),
        Parameter("retention_implicit", 0.98, (0, 1), "logit", meaning="Share of the rest kept"),
        Parameter("rate_implicit", 0.05, (0, 1), "logit", meaning="Share learned implicitly"),
        Parameter(
            "prediction_share",
            0,
            (0, 1),
            "logit",
            meaning="0 learns implicitly from the target error, and 1 from the prediction error",
            held=True,
        ),
        Parameter("explicit_noise", 1, (0.003, 30), "log", RESPONSE_UNIT, "SD of the aim's step"),
        Parameter("report_noise", 3, (0.003, 100), "log", RESPONSE_UNIT, "SD of an aim report"),
    )

    def reported(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Report the explicit state."""
        return {AIM: state.explicit}

    def own_noise(self, p: Any) -> Mapping[str, Any]:
        """Leave `state_noise` to the implicit state."""
        return {AIM: p.report_noise, "explicit": p.explicit_noise}

    def response(self, state: Any, p: Any, trial: Any) -> Any:
        """Add the strategy, unless people were told to drop it."""
        return state.explicit * (1 - trial.no_aim) + state.implicit

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Learn from the target error. The prediction error is that, with the aim taken out."""
        aim = state.explicit * (1 - trial.no_aim)
        felt = trial.error + p.prediction_share * aim * trial.feedback
        return {
            "explicit": p.retention_explicit * state.explicit + p.rate_explicit * trial.error,
            "implicit": p.retention_implicit * state.implicit + p.rate_implicit * felt,
        }

    def check_data(self, data: Trials) -> None:
        """Refuse data without aims, and aims that are counted against the hand."""
        if AIM not in data.table:
            raise InputError(f"{self.name} needs aim reports. Name their column with `aim`.")
        response, aim = data.outputs([AIM]).T
        if not (counts := data.total(np.isfinite(aim))).all():
            raise InputError(
                f"{data.participants[counts.argmin()]} has no aim report, which {self.name} needs. "
                "Leave them out with `exclude`."
            )
        squares = data.total(response**2 * np.isfinite(aim))
        if (opposed := data.total(response * aim) < _OPPOSED * squares).any():
            names = [data.participants[person] for person in np.flatnonzero(opposed)]
            raise InputError(
                f"The aims of {listed(names)} run against their hands. If one of the two was "
                "mirrored, mirror both; or leave these people out with `exclude`."
            )
