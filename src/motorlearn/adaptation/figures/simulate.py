"""Figures of simulated trials."""

from collections.abc import Iterator

import numpy as np

from motorlearn.adaptation.figures.curves import LINE_COLOURS, draw_schedule, over_schedule
from motorlearn.core.result import TAILS, Result
from motorlearn.report import style
from motorlearn.report.style import short

_MOST_POINTS = 2000


def draw_simulation(result: Result) -> Iterator[style.ReportFigure]:
    """Draw the mean response of each parameter set over the schedule."""
    arrays = result.arrays.isel(
        trial=slice(None, None, -(-result.arrays.sizes["trial"] // _MOST_POINTS))
    )
    trial, responses = arrays["trial"].to_numpy(), arrays["response"]
    figure, (axes, below) = over_schedule()
    if len(responses) > len(LINE_COLOURS):
        labels, curves = ["response"], [responses.to_numpy().reshape(-1, len(trial))]
    else:
        varied = result.parameter_sets.loc[:, result.parameter_sets.nunique() > 1]
        labels = [
            short(", ".join(f"{name} {value:.3g}" for name, value in row.items()) or "response", 45)
            for _, row in varied.iterrows()
        ]
        curves = list(responses.to_numpy())
    for colour, label, runs in zip(LINE_COLOURS, labels, curves, strict=False):
        if len(kept := runs[np.isfinite(runs).all(axis=1)]):
            style.band(
                axes, trial, kept.mean(axis=0), np.quantile(kept, TAILS, axis=0), colour, label
            )
    states = [name for name in arrays.data_vars if name not in ("response", "error", "diverged")]
    if len(curves) == 1 and 1 < len(states) < len(LINE_COLOURS):
        for colour, name in zip(LINE_COLOURS[1:], states, strict=False):
            axes.plot(
                trial, arrays[name].mean(["parameter_set", "run"]), color=colour, label=short(name)
            )
    axes.set_ylabel("Response (perturbation's unit)")
    draw_schedule(below, result.schedule)
    style.legend(figure)
    caption = "The mean synthetic response, in a band that holds 90% of runs. Below: the schedule."
    yield style.ReportFigure("responses", caption, figure)
