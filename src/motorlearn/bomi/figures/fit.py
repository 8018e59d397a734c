"""Figures of a fit to cursor recordings: what people did, beside what the model predicts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from motorlearn.analysis.check_figures import draw_residuals
from motorlearn.bomi.figures.curves import draw_error_floor, label_measure, label_trials
from motorlearn.bomi.figures.estimates import combination_figures, intervals_figure
from motorlearn.bomi.figures.paths import draw_paths
from motorlearn.bomi.metrics import AVERAGED, averaged
from motorlearn.core.intervals import percent
from motorlearn.core.results import Fit
from motorlearn.report import style

_MOST_PEOPLE_IN_DETAIL = 3
_MEASURES = ("reaching_error", "straightness", "forward_model_error")
_PATH_TITLES = {
    "person": "person",
    "one run": "one run of the model",
    "mean of runs": "model's mean",
}
_SHARE_OF_TRIALS_IN_VIEW = 0.99
"""The few worst trials are left above the panel, since they would flatten the curves."""


def draw_fit(result: Fit) -> Iterator[style.ReportFigure]:
    """Draw one participant in detail; or everyone together, and then the first few."""
    arrays = result.arrays
    trials = result.trials
    people = [str(name) for name in arrays["participant"].to_numpy()]
    if len(people) == 1:
        yield from _person_in_detail(people[0], result)
    else:
        yield _mean_learning_curves(trials)
    if arrays.sizes["parameter"]:  # Every parameter may have been fixed.
        yield intervals_figure(result, people)
    if len(people) > 1:
        for number, name in enumerate(people[:_MOST_PEOPLE_IN_DETAIL], 1):
            for drawn in _person_in_detail(name, result):
                caption = f"{name} (participant {number} of {len(people)}). {drawn.caption}"
                yield style.ReportFigure(f"{drawn.name}-{number}", caption, drawn.figure)


def _person_in_detail(name: str, result: Fit) -> Iterator[style.ReportFigure]:
    person = result.arrays.sel(participant=name)
    trials = result.trials
    yield _learning_curves(trials[trials["participant"] == name], person, result.interval_level)
    model_has_paths = person["path"].sel(source="one run").notnull().any()
    if model_has_paths:
        yield _paths(person)
        yield _distance_to_target(person)
    yield from combination_figures(person)


def _column(trials: pd.DataFrame, kind: str, measure: str) -> "pd.Series[float] | None":
    """Return what was "observed" or "predicted" of a measure, or None if nothing was."""
    name = kind if measure == "reaching_error" else f"{kind}_{measure}"
    return trials[name] if name in trials and trials[name].notna().any() else None


def _mean_learning_curves(trials: pd.DataFrame) -> style.ReportFigure:
    means = trials.groupby("trial").mean(numeric_only=True)
    curves = {}
    for measure in _MEASURES:
        observed = _column(means, "observed", measure)
        predicted = _column(means, "predicted", measure)
        if observed is not None and predicted is not None:
            curves[measure] = (averaged(observed), averaged(predicted))
    figure, panels = style.panels(2, len(curves), height=1.9, sharex=True, height_ratios=[2.6, 1])
    for column, (measure, (people, model)) in enumerate(curves.items()):
        panel, below = panels[column :: len(curves)]
        panel.plot(means.index, people, color=style.OBSERVED, label="People")
        panel.plot(means.index, model, "--", color=style.MODEL, label="Model")
        label_measure(panel, measure)
        draw_residuals(below, pd.Series(people - model, means.index))
        label_trials(below)
    style.legend(figure)
    caption = f"Means over all participants who did each trial, averaged over {AVERAGED} trials."
    return style.ReportFigure("learning", caption, figure)


def _learning_curves(trials: pd.DataFrame, person: xr.Dataset, level: float) -> style.ReportFigure:
    predictions = {measure: _column(trials, "predicted", measure) for measure in _MEASURES}
    shown = {measure: values for measure, values in predictions.items() if values is not None}
    held_out = trials.loc[trials["split"] == "held_out", "trial"]
    heights = []
    for measure in shown:  # A measure that can be observed has a low panel for its residuals.
        heights += [2.0] if _column(trials, "observed", measure) is None else [2.0, 0.8]
    figure, panels = style.panels(
        len(heights), height=float(np.mean(heights)), sharex=True, height_ratios=heights
    )
    unused = iter(panels)
    for measure, predicted in shown.items():
        panel = next(unused)
        # The band is as long as the longest recording of the fit.
        ends = person["band"].sel(measure=measure).isel(trial=slice(len(trials))).to_numpy()
        top = np.nanmax(ends)
        observed = _column(trials, "observed", measure)
        if observed is not None:
            top = max(top, _draw_observed(panel, trials["trial"], observed))
            draw_residuals(next(unused), pd.Series(averaged(observed - predicted), trials["trial"]))
        style.band(panel, trials["trial"], averaged(predicted), ends, label="Model")
        if len(held_out):
            span = (held_out.min(), held_out.max())
            panel.axvspan(*span, color=style.PALE, alpha=0.3, label="Held out")
        if measure == "forward_model_error":
            draw_error_floor(panel, float(person["error_floor"]))
        label_measure(panel, measure, top=1.08 * top)
    label_trials(panels[-1])
    style.legend(figure)
    # The bands of a fit that was saved by 0.1.0 are of its estimate alone.
    whose = " of all the parameter sets that fit" if person.attrs.get("bands") == "draws" else ""
    caption = (
        f"Learning curves, averaged over {AVERAGED} trials. The line is the estimate's, and the "
        f"band holds {percent(level)} of the runs{whose}, averaged alike. Forward model error is a "
        "hidden state, not measured in the person."
    )
    return style.ReportFigure("learning", caption, figure)


def _draw_observed(panel: Axes, trial: "pd.Series[int]", observed: "pd.Series[float]") -> float:
    """Draw a person's trials and their average. Return the highest value that should be in view."""
    curve = averaged(observed)
    panel.plot(trial, observed, ".", color=style.GREY, markersize=2.5, label="Single trials")
    panel.plot(trial, curve, color=style.OBSERVED, linewidth=1.1, label="Person")
    return max(float(observed.quantile(_SHARE_OF_TRIALS_IN_VIEW)), float(np.nanmax(curve)))


