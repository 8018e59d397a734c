"""The self-contained report page."""

import base64
import io
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from motorlearn.core.progress import progress
from motorlearn.core.result import Result
from motorlearn.core.results import Reproduction
from motorlearn.report.style import ReportFigure, styled

_TABLE_ROWS = 500
_OPTION = re.compile(r"`([^`]+)`|(?<!\S)(-{2}[a-z][a-z-]*)")
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def render(result: Result, figures: Sequence[ReportFigure]) -> str:
    """Return the page for a result and its figures."""
    environment = Environment(
        loader=PackageLoader("motorlearn.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    images = []
    with progress("Drawing", len(figures)) as advance:
        for one in figures:
            images.append((one.caption, image_address(one.figure)))
            advance(1)
    tables = list(result.readable_tables(_TABLE_ROWS))
    leading = 1 if isinstance(result, Reproduction) else 0  # Its verdicts are what a reader wants.
    return environment.get_template("page.html").render(
        result=result,
        images=images,
        leading_tables=tables[:leading],
        tables=tables[leading:],
        record=json.dumps(dict(result.record), indent=2, ensure_ascii=False),
    )


def write_figure(figure: Figure, file: IO[bytes], file_format: str) -> None:
    """Write a figure, with the same bytes every time."""
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name in another script.
        with _laid_out(figure):
            figure.savefig(file, format=file_format, metadata=_UNDATED[file_format])


def image_address(figure: Figure) -> str:
    """Return a figure as the `src` of an image."""
    buffer = io.BytesIO()
    write_figure(figure, buffer, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def _with_code(text: str) -> Markup:
    """Escape text, and set the options that it names as code, so that no line breaks inside one."""
    return Markup(_OPTION.sub(r"<code>\1\2</code>", str(escape(text))))


@contextmanager
def _laid_out(figure: Figure) -> Iterator[None]:
    """Place a figure's panels now. Left to do that itself, `savefig` draws everything twice."""
    engine = figure.get_layout_engine()
    if engine:
        engine.execute(figure)
    figure.set_layout_engine(None)
    try:
        yield
    finally:
        figure.set_layout_engine(engine)
