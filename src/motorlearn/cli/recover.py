"""`motorlearn recover`."""

from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.cli.cursor_options import SIMULATING
from motorlearn.cli.data import READING, chosen_protocol
from motorlearn.cli.options import CLUSTER, RUNNING, Like, Protocol, given, running, taking
from motorlearn.cli.output import OUTPUT, Output
from motorlearn.cli.trial_options import RECOVERING


@taking(OUTPUT, RECOVERING, {"interface": SIMULATING["interface"]}, READING, RUNNING, CLUSTER)
def recover(
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help="One or more models.")],
    like: Like = None,
    protocol: Protocol = None,
    participants: Annotated[int | None, typer.Option(help="People in the experiment.")] = None,
    **options: Any,
) -> None:
    """Ask whether an experiment would find the parameters and tell the models apart."""
    output = Output.checked("recover", options, [like])
    plan = chosen_protocol(ml.model(models[0]), like, protocol, options)
    with running(options) as where:
        design = given(options, RECOVERING)
        result = ml.recover(models, plan, participants=participants, **design, **where)
    output.deliver(result)
