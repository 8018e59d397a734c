"""A sweep's finished chunks on disk, in a folder named after everything that shaped them.

A chunk is kept in NumPy's format, because writing netCDF would take longer than many chunks do.
Its first entry is JSON, with each variable's name, dimensions and attributes. Their values follow.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import xarray as xr

from motorlearn.analysis.sweep.digest import digest
from motorlearn.core.errors import InputError
from motorlearn.io.npz import read_npz

_PREFIX = "study-"
_SUFFIX = ".chunk"
_LETTERS_OF_DIGEST = 32


class ChunkFolder:
    """The chunks of one study.

    Attributes:
        root: The folder that the user named. It holds one folder for each study.
        saved: The names of the chunks that were there at the start.
    """

    def __init__(self, root: Path, identity: object) -> None:
        """Look for a study's chunks. Any change to `identity` leads to another folder."""
        self.root = root
        self._folder = root / f"{_PREFIX}{digest(identity)[:_LETTERS_OF_DIGEST]}"
        self.saved = {path.stem for path in self._folder.glob(f"*{_SUFFIX}")}

    @property
    def has_other_studies(self) -> bool:
        """Whether `root` holds chunks that this study cannot use."""
        return any(folder != self._folder for folder in self.root.glob(f"{_PREFIX}*"))

    def write(self, name: str, totals: xr.Dataset) -> None:
        """Save a chunk's totals, whole or not at all."""
        variables = totals.variables
        layout = {key: (variable.dims, variable.attrs) for key, variable in variables.items()}
        arrays = [_without_objects(variable.to_numpy()) for variable in variables.values()]
        draft = self._folder / f"{name}{_SUFFIX}.{os.getpid()}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                np.savez(file, json.dumps(layout, default=str), *arrays, allow_pickle=False)
            draft.replace(self._folder / f"{name}{_SUFFIX}")
        except OSError as error:
            raise InputError(
                f"{self.root}: cannot save finished chunks there ({error.strerror or error}). "
                "Make room, or choose another folder."
            ) from None

    def read(self, name: str) -> xr.Dataset | None:
        """Return a saved chunk's totals, or None if they are damaged, as after a power cut."""
        try:
            header, *arrays = read_npz(self._folder / f"{name}{_SUFFIX}").values()
            layout = json.loads(header.item())
            variables = {}
            for key, array in zip(layout, arrays, strict=True):
                dims, attrs = layout[key]
                variables[key] = (dims, array, attrs)
            return xr.Dataset(variables)
        except (OSError, EOFError, ValueError, BadZipFile):
            return None


def discard_chunks(root: Path) -> None:
    """Delete the chunks under `root`, and the folders that this leaves empty."""
    with suppress(OSError):  # A folder that holds a user's files stays.
        for path in root.glob(f"{_PREFIX}*/*{_SUFFIX}*"):
            path.unlink()
        for folder in (*root.glob(f"{_PREFIX}*"), root):
            folder.rmdir()


def _without_objects(array: np.ndarray) -> np.ndarray:
    """Turn Python's strings into NumPy's own, which are saved without a pickle."""
    return np.array(array.tolist()) if array.dtype == object else array
