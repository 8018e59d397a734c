"""The paper's figures, from our simulations. Figure 6 is a diagram, and is not redrawn."""

from collections.abc import Iterator
from itertools import product

import xarray as xr
from matplotlib.figure import Figure

import motorlearn as ml
from motorlearn.papers.bian2020.laboratory import TRIALS
from motorlearn.papers.bian2020.step_sizes import WASHOUT_TRIALS
from motorlearn.reaching.figures import drawing
from motorlearn.reaching.metrics import CM_A_METRE
from motorlearn.report import style
from motorlearn.report.style import ReportFigure

_TARGET_RADIUS = ml.ReachingProtocol.model_fields["target_radius"].default
_STAGE_COLOURS = (style.ORANGE, style.BLUE, style.GREEN)
_PROCESS_COLOURS = {"Net": style.BLUE, "Slow": style.RED, "Fast": style.GREEN}
_UNITS = {"px": "m", "py": "m", "vx": "m/s", "vy": "m/s", "ax": "N", "ay": "N"}
# A panel of hand paths shows at least this many centimetres to either side, to be roughly square.
_LEAST_HALF_WIDTH = 12.0
# A learning curve is cut off where its gain error passes this percentage.
_OFF_SCALE = 150

_BY_STAGE = "five reaches of one learner at each stage."
_TIME_SERIES = "Position, velocity and actuator force of the reaches in Figure"
_SAVINGS = (
    "field, five null trials, and the field again, with steps of 1 / (k + 30) and "
    "1 / (k + 100). Adaptation is the gain's progress from baseline (0) to optimum (1). On "
    "the right is Smith et al.'s two-rate model, whose states add where these are averaged. "
    "Even a single-rate learner begins the second exposure ahead, so savings is judged from equal "
    "errors."
)


def draw(result: ml.Reproduction) -> Iterator[ReportFigure]:
    """Draw each figure under the paper's number for it."""
    for number, description, figure in _redraw(result.arrays):
        yield ReportFigure(f"figure-{number:02}", f"Figure {number}. {description}", figure)


def _redraw(arrays: xr.Dataset) -> Iterator[tuple[int, str, Figure]]:
    yield 1, f"The divergent field: {_BY_STAGE}", _paths_by_stage(arrays["divergent_paths"])
    yield 2, f"{_TIME_SERIES} 1.", _time_series(arrays["divergent_paths"])
    yield (
        3,
        "Stiffness before and after 50 trials in the divergent field.",
        _stiffness(arrays["stiffness_gains"]),
    )
    yield 4, f"The velocity field: {_BY_STAGE}", _paths_by_stage(arrays["velocity_paths"])
    yield 5, f"{_TIME_SERIES} 4.", _time_series(arrays["velocity_paths"])
    yield (
        7,
        f"The robust learner (gamma = 10) in the divergent field, with gamma0 = 0.1: {_BY_STAGE}",
        _paths_by_stage(arrays["robust_paths"]),
    )
    yield 8, f"{_TIME_SERIES} 7.", _time_series(arrays["robust_paths"])
    yield (
        9,
        "Five reaches in the divergent field at each robust optimal gain, with x stretched.",
        _gain_grid(arrays["gain_paths"], arrays["gain_aborts"]),
    )
    yield (
        10,
        "Learning the divergent field with steps of 1 / (k^c + b). Crosses mark divergence.",
        _step_sizes(arrays["step_size_errors"]),
    )
    yield 11, f"The velocity {_SAVINGS}", _savings(arrays, "velocity")
    yield 12, f"The divergent {_SAVINGS}", _savings(arrays, "divergent")


def _stage_titles(paths: xr.DataArray) -> list[str]:
    stages = paths["stage"].to_numpy()
    return [f"{letter}  {stage}" for letter, stage in zip("abc", stages, strict=True)]


def _paths_by_stage(paths: xr.DataArray) -> Figure:
    titles = _stage_titles(paths)
    figure, panels = style.panels(1, len(titles), height=3.5, sharex=True, sharey=True)
    widest = CM_A_METRE * float(abs(paths.sel(state="px")).max())
    half_width = max(_LEAST_HALF_WIDTH, 1.05 * widest)
    for axes, title, reaches, colour in zip(panels, titles, paths, _STAGE_COLOURS, strict=True):
        drawing.hand_paths(axes, reaches, _TARGET_RADIUS, colour)
        axes.set(title=title, adjustable="box", xlim=(-half_width, half_width))
        axes.label_outer()
    return figure


