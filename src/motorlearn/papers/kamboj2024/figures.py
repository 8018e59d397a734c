"""The paper's figures, redrawn."""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import motorlearn as ml
from motorlearn.bomi.model import LABELS
from motorlearn.core.intervals import DEFAULT_LEVEL, tails
from motorlearn.papers.kamboj2024 import people_figures
from motorlearn.papers.kamboj2024.parts import part
from motorlearn.papers.kamboj2024.studies import EFFORTS
from motorlearn.papers.kamboj2024.subjects import published_parameters
from motorlearn.report import style
from motorlearn.report.style import ReportFigure

_ACROSS_TRIALS = (
    f"Lines are means over trials and runs; bands hold {DEFAULT_LEVEL:.0%} of the trials' means "
    "over runs."
)
# Beyond this eta, driving effort rises again at the paper's time step, but not at a finer one.
_LARGEST_FAITHFUL_ETA = 15
# Figure 6's last panel enlarges the thresholds up to this, where success levels off.
_LARGEST_ENLARGED_THRESHOLD = 0.6


def draw(result: ml.Reproduction) -> Iterator[ReportFigure]:
    """Draw every figure for which the result holds evidence, in the paper's order."""
    arrays = result.arrays
    tables = result.tables
    figures = list(_study_figures(arrays))
    people = part(arrays, "people")
    if people:
        figures += people_figures.replay_figures(people)
    if "table1" in tables:
        figures.append(people_figures.estimates_figure(tables["table1"]))
    for source, description, figure in sorted(figures, key=lambda drawn: drawn[0]):
        yield ReportFigure(source.lower().replace(" ", "-"), f"{source}. {description}", figure)


def _study_figures(arrays: xr.Dataset) -> Iterator[tuple[str, str, Figure]]:
    """Draw the figures that need no recordings, each with its place and its caption."""
    efforts = part(arrays, "figure4")
    description = (
        f"Effort at the peak of joint speed, against the inverse learning rate. {_ACROSS_TRIALS}"
    )
    if efforts["eta"].max() > _LARGEST_FAITHFUL_ETA:
        description += (
            f" Any rise in driving effort beyond eta {_LARGEST_FAITHFUL_ETA} comes from the "
            "paper's time step of 0.01 s, which nears instability there."
        )
    yield ("Figure 4", description, _trade_off(efforts, "eta", EFFORTS))
    yield (
        "Figure 5",
        f"Speed and accuracy against the control gain. {_ACROSS_TRIALS}",
        _trade_off(part(arrays, "figure5"), "k_p", ["speed", "accuracy"]),
    )
    yield (
        "Figure 6",
        "The share of trials, after learning is frozen, in which the cursor is within a radius of "
        f"the target at a given time. Bands are {DEFAULT_LEVEL:.0%} intervals of the mean over "
        "runs.",
        _satisficing(part(arrays, "figure6")),
    )
    flexibility = part(arrays, "figure7")
    if flexibility:
        yield (
            "Figure 7",
            "Error after four sessions. A dot marks the best number of synergies at each noise.",
            _flexibility(flexibility),
        )
    yield (
        "Figure 8",
        f"Effort and the last error, against noise. {_ACROSS_TRIALS}",
        _trade_off(part(arrays, "figure8"), "sigma_u", [*EFFORTS, "weight_error"]),
    )
    yield (
        "Theorem 1",
        "The model without synergies, with subject 1's parameters. On the right is Remark 2.",
        _theorem(part(arrays, "theorem")),
    )


