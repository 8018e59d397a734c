"""One panel of a sweep's figure: curves over one dimension, or a heat map over two."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from motorlearn.report import style

# What stays legible in a panel that is a third of the page wide, judged by eye.
_MOST_LINES = 6
_MOST_MARKERS = 25
_MOST_NAMED_TICKS = 12
_MOST_NUMBERS_ACROSS = 5
_MOST_NUMBERS_UP = 9
_MOST_LETTERS_ACROSS = 28
_LONGEST_LABEL = 24


class Quantity(NamedTuple):
    """A measure, or the rate of an outcome, over the whole grid.

    Attributes:
        name: Its name among the result's arrays.
        title: Its name for a reader.
        unit: Its unit, or "".
        arrays: `value` and, where it has an interval, `lower` and `upper`.
    """

    name: str
    title: str
    unit: str
    arrays: xr.Dataset


def draw_panel(
    panel: Axes, quantity: Quantity, dims: Sequence[str], at: Mapping[str, object]
) -> None:
    """Draw a slice of a quantity.

    Args:
        panel: Where to draw.
        quantity: What to draw.
        dims: One or two dimensions. The first runs across. The second has a curve for each of its
            values, or runs up a heat map if it has too many.
        at: The place on every other dimension that varies.
    """
    arrays = quantity.arrays.sel(at)
    arrays = arrays.squeeze([dim for dim in arrays.dims if dim not in dims])
    arrays = arrays.sortby([dim for dim in dims if not is_text(arrays[dim])])
    across = arrays[dims[0]]
    if len(dims) == 1:
        _draw_curve(panel, across, arrays, style.MODEL, label=None)
    elif arrays.sizes[dims[1]] <= _MOST_LINES:
        second = arrays[dims[1]]
        for value, colour in zip(second.to_numpy(), style.PALETTE, strict=False):
            curve = arrays.sel({second.name: value})
            _draw_curve(panel, across, curve, colour, named_value(second, value))
    else:
        _draw_heat_map(panel, quantity, arrays["value"], across, up=arrays[dims[1]])
        return
    panel.set(xlabel=_axis_label(across), ylabel=_quantity_label(quantity))
    _choose_x_ticks(panel, across)


def is_text(coordinate: xr.DataArray) -> bool:
    """Return whether a dimension's values are names, which have no order or distance."""
    return coordinate.dtype.kind not in "iuf"


def named_value(coordinate: xr.DataArray, value: object) -> str:
    """Return "NAME (unit): value", for a legend or a title."""
    return f"{_axis_label(coordinate)}: {_value_label(value)}"


def _draw_curve(
    panel: Axes, across: xr.DataArray, curve: xr.Dataset, colour: str, label: str | None
) -> None:
    """Draw a line in its band, or points with bars where a line would mean nothing."""
    values = curve["value"].to_numpy()
    ends = np.array([curve.get(end, curve["value"]) for end in ("lower", "upper")])
    if is_text(across) or across.size == 1:
        x = np.arange(across.size) if is_text(across) else across
        panel.errorbar(x, values, np.abs(ends - values), fmt="o", color=colour, label=label)
        return
    style.band(panel, across, values, ends, colour, label)
    # The axis spans the whole grid, so that cells without a score show as gaps.
    panel.update_datalim(np.column_stack([across, np.zeros(across.size)]), updatey=False)
    # A point between two gaps makes no line, so it is marked however many there are.
    is_gap = np.pad(np.isnan(values), 1, constant_values=True)
    is_marked = (is_gap[:-2] & is_gap[2:]) | (across.size <= _MOST_MARKERS)
    panel.plot(across[is_marked], values[is_marked], "o", color=colour, markersize=3)


def _draw_heat_map(
    panel: Axes, quantity: Quantity, values: xr.DataArray, across: xr.DataArray, up: xr.DataArray
) -> None:
    """Draw cells of equal size, whatever their spacing, on one colour scale for all slices."""
    everywhere = quantity.arrays["value"]
    image = panel.imshow(
        values.transpose(up.name, across.name),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        vmin=float(everywhere.min()),
        vmax=float(everywhere.max()),
    )
    panel.figure.colorbar(image, ax=panel, label=_quantity_label(quantity))
    panel.set(xlabel=_axis_label(across), ylabel=_axis_label(up))
    _label_columns(panel, across)
    _label_positions(panel.yaxis, up, _MOST_NUMBERS_UP)


def _choose_x_ticks(panel: Axes, across: xr.DataArray) -> None:
    if is_text(across):
        _label_columns(panel, across)
        panel.set_xlim(-0.5, across.size - 0.5)
    elif _suits_a_log_scale(across):
        style.log_scale(panel, "x")
    else:
        panel.locator_params(axis="x", nbins=6, integer=across.dtype.kind in "iu")


def _label_columns(panel: Axes, coordinate: xr.DataArray) -> None:
    """Label positions along the x axis, at a slant if they would otherwise collide."""
    labels = _label_positions(panel.xaxis, coordinate, _MOST_NUMBERS_ACROSS)
    if sum(map(len, labels)) > _MOST_LETTERS_ACROSS:
        panel.set_xticklabels(labels, rotation=35, ha="right")


def _label_positions(axis: Axis, coordinate: xr.DataArray, most_numbers: int) -> list[str]:
    """Label an axis on which the values stand at 0, 1, 2 and so on, and return the labels."""
    most = _MOST_NAMED_TICKS if is_text(coordinate) else most_numbers
    positions = np.arange(0, coordinate.size, ceil(coordinate.size / most))
    labels = [_value_label(value) for value in coordinate.to_numpy()[positions]]
    axis.set_ticks(positions, labels)
    return labels


def _suits_a_log_scale(coordinate: xr.DataArray) -> bool:
    """Return whether sorted values span a decade, and are spread more evenly on a log scale."""
    values = coordinate.to_numpy()
    if len(values) < 3 or values[0] <= 0 or values[-1] < 10 * values[0]:
        return False
    steps = np.diff(values)
    log_steps = np.diff(np.log(values))
    return bool(log_steps.std() / log_steps.mean() < steps.std() / steps.mean())


def _axis_label(coordinate: xr.DataArray) -> str:
    return style.axis_label(str(coordinate.name), coordinate.attrs.get("units", ""))


def _quantity_label(quantity: Quantity) -> str:
    label = style.axis_label(quantity.name.replace("_", " "), quantity.unit)
    return label.replace(" (", "\n(", 1) if len(label) > _LONGEST_LABEL else label


def _value_label(value: object) -> str:
    """Spell one of the grid's values. Long ones keep their end, where the names of files differ."""
    text = f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)
    return text if len(text) <= _LONGEST_LABEL else f"…{text[1 - _LONGEST_LABEL :]}"
