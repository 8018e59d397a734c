"""Game protocols from TOML, and the interfaces that they name."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from motorlearn.bomi.datasets import interface_from_dataset
from motorlearn.bomi.interface import USUAL_SYNERGIES, Interface
from motorlearn.bomi.protocol import Protocol
from motorlearn.core.errors import InputError
from motorlearn.core.result import Result
from motorlearn.core.settings import Settings
from motorlearn.io.bomi.recordings import read_recordings
from motorlearn.io.files import located, read_toml


class _Synthetic(Settings):
    joints: int = 19
    synergies: int = USUAL_SYNERGIES
    seed: int = 0


def read_protocol(source: Any = None, /, **settings: Any) -> Protocol:
    """Return a protocol from a TOML file, a mapping or a protocol, with any settings changed."""
    if "interface" in settings:
        settings["interface"] = read_interface(settings["interface"])
    if isinstance(source, Protocol):
        return source.replace(**settings) if settings else source
    if source is None or isinstance(source, Mapping):
        return _from_values({**(source or {}), **settings}, Path())
    if not isinstance(source, str | PathLike):
        raise InputError(f"Give a protocol of the target game or its file, not {source!r:.60}.")
    with located(source):
        return _from_values(read_toml(source) | settings, Path(source).parent)


def read_interface(source: Any, folder: Path = Path()) -> Interface:
    """Return the interface of a file, recording or calibration, or make one up from a mapping."""
    if isinstance(source, Interface):
        return source
    if isinstance(source, Mapping):
        with located("interface"):
            return Interface.synthetic(**dict(_Synthetic(**source)))
    if isinstance(source, Result) and isinstance(source.data, xr.Dataset):
        return interface_from_dataset(source.data)
    if not isinstance(source, str | PathLike):
        raise InputError("interface must be a file's name, or a table such as { joints = 12 }.")
    return read_recordings([folder / source]).interface


def _from_values(values: dict[str, Any], folder: Path) -> Protocol:
    if "interface" in values:
        values["interface"] = read_interface(values["interface"], folder)
    return Protocol(**values)
