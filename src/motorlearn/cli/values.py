"""Values that are typed as NAME=VALUE, with one flag for each."""

import tomllib
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import motorlearn as ml
from motorlearn.core.errors import InputError, unknown

if TYPE_CHECKING:
    from motorlearn.core.model import Model


def assignments(flag: str, entries: list[str] | None) -> dict[str, Any]:
    """Parse NAME=VALUE entries. Values are numbers, TOML such as [1, 2], or else text."""
    values: dict[str, Any] = {}
    for entry in entries or []:
        name, equals, text = (part.strip() for part in entry.partition("="))
        if not (name and equals and text):
            raise InputError(f"{flag} {entry}: write it as NAME=VALUE.")
        if name in values:
            raise InputError(f"{flag} names {name} twice. Give it once.")
        values[name] = text
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            values[name] = tomllib.loads(f"value = {text}")["value"]
    return values


def ranges(entries: list[str]) -> dict[str, tuple[float, float]]:
    """Parse the NAME=LOW:HIGH entries of --bound."""
    bounds = {}
    for name, ends in assignments("--bound", entries).items():
        try:
            low, high = map(float, str(ends).split(":"))
        except ValueError:
            raise InputError(f"--bound {name}={ends}: write it as NAME=LOW:HIGH.") from None
        bounds[name] = (low, high)
    return bounds


def model_and_values(
    name: str, entries: list[str] | None, *, fitted: bool = False
) -> tuple["Model", dict[str, Any]]:
    """Split --set into the model's settings, which are applied, and its parameters' values.

    The model is taken in its fitted form if `fitted`, or if an entry can only be of that form.
    """
    from motorlearn.api.catalogue import fitted_only, model_class

    model = model_class(name)
    given = assignments("--set", entries)
    of_a_fit = fitted_only(model)
    if of_a_fit and (fitted or given.keys() & of_a_fit):
        model = type(model().fitted_form())
    parameters = [parameter.name for parameter in model.parameters]
    fields = model.model_fields
    settings = {}
    values = {}
    for key, value in given.items():
        if key in fields:
            settings[key] = value
        elif key in parameters:
            values[key] = value
        else:
            raise unknown("parameter or setting", key, [*parameters, *fields], "--set")
    return ml.model(model, **settings), values