def _trade_off(sweep: xr.Dataset, parameter: str, measures: Sequence[str]) -> Figure:
    """Draw each measure against the parameter that was swept, beside its published value."""
    figure, panels = style.panels(1, len(measures))
    published = published_parameters(1)[parameter]
    for axes, measure in zip(panels, measures, strict=True):
        if "trial" in sweep[measure].dims:
            across_trials = sweep[measure].quantile(tails(DEFAULT_LEVEL), "trial").to_numpy()
            style.band(axes, sweep[parameter], sweep[measure].mean("trial"), across_trials)
        else:
            _mean_with_interval(axes, sweep, parameter, measure)
        axes.axvline(published, color=style.GREY, linestyle=":", label="Published value")
        axes.set(xlabel=_parameter_label(sweep, parameter), ylabel=_measure_label(measure))
    style.legend(figure)
    return figure


def _satisficing(sweep: xr.Dataset) -> Figure:
    """Draw one panel a checkpoint, and then the first again, enlarged."""
    figure, [*panels, enlarged] = style.panels(2, 2)
    checkpoints = sweep["checkpoint"].to_numpy()
    for axes, seconds in zip(panels, checkpoints, strict=True):
        _success_curves(axes, sweep.sel(checkpoint=seconds), f"At {seconds:g} s")
        axes.set_ylim(-0.03, 1.03)
    earliest = checkpoints[0]
    plateau = sweep.sel(checkpoint=earliest, freeze_at=slice(0, _LARGEST_ENLARGED_THRESHOLD))
    _success_curves(enlarged, plateau, f"At {earliest:g} s, enlarged")
    style.legend(figure)
    return figure


def _success_curves(axes: Axes, at_checkpoint: xr.Dataset, title: str) -> None:
    for radius, colour in zip(at_checkpoint["radius"].to_numpy(), style.PALETTE, strict=False):
        curve = at_checkpoint.sel(radius=radius)
        _mean_with_interval(axes, curve, "freeze_at", "success", colour, f"Within {radius:g}")
    axes.set(
        title=title,
        xlabel="Weight error at which learning stops (fraction of |W|)",
        ylabel=_measure_label("success"),
    )


def _flexibility(sweep: xr.Dataset) -> Figure:
    figure, panels = style.panels(1, 2, height=3.4)
    noises = sweep["sigma_u"]
    synergies = sweep["synergies"]
    titles = {"forward_model_error": "As the text defines it", "weight_error": "As the code has it"}
    for axes, (measure, title) in zip(panels, titles.items(), strict=True):
        error = sweep[measure]
        mesh = axes.pcolormesh(noises, synergies, error, shading="nearest", rasterized=True)
        axes.plot(noises, error.idxmin("synergies"), "o", color="white", markeredgecolor=style.RED)
        figure.colorbar(mesh, ax=axes, label=_measure_label(measure))
        axes.set(title=title, xlabel=_parameter_label(sweep, "sigma_u"), ylabel="Synergies")
        axes.set(yticks=synergies, xlim=(0, None))
    return figure


def _theorem(simulated: xr.Dataset) -> Figure:
    figure, (decay, resting) = style.panels(1, 2)
    decay.plot(simulated["seconds"], np.log(simulated["map_error"]), "o-")
    decay.set(
        title="Starting inside the radius, without exploration",
        xlabel="Time (s)",
        ylabel="Logarithm of forward model error",
    )
    resting.plot(simulated["sigma_u"], simulated["resting_error"], "o-")
    resting.set(
        title="Knowing C, with exploration",
        xlabel=_parameter_label(simulated, "sigma_u"),
        ylabel="RMS distance to target (grid units)",
    )
    return figure


def _mean_with_interval(
    axes: Axes,
    sweep: xr.Dataset,
    parameter: str,
    measure: str,
    colour: str = style.MODEL,
    label: str | None = None,
) -> None:
    interval = [sweep[f"{measure}_lower"], sweep[f"{measure}_upper"]]
    style.band(axes, sweep[parameter], sweep[measure], interval, colour, label)


def _parameter_label(sweep: xr.Dataset, parameter: str) -> str:
    return style.axis_label(parameter, sweep[parameter].attrs["units"])


def _measure_label(measure: str) -> str:
    name, unit = LABELS[measure]
    return style.axis_label(name, unit)
