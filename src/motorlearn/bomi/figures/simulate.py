"""Figures of simulated runs of the target game."""

import warnings
from collections.abc import Iterator

import numpy as np
import xarray as xr

from motorlearn.bomi.figures.inspect import early_and_late
from motorlearn.bomi.figures.shared import label, trial_axis
from motorlearn.bomi.metrics import AVERAGED, averaged
from motorlearn.core.result import TAILS, Result
from motorlearn.report.style import GREY, PALETTE, ReportFigure, band, legend, panels

_MEASURES = (
    *("reaching_error", "straightness", "forward_model_error"),
    *("duration", "driving_effort", "exploratory_effort"),
)
_MOST_SETS = 6


def draw_simulation(result: Result) -> Iterator[ReportFigure]:
    """Draw learning curves, and one run's paths if they were kept."""
    arrays, summary = result.arrays, result.summary
    measures = [name for name in _MEASURES if name in arrays]
    columns = 2 if len(measures) % 2 == 0 else 1
    figure, axes = panels(len(measures) // columns, columns, height=2.1, sharex=True)
    varied = list(summary.columns[1 : summary.columns.get_loc("early_error")])
    sets = np.unique(np.linspace(0, len(summary) - 1, _MOST_SETS).round().astype(int))
    for ax, measure in zip(axes, measures, strict=True):
        for colour, chosen in zip(PALETTE, sets, strict=False):
            runs = averaged(arrays[measure].to_numpy()[chosen].T).T
            with warnings.catch_warnings(action="ignore"):  # All of a set's runs may have diverged.
                mean, ends = np.nanmean(runs, axis=0), np.nanquantile(runs, TAILS, axis=0)
            name = ", ".join(f"{p} {summary.loc[chosen, p]:.3g}" for p in varied[:3])
            band(ax, arrays["trial"], mean, ends, colour, name or None)
        if measure == "forward_model_error" and arrays.attrs["error_floor"] > 1e-6:
            ax.axhline(arrays.attrs["error_floor"], color=GREY, linestyle="--", label="Floor")
        ax.set(ylabel=label(measure), ylim=(0, None))
    for ax in axes[-columns:]:
        trial_axis(ax)
    legend(figure)
    caption = f"Synthetic learning curves, averaged over {AVERAGED} trials."
    if arrays.sizes["run"] > 1:
        caption += " Bands hold 90% of the runs."
    if len(sets) < len(summary):
        caption += f" {len(sets)} of the {len(summary):,} parameter sets are drawn."
    yield ReportFigure("learning", caption, figure)

    if isinstance(data := result.data, xr.Dataset) and data["counts"].max() > 1:
        counts = data["counts"].to_numpy()[: int(data["trials"][0])]
        trial = np.repeat(np.arange(len(counts)), counts)
        cursor, target = data["cursor"].to_numpy()[: len(trial)], data["target"].to_numpy()
        yield early_and_late(cursor, trial, target[: len(counts)], "the first synthetic run")
