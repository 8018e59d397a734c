"""Checks that the trials, as they were read, are something that a model of learning can describe.

A misread table still gives a fit, with tight intervals round wrong rates. The thresholds here are
judgements between that and stopping sound data, which `as_read` lets through.
"""

import numpy as np

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.responses import before_learning
from motorlearn.adaptation.reading.selection import TrialRange
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import scatter
from motorlearn.core.errors import InputError

_FEWEST_EARLY_RESPONSES = 5
"""With fewer responses before the first perturbation, their level and scatter are unknown."""
_WIDEST_SCATTER = 30
"""Degrees. Reaches scatter by a few; absolute angles to unnamed targets jump by far more."""

# Early responses are offset, as absolute angles to one target are, if their median exceeds all of:
_OFFSET_IN_LARGE_RESPONSES = 0.5
_OFFSET_IN_SCATTERS = 3
_OFFSET_IN_PERTURBATIONS = 0.3


def check_start(data: Trials, options: ReadOptions) -> None:
    """Stop at responses that do not start from about 0, as absolute angles do not."""
    if options.get("angles") == "relative" or "baseline" in options or options.get("as_read"):
        return
    early = data.response[before_learning(data.table).to_numpy() & np.isfinite(data.response)]
    if len(early) < _FEWEST_EARLY_RESPONSES:
        return
    level = float(np.median(early))
    noise = scatter(early)
    largest_perturbation = data.table["perturbation"].abs().max()
    if noise > max(_WIDEST_SCATTER, largest_perturbation):
        raise InputError(
            f"responses jump by about {noise:.3g} from trial to trial before any perturbation, as "
            "absolute angles would. Name a column with the targets' angles in degrees with "
            "`target`, or keep them as they are with `angles='relative'`."
        )
    largest_bias = max(
        _OFFSET_IN_LARGE_RESPONSES * data.scale,
        _OFFSET_IN_SCATTERS * noise,
        _OFFSET_IN_PERTURBATIONS * largest_perturbation,
    )
    if abs(level) > largest_bias:
        raise InputError(
            f"responses lie near {level:.3g} before any perturbation, where models start from "
            "0. Subtract that with `baseline='FIRST:LAST'`, name the targets' angles with "
            "`target`, or keep them as they are with `angles='relative'`."
        )


def check_perturbed(data: Trials, span: TrialRange | None) -> None:
    """Stop if there is nothing to learn in the chosen range of trials."""
    perturbation = data.table["perturbation"]
    if span is not None:
        perturbation = perturbation[data.table["trial"].between(*span)]
    if not perturbation.any():
        raise InputError(
            "no trial has a perturbation. Check `perturbation`, `schedule` and `trials`."
        )
