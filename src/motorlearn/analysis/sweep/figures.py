"""A sweep's figures: which quantities share one, and how further dimensions become panels."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod
from textwrap import fill

import xarray as xr

from motorlearn.analysis.sweep.designs import name_of
from motorlearn.analysis.sweep.panel import Quantity, draw_panel, is_text, named_value
from motorlearn.analysis.sweep.scoring import with_role
from motorlearn.analysis.sweep.summary import title_of
from motorlearn.core.intervals import percent
from motorlearn.core.results import Sweep
from motorlearn.report import style

_DIMS_IN_A_PANEL = 2
_MOST_COLUMNS = 3
_MOST_PANELS = 12
_MOST_DESIGNS = 12
_MOST_CELLS = 6
_LETTERS_OF_A_DESIGN = 32
_TITLE_LETTERS_ACROSS_THE_PAGE = 69


def draw_sweep(result: Sweep) -> Iterator[style.ReportFigure]:
    """Draw each measure over the grid, then the outcomes that occurred."""
    arrays = result.arrays
    if "ranking" in result.tables:
        yield _ranking(result)
    level = percent(result.interval_level)
    meaning = f"are {level} intervals of the mean"
    if arrays.attrs.get("draws", 1) > 1:
        meaning = f"hold {level} of the means of the fit's draws"
    caption = (
        f"Means over runs ({arrays.attrs['runs']:,} in each cell). Bands and bars {meaning}. "
        "Where nothing is drawn, no run had a score."
    )
    yield from _figures("measures", list(_measures(arrays)), caption)
    yield from _figures("outcomes", list(_outcomes(arrays)), "How often each outcome happened.")


def _ranking(result: Sweep) -> style.ReportFigure:
    """Draw the savings of the best designs, with a colour for each model or other cell."""
    ranking = result.ranking
    designs = result.arrays.attrs["designs"].split(",")
    others = list(ranking.loc[:, "rank":"mean"].columns.drop(["rank", *designs, "mean"]))
    best = ranking[ranking["rank"] <= _MOST_DESIGNS]
    cells = list(best.groupby(others or (lambda _: 0), sort=False))[:_MOST_CELLS]
    firsts = best.drop_duplicates("rank")
    height = 1.1 + len(firsts) * (0.18 + 0.06 * len(cells))
    figure, [panel] = style.grid(1, height=height)
    for n, ((_, own), colour) in enumerate(zip(cells, style.PALETTE, strict=False)):
        rows = own["rank"] + 0.7 * (n - (len(cells) - 1) / 2) / len(cells)
        label = name_of(own.iloc[0], others) or None
        panel.hlines(rows, own["lower"], own["upper"], colour)
        panel.plot(own["saving"], rows, "o", color=colour, markersize=4, label=label)
    panel.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
    names = [name_of(row, designs) for _, row in firsts.iterrows()]
    panel.set_yticks(firsts["rank"], [fill(name, _LETTERS_OF_A_DESIGN) for name in names])
    panel.set(xlabel="Saving over the baseline (%)", ylim=(len(firsts) + 0.6, 0.4))
    style.legend(figure)
    caption = (
        f"Each design's saving, with its {percent(result.interval_level)} interval. Where a bar "
        "crosses the vertical line, the design may be no better than the baseline."
    )
    if len(best) < len(ranking):
        caption += f" These are the best {len(firsts)} of {ranking['rank'].max():,} designs."
    return style.ReportFigure("ranking", caption, figure)


def _measures(arrays: xr.Dataset) -> Iterator[Quantity]:
    """Yield the measures that have a score anywhere."""
    for name, mean in with_role(arrays, "measure").items():
        if mean.notnull().any():
            title = title_of(mean)
            if mean.attrs["trials"]:
                title += f", {mean.attrs['trials']}"
            values = xr.Dataset(
                {"value": mean, "lower": arrays[f"{name}_lower"], "upper": arrays[f"{name}_upper"]}
            )
            yield Quantity(name, title, mean.attrs.get("units", ""), values)


def _outcomes(arrays: xr.Dataset) -> Iterator[Quantity]:
    """Yield the rates of the outcomes that ever happened, in trials if those were counted."""
    for name, runs in with_role(arrays, "runs").items():
        if not runs.any():
            continue
        if f"{name}_trials" in arrays:
            rate = arrays[f"{name}_trials"] / arrays.attrs["runs"]
            unit = "trials a run"
        else:
            rate = 100 * runs / arrays.attrs["runs"]
            unit = "% of runs"
        yield Quantity(name, title_of(runs), unit, xr.Dataset({"value": rate}))


def _figures(
    name: str, quantities: Sequence[Quantity], caption: str
) -> Iterator[style.ReportFigure]:
    """Give one figure to quantities with the same dimensions, and its own to one with too many."""
    by_dims: dict[tuple[str, ...], list[Quantity]] = {}
    for quantity in quantities:
        by_dims.setdefault(_dims_by_importance(quantity), []).append(quantity)
    shared = 0
    for dims, group in by_dims.items():
        if len(dims) > _DIMS_IN_A_PANEL:
            yield from (_in_slices(quantity, dims, caption) for quantity in group)
        else:
            shared += 1
            numbered = name if shared == 1 else f"{name}-{shared}"
            yield _side_by_side(numbered, group, dims, caption)


def _side_by_side(
    name: str, quantities: Sequence[Quantity], dims: Sequence[str], caption: str
) -> style.ReportFigure:
    """Draw a panel for each quantity."""
    count = len(quantities)
    figure, panels = style.grid(count, most_columns=_MOST_COLUMNS, height=_row_height(count))
    letters = _TITLE_LETTERS_ACROSS_THE_PAGE // min(count, _MOST_COLUMNS)
    for panel, quantity in zip(panels, quantities, strict=True):
        draw_panel(panel, quantity, dims, at={})
        panel.set_title(fill(quantity.title, letters))
    style.legend(figure)
    return style.ReportFigure(name, caption, figure)


def _in_slices(quantity: Quantity, dims: Sequence[str], caption: str) -> style.ReportFigure:
    """Draw one quantity, with a panel for each place on the dimensions that a panel cannot hold."""
    outer = {dim: quantity.arrays[dim] for dim in dims[_DIMS_IN_A_PANEL:]}
    every_place = product(*(coordinate.to_numpy() for coordinate in outer.values()))
    places = list(islice(every_place, _MOST_PANELS))
    # Panels that are named by words may be the parts of a vector, each with its own unit.
    share_a_unit = not any(map(is_text, outer.values()))
    figure, panels = style.grid(
        len(places),
        most_columns=_MOST_COLUMNS,
        height=_row_height(len(places)),
        sharey=share_a_unit,
    )
    for panel, place in zip(panels, places, strict=True):
        at = dict(zip(outer, place, strict=True))
        draw_panel(panel, quantity, dims[:_DIMS_IN_A_PANEL], at)
        panel.set_title("\n".join(named_value(outer[dim], value) for dim, value in at.items()))
    style.legend(figure)
    caption = f"{quantity.title}. {caption}"
    count = prod(coordinate.size for coordinate in outer.values())
    if count > len(places):
        caption += f" These are the first {len(places)} of {count:,} panels; sweep.csv has all."
    return style.ReportFigure(quantity.name, caption, figure)


def _dims_by_importance(quantity: Quantity) -> tuple[str, ...]:
    """Order the dimensions that vary: trials, then numbers before text, and long before short."""
    value = quantity.arrays["value"]

    def rank(dim: str) -> tuple[bool, bool, int]:
        return dim != "trial", is_text(value[dim]), -value.sizes[dim]

    dims = [str(dim) for dim in value.dims]
    varying = [dim for dim in dims if value.sizes[dim] > 1]
    return tuple(sorted(varying or dims[:1], key=rank))


def _row_height(panel_count: int) -> float:
    return 3.8 if panel_count == 1 else 2.9
