"""The one place that maps names to models, and verbs to each family's implementation."""

import inspect
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Family, Model
from motorlearn.core.result import Result
from motorlearn.core.settings import Settings

MODELS = {
    "hml": "motorlearn.bomi.hml:HML",
    "pierella": "motorlearn.bomi.pierella:Pierella",
    "adp": "motorlearn.reaching.adp:ADP",
    "single-rate": "motorlearn.adaptation.single_rate:SingleRate",
    "two-rate": "motorlearn.adaptation.two_rate:TwoRate",
}
DEFAULT_MODEL = {"bomi": "hml", "adaptation": "two-rate"}
COMPARED_MODELS = {"bomi": ("hml", "pierella"), "adaptation": ("single-rate", "two-rate")}
SUBJECTS = {
    "bomi": "cursor recordings",
    "adaptation": "tables of trials",
    "reaching": "simulated reaches",
}


def model(name: str | Model, /, **settings: Any) -> Model:
    """Return a model by name, such as "two-rate" or "file.py:Name", with any settings changed."""
    if isinstance(name, Model):
        return name.replace(**settings) if settings else name
    kind: type[Model]
    if isinstance(name, type) and issubclass(name, Model):
        kind = name
    elif not isinstance(name, str):
        raise InputError(f"Give a model or its name, not {name!r:.60}.")
    elif name.casefold() in MODELS:
        kind = resolve_name(MODELS[name.casefold()])
    elif ".py" in name:
        from motorlearn.io.user_model import load_model

        kind = load_model(name)
    else:
        raise unknown("model", name, [*MODELS, "file.py:Name"])
    return kind(**settings)


def as_fitted(learner: Model, estimates: object) -> Model:
    """Give a model the settings under which a fit's estimates were made, unless it has its own."""
    used = (
        estimates.record.get("settings", {}).get("model") if isinstance(estimates, Result) else None
    )
    if not used or used["name"] != learner.name:
        return learner
    open_ = type(learner).model_fields.keys() - learner.model_fields_set
    return model(learner, **{name: value for name, value in used.items() if name in open_})


def protocol(learner: str | Model, source: Any = None, /, **settings: Any) -> Settings:
    """Return a protocol for a model, with any settings changed.

    `source` is a TOML file, a built-in protocol's name, a mapping or a protocol. None is the
    family's default.
    """
    reader = import_module(f"motorlearn.io.{model(learner).family}.protocol")
    read: Callable[..., Settings] = reader.read_protocol
    if isinstance(source, Mapping):
        source = {str(key): value for key, value in source.items()}
    return read(source, **settings)


def implementation(family: Family, verb: str) -> Callable[..., Any]:
    """Return a family's function for a verb: `inference/FAMILY/VERB.py` defines `VERB`."""
    module = f"motorlearn.inference.{family}.{verb}"
    if find_spec(module) is None:
        raise InputError(f"{verb} does not apply to {SUBJECTS[family]}. Use simulate or sweep.")
    function: Callable[..., Any] = getattr(import_module(module), verb)
    return function


def option_names(function: Callable[..., Any]) -> list[str]:
    """Return the names of a function's keyword-only arguments, which are its options."""
    arguments = inspect.signature(function).parameters.values()
    return [argument.name for argument in arguments if argument.kind is argument.KEYWORD_ONLY]


def check_options(options: Mapping[str, Any], valid: list[str], family: Family) -> None:
    """Refuse an option that is mistyped or belongs to another family."""
    for name in options:
        if name not in valid:
            raise unknown("option", name, valid, f"For {SUBJECTS[family]}")
