"""Reading the data and protocols that commands name."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import motorlearn as ml
from motorlearn.api.families import options_of
from motorlearn.cli.help import READING_HEADING
from motorlearn.cli.options import Flags
from motorlearn.core.errors import InputError

if TYPE_CHECKING:
    from motorlearn.core.model import Data

READING = Flags(options_of("read"), READING_HEADING)


def read_data(files: list[Path], options: Mapping[str, Any]) -> "Data":
    """Read files with the reading options that the user gave."""
    return ml.read(files, **READING.given(options))


def chosen_protocol(
    like: Path | None, protocol: str | None, options: Mapping[str, Any]
) -> "Data | str | None":
    """Return the data of --like, or else what --protocol names."""
    if like and protocol:
        raise InputError("Give either --like or --protocol, not both.")
    if like:
        return read_data([like], options)
    refuse_reading_options("--like", options)
    return protocol


def refuse_reading_options(absent: str, options: Mapping[str, Any]) -> None:
    """Stop if options say how to read data, though the flag that names the data is absent."""
    if unused := READING.given(options):
        raise InputError(f"`{min(unused)}` says how to read the data of {absent}. Give that too.")
