"""`motorlearn recover`."""

from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.api.families import options_of
from motorlearn.cli.data import READING, chosen_protocol
from motorlearn.cli.options import Flags, Like, ProtocolName, Scheduler, on_cluster, taking
from motorlearn.cli.output import SAVING, Out, output_of

_RECOVERING = Flags(options_of("recover"))


@taking(SAVING, _RECOVERING, READING)
def recover(
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help="One or more models.")],
    like: Like = None,
    protocol: ProtocolName = None,
    scheduler: Scheduler = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Ask whether an experiment would find the parameters and tell the models apart."""
    with output_of("recover", out, options) as output:
        plan = chosen_protocol(like, protocol, options)
        with on_cluster(scheduler) as cluster:
            result = ml.recover(models, plan, **_RECOVERING.given(options), **cluster)
        output.deliver(result)
