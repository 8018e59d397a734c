"""The paper's figures, from our simulations. Figure 6 is a diagram, and is not redrawn."""

from collections.abc import Iterator

import xarray as xr
from matplotlib.figure import Figure

from motorlearn.core.result import Result
from motorlearn.papers.bian2020.laboratory import TRIALS
from motorlearn.papers.bian2020.step_sizes import WASHOUT
from motorlearn.papers.claims import verdicts_on
from motorlearn.reaching.figures import drawing
from motorlearn.reaching.protocol import ReachingProtocol
from motorlearn.report import style
from motorlearn.report.style import ReportFigure

_RADIUS = ReachingProtocol.model_fields["target_radius"].default
_STAGE_COLOURS = (style.ORANGE, style.BLUE, style.GREEN)
_PROCESS_COLOURS = (style.BLUE, style.RED, style.GREEN)
_OFF_SCALE = 150
_UNITS = {"p": "m", "v": "m/s", "a": "N"}


def figures(result: Result) -> Iterator[ReportFigure]:
    """Draw each figure above the claims that are made of it."""
    arrays = result.arrays

    def plate(number: int, text: str, figure: Figure, *sources: str) -> ReportFigure:
        verdicts = verdicts_on(result.tables["claims"], f"Figure {number}", *sources)
        return ReportFigure(f"figure-{number:02}", f"Figure {number}. {text} {verdicts}", figure)

    stages = "five reaches of one learner at each stage."
    series = "Position, velocity and actuator force of the reaches in Figure"
    paths = arrays["divergent_paths"]
    sources = ("Figures 1a, 2a", "Figures 1b, 2b", "Figures 1c, 2c")
    yield plate(1, f"The divergent field: {stages}", _paths(paths), *sources)
    yield plate(2, f"{series} 1.", _time_series(paths), "Section 3.2.1")
    text = "Stiffness before and after 50 trials in the divergent field."
    yield plate(3, text, _stiffness(arrays["stiffness_gains"]))

    paths = arrays["velocity_paths"]
    sources = ("Figures 4a, 5a", "Figures 4b, 5b", "Figures 4c, 5c")
    yield plate(4, f"The velocity field: {stages}", _paths(paths), *sources)
    yield plate(5, f"{series} 4.", _time_series(paths), "Section 3.2.2", "Section 3.2.2, time")

    paths = arrays["robust_paths"]
    text = "The robust learner (gamma = 10) in the divergent field, with gamma0 = 0.1:"
    yield plate(7, f"{text} {stages}", _paths(paths))
    yield plate(8, f"{series} 7.", _time_series(paths))
    text = "Five reaches in the divergent field at each robust optimal gain, with x stretched."
    yield plate(9, text, _gain_grid(arrays["gain_paths"], arrays["gain_aborts"]))

    text = "Learning the divergent field with steps of 1 / (k^c + b). Crosses mark divergence."
    yield plate(10, text, _step_sizes(arrays["step_size_errors"]))
    text = (
        "field, five null trials, and the field again, with steps of 1 / (k + 30) and "
        "1 / (k + 100). Adaptation is the gain's progress from baseline (0) to optimum (1). On "
        "the right is Smith et al.'s two-rate model, whose states add where these are averaged."
    )
    yield plate(11, f"The velocity {text}", _savings(arrays, "velocity"), "Figures 11, 12")
    yield plate(12, f"The divergent {text}", _savings(arrays, "divergent"), "Section 5.2")


def _paths(paths: xr.DataArray) -> Figure:
    figure, panels = style.panels(1, 3, height=3.5, sharex=True, sharey=True)
    reach = max(12.0, 105 * abs(paths.sel(state="px")).max().item())
    for axes, letter, stage, colour in zip(panels, "abc", paths, _STAGE_COLOURS, strict=True):
        drawing.hand_paths(axes, stage, _RADIUS, colour)
        axes.set(title=f"{letter}  {stage['stage'].item()}", adjustable="box", xlim=(-reach, reach))
        axes.label_outer()
    return figure


