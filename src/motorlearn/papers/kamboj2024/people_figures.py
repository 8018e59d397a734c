"""The figures that need the subjects' recordings."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from motorlearn.bomi.model import LABELS
from motorlearn.bomi.models.hml import HML
from motorlearn.core.result import LEVEL
from motorlearn.papers.kamboj2024.people import FIGURE_9_SUBJECT
from motorlearn.report.style import (
    GREEN,
    GREY,
    MODEL,
    OBSERVED,
    ORANGE,
    PINK,
    RED,
    axis_label,
    band,
    legend,
    log_scale,
    panels,
)

_ERRORS = ("reaching_error", "straightness")
_LINES = {
    "person": (OBSERVED, "Person"),
    "hml": (MODEL, "HML, published parameters"),
    "pierella": (ORANGE, "Pierella, fitted as the authors do"),
    "tuned": (PINK, "Pierella, tuned on this score"),
    "exponential": (GREEN, "Exponential curve"),
    "constant": (GREY, "Constant"),
}


def drawn(people: xr.Dataset) -> dict[str, tuple[str, Figure]]:
    """Return each figure with its caption, by its place in the paper."""
    numbers = people["subject"].data
    shown = FIGURE_9_SUBJECT if FIGURE_9_SUBJECT in numbers else numbers[0]
    return {
        "Figure 1": (
            f"Means over ten trials. Bands hold {LEVEL:.0%} of the model's runs.",
            _learning_curves(people),
        ),
        "Figure 2": (
            f"Subject {numbers[0]} and one run of the model in their first and last "
            f"{people.sizes['drawn_trial']} trials; then means over runs.",
            _movements(people.sel(subject=numbers[0])),
        ),
        "Figure 3": (
            "The distance of a run's smoothed reaching error from the person's, relative to the "
            "person's: its mean and standard deviation over runs. All scores are in sample.",
            _curve_errors(people),
        ),
        "Figure 9": (
            f"Both models' forward model error, beside subject {shown}'s own errors.",
            _skill(people.sel(subject=shown)),
        ),
    }


def _line(axes: Axes, x: xr.DataArray, y: xr.DataArray, who: str) -> None:
    axes.plot(x, y, color=_LINES[who][0], label=_LINES[who][1])


def _person(axes: Axes, one: xr.Dataset, name: str) -> None:
    _line(axes, one["window"], one[name].sel(who="person"), "person")
    axes.set(xlabel="Trial", ylabel="{}\n({})".format(*LABELS[name]))


def _learning_curves(people: xr.Dataset) -> Figure:
    figure, axes = panels(people.sizes["subject"], 2, height=2.6)
    for row, number in enumerate(people["subject"].data):
        one = people.sel(subject=number)
        for panel, name in zip(axes[2 * row :], _ERRORS, strict=False):
            runs = one[f"{name}_runs"].data
            band(panel, one["window"], one[name].sel(who="hml"), runs, *_LINES["hml"])
            _person(panel, one, name)
            panel.set_title(f"Subject {number}")
    legend(figure)
    return figure


def _movements(one: xr.Dataset) -> Figure:
    figure, axes = panels(2, 3)
    for row, (who, name) in enumerate((("person", "Person"), ("hml", "Model"))):
        for column, stage in enumerate(("first", "last")):
            panel, paths = axes[3 * row + column], one["paths"].sel(who=who).data[column]
            panel.plot(*paths.T, color=_LINES[who][0], linewidth=0.7, alpha=0.7)
            panel.plot(*one["targets"].data.T, "o", color=RED, fillstyle="none", markersize=9)
            panel.set(title=f"{name}, {stage} trials", aspect="equal", xlim=(-1, 6), ylim=(-1, 6))
            panel.set(xlabel="x (grid units)", ylabel="y (grid units)")
        _line(axes[2], one["time"], one["distance"].sel(who=who), who)
    axes[2].set(title="Last session", xlabel="Time in trial (s)")
    axes[2].set_ylabel("Distance to target (grid units)")
    _line(axes[5], one["trial"], one["map_error"].sel(model="hml"), "hml")
    axes[5].set(xlabel="Trial", ylabel="{}\n({})".format(*LABELS["forward_model_error"]))
    legend(figure)
    return figure


def _curve_errors(people: xr.Dataset) -> Figure:
    figure, [axes] = panels(height=3.4)
    places, candidates = np.arange(people.sizes["subject"]), people["candidate"].data
    for shift, name in zip(np.linspace(-0.25, 0.25, len(candidates)), candidates, strict=True):
        one, (colour, label) = people.sel(candidate=name), _LINES[name]
        spread = one["curve_error_sd"].fillna(0)
        axes.errorbar(
            places + shift, one["curve_error"], spread, fmt="o", color=colour, label=label
        )
    axes.set_xticks(places, [f"Subject {number}" for number in people["subject"].data])
    axes.set(ylabel="Relative error of the learning curve", xlim=(-0.5, len(places) - 0.5))
    axes.set_ylim(bottom=0)
    legend(figure)
    return figure


def _skill(one: xr.Dataset) -> Figure:
    figure, (errors, *others) = panels(1, 3)
    for model in one["model"].data:
        _line(errors, one["trial"], one["map_error"].sel(model=model), model)
    errors.set(xlabel="Trial", ylabel="{}\n({})".format(*LABELS["forward_model_error"]))
    for panel, name in zip(others, _ERRORS, strict=True):
        _person(panel, one, name)
    legend(figure)
    return figure


def estimates(table: pd.DataFrame) -> Figure:
    """Draw our estimates beside Table 1's."""
    subjects = table["subject"].unique()
    figure, axes = panels(2, 3, height=1.4 + 0.2 * len(subjects), sharey=True)
    for panel, parameter in zip(axes, HML.parameters, strict=False):
        rows = table[table["parameter"] == parameter.name]
        places = np.arange(len(rows))
        panel.hlines(places, rows["lower"], rows["upper"], color=MODEL)
        panel.plot(rows["estimate"], places, "o", color=MODEL, label="Our estimate")
        if rows["published"].notna().any():
            panel.plot(rows["published"], places, "x", color=RED, label="Published")
        panel.set_yticks(places, subjects)
        panel.set(xlabel=axis_label(parameter.name, parameter.unit), ylim=(len(rows) - 0.5, -0.5))
        log_scale(panel, "x")
    legend(figure)
    return figure
