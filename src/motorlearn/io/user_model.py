"""A user's own model, from `file.py:Name`."""

import inspect
import sys
import traceback
from functools import lru_cache
from hashlib import sha256
from types import ModuleType
from typing import Any

from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Model
from motorlearn.io.files import existing_file, reading

MAX_SOURCE_BYTES = 2**20


def load_model(address: str) -> type[Model]:
    """Run a Python file and return the named model class; the name is optional if there is one."""
    file, suffix, name = address.rpartition(".py")
    path = existing_file(file + suffix, MAX_SOURCE_BYTES)
    with reading(path, "a Python file"):
        source = path.read_bytes()
    models = _models_in(source, str(path))
    if not models:
        raise InputError(f"{path} defines no model. Subclass motorlearn.TrialModel, with `update`.")
    if not (name := name.removeprefix(":").strip()) and len(models) == 1:
        [name] = models
    if name not in models:
        raise unknown("model", name, models, f"{path}:NAME")
    return models[name]


@lru_cache(maxsize=32)
def _models_in(source: bytes, file: str) -> dict[str, type[Model]]:
    module = ModuleType(f"motorlearn_user_{sha256(source).hexdigest()[:16]}")
    module.__file__ = file
    sys.modules[module.__name__] = module  # Pydantic and dataclasses look their module up.
    try:
        exec(compile(source, file, "exec"), vars(module))
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = f"{file}, line {lines[-1]}" if lines else file
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None
    models = {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type)
        and issubclass(value, Model)
        and value.__module__ == module.__name__
        and not inspect.isabstract(value)
    }
    for name, model in models.items():
        # A worker on another computer has no such file, so a pickled model carries its source.
        model.__reduce__ = lambda self, name=name: (_rebuild, (source, file, name, dict(self)))  # type: ignore[method-assign,misc]
    return models


def _rebuild(source: bytes, file: str, name: str, settings: dict[str, Any]) -> Model:
    return _models_in(source, file)[name](**settings)
