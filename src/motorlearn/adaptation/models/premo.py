"""The proprioceptive realignment model."""

from collections.abc import Mapping
from typing import Any

from motorlearn.adaptation.models.error_size import ErrorSizeModel
from motorlearn.core.parameters import Parameter


class PReMo(ErrorSizeModel):
    """The cursor shifts where the hand is felt, up to a limit, and the learner corrects that."""

    name = "premo"
    citation = (
        "Tsay JS, Kim H, Haith AM, Ivry RB (2022). Understanding implicit sensorimotor adaptation "
        "as a process of proprioceptive re-alignment. eLife 11:e76639."
    )
    parameters = (
        Parameter("retention", 1, (0, 1), "logit", meaning="The paper's is 1", held=True),
        Parameter("rate", 0.3774, (0, 1), "logit", meaning="Share of the felt error learned"),
        Parameter("seen_weight", 0.4361, (0, 1), "logit", meaning="Of sight, against prediction"),
        # Scaling the rate up, and both weights and the limit down, changes nothing.
        Parameter(
            "felt_weight", 0.1424, (0, 1), "logit", meaning="Of feeling, likewise", held=True
        ),
        Parameter("shift_ratio", 0.7238, (0, 1), "logit", meaning="Share of their gap that shifts"),
        Parameter("shift_limit", 2.0756, (0.1, 30), "log", "degrees", "The largest shift"),
        Parameter("shift_retention", 0.9, (0, 1), "logit", meaning="Share kept on unseen trials"),
    )

    def start(self, p: Any) -> Mapping[str, Any]:
        """Begin with the hand felt where it is."""
        return {"shift": 0}

    def update(self, state: Any, p: Any, trial: Any) -> Mapping[str, Any]:
        """Shift the felt hand towards the seen cursor, and learn from where it is then felt."""
        felt = p.felt_weight * state.state
        if trial.feedback:
            pull = p.shift_ratio * (p.seen_weight * trial.error + felt)
            shift = min(max(pull, -p.shift_limit), p.shift_limit)
        else:
            shift = p.shift_retention * state.shift
        return {"state": p.retention * state.state + p.rate * (shift - felt), "shift": shift}
