"""`motorlearn simulate`."""

from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.api.families import options_of
from motorlearn.cli.data import READING, chosen_protocol
from motorlearn.cli.options import Flags, Like, ProtocolName, Set, taking
from motorlearn.cli.output import SAVING, Out, output_of
from motorlearn.cli.values import model_and_values

_SIMULATING = Flags(options_of("simulate"))


@taking(SAVING, _SIMULATING, READING)
def simulate(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="A name from `motorlearn models`, or file.py:Name."),
    ],
    like: Like = None,
    protocol: ProtocolName = None,
    settings: Set = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Run a model through a protocol, and write data that `fit` reads."""
    from motorlearn.api.catalogue import as_fitted
    from motorlearn.core.draws import FittedValues

    simulating: dict[str, Any] = {"trajectories": True} | _SIMULATING.given(options)
    saved_fit = simulating.pop("parameters", None)
    with output_of("simulate", out, options) as output:
        learner, values = model_and_values(model, settings, fitted=bool(saved_fit))
        if saved_fit:  # --set then changes single values among the fit's.
            fit = ml.load(saved_fit)
            learner = as_fitted(learner, fit)
            values = FittedValues(learner.parameters, fit, values)
        plan = chosen_protocol(like, protocol, options)
        output.deliver(ml.simulate(learner, plan, parameters=values, **simulating))