def _time_series(paths: xr.DataArray) -> Figure:
    states = paths["state"].to_numpy()
    figure, panels = style.panels(len(states), 3, height=1.15, sharex=True, sharey="row")
    for column, (stage, colour) in enumerate(zip(paths, _STAGE_COLOURS, strict=True)):
        own = panels[column::3]
        for axes, state in zip(own, states, strict=True):
            drawing.time_courses(axes, stage.sel(state=state), colour)
        own[0].set_title(f"{'abc'[column]}  {stage['stage'].item()}")
        own[-1].set_xlabel("Time (s)")
    for axes, state in zip(panels[::3], states, strict=True):
        axes.set_ylabel(style.axis_label(state, _UNITS[state[0]]))
    figure.align_ylabels()
    return figure


def _stiffness(gains: xr.DataArray) -> Figure:
    figure, [axes] = style.panels(height=2.8)
    for gain, colour in zip(gains, (style.GREEN, style.RED), strict=True):
        drawing.ellipse(axes, gain.to_numpy(), colour, gain["adaptation"].item())
    style.legend(figure)
    return figure


def _gain_grid(paths: xr.DataArray, aborts: xr.DataArray) -> Figure:
    figure, panels = style.panels(*aborts.shape, height=2.3, sharex=True, sharey=True)
    for axes, cell in zip(panels, (cell for row in aborts for cell in row), strict=True):
        gamma, uncertainty = cell["robustness_gain"].item(), cell["uncertainty_gain"].item()
        reaches = paths.sel(robustness_gain=gamma, uncertainty_gain=uncertainty)
        drawing.hand_paths(axes, reaches, _RADIUS, style.BLUE)
        axes.set(aspect="auto", xlim=(-3.2, 3.2))
        axes.set_title(
            f"gamma {gamma:g}, gamma0 {uncertainty:g}: {cell.item():.0%} aborted", size=9
        )
        axes.label_outer()
    return figure


def _step_sizes(errors: xr.DataArray) -> Figure:
    figure, panels = style.panels(1, len(errors), sharey=True)
    for axes, curves in zip(panels, errors, strict=True):
        for curve, colour in zip(curves, style.PALETTE, strict=False):
            sound = (100 * curve.dropna("learning_trial")).clip(max=_OFF_SCALE)
            sound = sound[(sound == _OFF_SCALE).cumsum() <= 1]
            trials, label = sound["learning_trial"], f"b = {curve['step_offset'].item():g}"
            axes.plot(trials, sound, color=colour, label=label)
            if len(sound) < len(curve):
                axes.plot(trials[-1], sound[-1], "x", color=colour)
        axes.set(title=f"c = {curves['step_power'].item():g}", xlabel="Trial")
    panels[0].set_ylabel("Gain error (%)")
    style.legend(figure)
    return figure


def _savings(arrays: xr.Dataset, name: str) -> Figure:
    figure, panels = style.panels(1, 3)
    shown = {
        f"{name}_error": ("Gain error", "Share of the first error"),
        f"{name}_adaptation": ("Adaptation", "Share of the way"),
        "smith_adaptation": ("Two-rate model", "Share of the perturbation"),
    }
    trials = arrays["savings_trial"].to_numpy()
    for axes, (variable, (title, label)) in zip(panels, shown.items(), strict=True):
        drawing.shade(axes, (trials > TRIALS) & (trials <= TRIALS + WASHOUT), "Null field")
        drawing.guide(axes, 0)
        for curve, colour in zip(arrays[variable], _PROCESS_COLOURS, strict=True):
            axes.plot(trials, curve, color=colour, label=curve["process"].item())
        axes.set(title=title, xlabel="Trial", ylabel=label)
    style.legend(figure)
    return figure
