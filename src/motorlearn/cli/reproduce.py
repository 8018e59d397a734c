"""`motorlearn reproduce`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.analysis.options import ReproduceOptions
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import Flags, taking
from motorlearn.cli.output import SAVING, Out, output_of
from motorlearn.core.errors import InputError
from motorlearn.core.options import declarations

_REPRODUCING = Flags(declarations(ReproduceOptions).values())


@taking(SAVING, _REPRODUCING, READING)
def reproduce(
    paper: Annotated[str, typer.Argument(help="bian2020 or kamboj2024.")],
    data: Annotated[
        list[Path] | None, typer.Option(help="People's data; repeat the flag for each file.")
    ] = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Redraw a paper from our own simulations, and give each of its claims a verdict."""
    with output_of("reproduce", out, options) as output:
        reading = READING.given(options)
        if reading and not data:
            raise InputError(
                f"`{min(reading)}` says how to read the files of --data. Give that too."
            )
        observed = read_data(data, options) if data and reading else data
        output.deliver(ml.reproduce(paper, observed, **_REPRODUCING.given(options)))
