"""Any result as figures, or as a folder with its report."""

from html import escape
from pathlib import Path
from typing import Unpack

import pandas as pd
from matplotlib.figure import Figure

from motorlearn.analysis.family import Draw
from motorlearn.analysis.options import SaveOptions
from motorlearn.analysis.sweep.figures import draw_sweep
from motorlearn.api.families import FAMILIES
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.options import checked, declarations, documented
from motorlearn.core.result import Result
from motorlearn.core.results import Reproduction, Sweep
from motorlearn.io.files import FilePath, as_path
from motorlearn.io.folder import Destination, claimed
from motorlearn.io.netcdf import write_netcdf
from motorlearn.io.results import DATA_TABLE, RESULT_FILE, write_csv, write_result
from motorlearn.report.page import image_address, render, write_figure
from motorlearn.report.style import ReportFigure, styled

_REPORT = "report.html"


class Figures(dict[str, Figure]):
    """A result's Matplotlib figures by name. A notebook shows them all."""

    def _repr_html_(self) -> str:
        return "".join(
            f'<img src="{image_address(figure)}" alt="{escape(name)}">'
            for name, figure in self.items()
        )


def plot(result: Result) -> Figures:
    """Draw the figures of a result's report.

    Args:
        result: What any verb returned, or `load`.

    Returns:
        Matplotlib figures by name, which are yours to change.

    Example:
        ```python
        ml.plot(ml.simulate("two-rate", runs=20))["responses"].savefig("responses.pdf")
        ```
    """
    return Figures({one.name: one.figure for one in _drawn(result)})


@documented(declarations(SaveOptions).values())
def save(result: Result, folder: FilePath, **options: Unpack[SaveOptions]) -> Path:
    """Write a result's folder, whole or not at all: its report, its tables and `result.nc`.

    Args:
        result: What any verb returned.
        folder: A new or empty folder.

    Returns:
        The path of the report.

    Example:
        ```python
        ml.save(ml.simulate("two-rate", runs=4), "runs", figures="pdf")
        ```
    """
    options = checked(SaveOptions, options)
    with claimed(as_path(folder), options["overwrite"]) as destination:
        return publish(result, destination, options.get("figures"))


def publish(result: Result, destination: Destination, figure_format: str | None) -> Path:
    """Write a result into a folder that has been claimed, and return the path of its report."""
    figures = _drawn(result)
    with destination.draft(result.record.get("inputs", {}).values()) as draft:
        write_result(result, draft / RESULT_FILE)
        for name, table in result.tables.items():
            write_csv(table, draft / Path(f"{name}.csv").name)
        _write_data(result, draft)
        (draft / _REPORT).write_text(render(result, figures), encoding="utf-8")
        if figure_format:
            (draft / "figures").mkdir()
            for one in figures:
                with (draft / "figures" / f"{one.name}.{figure_format}").open("wb") as file:
                    write_figure(one.figure, file, figure_format)
    return destination.folder / _REPORT


def _write_data(result: Result, folder: Path) -> None:
    """Write what `read` takes of a result as a file of its own."""
    data = result.data
    if isinstance(data, pd.DataFrame):
        write_csv(data, folder / DATA_TABLE)
    elif data is not None:
        content = data.attrs["content"]
        name = "interface.nc" if content == "interface" else "data.nc"
        write_netcdf(folder / name, content, data)


def _drawn(result: Result) -> list[ReportFigure]:
    if not isinstance(result, Result):
        raise InputError("Give the result of a verb such as fit. To see data, use inspect first.")
    draw = _how_to_draw(result)
    with styled():
        return list(draw(result))


def _how_to_draw(result: Result) -> Draw:
    if isinstance(result, Sweep):
        return draw_sweep
    if isinstance(result, Reproduction):
        # The one import that points upwards: the papers use the verbs, and bring their own figures.
        from motorlearn.papers.catalogue import draw_reproduction

        return draw_reproduction
    by_kind = {kind: draw for family in FAMILIES for kind, draw in family.figures.items()}
    if result.kind not in by_kind:
        raise unknown("kind of result", result.kind, by_kind)
    return by_kind[result.kind]()