def _time_series(paths: xr.DataArray) -> Figure:
    """Draw one row a state, and one column a stage."""
    states = paths["state"].to_numpy()
    titles = _stage_titles(paths)
    columns = len(titles)
    figure, panels = style.panels(len(states), columns, height=1.15, sharex=True, sharey="row")
    for column, (reaches, colour) in enumerate(zip(paths, _STAGE_COLOURS, strict=True)):
        in_column = panels[column::columns]
        for axes, state in zip(in_column, states, strict=True):
            drawing.time_courses(axes, reaches.sel(state=state), colour)
        in_column[0].set_title(titles[column])
        in_column[-1].set_xlabel("Time (s)")
    for axes, state in zip(panels[::columns], states, strict=True):
        axes.set_ylabel(style.axis_label(state, _UNITS[state]))
    figure.align_ylabels()
    return figure


def _stiffness(gains: xr.DataArray) -> Figure:
    figure, [axes] = style.panels(height=2.8)
    for when, colour in (("Before", style.GREEN), ("After", style.RED)):
        drawing.stiffness(axes, gains.sel(adaptation=when).to_numpy(), colour, when)
    style.legend(figure)
    return figure


def _gain_grid(paths: xr.DataArray, aborts: xr.DataArray) -> Figure:
    """Draw one row a gamma, and one column a gamma0."""
    gammas = aborts["robustness_gain"].to_numpy()
    uncertainties = aborts["uncertainty_gain"].to_numpy()
    figure, panels = style.panels(
        len(gammas), len(uncertainties), height=2.3, sharex=True, sharey=True
    )
    for axes, (gamma, uncertainty) in zip(panels, product(gammas, uncertainties), strict=True):
        cell = {"robustness_gain": gamma, "uncertainty_gain": uncertainty}
        drawing.hand_paths(axes, paths.sel(cell), _TARGET_RADIUS, style.BLUE)
        axes.set(aspect="auto", xlim=(-3.2, 3.2))  # Just beyond where reaches are aborted.
        aborted = float(aborts.sel(cell))
        axes.set_title(f"gamma {gamma:g}, gamma0 {uncertainty:g}: {aborted:.0%} aborted", size=9)
        axes.label_outer()
    return figure


def _step_sizes(errors: xr.DataArray) -> Figure:
    """Draw one panel a step power, and one curve a step offset."""
    figure, panels = style.panels(1, errors.sizes["step_power"], sharey=True)
    for axes, curves in zip(panels, errors, strict=True):
        for curve, colour in zip(curves, style.PALETTE, strict=False):
            shown = _until_off_scale(100 * curve.dropna("learning_trial"))
            trials = shown["learning_trial"]
            axes.plot(trials, shown, color=colour, label=f"b = {curve['step_offset'].item():g}")
            if len(shown) < len(curve):
                axes.plot(trials[-1], shown[-1], "x", color=colour)
        axes.set(title=f"c = {curves['step_power'].item():g}", xlabel="Trial")
    panels[0].set_ylabel("Gain error (%)")
    style.legend(figure)
    return figure


def _until_off_scale(percentages: xr.DataArray) -> xr.DataArray:
    """Clip a curve at the top of the scale, and end it before its second point there."""
    times_off_scale = (percentages >= _OFF_SCALE).cumsum()
    return percentages.clip(max=_OFF_SCALE)[times_off_scale <= 1]


def _savings(arrays: xr.Dataset, field: str) -> Figure:
    shown = [
        (arrays[f"{field}_error"], "Gain error", "Share of the first error"),
        (arrays[f"{field}_adaptation"], "Adaptation", "Share of the way"),
        (arrays["smith_adaptation"], "Two-rate model", "Share of the perturbation"),
    ]
    figure, panels = style.panels(1, len(shown))
    trials = arrays["savings_trial"].to_numpy()
    in_washout = (trials > TRIALS) & (trials <= TRIALS + WASHOUT_TRIALS)
    for axes, (curves, title, label) in zip(panels, shown, strict=True):
        drawing.shade_trials(axes, in_washout, "Null field")
        drawing.reference_line(axes, 0)
        for process, colour in _PROCESS_COLOURS.items():
            axes.plot(trials, curves.sel(process=process), color=colour, label=process)
        axes.set(title=title, xlabel="Trial", ylabel=label)
    style.legend(figure)
    return figure
