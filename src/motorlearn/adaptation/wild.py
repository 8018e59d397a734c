"""Finding wild trials, without a model, so that every model meets the same data.

A reach to the wrong target lies far from its neighbours, and would dominate a normal likelihood.
The rule is a running median with a robust threshold. Its constants are judgements, which trade wild
trials that are missed against true responses that are lost.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans, Floats, Integers

NEIGHBOURS = 5
"""How many responses on each side a response is compared with."""
DEVIATIONS = 4.5
"""Normal noise exceeds this many standard deviations less than once in 100,000 trials."""
SHARE_OF_SCALE = 0.75
"""A wild response is also far on the scale of the task, so that precise people lose no trials."""
RULE = (
    f"more than {DEVIATIONS:g} robust standard deviations, and {SHARE_OF_SCALE:.0%} of a large "
    f"response, from the median of the {2 * NEIGHBOURS + 1} responses around it"
)

_WINDOW = 2 * NEIGHBOURS + 1
_OVERSHOOT = 0.25
"""How far a quick learner may lie beyond a changing perturbation, as a share of the threshold."""
_MEDIAN_STEP = 0.954
"""The median distance between two standard normal draws: 0.6745 times the square root of 2."""


def rule_for(data: Trials) -> str:
    """Return `RULE`, with the trials that it is applied to if those are not all."""
    return RULE if data.is_trained.all() else f"{RULE}, among those to perturbed targets"


def outliers_in_words(data: Trials, aside: Booleans) -> str:
    """Return a sentence for a paper on the responses that a fit set aside."""
    if not aside.any():
        return "No response was set aside as an outlier."
    return f"A response was treated as missing if it lay {rule_for(data)}: {aside.sum():,} in all."


def scatter(responses: Floats) -> float:
    """Estimate the noise's SD from successive differences, which learning barely moves."""
    return scatter_of_steps(np.diff(responses[np.isfinite(responses)]))


def scatter_of_steps(steps: Floats) -> float:
    """Estimate the noise's SD from differences that each hold two draws of it."""
    return float(np.median(np.abs(steps))) / _MEDIAN_STEP if len(steps) else 0.0


def wild_trials(
    data: Trials, among: Booleans | bool = True, reports: Sequence[str] = ()
) -> Booleans:
    """Mark the responses that are far from their neighbours, where the schedule gives no cause.

    Args:
        data: People's trials.
        among: The rows to examine, and to take neighbours from. By default all.
        reports: Further outputs to examine. A trial is wild if any of its outputs is.
    """
    # Among reaches to targets that were never trained, one to a trained target would look wild.
    among = among & data.is_trained
    wild = np.zeros(len(data.table), dtype=bool)
    goals = _goals(data)
    for values in data.outputs(reports).T:
        is_examined = np.isfinite(values) & among
        for first, end in data.stretches:
            rows = first + np.flatnonzero(is_examined[first:end])
            if len(rows) > NEIGHBOURS:
                wild[rows[_wild_positions(values[rows], goals[rows], data.scale)]] = True
    return wild


def _goals(data: Trials) -> Floats:
    """Return how a one-trial learner would respond: by the last perturbation that they felt."""
    felt = data.table["perturbation"].where(data.table["feedback"] == "normal")
    latest = felt.groupby(data.person).ffill()
    return latest.groupby(data.person).shift().fillna(0).to_numpy()


def _wild_positions(responses: Floats, goals: Floats, scale: float) -> Integers:
    """Return the positions of the wild ones among a person's recorded responses."""
    windows = sliding_window_view(np.pad(responses, NEIGHBOURS, "reflect"), _WINDOW)
    medians = np.sort(windows)[:, NEIGHBOURS]
    threshold = max(DEVIATIONS * scatter(responses), SHARE_OF_SCALE * scale)
    far = np.flatnonzero(np.abs(responses - medians) > threshold)

    # While the perturbation changes, a quick learner may be anywhere between its values.
    padded_goals = np.pad(goals, NEIGHBOURS, constant_values=(0, goals[-1]))
    goals_nearby = sliding_window_view(padded_goals, _WINDOW)[far]
    low = goals_nearby.min(axis=1)
    high = goals_nearby.max(axis=1)
    slack = _OVERSHOOT * threshold
    excused = (low < high) & (low - slack <= responses[far]) & (responses[far] <= high + slack)
    positions: Integers = far[~excused]
    return positions
