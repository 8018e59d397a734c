"""Protocols from TOML files, built-in names and mappings, in the same way for every family."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Protocol
from motorlearn.io.files import FilePath, as_path, located, read_toml

OwnProtocol = TypeVar("OwnProtocol", bound=Protocol)

ProtocolLike: TypeAlias = Protocol | Mapping[str, Any] | FilePath
"""A protocol, its settings, its TOML file or its built-in name."""


@dataclass(frozen=True)
class ProtocolReader(Generic[OwnProtocol]):
    """Reads one family's protocols.

    Attributes:
        protocol: Their class.
        built_in: The settings of each that has a name. The first, if any, is the default.
        file_settings: For each setting that may name a file, the function that reads it. That is
            given the setting's value, and the folder from which to find a file.
    """

    protocol: type[OwnProtocol]
    built_in: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    file_settings: Mapping[str, Callable[[Any, Path], object]] = field(default_factory=dict)

    def read(self, source: object = None, /, **changes: object) -> OwnProtocol:
        """Return a protocol.

        Args:
            source: A protocol, a mapping, a built-in name or a TOML file. None is the default.
            **changes: Settings to put in the place of its own.
        """
        changes = self._with_files_read(changes, Path())
        if isinstance(source, self.protocol):
            return source.replace(**changes) if changes else source
        if source is None:
            source = next(iter(self.built_in.values()), {})
        if isinstance(source, str):
            source = self.built_in.get(source.casefold().replace("_", "-"), source)
        if isinstance(source, Mapping):
            return self._build(source, changes, Path())
        if not isinstance(source, str | PathLike):
            raise InputError(
                f"Give a {self.protocol.__name__}, its file or its name, not {source!r:.60}."
            )
        path = as_path(source)
        if not path.suffix and not os.path.exists(path):  # noqa: PTH110 (Path's fails on long text.)
            raise unknown("protocol", str(source), [*self.built_in, "FILE.toml"])
        with located(source):
            return self._build(read_toml(source), changes, path.parent)

    def _build(
        self, settings: Mapping[Any, object], changes: Mapping[str, object], folder: Path
    ) -> OwnProtocol:
        kept = {str(name): value for name, value in settings.items() if name not in changes}
        return self.protocol(**self._with_files_read(kept, folder), **changes)

    def _with_files_read(self, settings: Mapping[str, object], folder: Path) -> dict[str, object]:
        return {
            name: self.file_settings[name](value, folder) if name in self.file_settings else value
            for name, value in settings.items()
        }
