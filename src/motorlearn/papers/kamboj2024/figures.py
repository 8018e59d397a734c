"""The paper's figures, redrawn. Each caption ends with the verdicts on its claims."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from motorlearn.bomi.model import LABELS
from motorlearn.core.result import LEVEL, TAILS, Result
from motorlearn.papers.claims import verdicts_on
from motorlearn.papers.kamboj2024 import people_figures
from motorlearn.papers.kamboj2024.subjects import published
from motorlearn.report.style import (
    GREY,
    MODEL,
    PALETTE,
    RED,
    ReportFigure,
    axis_label,
    band,
    legend,
    panels,
)

_EFFORTS = ("driving_effort", "exploratory_effort")
_ACROSS_TRIALS = (
    f"Lines are means over trials and runs; bands hold {LEVEL:.0%} of the trials' means over runs."
)
_STEP_ARTEFACT = (
    " Any rise in driving effort beyond eta 15 comes from the paper's time step of 0.01 s, which "
    "nears instability there."
)


def figures(result: Result) -> Iterator[ReportFigure]:
    """Draw every figure for which the result holds evidence, in the paper's order."""
    plates = dict(_study_figures(result.arrays))
    if people := part(result.arrays, "people"):
        plates |= people_figures.drawn(people)
    if "table1" in result.tables:
        text = (
            "Our estimates with their intervals, and any published values. Our fit adds a delay "
            "and also uses the paths, so the two need not agree."
        )
        plates["Table 1"] = text, people_figures.estimates(result.table1)
    for source in sorted(plates):
        text, figure = plates[source]
        also = ("Remark 2",) if source == "Theorem 1" else ()
        caption = f"{source}. {text} {verdicts_on(result.claims, source, *also)}"
        yield ReportFigure(source.lower().replace(" ", "-"), caption, figure)


def part(arrays: xr.Dataset, prefix: str) -> xr.Dataset:
    """Return one part of the arrays, such as "figure4", under its plain names."""
    own = arrays[[name for name in arrays if str(name).startswith(f"{prefix}_")]]
    return own.rename({n: str(n).removeprefix(f"{prefix}_") for n in (*own.variables, *own.dims)})


def _study_figures(arrays: xr.Dataset) -> Iterator[tuple[str, tuple[str, Figure]]]:
    for number, parameter, measures, what in (
        (
            4,
            "eta",
            _EFFORTS,
            "Effort at the peak of joint speed, against the inverse learning rate",
        ),
        (5, "k_p", ("speed", "accuracy"), "Speed and accuracy against the control gain"),
        (8, "sigma_u", (*_EFFORTS, "weight_error"), "Effort and the last error, against noise"),
    ):
        swept = part(arrays, f"figure{number}")
        figure = _trade_off(swept, parameter, measures)
        remark = _STEP_ARTEFACT if parameter == "eta" and swept["eta"].max() > 15 else ""
        yield f"Figure {number}", (f"{what}. {_ACROSS_TRIALS}{remark}", figure)
    text = (
        "The share of trials, after learning is frozen, in which the cursor is within a radius of "
        f"the target at a given time. Bands are {LEVEL:.0%} intervals of the mean over runs."
    )
    yield "Figure 6", (text, _satisficing(part(arrays, "figure6")))
    if flexibility := part(arrays, "figure7"):
        text = "Error after four sessions. A dot marks the best number of synergies at each noise."
        yield "Figure 7", (text, _flexibility(flexibility))
    text = "The model without synergies, with subject 1's parameters."
    yield "Theorem 1", (text, _theorem(part(arrays, "theorem")))


def _trade_off(swept: xr.Dataset, parameter: str, measures: tuple[str, ...]) -> Figure:
    figure, axes = panels(1, len(measures))
    values = swept[parameter]
    for one, name in zip(axes, measures, strict=True):
        if "trial" in swept[name].dims:
            band(one, values, swept[name].mean("trial"), swept[name].quantile(TAILS, "trial").data)
        else:
            _with_interval(one, values, swept, name, MODEL, None)
        one.axvline(published(1)[parameter], color=GREY, linestyle=":", label="Published value")
        one.set(
            xlabel=axis_label(parameter, values.attrs["units"]), ylabel=axis_label(*LABELS[name])
        )
    legend(figure)
    return figure


def _satisficing(swept: xr.Dataset) -> Figure:
    figure, axes = panels(2, 2)
    first = swept.isel(checkpoint=0)
    views = [(swept.sel(checkpoint=time), f"At {time:g} s") for time in swept["checkpoint"].data]
    views.append((first.sel(freeze_at=slice(0, 0.6)), f"{views[0][1]}, enlarged"))
    for one, (view, title) in zip(axes, views, strict=True):
        for radius, colour in zip(swept["radius"].data, PALETTE, strict=False):
            line = view.sel(radius=radius)
            _with_interval(one, view["freeze_at"], line, "success", colour, f"Within {radius:g}")
        one.set(title=title, xlabel="Weight error at which learning stops (fraction of |W|)")
        one.set_ylabel(axis_label(*LABELS["success"]))
    for one in axes[:-1]:
        one.set_ylim(-0.03, 1.03)
    legend(figure)
    return figure


def _flexibility(swept: xr.Dataset) -> Figure:
    figure, axes = panels(1, 2, height=3.4)
    noise, synergies = swept["sigma_u"], swept["synergies"]
    titles = {"forward_model_error": "As the text defines it", "weight_error": "As the code has it"}
    for one, (name, title) in zip(axes, titles.items(), strict=True):
        mesh = one.pcolormesh(noise, synergies, swept[name], shading="nearest", rasterized=True)
        one.plot(noise, swept[name].idxmin("synergies"), "o", color="white", markeredgecolor=RED)
        figure.colorbar(mesh, ax=one, label=axis_label(*LABELS[name]))
        one.set(title=title, xlabel=axis_label("sigma_u", noise.attrs["units"]), ylabel="Synergies")
        one.set(yticks=synergies, xlim=(0, None))
    return figure


def _theorem(simulated: xr.Dataset) -> Figure:
    figure, (decay, ball) = panels(1, 2)
    decay.plot(simulated["seconds"], np.log(simulated["map_error"]), "o-")
    decay.set(title="Starting inside the radius, without exploration", xlabel="Time (s)")
    decay.set_ylabel("Logarithm of forward model error")
    ball.plot(simulated["sigma_u"], simulated["resting_error"], "o-")
    ball.set(title="Knowing C, with exploration", ylabel="RMS distance to target (grid units)")
    ball.set_xlabel(axis_label("sigma_u", simulated["sigma_u"].attrs["units"]))
    return figure


def _with_interval(
    axes: Axes, x: xr.DataArray, swept: xr.Dataset, name: str, colour: str, label: str | None
) -> None:
    band(axes, x, swept[name], [swept[f"{name}_lower"], swept[f"{name}_upper"]], colour, label)
