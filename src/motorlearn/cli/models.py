"""`motorlearn models`."""

from typing import Annotated

import typer

import motorlearn as ml
from motorlearn.cli.output import print_table


def models(
    model: Annotated[str | None, typer.Argument(help="A model's name, or file.py:Name.")] = None,
) -> None:
    """List the models, or one model's parameters, settings and protocol keys."""
    from motorlearn.api.catalogue import MODELS, SUBJECTS

    if model is None:
        learners = [ml.model(name) for name in MODELS]
        rows = [(m.name, SUBJECTS[m.family], (m.__doc__ or "").split("\n")[0]) for m in learners]
        print_table("Models", ("name", "for", "what it is"), rows)
        return
    learner = ml.model(model)
    print_table(
        "Parameters (--set to simulate; --fix or --bound to fit)",
        ("name", "default", "searched", "unit", "meaning"),
        [
            (p.name, f"{p.default:.4g}", "{:g} to {:g}".format(*p.range), p.unit, p.meaning)
            for p in learner.parameters
        ],
    )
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
