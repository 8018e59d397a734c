"""`motorlearn simulate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.cli.cursor_options import SIMULATING
from motorlearn.cli.data import READING, chosen_protocol
from motorlearn.cli.options import RUNNING, Like, Protocol, Set, given, model_and_values, taking
from motorlearn.cli.output import OUTPUT, Output


@taking(OUTPUT, SIMULATING, READING, RUNNING)
def simulate(
    model: Annotated[str, typer.Argument(help="A name from `motorlearn models`, or file.py:Name.")],
    like: Like = None,
    protocol: Protocol = None,
    settings: Set = None,
    parameters: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Start from a saved fit's values and settings."),
    ] = None,
    runs: Annotated[int, typer.Option(help="Independent runs: synthetic participants.")] = 1,
    trajectories: Annotated[bool, typer.Option(help="Keep movements within trials.")] = True,
    **options: Any,
) -> None:
    """Run a model through a protocol, and write data that `fit` reads."""
    from motorlearn.api.catalogue import as_fitted
    from motorlearn.core.parameters import parameter_sets

    output = Output.checked("simulate", options, [like, parameters])
    learner, values = model_and_values(model, settings)
    if parameters:
        fit = ml.load(parameters)
        learner, estimates = as_fitted(learner, fit), parameter_sets(learner.parameters, fit)
        values = {str(name): list(column) for name, column in estimates.items()} | values
    result = ml.simulate(
        learner,
        chosen_protocol(learner, like, protocol, options),
        parameters=values,
        runs=runs,
        trajectories=trajectories,
        **given(options, RUNNING, {"joints": None}),
    )
    output.deliver(result)
