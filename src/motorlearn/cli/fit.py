"""`motorlearn fit`."""

from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.cli import cursor_options, trial_options
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import (
    CLUSTER,
    RUNNING,
    DataFiles,
    Group,
    Set,
    assignments,
    given,
    model_and_values,
    option,
    ranges,
    running,
    taking,
)
from motorlearn.cli.output import OUTPUT, Output
from motorlearn.core.errors import InputError

_METHODS = "Trials: likelihood (default) or least-squares. Recordings: moments (default) or nsga2."
FITTING: Group = {
    "method": option(str, _METHODS, "Options"),
    **trial_options.FITTING,
    **cursor_options.FITTING,
}


@taking(OUTPUT, FITTING, READING, RUNNING, CLUSTER)
def fit(
    data: DataFiles,
    model: Annotated[
        str | None, typer.Option(help="Default: two-rate for trials, hml for cursor recordings.")
    ] = None,
    fix: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Hold a parameter at a value.")
    ] = None,
    bound: Annotated[
        list[str] | None, typer.Option(metavar="NAME=LOW:HIGH", help="Search only this range.")
    ] = None,
    settings: Set = None,
    **options: Any,
) -> None:
    """Estimate a model's parameters, with 90% intervals and a report."""
    from motorlearn.api.catalogue import DEFAULT_MODEL

    output = Output.checked("fit", options, data)
    limits: dict[str, Any] = {"fix": assignments("--fix", fix), "bound": ranges(bound)}
    observed = read_data(data, options)
    learner, values = model_and_values(model or DEFAULT_MODEL[observed.family], settings)
    if values:
        raise InputError(f"{next(iter(values))} is a parameter. Use --fix to hold it at a value.")
    with running(options) as where:
        result = ml.fit(observed, learner, **limits, **given(options, FITTING), **where)
    output.deliver(result)
