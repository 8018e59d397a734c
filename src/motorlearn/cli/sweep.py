"""`motorlearn sweep`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.analysis.options import SweepOptions
from motorlearn.cli.options import Flags, Scheduler, on_cluster, taking
from motorlearn.cli.output import SAVING, Out, output_of
from motorlearn.core.options import declarations

_SWEEPING = Flags(declarations(SweepOptions).values())


@taking(SAVING, _SWEEPING)
def sweep(
    study: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The model, grid and runs.")],
    scheduler: Scheduler = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Run a model over a grid of settings. If it is stopped, the same command goes on."""
    from motorlearn.analysis.sweep.chunks import discard_chunks

    with output_of("sweep", out, options) as output:
        partial = output.destination.partial
        with on_cluster(scheduler) as cluster:
            result = ml.sweep(study, partial=partial, **_SWEEPING.given(options), **cluster)
        output.deliver(result)
        discard_chunks(partial)
