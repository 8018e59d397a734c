"""Protocols of trials, from TOML files and by name."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from motorlearn.adaptation.protocol import BUILT_IN, DEFAULT, Protocol
from motorlearn.core.errors import InputError, unknown
from motorlearn.io.files import located, read_toml


def read_protocol(source: Any = None, /, **settings: Any) -> Protocol:
    """Return a protocol from a built-in name, a TOML file or a mapping, with settings changed."""
    source = DEFAULT if source is None else source
    if isinstance(source, Protocol):
        return source.replace(**settings) if settings else source
    if isinstance(source, Mapping):
        return Protocol(**{str(key): value for key, value in source.items()} | settings)
    if not isinstance(source, str | PathLike):
        raise InputError(f"Give a protocol's file or name, not {source!r:.60}.")
    if (name := str(source).casefold().replace("_", "-")) in BUILT_IN:
        return Protocol(**{"blocks": BUILT_IN[name], **settings})
    if not Path(source).suffix:
        raise unknown("protocol", str(source), [*BUILT_IN, "FILE.toml"])
    values = read_toml(source)
    with located(source):
        return Protocol(**values | settings)
