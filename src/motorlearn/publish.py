"""Any result as figures, or as a folder with its report."""

from html import escape
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
from matplotlib.figure import Figure

from motorlearn.core.errors import InputError, unknown
from motorlearn.core.result import Result
from motorlearn.io.files import FilePath, as_path
from motorlearn.io.folder import new_folder
from motorlearn.io.netcdf import write_netcdf
from motorlearn.io.results import RESULT_FILE, write_csv, write_result
from motorlearn.report.page import FIGURE_FORMATS, image_address, render, write_figure
from motorlearn.report.style import Plate, styled

_DATA_FILES = {"recording": "data.nc", "interface": "interface.nc"}
_VERBS = ("inspect", "fit", "compare", "simulate", "recover")
_FIGURE_MODULES = {
    **{f"bomi.{verb}": f"report.bomi.{verb}" for verb in (*_VERBS, "calibrate", "interface")},
    **{f"adaptation.{verb}": f"report.adaptation.{verb}" for verb in _VERBS},
    "reaching.simulate": "report.reaching.simulate",
    "sweep": "report.sweep",
    "bian2020": "papers.bian2020.figures",
    "kamboj2024": "papers.kamboj2024.figures",
}


class Figures(dict[str, Figure]):
    """A result's Matplotlib figures by name. A notebook shows them all."""

    def _repr_html_(self) -> str:
        return "".join(
            f'<img src="{image_address(figure)}" alt="{escape(name)}">'
            for name, figure in self.items()
        )


def plot(result: Result) -> Figures:
    """Draw the figures of a result's report."""
    return Figures({plate.name: plate.figure for plate in _plates(result)})


def save(
    result: Result, folder: FilePath, *, overwrite: bool = False, figures: str | None = None
) -> Path:
    """Write a result's folder, whole or not at all, and return the path of its report.

    Args:
        result: What any verb returned.
        folder: A new or empty folder.
        overwrite: Replace an earlier result there. Files that you added to it are kept.
        figures: Also write each figure as a file: "svg", "pdf" or "png".
    """
    if figures is not None and figures not in FIGURE_FORMATS:
        raise unknown("figure format", figures, FIGURE_FORMATS)
    with new_folder(as_path(folder), overwrite) as draft:
        plates = _plates(result)
        write_result(result, draft / RESULT_FILE)
        for name, table in result.tables.items():
            write_csv(table, draft / Path(f"{name}.csv").name)
        if isinstance(result.data, pd.DataFrame):
            write_csv(result.data, draft / "data.csv")
        elif result.data is not None:
            kind = result.data.attrs["content"]
            write_netcdf(draft / _DATA_FILES[kind], kind, result.data)
        (draft / "report.html").write_text(render(result, plates), encoding="utf-8")
        if figures:
            (draft / "figures").mkdir()
            for plate in plates:
                with (draft / "figures" / f"{plate.name}.{figures}").open("wb") as file:
                    write_figure(plate.figure, file, figures)
    return Path(folder) / "report.html"


def _plates(result: Result) -> list[Plate]:
    if not isinstance(result, Result):
        raise InputError("Give the result of a verb such as fit. To see data, use inspect first.")
    if result.kind not in _FIGURE_MODULES:
        raise unknown("kind of result", result.kind, _FIGURE_MODULES)
    with styled():
        return list(resolve_name(f"motorlearn.{_FIGURE_MODULES[result.kind]}:figures")(result))
