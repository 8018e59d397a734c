"""Figures of simulated trials."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.figures.curves import LINE_COLOURS, hidden_states
from motorlearn.adaptation.figures.schedule import draw_schedule, stacked_panels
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

    states = {
        str(name): array.mean(["parameter_set", "run"]).to_series()
        for name, array in arrays.data_vars.items()
        if name not in _NOT_STATES and len(bands) == 1
    }
    terms = {
        name: states[name] for name in arrays.attrs.get("terms", "").split(",") if name in states
    }
    if terms and (bias := result.tables["parameter_sets"]["bias"].mean()):
        terms["bias"] = pd.Series(bias, trial)
    if len(terms) < len(LINE_COLOURS):  # Each needs a colour, and so does their sum.
        for colour, (name, mean) in zip(LINE_COLOURS[1:], terms.items(), strict=False):
            panel.plot(mean, color=colour, label=short(name))

    panel.set_ylabel("Response (perturbation's unit)")
    draw_schedule(below, result.tables["schedule"])
    style.legend(figure)
    caption = f"The mean synthetic response, in a band that holds {percent(level)} of runs."
    if all(len(runs) == 1 for _, runs in bands):
        caption = "The responses of one synthetic run."
    caption += " Below: the schedule."
    yield style.ReportFigure("responses", caption, figure)
    if len(states) > 1 and not terms:
        yield hidden_states(pd.DataFrame(states), "The mean over runs of each hidden state.")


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
