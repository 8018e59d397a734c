"""Every baseline, fitted and scored."""

import numpy as np

from motorlearn.bomi.baselines.curves import curve_scores
from motorlearn.bomi.baselines.ensembles import ensemble_scores, template, with_residuals
from motorlearn.bomi.baselines.lines import bowed_line, minimum_jerk
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.scores import Scoreboard
from motorlearn.core.arrays import Booleans

IN_WORDS = {
    "minimum-jerk": "a minimum-jerk line",
    "bowed line": "a bowed line",
    "template": "a template of the person's own paths",
    "exponential": "an exponential curve",
    "constant": "a constant",
}
"""The baselines' names, and what a sentence calls them."""


def baseline_scores(observed: Observed, fitted: Booleans, interface: Interface) -> Scoreboard:
    """Fit each baseline to the `fitted` trials, and score it on all."""
    scores: Scoreboard = {}
    if np.isfinite(observed.path[fitted]).any():
        straight = minimum_jerk(observed, fitted)
        bowed = bowed_line(observed, fitted, interface.centre_among(observed.schedule.target))
        about_straight = with_residuals(observed, fitted, straight)
        about_bowed = with_residuals(observed, fitted, bowed)
        scores["minimum-jerk"] = ensemble_scores(observed, about_straight, straight)
        scores["bowed line"] = ensemble_scores(observed, about_bowed, bowed)
        if own_paths := template(observed, fitted, about_bowed):
            scores["template"] = ensemble_scores(observed, own_paths)
    return scores | curve_scores(observed, fitted)
