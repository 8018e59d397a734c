"""`motorlearn reproduce`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.analysis.options import ReproduceOptions
from motorlearn.cli.options import Flags, taking
from motorlearn.cli.output import SAVING, Out, output_of
from motorlearn.core.options import declarations

_REPRODUCING = Flags(declarations(ReproduceOptions).values())


@taking(SAVING, _REPRODUCING)
def reproduce(
    paper: Annotated[str, typer.Argument(help="bian2020 or kamboj2024.")],
    data: Annotated[
        list[Path] | None, typer.Option(help="A subject's recording; repeat for each (kamboj2024).")
    ] = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Redraw a paper from our own simulations, and give each of its claims a verdict."""
    with output_of("reproduce", out, options) as output:
        output.deliver(ml.reproduce(paper, data, **_REPRODUCING.given(options)))
