"""`motorlearn reproduce`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.analysis.options import ReproduceOptions
from motorlearn.cli.data import READING, read_data, refuse_reading_options
from motorlearn.cli.options import Flags, taking
from motorlearn.cli.output import SAVING, Out, output_of
from motorlearn.core.options import declarations

_REPRODUCING = Flags(declarations(ReproduceOptions).values())


@taking(SAVING, _REPRODUCING, READING)
def reproduce(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="bian2020 or kamboj2024.")],
    data: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="People's data; repeat the flag for each file."),
    ] = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Redraw a paper from our own simulations, and give each of its claims a verdict."""
    with output_of("reproduce", out, options) as output:
        if not data:
            refuse_reading_options("--data", options)
        observed = read_data(data, options) if data and READING.given(options) else data
        output.deliver(ml.reproduce(paper, observed, **_REPRODUCING.given(options)))
