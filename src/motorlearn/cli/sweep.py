"""`motorlearn sweep`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.cli.options import CLUSTER, RUNNING, running, taking
from motorlearn.cli.output import OUTPUT, Output


@taking(OUTPUT, RUNNING, CLUSTER)
def sweep(
    study: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The model, grid and runs.")],
    **options: Any,
) -> None:
    """Run a model over a grid of settings. If it is stopped, the same command goes on."""
    from motorlearn.io.chunks import discard_chunks

    output = Output.checked("sweep", options, [study])
    partial = Path(f"{output.folder.resolve()}.partial")
    with running(options) as where:
        result = ml.sweep(study, partial=partial, **where)
    output.deliver(result)
    discard_chunks(partial)
