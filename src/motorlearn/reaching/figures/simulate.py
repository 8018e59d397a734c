"""Figures of simulated reaching: learning curves, hand paths and speeds, and stiffness."""

import warnings
from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from motorlearn.core.result import TAILS, Result
from motorlearn.reaching.figures import drawing
from motorlearn.reaching.inference.summaries import LATE_TRIALS
from motorlearn.reaching.metrics import CONVERGED
from motorlearn.report import style
from motorlearn.report.style import ReportFigure

_MOST_SETS, _MOST_BLOCKS, _MOST_MARKERS = 6, 4, 120
_SMALLEST_ERROR = 1e-6


def draw_simulation(result: Result) -> Iterator[ReportFigure]:
    """Draw what the result holds; hand paths need trajectories."""
    arrays = result.arrays.isel(parameter_set=slice(_MOST_SETS))
    labels = _set_labels(result)
    yield _learning_curves(arrays, labels, len(result.arrays["parameter_set"]))
    if "path" in arrays:
        drawn = ~(arrays["channel"] | arrays["after_divergence"][0, 0]).to_numpy()
        if drawn.any():
            yield _movements(arrays.isel(trial=drawn))
    if not arrays["diverged"].all():
        yield _stiffness(arrays, labels)


def _set_labels(result: Result) -> list[str]:
    sets = result.tables["parameter_sets"].drop(columns="parameter_set")
    varied = sets.loc[:, sets.nunique() > 1].head(_MOST_SETS)
    if not 0 < varied.shape[1] <= 2:
        return [f"Set {index}" if len(sets) > 1 else "Learner" for index in varied.index]
    return [", ".join(f"{n} = {v:g}" for n, v in row.items()) for _, row in varied.iterrows()]


def _learning_curves(arrays: xr.Dataset, labels: list[str], sets: int) -> ReportFigure:
    free = arrays.isel(trial=~arrays["channel"].to_numpy())
    curves = {
        "Gain error (%)": 100 * arrays["gain_error"].clip(min=_SMALLEST_ERROR),
        "Peak deviation (mm)": 1e3 * free["deviation"],
        "Movement time (s)": free["duration"].where(free["arrived"]),
        "Reaches that arrived (%)": 100 * free["arrived"],
    }
    if "adaptation_index" in arrays:
        probes = arrays["adaptation_index"].isel(trial=arrays["channel"].to_numpy())
        curves = {"Adaptation index": probes} | curves
    figure, panels = style.panels(len(curves), height=1.7, sharex=True)
    fields = arrays["field"].sel(block_number=arrays["block"])
    for axes, (name, values) in zip(panels, curves.items(), strict=True):
        drawing.shade(axes, ~fields.isin(["null", "channel"]).to_numpy(), "In a field")
        sound = values.where(~arrays["after_divergence"].sel(trial=values["trial"]))
        for runs, label, colour in zip(sound, labels, style.PALETTE, strict=False):
            _curve(axes, runs, colour, label, share=name.startswith("Reaches"))
        axes.set_title(name)
        if name.startswith("Gain"):
            drawing.guide(axes, 100 * CONVERGED)
            style.log_scale(axes, "y")
    panels[-1].set(xlabel="Trial", ylim=(-5, 105))
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    style.legend(figure)
    cut = f" The first {_MOST_SETS} of {sets:,} parameter sets are drawn." * (sets > _MOST_SETS)
    return ReportFigure(
        "learning",
        "Learning curves: the median run, in a band that holds 90% of runs. The dotted line marks "
        f"a gain error of {CONVERGED:.0%}, and errors below a millionth are drawn as that. "
        "Movement time is of reaches that arrived, and a run "
        f"that diverged is drawn until then.{cut}",
        figure,
    )


def _curve(axes: Axes, runs: xr.DataArray, colour: str, label: str, *, share: bool) -> None:
    if not runs.count():
        return
    with warnings.catch_warnings(action="ignore"):  # A trial that no run has leaves a gap.
        low, centre, high = runs.quantile([TAILS[0], 0.5, TAILS[1]], "run").to_numpy()
    if share:
        low = centre = high = runs.mean("run").to_numpy()
    style.band(axes, runs["trial"], centre, (low, high), colour, label)
    if len(centre) <= _MOST_MARKERS:
        axes.plot(runs["trial"], centre, ".", color=colour, markersize=4)


def _movements(arrays: xr.Dataset) -> ReportFigure:
    paths = arrays["path"].isel(kept_set=0, kept_run=0)
    blocks = np.unique(paths["block"])
    shown = blocks[:_MOST_BLOCKS]
    figure, panels = style.panels(len(shown), 2, height=2.6, width_ratios=(2, 3))
    for block, left, right in zip(shown, panels[::2], panels[1::2], strict=True):
        own = paths.isel(trial=paths["block"].to_numpy() == block)
        stages = (
            ("First trials", own[:LATE_TRIALS], style.ORANGE),
            ("Last trials", own[LATE_TRIALS:][-LATE_TRIALS:], style.BLUE),
        )
        for label, some, colour in stages:
            if len(some):
                drawing.hand_paths(left, some, arrays.attrs["target_radius"], colour, label)
                speed = (some.sel(state="vx", drop=True) ** 2 + some.sel(state="vy") ** 2) ** 0.5
                drawing.time_courses(right, speed, colour)
        left.set_title(f"Block {block}: {arrays['field'].sel(block_number=block).item()}")
        right.set(xlabel="Time (s)", ylabel="Speed (m/s)")
    style.legend(figure)
    cut = f" The first {len(shown)} of {len(blocks)} blocks are drawn." * (len(blocks) > len(shown))
    return ReportFigure(
        "movements",
        "Hand paths and speed profiles of the first run of the first parameter set: each block's "
        f"first and last {LATE_TRIALS} reaches outside the channel. The ring is the target.{cut}",
        figure,
    )


def _stiffness(arrays: xr.Dataset, labels: list[str]) -> ReportFigure:
    figure, [axes] = style.panels(height=3.2)
    drawing.ellipse(axes, arrays["initial_gain"].to_numpy(), style.GREY, "At the start")
    learned = arrays["final_gain"].where(~arrays["diverged"]).mean("run").to_numpy()
    for gain, label, colour in zip(learned, labels, style.PALETTE, strict=False):
        if np.isfinite(gain).all():
            drawing.ellipse(axes, gain, colour, f"{label}, at the end")
    optimum = arrays["optimal_gain"][-1].to_numpy()
    drawing.ellipse(axes, optimum, style.INK, "Optimal in the last block", ":")
    style.legend(figure)
    return ReportFigure(
        "stiffness",
        "Stiffness ellipses: the restoring command for a displacement in each direction, from "
        "the position part of the gain, averaged over runs that did not diverge.",
        figure,
    )
