"""Models and protocols by name."""

import inspect
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import TypeAlias

import pandas as pd

from motorlearn.analysis.family import Deferred
from motorlearn.api.families import FAMILIES, family_named
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Model, Protocol, check_labels
from motorlearn.core.result import Result
from motorlearn.core.words import listed
from motorlearn.io.protocols import ProtocolLike
from motorlearn.io.user_model import load_model

ModelLike: TypeAlias = Model | type[Model] | str | PathLike[str]
"""A model, its class, its built-in name, or the address "file.py:Name"."""


def built_in_models() -> dict[str, Deferred[type[Model]]]:
    """Return every family's models by name."""
    return {name: model for family in FAMILIES for name, model in family.models.items()}


def model(name: ModelLike, /, **settings: object) -> Model:
    """Return a model, with any of its settings changed.

    Args:
        name: A built-in name such as "two-rate", the address "file.py:Name", or a model.
        **settings: Its settings, which `motorlearn models NAME` lists.

    Returns:
        The model, which every verb takes.

    Example:
        ```python
        ml.model("hml", synergies=3)
        ```
    """
    if isinstance(name, Model):
        learner = name.replace(**settings) if settings else name
    else:
        learner = model_class(name)(**settings)
    if not learner.parameters:
        raise InputError(f"{learner.name} has no parameters. Declare them, as Parameter objects.")
    return learner


def protocol(
    learner: ModelLike, source: ProtocolLike | None = None, /, **settings: object
) -> Protocol:
    """Return a protocol for a model, with any of its settings changed.

    Args:
        learner: The model, or its name. Its family decides the kind of protocol.
        source: A TOML file, a built-in name, a mapping or a protocol. By default the family's own.
        **settings: The protocol's keys, which `motorlearn models NAME` lists.

    Returns:
        The protocol, which `simulate`, `recover` and `sweep` take.

    Example:
        ```python
        ml.protocol("hml", sessions=2, interface={"joints": 12})
        ```
    """
    found: Protocol = family_named(model(learner).family).protocols().read(source, **settings)
    return found


def models_of_one_family(
    names: ModelLike | Sequence[ModelLike], family: str | None = None
) -> list[Model]:
    """Return models that can be told apart, and that all belong to a family, or to the first's."""
    if isinstance(names, str) or not isinstance(names, Sequence):
        names = [names]
    models = [model(name) for name in names]
    if not models:
        raise InputError("Name at least one model.")
    wanted = family_named(family or models[0].family)
    for one in models:
        if one.family != wanted.name:
            raise InputError(
                f"{one.name} is a model of {family_named(one.family).subject}, "
                f"not of {wanted.subject}. Choose another model."
            )
    check_labels(one.label for one in models)
    return models


def as_fitted(learner: Model, estimates: object) -> Model:
    """Give a model the settings under which a fit's estimates were made, unless it has its own.

    If they are of parameters that only its fitted form has, that form is returned.
    """
    table = estimates.tables.get("parameters") if isinstance(estimates, Result) else estimates
    if isinstance(table, pd.DataFrame | Mapping):
        named = set(table.get("parameter", table))
        if named & fitted_only(type(learner)):
            learner = learner.fitted_form()
    if not isinstance(estimates, Result):
        return learner
    fitted = estimates.record.get("settings", {}).get("model")
    if not fitted or fitted["name"] != learner.name:
        return learner
    unset = type(learner).model_fields.keys() - learner.model_fields_set
    return model(learner, **{name: value for name, value in fitted.items() if name in unset})


def fitted_only(learner: type[Model]) -> set[str]:
    """Return the parameters that only a model's fitted form has, even as a setting."""
    if learner.fitted_form is Model.fitted_form:
        return set()
    own = {*learner.model_fields, *(parameter.name for parameter in learner.parameters)}
    return {parameter.name for parameter in learner().fitted_form().parameters} - own


def model_class(name: object) -> type[Model]:
    """Return the class of a model that is given by its name, its file or the class itself."""
    built_in = built_in_models()
    if isinstance(name, PathLike):
        name = fspath(name)
    if isinstance(name, type) and issubclass(name, Model):
        found = name
    elif not isinstance(name, str):
        raise InputError(f"Give a model or its name, not {name!r:.60}.")
    elif name.casefold() in built_in:
        found = built_in[name.casefold()]()
    elif ".py" in name:
        found = load_model(name)
    else:
        raise unknown("model", name, [*built_in, "file.py:Name"])
    if inspect.isabstract(found):
        missing = listed(sorted(found.__abstractmethods__))
        raise InputError(f"{found.__name__} is not a whole model yet. Write its method {missing}.")
    return found
