"""Figures of simulated trials."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.figures.curves import LINE_COLOURS, draw_schedule, stacked_panels
from motorlearn.core.arrays import Floats
from motorlearn.core.intervals import percent, tails
from motorlearn.core.results import Simulation
from motorlearn.report import style
from motorlearn.report.style import short

_MOST_POINTS = 2000
_NOT_STATES = ("response", "error", "diverged")


def draw_simulation(result: Simulation) -> Iterator[style.ReportFigure]:
    """Draw the mean response of each parameter set over the schedule."""
    arrays = result.arrays
    arrays = arrays.thin(trial=math.ceil(arrays.sizes["trial"] / _MOST_POINTS))
    level = result.interval_level
    trial = arrays["trial"].to_numpy()
    figure, (panel, below) = stacked_panels(["responses", "schedule"])

    bands = _labelled_runs(arrays["response"].to_numpy(), result.tables["parameter_sets"])
    for colour, (label, runs) in zip(LINE_COLOURS, bands, strict=False):
        finished = runs[np.isfinite(runs).all(axis=1)]
        if len(finished):
            ends = np.quantile(finished, tails(level), axis=0)
            style.band(panel, trial, finished.mean(axis=0), ends, colour, label)

    # States are drawn beside a single response, if there are several and each can have a colour.
    states = [name for name in arrays.data_vars if name not in _NOT_STATES]
    spare_colours = LINE_COLOURS[1:]
    if len(bands) == 1 and 1 < len(states) <= len(spare_colours):
        for colour, name in zip(spare_colours, states, strict=False):
            mean = arrays[name].mean(["parameter_set", "run"])
            panel.plot(trial, mean, color=colour, label=short(name))

    panel.set_ylabel("Response (perturbation's unit)")
    draw_schedule(below, result.tables["schedule"])
    style.legend(figure)
    caption = (
        f"The mean synthetic response, in a band that holds {percent(level)} of runs. Below: the "
        "schedule."
    )
    yield style.ReportFigure("responses", caption, figure)


def _labelled_runs(responses: Floats, sets: pd.DataFrame) -> list[tuple[str, Floats]]:
    """Return each set's label and responses (run, trial). Too many sets to colour become one."""
    if len(sets) > len(LINE_COLOURS):
        return [("response", responses.reshape(-1, responses.shape[-1]))]
    varied = sets.loc[:, sets.nunique() > 1]
    labels = []
    for _, values in varied.iterrows():
        label = ", ".join(f"{name} {value:.3g}" for name, value in values.items())
        labels.append(short(label or "response", 45))
    return list(zip(labels, responses, strict=True))
