"""The record of how a result was made."""

import os
import platform
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from motorlearn.core.model import Model
from motorlearn.core.result import Result
from motorlearn.core.settings import Settings

AnyResult = TypeVar("AnyResult", bound=Result)

_PACKAGES = ("motorlearn", "numba", "numpy", "pandas", "scipy", "xarray")
_LONGEST_LIST = 100
"""A longer array is recorded by its hash, and a longer list by its type."""


def recorded(
    result: AnyResult,
    *,
    seed: object = None,
    inputs: Mapping[str, str] | None = None,
    **settings: object,
) -> AnyResult:
    """Return the result with the record of how it was made, and with which package versions.

    Args:
        result: What a verb found.
        seed: Its seed, if it drew random numbers.
        inputs: The SHA-256 of each file that it read, by file name.
        **settings: Its models, protocol and options.
    """
    record = {
        "seed": _plain(seed),
        "settings": _plain(settings),
        "inputs": dict(inputs or {}),
        "versions": dict(versions()),
    }
    return replace(result, record={**result.record, **record})


@cache
def versions() -> Mapping[str, str]:
    """Return the version of Python, and of each package that can move a number."""
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def _plain(value: Any) -> Any:
    """Reduce a setting to JSON. Files lose their folders, which can name people."""
    match value:
        case np.ndarray() if value.size > _LONGEST_LIST:
            return {"shape": list(value.shape), "sha256": sha256(value.tobytes()).hexdigest()}
        case np.generic() | np.ndarray():
            return _plain(value.tolist())
        case PathLike() | str() if os.path.exists(value):  # noqa: PTH110
            return Path(value).name
        case None | bool() | int() | float() | str():
            return value
        case Model():
            return {"name": value.name} | _plain(dict(value))
        case Settings():
            return _plain(dict(value))
        case Mapping() | pd.Series():
            return {str(key): _plain(item) for key, item in value.items()}
        case set():
            return _plain(sorted(value, key=str))
        case list() | tuple() | range() | pd.Index() | ExtensionArray() if (
            len(value) <= _LONGEST_LIST
        ):
            return [_plain(item) for item in value]
        case _ if is_dataclass(value) and not isinstance(value, Result):
            return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
        case _:
            return f"({type(value).__name__})"
