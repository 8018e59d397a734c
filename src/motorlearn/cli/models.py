"""`motorlearn models`."""

from typing import Annotated

import typer

import motorlearn as ml
from motorlearn.api.families import FAMILIES
from motorlearn.cli.output import print_table


def models(
    model: Annotated[str | None, typer.Argument(help="A model's name, or file.py:Name.")] = None,
) -> None:
    """List the models, or one model's parameters, settings and protocol keys."""
    if model is None:
        rows = [
            (name, family.subject, (built_in().__doc__ or "").partition("\n")[0])
            for family in FAMILIES
            for name, built_in in family.models.items()
        ]
        print_table("Models", ("name", "for", "what it is"), rows)
        return
    learner = ml.model(model)
    _print_parameters("Parameters (--set to simulate; --fix or --bound to fit)", learner)
    if (fitted := learner.fitted_form()) is not learner:
        _print_parameters("Parameters of a fit, which --set takes too", fitted)
    for heading, settings in (
        ("Settings (--set)", learner),
        ("Protocol keys", ml.protocol(learner)),
    ):
        fields = type(settings).model_fields
        rows = [
            (name, f"{value!s:.60}", fields[name].description or "") for name, value in settings
        ]
        if rows:
            print_table(heading, ("name", "default", "meaning"), rows)


def _print_parameters(heading: str, learner: "ml.Model") -> None:
    print_table(
        heading,
        ("name", "default", "searched", "unit", "meaning"),
        [
            (p.name, f"{p.default:.4g}", "{:g} to {:g}".format(*p.range), p.unit, p.meaning)
            for p in learner.parameters
        ],
    )
