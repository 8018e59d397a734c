"""`motorlearn compare`."""

from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.api.families import options_of
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import DataFiles, Flags, Scheduler, on_cluster, taking
from motorlearn.cli.output import SAVING, Out, output_of

_COMPARING = Flags(options_of("compare"))


@taking(SAVING, _COMPARING, READING)
def compare(
    data: DataFiles,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL",
            help="Give it once for each model. By default the usual ones for the kind of data.",
        ),
    ] = None,
    scheduler: Scheduler = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Score models and trivial baselines on one footing, in sample and held out."""
    with output_of("compare", out, options) as output:
        observed = read_data(data, options)
        with on_cluster(scheduler) as cluster:
            result = ml.compare(observed, model, **_COMPARING.given(options), **cluster)
        output.deliver(result)
