"""`motorlearn fit`."""

from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.api.families import FAMILIES, fitting_family, options_of
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import DataFiles, Flags, Scheduler, Set, on_cluster, taking
from motorlearn.cli.output import SAVING, Out, output_of
from motorlearn.cli.values import model_and_values
from motorlearn.core.errors import InputError

_FITTING = Flags(options_of("fit"))
_DEFAULTS = ", ".join(f"{f.default_model} for {f.subject}" for f in FAMILIES if f.fit)


@taking(SAVING, _FITTING, READING)
def fit(
    data: DataFiles,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help=f"A name from `motorlearn models`, or file.py:Name. Default: {_DEFAULTS}.",
        ),
    ] = None,
    settings: Set = None,
    scheduler: Scheduler = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Estimate a model's parameters, with intervals and a report."""
    with output_of("fit", out, options) as output:
        fitting = _FITTING.given(options)
        observed = read_data(data, options)
        name = model or fitting_family(observed).default_model
        learner, values = model_and_values(name, settings, fitted=True)
        if values:
            raise InputError(
                f"{next(iter(values))} is a parameter. Use --fix to hold it at a value."
            )
        with on_cluster(scheduler) as cluster:
            result = ml.fit(observed, learner, **fitting, **cluster)
        output.deliver(result)