def _paths(person: xr.Dataset) -> style.ReportFigure:
    cells = [(phase, source) for phase in ("early", "late") for source in _PATH_TITLES]
    figure, panels = style.grid(
        len(cells), most_columns=len(_PATH_TITLES), height=2.9, sharex=True, sharey=True
    )
    all_targets = person["target"].to_numpy().reshape(-1, 2)
    for panel, (phase, source) in zip(panels, cells, strict=True):
        paths = person["path"].sel(phase=phase, source=source).dropna("time", how="all")
        targets = person["target"].sel(phase=phase)
        draw_paths(panel, paths.to_numpy(), targets.to_numpy(), all_targets)
        panel.set_title(f"{phase.capitalize()}: {_PATH_TITLES[source]}")
    caption = (
        f"Cursor paths of the first and last {person.sizes['shown']} trials within the scored "
        "window, each in the colour of its target."
    )
    return style.ReportFigure("paths", caption, figure)


def _distance_to_target(person: xr.Dataset) -> style.ReportFigure:
    titles = {"early": "First quarter of the trials", "late": "Last quarter of the trials"}
    figure, panels = style.grid(len(titles), height=2.8, sharey=True)
    for panel, (phase, title) in zip(panels, titles.items(), strict=True):
        distance = person["distance"].sel(phase=phase).dropna("time", how="all")
        time = distance["time"]
        panel.plot(time, distance.sel(of="person"), color=style.OBSERVED, label="Person")
        panel.plot(time, distance.sel(of="model"), "--", color=style.MODEL, label="Model")
        panel.set(title=title, xlabel="Time in the trial (s)")
    panels[0].set(ylabel="Distance to target\n(grid units)", ylim=(0, None))
    style.legend(figure)
    caption = "Mean distance to the target over the course of a trial."
    return style.ReportFigure("distance", caption, figure)
