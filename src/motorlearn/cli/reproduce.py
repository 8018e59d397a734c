"""`motorlearn reproduce`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.cli.options import RUNNING, given, taking
from motorlearn.cli.output import OUTPUT, Output


@taking(OUTPUT, RUNNING)
def reproduce(
    paper: Annotated[str, typer.Argument(help="bian2020 or kamboj2024.")],
    data: Annotated[
        list[Path] | None, typer.Option(help="A subject's recording; repeat for each (kamboj2024).")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Few runs, to see that it works.")] = False,
    **options: Any,
) -> None:
    """Redraw a paper from our own simulations, and give each of its claims a verdict."""
    output = Output.checked("reproduce", options, data or [])
    output.deliver(ml.reproduce(paper, data, quick=quick, **given(options, RUNNING)))
