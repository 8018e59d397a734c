"""Game protocols from TOML, and the interfaces that they name."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import xarray as xr

from motorlearn.bomi.datasets import interface_from_dataset
from motorlearn.bomi.interface import USUAL_SYNERGIES, Interface
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.reading.recordings import read_recordings
from motorlearn.core.errors import InputError
from motorlearn.core.result import Result
from motorlearn.core.settings import Settings
from motorlearn.io.files import FilePath, located
from motorlearn.io.protocols import ProtocolReader

InterfaceLike: TypeAlias = Interface | Mapping[str, int] | Result | FilePath
"""An interface, the settings of a synthetic one, a calibration, or a file that holds one."""


class _Synthetic(Settings):
    """The arguments of `Interface.synthetic`, checked as a protocol's other settings are."""

    joints: int = 19
    synergies: int = USUAL_SYNERGIES
    seed: int = 0


def read_interface(source: object, folder: Path = Path()) -> Interface:
    """Return the interface of a file, recording or calibration, or make one up from a mapping.

    Args:
        source: Anything that `InterfaceLike` lists.
        folder: Where to find a file. For a protocol's setting, that is the protocol's own folder.
    """
    if isinstance(source, Interface):
        return source
    if isinstance(source, Mapping):
        with located("interface"):
            return Interface.synthetic(**dict(_Synthetic(**source)))
    if isinstance(source, Result) and isinstance(source.data, xr.Dataset):
        return interface_from_dataset(source.data)
    if not isinstance(source, str | PathLike):
        raise InputError("interface must be a file's name, or a table such as { joints = 12 }.")
    data = read_recordings([folder / source], {})
    if data.questions():
        raise InputError(
            f"{source}: its positions do not look like grid units, so its C is in another unit "
            "too. In Python, read it with `screen`, and give the interface of what is read."
        )
    return data.interface


PROTOCOLS = ProtocolReader(
    GameProtocol, file_settings={"interface": read_interface, "reference": read_interface}
)
