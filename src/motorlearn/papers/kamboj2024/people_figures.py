"""The figures that need the subjects' recordings."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import motorlearn as ml
from motorlearn.bomi.model import LABELS
from motorlearn.core.intervals import DEFAULT_LEVEL
from motorlearn.papers.kamboj2024.people import FIGURE_9_SUBJECT
from motorlearn.papers.kamboj2024.replays import TRIAL_ERRORS
from motorlearn.papers.kamboj2024.subjects import published_parameters
from motorlearn.report import style

# The person, and each of the models and curves that are set beside them.
_COLOURS = {
    "person": style.OBSERVED,
    "hml": style.MODEL,
    "pierella": style.ORANGE,
    "tuned": style.PINK,
    "exponential": style.GREEN,
    "constant": style.GREY,
}
_LEGEND = {
    "person": "Person",
    "hml": "HML, published parameters",
    "pierella": "Pierella, fitted as the authors do",
    "tuned": "Pierella, tuned on this score",
    "exponential": "Exponential curve",
    "constant": "Constant",
}
# The game's grid runs from 0 to 5, and paths stray a little beyond it.
_SCREEN = (-1, 6)


def replay_figures(people: xr.Dataset) -> Iterator[tuple[str, str, Figure]]:
    """Draw Figures 1, 2, 3 and 9, from replays that are joined along `subject`."""
    numbers = people["subject"].to_numpy()
    first = numbers[0]
    yield (
        "Figure 1",
        f"Means over ten trials. Bands hold {DEFAULT_LEVEL:.0%} of the model's runs.",
        _learning_curves(people),
    )
    yield (
        "Figure 2",
        f"Subject {first} and one run of the model in their first and last "
        f"{people.sizes['drawn_trial']} trials; then means over runs.",
        _movements(people.sel(subject=first)),
    )
    yield (
        "Figure 3",
        "The distance of a run's smoothed reaching error from the person's, relative to the "
        "person's: its mean and standard deviation over runs. All scores are in sample.",
        _curve_errors(people),
    )
    shown = FIGURE_9_SUBJECT if FIGURE_9_SUBJECT in numbers else first
    yield (
        "Figure 9",
        f"Both models' forward model error, beside subject {shown}'s own errors.",
        _skill(people.sel(subject=shown)),
    )


def estimates_figure(table: pd.DataFrame) -> tuple[str, str, Figure]:
    """Draw our estimates beside Table 1's, with one panel for each parameter that it has."""
    subjects = table["subject"].unique()
    in_table_1 = [p for p in ml.HML.parameters if p.name in published_parameters(1)]
    height = 1.4 + 0.2 * len(subjects)
    figure, panels = style.grid(len(in_table_1), height=height, sharey=True)
    for axes, parameter in zip(panels, in_table_1, strict=True):
        rows = table[table["parameter"] == parameter.name]
        places = np.arange(len(rows))
        axes.hlines(places, rows["lower"], rows["upper"], color=style.MODEL)
        axes.plot(rows["estimate"], places, "o", color=style.MODEL, label="Our estimate")
        if rows["published"].notna().any():
            axes.plot(rows["published"], places, "x", color=style.RED, label="Published")
        axes.set_yticks(places, [style.short(subject) for subject in subjects])
        axes.set_ylim(len(rows) - 0.5, -0.5)  # The first subject is at the top.
        axes.set_xlabel(style.axis_label(parameter.name, parameter.unit))
        style.log_scale(axes, "x")
    style.legend(figure)
    return (
        "Table 1",
        "Our estimates with their intervals, and any published values. Our fit adds a delay "
        "and also uses the paths, so the two need not agree.",
        figure,
    )


def _learning_curves(people: xr.Dataset) -> Figure:
    """Draw one row a subject, and one column a measure."""
    numbers = people["subject"].to_numpy()
    figure, panels = style.panels(len(numbers), len(TRIAL_ERRORS), height=2.6)
    for axes, (number, measure) in zip(panels, product(numbers, TRIAL_ERRORS), strict=True):
        replay = people.sel(subject=number)
        mean = replay[measure].sel(who="hml")
        band = replay[f"{measure}_runs"].to_numpy()
        style.band(axes, replay["window"], mean, band, _COLOURS["hml"], _LEGEND["hml"])
        _persons_curve(axes, replay, measure)
        axes.set_title(f"Subject {number}")
    style.legend(figure)
    return figure


