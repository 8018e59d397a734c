"""A sweep's finished chunks on disk, in a folder named after everything that shaped them."""

import dataclasses
import hashlib
import inspect
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.errors import InputError
from motorlearn.core.settings import Settings

_PREFIX = "study-"
_SUFFIX = ".chunk"


class ChunkFolder:
    """The chunks of one study. Any change to `identity` leads to another folder."""

    def __init__(self, root: Path, identity: Any) -> None:
        digest = hashlib.sha256()
        for piece in _pieces(identity, set()):
            digest.update(len(piece).to_bytes(8) + piece)
        self.root = root
        self.folder = root / f"{_PREFIX}{digest.hexdigest()[:32]}"
        self.saved = {path.stem for path in self.folder.glob(f"*{_SUFFIX}")}

    @property
    def has_other_studies(self) -> bool:
        return any(folder != self.folder for folder in self.root.glob(f"{_PREFIX}*"))

    def write(self, name: str, chunk: xr.Dataset) -> None:
        """Save a chunk. NumPy's format, because netCDF would take longer than many chunks do."""
        layout = {key: (v.dims, v.attrs) for key, v in chunk.variables.items()}
        arrays = [np.array(v.data.tolist()) if v.dtype == object else v.to_numpy()
                  for v in chunk.variables.values()]  # fmt: skip
        draft = self.folder / f"{name}{_SUFFIX}.{os.getpid()}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                np.savez(file, json.dumps(layout, default=str), *arrays, allow_pickle=False)
            draft.replace(self.folder / f"{name}{_SUFFIX}")
        except OSError as error:
            raise InputError(
                f"{self.root}: cannot save finished chunks there ({error.strerror or error}). "
                "Make room, or choose another folder."
            ) from None

    def read(self, name: str) -> xr.Dataset | None:
        """Return a saved chunk, or None if it fails its checksum, as after a power cut."""
        try:
            with (self.folder / f"{name}{_SUFFIX}").open("rb") as file:
                header, *arrays = np.load(file).values()
            layout = json.loads(header.item()).items()
            return xr.Dataset(
                {k: (dims, a, attrs) for (k, (dims, attrs)), a in zip(layout, arrays, strict=True)}
            )
        except (OSError, EOFError, ValueError, BadZipFile):
            return None


def discard_chunks(root: Path) -> None:
    """Delete the chunks under `root`, and the folders that this leaves empty."""
    with suppress(OSError):  # A folder that holds a user's files stays.
        for path in root.glob(f"{_PREFIX}*/*{_SUFFIX}*"):
            path.unlink()
        for folder in (*root.glob(f"{_PREFIX}*"), root):
            folder.rmdir()


def _pieces(value: Any, classes: set[type]) -> Iterator[bytes]:
    """Spell a value out in full, alike in every process, which a pickle is not."""
    children: Any = ()
    yield f"{type(value).__module__}.{type(value).__qualname__}".encode()
    match value:
        case Settings():
            children = dict(value).items()
            if type(value) not in classes:  # A user's model may be edited between attempts.
                classes.add(type(value))
                with suppress(KeyError, OSError, TypeError):
                    yield inspect.getsource(sys.modules[type(value).__module__]).encode()
        case np.ndarray() if value.dtype != object:
            yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
        case pd.DataFrame() | xr.Dataset():
            children = [(name, column.to_numpy()) for name, column in value.items()]
        case Mapping():
            children = value.items()
        case list() | tuple() | np.ndarray():
            children = value
        case _ if dataclasses.is_dataclass(value):
            children = [getattr(value, field.name) for field in dataclasses.fields(value)]
        case _:
            yield repr(value).encode()
    for child in children:
        yield from _pieces(child, classes)
    yield b""
