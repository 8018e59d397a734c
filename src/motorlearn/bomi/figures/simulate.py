"""Figures of simulated runs of the target game."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from motorlearn.bomi.figures.curves import draw_error_floor, label_measure, label_trials
from motorlearn.bomi.figures.paths import early_and_late_paths
from motorlearn.bomi.metrics import AVERAGED, averaged
from motorlearn.core.intervals import percent, tails
from motorlearn.core.results import Simulation
from motorlearn.report import style

_MEASURES = (
    "reaching_error",
    "straightness",
    "forward_model_error",
    "duration",
    "driving_effort",
    "exploratory_effort",
)
_MOST_SETS = 6
_MOST_PARAMETERS_IN_LEGEND = 3


def draw_simulation(result: Simulation) -> Iterator[style.ReportFigure]:
    """Draw learning curves, and one run's paths if they were kept."""
    yield _learning_curves(result.arrays, result.summary, result.interval_level)
    recordings = result.data
    # A model without paths records one position a trial.
    if isinstance(recordings, xr.Dataset) and recordings["counts"].max() > 1:
        yield _paths_of_first_run(recordings)


def _learning_curves(arrays: xr.Dataset, summary: pd.DataFrame, level: float) -> style.ReportFigure:
    measures = [name for name in _MEASURES if name in arrays]
    # Only the bottom row has the trials' numbers, so it must be full.
    columns = 2 if len(measures) % 2 == 0 else 1
    figure, panels = style.grid(len(measures), most_columns=columns, height=2.1, sharex=True)
    shown = style.evenly_spaced(len(summary), _MOST_SETS).tolist()
    for panel, measure in zip(panels, measures, strict=True):
        for number, colour in zip(shown, style.PALETTE, strict=False):
            runs = arrays[measure].isel(parameter_set=number)
            _draw_runs(panel, runs, colour, _set_label(summary, number), level)
        if measure == "forward_model_error":
            draw_error_floor(panel, arrays.attrs["error_floor"])
        label_measure(panel, measure)
    for panel in panels[-columns:]:
        label_trials(panel)
    style.legend(figure)
    caption = f"Synthetic learning curves, averaged over {AVERAGED} trials."
    if arrays.sizes["run"] > 1:
        caption += f" Bands hold {percent(level)} of the runs."
    if len(shown) < len(summary):
        caption += f" {len(shown)} of the {len(summary):,} parameter sets are drawn."
    return style.ReportFigure("learning", caption, figure)


def _draw_runs(
    panel: Axes, runs: xr.DataArray, colour: str, label: str | None, level: float
) -> None:
    """Draw the mean of some runs' learning curves, in the band that holds most of them."""
    curves = averaged(runs.transpose("trial", "run"))
    with warnings.catch_warnings(action="ignore"):  # All of them may have diverged.
        mean = np.nanmean(curves, axis=1)
        ends = np.nanquantile(curves, tails(level), axis=1)
    style.band(panel, runs["trial"], mean, ends, colour, label)


def _set_label(summary: pd.DataFrame, number: int) -> str | None:
    """Name a parameter set by the values in which the sets differ, if they do."""
    # The summary has a column for each such parameter, between these two.
    values = summary.loc[:, "parameter_set":"early_error"].iloc[number]
    named = values.drop(["parameter_set", "early_error"]).head(_MOST_PARAMETERS_IN_LEGEND)
    return ", ".join(f"{name} {value:.3g}" for name, value in named.items()) or None


def _paths_of_first_run(recordings: xr.Dataset) -> style.ReportFigure:
    """Draw the first of the recordings, whose trials and samples are stored end to end."""
    trials = int(recordings["trials"][0])
    trial_of_sample = np.repeat(np.arange(trials), recordings["counts"].to_numpy()[:trials])
    return early_and_late_paths(
        cursor=recordings["cursor"].to_numpy()[: len(trial_of_sample)],
        trial_of_sample=trial_of_sample,
        targets=recordings["target"].to_numpy()[:trials],
        whose="the first synthetic run",
    )