def _movements(replay: xr.Dataset) -> Figure:
    """Draw the person's paths above the model's, with two curves on the right."""
    figure, panels = style.panels(2, 3)
    *person_panels, approach = panels[:3]
    *model_panels, learning = panels[3:]
    _first_and_last_paths(person_panels, replay, "person", "Person")
    _first_and_last_paths(model_panels, replay, "hml", "Model")
    for who in ("person", "hml"):
        _line(approach, replay["time"], replay["distance"].sel(who=who), who)
    approach.set(
        title="Last session", xlabel="Time in trial (s)", ylabel="Distance to target (grid units)"
    )
    _forward_model_errors(learning, replay, ["hml"])
    style.legend(figure)
    return figure


def _first_and_last_paths(panels: list[Axes], replay: xr.Dataset, who: str, name: str) -> None:
    target_x, target_y = replay["targets"].transpose("axis", "target").to_numpy()
    by_stage = replay["paths"].sel(who=who).transpose("stage", "axis", "drawn_time", "drawn_trial")
    for axes, stage, (x, y) in zip(panels, ("first", "last"), by_stage.to_numpy(), strict=True):
        axes.plot(x, y, color=_COLOURS[who], linewidth=0.7, alpha=0.7)
        axes.plot(target_x, target_y, "o", color=style.RED, fillstyle="none", markersize=9)
        axes.set(title=f"{name}, {stage} trials", aspect="equal", xlim=_SCREEN, ylim=_SCREEN)
        axes.set(xlabel="x (grid units)", ylabel="y (grid units)")


def _curve_errors(people: xr.Dataset) -> Figure:
    figure, [axes] = style.panels(height=3.4)
    places = np.arange(people.sizes["subject"])
    candidates = people["candidate"].to_numpy()
    shifts = np.linspace(-0.25, 0.25, len(candidates))
    for candidate, shift in zip(candidates, shifts, strict=True):
        scores = people.sel(candidate=candidate)
        axes.errorbar(
            places + shift,
            scores["curve_error"],
            scores["curve_error_sd"].fillna(0),  # A plain curve has no runs to differ.
            fmt="o",
            color=_COLOURS[candidate],
            label=_LEGEND[candidate],
        )
    axes.set_xticks(places, [f"Subject {number}" for number in people["subject"].to_numpy()])
    axes.set(ylabel="Relative error of the learning curve", xlim=(-0.5, len(places) - 0.5))
    axes.set_ylim(bottom=0)
    style.legend(figure)
    return figure


def _skill(replay: xr.Dataset) -> Figure:
    figure, [models, *person_panels] = style.panels(1, 1 + len(TRIAL_ERRORS))
    _forward_model_errors(models, replay, ["hml", "pierella"])
    for axes, measure in zip(person_panels, TRIAL_ERRORS, strict=True):
        _persons_curve(axes, replay, measure)
    style.legend(figure)
    return figure


def _forward_model_errors(axes: Axes, replay: xr.Dataset, models: list[str]) -> None:
    for model in models:
        _line(axes, replay["trial"], replay["map_error"].sel(model=model), model)
    _label_against_trials(axes, "forward_model_error")


def _persons_curve(axes: Axes, replay: xr.Dataset, measure: str) -> None:
    _line(axes, replay["window"], replay[measure].sel(who="person"), "person")
    _label_against_trials(axes, measure)


def _line(axes: Axes, x: xr.DataArray, y: xr.DataArray, who: str) -> None:
    axes.plot(x, y, color=_COLOURS[who], label=_LEGEND[who])


def _label_against_trials(axes: Axes, measure: str) -> None:
    name, unit = LABELS[measure]
    axes.set(xlabel="Trial", ylabel=f"{name}\n({unit})")
