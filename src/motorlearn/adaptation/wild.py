"""Finding wild trials, without a model, so that every model meets the same data."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans, Floats

NEIGHBOURS = 5
DEVIATIONS = 4.5
SHARE_OF_SCALE = 0.75
RULE = (
    f"more than {DEVIATIONS:g} robust standard deviations, and {SHARE_OF_SCALE:.0%} of a large "
    f"response, from the median of the {2 * NEIGHBOURS + 1} responses around it"
)


def scatter(responses: Floats) -> float:
    """Estimate the noise from successive differences, which learning and outliers barely move."""
    steps = np.abs(np.diff(responses[np.isfinite(responses)]))
    return float(np.median(steps)) / 0.954 if len(steps) else 0.0


def wild_trials(data: Trials) -> Booleans:
    """Mark the responses that are far from their neighbours, where the schedule gives no cause."""
    table = data.table
    felt = table["perturbation"].where(table["feedback"] == "normal")
    goals = felt.groupby(data.person).ffill().groupby(data.person).shift().fillna(0)
    wild = np.zeros(len(table), dtype=bool)
    for marks, responses, goal in zip(
        *map(data.each, (wild, data.response, goals.to_numpy())), strict=True
    ):
        seen = np.isfinite(responses)
        y, goal = responses[seen], goal[seen]
        if len(y) <= NEIGHBOURS:
            continue
        around = sliding_window_view(np.pad(y, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1)
        centre = np.sort(around)[:, NEIGHBOURS]
        limit = max(DEVIATIONS * scatter(y), SHARE_OF_SCALE * data.scale)
        far = np.flatnonzero(np.abs(y - centre) > limit)
        # While the perturbation changes, a quick learner may be anywhere between its values.
        padded = np.pad(goal, NEIGHBOURS, constant_values=(0, goal[-1]))
        near = sliding_window_view(padded, 2 * NEIGHBOURS + 1)[far]
        low, high = near.min(axis=1), near.max(axis=1)
        excused = (low < high) & (low - limit / 4 <= y[far]) & (y[far] <= high + limit / 4)
        marks[np.flatnonzero(seen)[far[~excused]]] = True
    return wild
