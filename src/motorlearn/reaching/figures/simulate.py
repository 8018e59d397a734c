"""Figures of simulated reaching: learning curves, hand paths and speeds, and stiffness."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from motorlearn.core.intervals import percent, tails
from motorlearn.core.results import Simulation
from motorlearn.reaching.figures import drawing
from motorlearn.reaching.inference.summaries import LATE_TRIALS
from motorlearn.reaching.metrics import CONVERGED
from motorlearn.report import style
from motorlearn.report.style import ReportFigure

# Any more of these would crowd a figure.
_MOST_SETS = 6
_MOST_BLOCKS = 4
_MOST_MARKERS = 120
_MOST_PARAMETERS_IN_A_LABEL = 2

# A learner at the optimum has an error near zero, which would stretch a logarithmic axis.
_SMALLEST_ERROR = 1e-6


class _Curve(NamedTuple):
    """A panel of the learning curves.

    Attributes:
        title: The measure, with its unit.
        values: With the dimensions (parameter_set, run, trial).
        is_share: Whether to draw the mean over runs alone, since a median of yes or no says little.
    """

    title: str
    values: xr.DataArray
    is_share: bool = False


def draw_simulation(result: Simulation) -> Iterator[ReportFigure]:
    """Draw what the result holds. Hand paths need trajectories."""
    sets = result.tables["parameter_sets"].set_index("parameter_set")
    labels = _set_labels(sets)
    arrays = result.arrays.isel(parameter_set=slice(_MOST_SETS))
    yield _learning_curves(arrays, labels, len(sets), result.interval_level)
    if "path" in arrays:
        after_divergence = arrays["after_divergence"].isel(parameter_set=0, run=0)
        drawn = ~(arrays["channel"] | after_divergence).to_numpy()
        if drawn.any():
            yield _movements(arrays.isel(trial=drawn))
    if not arrays["diverged"].all():
        yield _stiffness(arrays, labels)


def _set_labels(sets: pd.DataFrame) -> list[str]:
    """Name each parameter set that is drawn: by the values that differ, if they are few."""
    if len(sets) == 1:
        return ["Learner"]
    varied = sets.loc[:, sets.nunique() > 1].head(_MOST_SETS)
    if not 1 <= len(varied.columns) <= _MOST_PARAMETERS_IN_A_LABEL:
        return [f"Set {number}" for number in varied.index]
    return [
        ", ".join(f"{name} = {value:g}" for name, value in values.items())
        for values in varied.to_dict("records")
    ]


def _curves(arrays: xr.Dataset) -> dict[str, _Curve]:
    """Return the panels of the learning curves from top to bottom, by the name of their array."""
    channel = arrays["channel"].to_numpy()
    free = arrays.isel(trial=~channel)
    curves = {}
    if "adaptation_index" in arrays:
        index = arrays["adaptation_index"].isel(trial=channel)
        curves["adaptation_index"] = _Curve("Adaptation index", index)
    gain_error = arrays["gain_error"].clip(min=_SMALLEST_ERROR)
    return curves | {
        "gain_error": _Curve("Gain error (%)", 100 * gain_error),
        "deviation": _Curve("Peak deviation (mm)", 1e3 * free["deviation"]),
        "duration": _Curve("Movement time (s)", free["duration"].where(free["arrived"])),
        "arrived": _Curve("Reaches that arrived (%)", 100 * free["arrived"], is_share=True),
    }


def _learning_curves(
    arrays: xr.Dataset, labels: list[str], all_sets: int, level: float
) -> ReportFigure:
    curves = _curves(arrays)
    figure, column = style.panels(len(curves), height=1.7, sharex=True)
    panels = dict(zip(curves, column, strict=True))
    fields = arrays["field"].sel(block_number=arrays["block"])
    in_field = ~fields.isin(["null", "channel"]).to_numpy()
    for name, curve in curves.items():
        axes = panels[name]
        drawing.shade_trials(axes, in_field, "In a field")
        after_divergence = arrays["after_divergence"].sel(trial=curve.values["trial"])
        by_set = curve.values.where(~after_divergence)
        for runs, label, colour in zip(by_set, labels, style.PALETTE, strict=False):
            _draw_runs(axes, runs, colour, label, level, is_share=curve.is_share)
        axes.set_title(curve.title)
    drawing.reference_line(panels["gain_error"], 100 * CONVERGED)
    style.log_scale(panels["gain_error"], "y")
    panels["arrived"].set_ylim(-5, 105)
    drawing.trial_axis(panels["arrived"])
    style.legend(figure)

    caption = (
        f"Learning curves: the median run, in a band that holds {percent(level)} of runs. The "
        f"dotted line marks a gain error of {CONVERGED:.0%}, and errors below a millionth are "
        "drawn as that. Movement time is of reaches that arrived, and a run that diverged is drawn "
        "until then."
    )
    if all_sets > _MOST_SETS:
        caption += f" The first {_MOST_SETS} of {all_sets:,} parameter sets are drawn."
    return ReportFigure("learning", caption, figure)


def _draw_runs(
    axes: Axes, runs: xr.DataArray, colour: str, label: str, level: float, *, is_share: bool
) -> None:
    """Draw one parameter set's values, which have the dimensions (run, trial)."""
    if not runs.count():
        return
    if is_share:
        lower = centre = upper = runs.mean("run").to_numpy()
    else:
        with warnings.catch_warnings(action="ignore"):  # A trial that no run has leaves a gap.
            lower, upper, centre = runs.quantile([*tails(level), 0.5], "run").to_numpy()
    style.band(axes, runs["trial"], centre, (lower, upper), colour, label)
    if len(centre) <= _MOST_MARKERS:
        axes.plot(runs["trial"], centre, ".", color=colour, markersize=4)


