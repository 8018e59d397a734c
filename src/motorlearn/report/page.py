"""The self-contained report page."""

import base64
import io
import json
import warnings
from collections.abc import Sequence
from typing import IO

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from motorlearn.core.result import Result
from motorlearn.report.style import ReportFigure, styled

_TABLE_ROWS = 500
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def render(result: Result, figures: Sequence[ReportFigure]) -> str:
    """Return the page for a result and its figures."""
    environment = Environment(
        loader=PackageLoader("motorlearn.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template("page.html").render(
        result=result,
        images=[(one.caption, image_address(one.figure)) for one in figures],
        tables=list(result.readable_tables(_TABLE_ROWS)),
        record=json.dumps(dict(result.record), indent=2, ensure_ascii=False),
    )


def write_figure(figure: Figure, file: IO[bytes], file_format: str) -> None:
    """Write a figure, with the same bytes every time."""
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name in another script.
        figure.savefig(file, format=file_format, metadata=_UNDATED[file_format])


def image_address(figure: Figure) -> str:
    """Return a figure as the `src` of an image."""
    buffer = io.BytesIO()
    write_figure(figure, buffer, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
