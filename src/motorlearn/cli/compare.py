"""`motorlearn compare`."""

from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.cli import cursor_options, trial_options
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import CLUSTER, RUNNING, DataFiles, Group, given, running, taking
from motorlearn.cli.output import OUTPUT, Output

COMPARING: Group = {**trial_options.COMPARING, **cursor_options.COMPARING}


@taking(OUTPUT, COMPARING, READING, RUNNING, CLUSTER)
def compare(
    data: DataFiles,
    model: Annotated[
        list[str] | None, typer.Option(help="Repeat for each model. Default: the built-in ones.")
    ] = None,
    **options: Any,
) -> None:
    """Score models and trivial baselines on one footing, in sample and held out."""
    output = Output.checked("compare", options, data)
    observed = read_data(data, options)
    with running(options) as where:
        result = ml.compare(observed, model, **given(options, COMPARING), **where)
    output.deliver(result)
