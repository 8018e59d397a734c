"""Figures of a fit to cursor recordings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from motorlearn.bomi.figures.shared import label, screen, trial_axis
from motorlearn.bomi.metrics import AVERAGED, averaged
from motorlearn.core.result import Result
from motorlearn.report.style import (
    GREY,
    MODEL,
    OBSERVED,
    PALE,
    TRUTH,
    ReportFigure,
    axis_label,
    band,
    legend,
    log_scale,
    panels,
)

_DETAILED, _NAMED = 3, 20
_SUFFIXES = {
    "reaching_error": "",
    "straightness": "_straightness",
    "forward_model_error": "_forward_model_error",
}


def draw_fit(result: Result) -> Iterator[ReportFigure]:
    """Draw one participant in detail; or everyone together, and then the first few."""
    names = [str(name) for name in result.arrays["participant"].to_numpy()]
    alone = len(names) == 1
    yield from _details(result, names[0]) if alone else [_mean_curves(result.trials)]
    if result.arrays.sizes["parameter"]:
        yield _intervals(result, names)
    for number, name in enumerate([] if alone else names[:_DETAILED], 1):
        for plate in _details(result, name):
            caption = f"{name} (participant {number} of {len(names)}). {plate.caption}"
            yield ReportFigure(f"{plate.name}-{number}", caption, plate.figure)


def _details(result: Result, name: str) -> Iterator[ReportFigure]:
    arrays = result.arrays.sel(participant=name)
    yield _curves(result.trials[result.trials["participant"] == name], arrays)
    if arrays["path"].sel(source="one run").notnull().any():
        yield _paths(arrays)
        yield _distance(arrays)
    yield from _combinations(arrays)


def _mean_curves(trials: pd.DataFrame) -> ReportFigure:
    means = trials.groupby("trial").mean(numeric_only=True).dropna(axis=1, how="all")
    shown = {m: s for m, s in _SUFFIXES.items() if {f"observed{s}", f"predicted{s}"} <= {*means}}
    figure, axes = panels(1, len(shown))
    for ax, (measure, suffix) in zip(axes, shown.items(), strict=True):
        ax.plot(means.index, averaged(means[f"observed{suffix}"]), color=OBSERVED, label="People")
        ax.plot(means.index, averaged(means[f"predicted{suffix}"]), "--", c=MODEL, label="Model")
        ax.set(ylabel=label(measure), ylim=(0, None))
        trial_axis(ax)
    legend(figure)
    caption = f"Means over all participants who did each trial, averaged over {AVERAGED} trials."
    return ReportFigure("learning", caption, figure)


def _curves(trials: pd.DataFrame, arrays: xr.Dataset) -> ReportFigure:
    shown = {m: s for m, s in _SUFFIXES.items() if trials[f"predicted{s}"].notna().any()}
    figure, axes = panels(len(shown), height=2.0, sharex=True)
    trial, held_out = trials["trial"], trials.loc[trials["split"] == "held_out", "trial"]
    for ax, (measure, suffix) in zip(axes, shown.items(), strict=True):
        mean = averaged(trials[f"predicted{suffix}"])
        ends = arrays["band"].sel(measure=measure).to_numpy()[:, : len(trials)]
        top = np.nanmax(ends[1])
        if (seen := trials.get(f"observed{suffix}")) is not None and seen.notna().any():
            ax.plot(trial, seen, ".", color=GREY, markersize=2.5, label="Single trials")
            ax.plot(trial, averaged(seen), color=OBSERVED, linewidth=1.1, label="Person")
            top = max(top, seen.quantile(0.99), np.nanmax(averaged(seen)))
        band(ax, trial, mean, ends, label="Model")
        if len(held_out):
            ax.axvspan(held_out.min(), held_out.max(), color=PALE, alpha=0.3, label="Held out")
        ax.set(ylabel=label(measure), ylim=(0, 1.08 * top))
    if (floor := float(arrays["error_floor"])) > 1e-6:
        axes[-1].axhline(floor, color=GREY, linestyle="--", label=f"Floor ({floor:.2f})")
    trial_axis(axes[-1])
    legend(figure)
    caption = (
        f"Learning curves, averaged over {AVERAGED} trials. The band holds 90% of the model's "
        "runs, averaged alike. Forward model error is a hidden state, not measured in the person."
    )
    return ReportFigure("learning", caption, figure)


def _paths(arrays: xr.Dataset) -> ReportFigure:
    figure, axes = panels(2, 3, height=2.9, sharex=True, sharey=True)
    targets = arrays["target"].to_numpy()
    titles = {"person": "person", "one run": "one run of the model", "mean of runs": "model's mean"}
    for row, phase in enumerate(("Early", "Late")):
        for column, (source, title) in enumerate(titles.items()):
            ax, paths = axes[3 * row + column], arrays["path"].sel(source=source)[row]
            screen(
                ax, paths.dropna("time", how="all").to_numpy(), targets[row], targets.reshape(-1, 2)
            )
            ax.set(title=f"{phase}: {title}", xlabel="x (grid units)", ylabel="y (grid units)")
            ax.label_outer()
    caption = (
        f"Cursor paths of the first and last {arrays.sizes['shown']} trials within the scored "
        "window, each in the colour of its target."
    )
    return ReportFigure("paths", caption, figure)


def _distance(arrays: xr.Dataset) -> ReportFigure:
    figure, axes = panels(1, 2, sharey=True)
    for ax, phase, title in zip(axes, ("early", "late"), ("First", "Last"), strict=True):
        curves = arrays["distance"].sel(phase=phase).dropna("time", how="all")
        ax.plot(curves["time"], curves.sel(of="person"), color=OBSERVED, label="Person")
        ax.plot(curves["time"], curves.sel(of="model"), "--", color=MODEL, label="Model")
        ax.set(title=f"{title} quarter of the trials", xlabel="Time in the trial (s)")
    axes[0].set(ylabel="Distance to target (grid units)", ylim=(0, None))
    legend(figure)
    return ReportFigure(
        "distance", "Mean distance to the target over the course of a trial.", figure
    )


def _combinations(arrays: xr.Dataset) -> Iterator[ReportFigure]:
    free = set(arrays["parameter"].to_numpy())
    pairs = [pair.split(",") for pair in arrays.attrs["pairs"].split(";")]
    if not (pairs := [pair for pair in pairs if len(pair) == 2 and free.issuperset(pair)]):
        return
    figure, axes = panels(1, len(pairs), height=2.4)
    for ax, (across, up) in zip(axes, pairs, strict=True):
        x, y = arrays.sel(parameter=across), arrays.sel(parameter=up)
        ax.plot(
            x["draws"], y["draws"], ".", color=MODEL, markersize=3, alpha=0.5, markeredgewidth=0
        )
        ax.set(xlim=tuple(x["bounds"].to_numpy()), ylim=tuple(y["bounds"].to_numpy()))
        ax.set(xlabel=axis_label(across, x["unit"].item()), ylabel=axis_label(up, y["unit"].item()))
        log_scale(ax, "x")
        log_scale(ax, "y")
    caption = (
        "Parameter sets that fit about equally well, within the searched ranges. A thin, slanted "
        "cloud means that a product or ratio is determined although its factors are not."
    )
    yield ReportFigure("combinations", caption, figure)


def _intervals(result: Result, names: list[str]) -> ReportFigure:
    free = [str(name) for name in result.arrays["parameter"].to_numpy()]
    columns = min(len(free), 4)
    height = 0.95 + 0.17 * min(len(names), _NAMED)
    figure, axes = panels(-(-len(free) // columns), columns, height=height, sharey=True)
    truth = result.tables.get("truth")
    for ax, name in zip(axes, free, strict=False):
        declared = result.arrays.sel(parameter=name)
        _forest(ax, result.parameters[result.parameters["parameter"] == name])
        if truth is not None:
            value = truth.loc[truth["parameter"] == name, "true"]
            ax.plot(value, [0], "x", color=TRUTH, markersize=9, label="True value", zorder=4)
        ax.set(
            xlim=tuple(declared["bounds"].to_numpy()),
            xlabel=axis_label(name, declared["unit"].item()),
        )
        if declared["logarithmic"]:
            log_scale(ax, "x")
    named = names if 1 < len(names) <= _NAMED else []
    axes[0].set_yticks(range(len(named)), [name[:24] for name in named])
    axes[0].set_ylim(len(names) - 0.3, -0.7)
    for ax in axes[len(free) :]:
        ax.set_axis_off()
    legend(figure)
    rows = ", one row a participant" if len(names) > 1 else ""
    kind = result.arrays.attrs["intervals"]
    caption = f"Estimates, with {kind}{rows}. Each axis spans the searched range."
    return ReportFigure("intervals", caption, figure)


def _forest(ax: Axes, rows: pd.DataFrame) -> None:
    place, many = np.arange(len(rows)), len(rows) > _NAMED
    vague = rows["note"].str.contains("not determined").to_numpy()
    for chosen, colour, name in ((~vague, MODEL, "Determined"), (vague, PALE, "Not determined")):
        if chosen.any():
            ends = rows["lower"][chosen], rows["upper"][chosen]
            ax.hlines(place[chosen], *ends, color=colour, linewidth=1 if many else 4, label=name)
    ax.plot(
        rows["estimate"], place, "o", color=OBSERVED, markersize=1.5 if many else 4, clip_on=False
    )
