"""A sweep's curves and heat maps."""

from collections.abc import Iterator
from itertools import chain, islice, product
from math import ceil, prod
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from motorlearn.core.result import LEVEL, Result
from motorlearn.report.style import (
    PALETTE,
    ReportFigure,
    axis_label,
    band,
    legend,
    log_scale,
    panels,
)

_MOST_LINES = 6
_MOST_PANELS = 12
_MOST_MARKERS = 25
_LONGEST_LABEL = 24
_TITLE_LETTERS = 75  # Across the page.


class _Quantity(NamedTuple):
    """One measure or outcome: `value` and, where it has an interval, `lower` and `upper`."""

    name: str
    title: str
    unit: str
    arrays: xr.Dataset


def draw_sweep(result: Result) -> Iterator[ReportFigure]:
    """Draw each measure over the grid, then the outcomes that occurred."""
    arrays = result.arrays
    measures, outcomes = [], []
    for name, array in arrays.items():
        title, unit = array.attrs.get("long_name", name), array.attrs.get("units", "")
        title = title[:1].upper() + title[1:]
        if array.attrs.get("role") == "measure" and array.notnull().any():
            ends = {end: arrays[f"{name}_{end}"] for end in ("lower", "upper")}
            title += f", {array.attrs['trials']}" * bool(array.attrs["trials"])
            measures.append(_Quantity(str(name), title, unit, xr.Dataset({"value": array, **ends})))
        elif array.attrs.get("role") == "runs" and array.any():
            trials = arrays.get(f"{name}_trials")
            count, unit = (100 * array, "% of runs") if trials is None else (trials, "trials a run")
            rate = xr.Dataset({"value": count / arrays.attrs["runs"]})
            outcomes.append(_Quantity(str(name), title, unit, rate))
    yield from _plates(
        "measures",
        measures,
        f"Means over runs ({arrays.attrs['runs']:,} in each cell). Bands and bars are {LEVEL:.0%} "
        "intervals of the mean. Where nothing is drawn, no run had a score.",
    )
    yield from _plates("outcomes", outcomes, "How often each outcome happened.")


