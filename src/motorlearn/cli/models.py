"""`motorlearn models`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

import motorlearn as ml
from motorlearn.api.families import FAMILIES, family_named
from motorlearn.cli.terminal import print_table, print_text
from motorlearn.core.words import listed

if TYPE_CHECKING:
    from motorlearn.core.settings import Settings


def models(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="A model's name, or file.py:Name.")
    ] = None,
) -> None:
    """List the models, or one model's parameters, settings and protocol keys."""
    if model is None:
        print_text("`motorlearn models NAME` gives a model's parameters and settings.")
        for family in FAMILIES:
            rows = [(name, _summary(built_in())) for name, built_in in family.models.items()]
            print_table(f"For {family.subject}", ("name", "what it is"), rows)
        return
    learner = ml.model(model)
    print_text(f"{learner.name}: {_summary(type(learner))}", "bold")
    _print_parameters("Parameters (--set to simulate; --fix or --bound to fit)", learner)
    if (fitted := learner.fitted_form()) is not learner:
        _print_parameters("Parameters of a fit, which --set takes too", fitted)
    _print_settings("Settings (--set)", learner)
    _print_settings("Keys of a --protocol file", ml.protocol(learner))
    if names := list(family_named(learner.family).protocols().built_in):
        print_text(f"\nBuilt-in protocols, of which the first is the default: {listed(names)}.")


def _summary(model: "type[ml.Model]") -> str:
    return (model.__doc__ or "").partition("\n")[0]


def _print_parameters(heading: str, learner: "ml.Model") -> None:
    rows = []
    for p in learner.parameters:
        searched = "held" if p.held else "{:g} to {:g}".format(*p.range)
        meaning = f"{p.meaning} ({p.unit})" if p.unit else p.meaning
        rows.append((p.name, f"{p.default:.4g}", searched, meaning))
    print_table(heading, ("name", "default", "searched", "meaning (unit)"), rows)


def _print_settings(heading: str, settings: "Settings") -> None:
    fields = type(settings).model_fields
    rows = [
        (name, _as_typed(value), fields[name].description or "")
        for name, value in settings
        if name != "recorded"  # It comes from --like, and cannot be typed.
    ]
    if rows:
        print_table(heading, ("name", "default", "meaning"), rows)


def _as_typed(value: object) -> str:
    """Return a value as TOML would have it, or nothing if it is unset or no plain value."""
    try:
        return "" if value is None else json.dumps(value)
    except TypeError:
        return ""