def _movements(arrays: xr.Dataset) -> ReportFigure:
    paths = arrays["path"].isel(kept_set=0, kept_run=0)
    blocks = np.unique(paths["block"])
    shown = blocks[:_MOST_BLOCKS]
    figure, panels = style.panels(len(shown), 2, height=2.6, width_ratios=(2, 3))
    for block, path_axes, speed_axes in zip(shown, panels[::2], panels[1::2], strict=True):
        in_block = paths.isel(trial=paths["block"].to_numpy() == block)
        later = in_block[LATE_TRIALS:]  # So that no trial of a short block is drawn twice.
        for label, reaches, colour in (
            ("First trials", in_block[:LATE_TRIALS], style.ORANGE),
            ("Last trials", later[-LATE_TRIALS:], style.BLUE),
        ):
            if len(reaches):
                drawing.hand_paths(path_axes, reaches, arrays.attrs["target_radius"], colour, label)
                drawing.time_courses(speed_axes, _speed(reaches), colour)
        path_axes.set_title(f"Block {block}: {arrays['field'].sel(block_number=block).item()}")
        speed_axes.set(xlabel="Time (s)", ylabel="Speed (m/s)")
    style.legend(figure)

    caption = (
        "Hand paths and speed profiles of the first run of the first parameter set: each block's "
        f"first and last {LATE_TRIALS} reaches outside the channel. The ring is the target."
    )
    if len(blocks) > len(shown):
        caption += f" The first {len(shown)} of {len(blocks)} blocks are drawn."
    return ReportFigure("movements", caption, figure)


def _speed(paths: xr.DataArray) -> xr.DataArray:
    vx = paths.sel(state="vx", drop=True)
    vy = paths.sel(state="vy", drop=True)
    return (vx**2 + vy**2) ** 0.5


def _stiffness(arrays: xr.Dataset, labels: list[str]) -> ReportFigure:
    figure, [axes] = style.panels(height=3.2)
    drawing.stiffness(axes, arrays["initial_gain"].to_numpy(), style.GREY, "At the start")
    learned = arrays["final_gain"].where(~arrays["diverged"]).mean("run").to_numpy()
    for gain, label, colour in zip(learned, labels, style.PALETTE, strict=False):
        if np.isfinite(gain).all():
            drawing.stiffness(axes, gain, colour, f"{label}, at the end")
    optimum = arrays["optimal_gain"].isel(block_number=-1).to_numpy()
    drawing.stiffness(axes, optimum, style.INK, "Optimal in the last block", linestyle=":")
    style.legend(figure)
    return ReportFigure(
        "stiffness",
        "Stiffness ellipses: the restoring command for a displacement in each direction, from "
        "the position part of the gain, averaged over runs that did not diverge.",
        figure,
    )
