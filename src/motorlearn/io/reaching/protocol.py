"""Reaching protocols from names, TOML files and mappings."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from motorlearn.core.errors import InputError, unknown
from motorlearn.io.files import located, read_toml
from motorlearn.reaching.protocol import Protocol

BUILT_IN: dict[str, list[dict[str, Any]]] = {
    "divergent": [{"field": "divergent", "trials": 50}],
    "velocity": [{"field": "velocity", "trials": 50}],
    "curl": [
        {"field": "null", "trials": 20, "channel_every": 4},
        {"field": "curl", "trials": 120, "channel_every": 4},
        {"field": "null", "trials": 60, "channel_every": 4},
    ],
}


def read_protocol(source: Any = None, /, **settings: Any) -> Protocol:
    """Return a protocol with any top-level settings changed. The default is "divergent"."""
    protocol = _read("divergent" if source is None else source)
    return protocol.replace(**settings) if settings else protocol


def _read(source: Any) -> Protocol:
    if isinstance(source, Protocol):
        return source
    if isinstance(source, Mapping):
        return Protocol(**{str(key): value for key, value in source.items()})
    if not isinstance(source, str | PathLike):
        raise InputError(f"Give a reaching protocol, its file or its name, not {source!r:.60}.")
    if isinstance(source, str):
        if source.casefold() in BUILT_IN:
            return _read({"blocks": BUILT_IN[source.casefold()]})
        if source.isidentifier() and len(source) < 100 and not Path(source).exists():
            raise unknown("protocol", source, [*BUILT_IN, "FILE.toml"])
    with located(source):
        return _read(read_toml(source))