def _plates(name: str, quantities: list[_Quantity], caption: str) -> Iterator[ReportFigure]:
    """Quantities with the same dimensions share a figure; one that needs panels has its own."""
    groups: dict[tuple[str, ...], list[_Quantity]] = {}
    for quantity in quantities:
        dims = _by_importance(quantity.arrays)
        groups.setdefault((quantity.name, *dims) if dims[2:] else dims, []).append(quantity)
    names = chain([name], (f"{name}-{number}" for number in range(2, len(groups) + 1)))
    for dims, group in groups.items():
        if dims[2:]:
            yield _sliced(group[0], dims[1:], caption)
            continue
        figure, axes = _grid(len(group))
        for one, quantity in zip(axes, group, strict=True):
            _draw(one, quantity.arrays, dims, quantity)
            one.set_title(fill(quantity.title, _TITLE_LETTERS // min(len(group), 3)))
        legend(figure)
        yield ReportFigure(next(names), caption, figure)


def _sliced(quantity: _Quantity, dims: tuple[str, ...], caption: str) -> ReportFigure:
    arrays, rest = quantity.arrays, dims[2:]
    places = list(islice(product(*(arrays[dim].to_numpy() for dim in rest)), _MOST_PANELS))
    # Panels named by words, such as a gain's states, may differ in unit.
    figure, axes = _grid(len(places), sharey=not any(_is_text(arrays[dim]) for dim in rest))
    for one, place in zip(axes, places, strict=True):
        where = dict(zip(rest, place, strict=True))
        _draw(one, arrays.sel(where), dims[:2], quantity)
        one.set_title("\n".join(_named(arrays[dim], value) for dim, value in where.items()))
    legend(figure)
    caption = f"{quantity.title}. {caption}"
    if (count := prod(arrays.sizes[dim] for dim in rest)) > len(places):
        caption += f" These are the first {len(places)} of {count:,} panels; sweep.csv has all."
    return ReportFigure(quantity.name, caption, figure)


def _by_importance(arrays: xr.Dataset) -> tuple[str, ...]:
    """Order the dimensions that vary: trials, then numbers before text, and long before short."""
    dims = [str(dim) for dim in arrays["value"].dims]
    varying = [dim for dim in dims if arrays.sizes[dim] > 1] or dims[:1]
    return tuple(
        sorted(varying, key=lambda d: (d != "trial", _is_text(arrays[d]), -arrays.sizes[d]))
    )


def _grid(count: int, **sharing: Any) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    height = 3.8 if count == 1 else 2.9
    figure, axes = panels(ceil(count / columns), columns, height=height, **sharing)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _draw(axes: Axes, arrays: xr.Dataset, dims: tuple[str, ...], quantity: _Quantity) -> None:
    arrays = arrays.squeeze([dim for dim in arrays.dims if dim not in dims])
    arrays = arrays.sortby([dim for dim in dims if not _is_text(arrays[dim])])
    label = axis_label(quantity.name.replace("_", " "), quantity.unit)
    label = label.replace(" (", "\n(", 1) if len(label) > _LONGEST_LABEL else label
    if len(dims) == 2 and arrays.sizes[dims[1]] > _MOST_LINES:
        _heat_map(axes, arrays["value"].transpose(*dims[::-1]), quantity.arrays["value"], label)
        return
    across = arrays[dims[0]]
    if len(dims) == 1:
        _curve(axes, across, arrays, PALETTE[0], None)
    else:
        for value, colour in zip(arrays[dims[1]].to_numpy(), PALETTE, strict=False):
            line = arrays.sel({dims[1]: value})
            _curve(axes, across, line, colour, _named(arrays[dims[1]], value))
    axes.set(xlabel=_label(across), ylabel=label)
    if _is_text(across):
        _label_positions(axes, "x", across)
        axes.set_xlim(-0.5, across.size - 0.5)
    elif _is_geometric(across):
        log_scale(axes, "x")
    elif across.dtype.kind in "iu":
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def _curve(axes: Axes, x: xr.DataArray, line: xr.Dataset, colour: str, label: str | None) -> None:
    value = line["value"].to_numpy()
    ends = [line.get(end, line["value"]).to_numpy() for end in ("lower", "upper")]
    if _is_text(x) or x.size == 1:
        at = np.arange(x.size) if _is_text(x) else x
        axes.errorbar(at, value, np.abs(ends - value), fmt="o", color=colour, label=label)
        return
    band(axes, x, value, ends, colour, label)
    gaps = np.r_[True, np.isnan(value), True]
    marked = (gaps[:-2] & gaps[2:]) | (x.size <= _MOST_MARKERS)  # A lone point makes no line.
    axes.plot(x[marked], value[marked], "o", color=colour, markersize=3)


def _heat_map(axes: Axes, values: xr.DataArray, whole: xr.DataArray, label: str) -> None:
    """Draw cells of equal size, whatever their spacing, on one colour scale for all panels."""
    image = axes.imshow(
        values,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        vmin=float(whole.min()),
        vmax=float(whole.max()),
    )
    axes.figure.colorbar(image, ax=axes, label=label)
    for which, dim in zip("yx", values.dims, strict=True):
        _label_positions(axes, which, values[dim])
        axes.set(**{f"{which}label": _label(values[dim])})


def _label_positions(axes: Axes, which: str, coordinate: xr.DataArray) -> None:
    """Label an axis on which the coordinate's values stand at 0, 1, 2 and so on."""
    most = 12 if _is_text(coordinate) else 9 if which == "y" else 5
    at = np.arange(0, coordinate.size, ceil(coordinate.size / most))
    texts = [_text(value) for value in coordinate.to_numpy()[at]]
    slanted = which == "x" and sum(map(len, texts)) > 28
    style: dict[str, Any] = {"rotation": 35, "ha": "right"} if slanted else {}
    (axes.xaxis if which == "x" else axes.yaxis).set_ticks(at, texts, **style)


def _is_text(coordinate: xr.DataArray) -> bool:
    return coordinate.dtype.kind not in "iuf"


def _is_geometric(coordinate: xr.DataArray) -> bool:
    """Say whether the values are spread more evenly on a log scale."""
    values = coordinate.to_numpy()
    if len(values) < 3 or values[0] <= 0 or values[-1] < 10 * values[0]:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.std() / logarithmic.mean() < linear.std() / linear.mean())


def _label(coordinate: xr.DataArray) -> str:
    return axis_label(str(coordinate.name), coordinate.attrs.get("units", ""))


def _named(coordinate: xr.DataArray, value: Any) -> str:
    return f"{_label(coordinate)}: {_text(value)}"


def _text(value: Any) -> str:
    text = f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)
    return text if len(text) <= _LONGEST_LABEL else f"…{text[1 - _LONGEST_LABEL :]}"
