"""Reading the data and protocols that commands name."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import motorlearn as ml
from motorlearn.cli import cursor_options, trial_options
from motorlearn.cli.options import Group, given
from motorlearn.core.errors import InputError

if TYPE_CHECKING:
    from motorlearn.core.model import Data, Model

READING: Group = {**trial_options.READING, **cursor_options.READING}


def read_data(files: list[Path], options: Mapping[str, Any]) -> "Data":
    """Read files with the reading options that the user gave."""
    return ml.read(files, **given(options, READING))


def chosen_protocol(
    model: "Model", like: Path | None, protocol: str | None, options: Mapping[str, Any]
) -> Any:
    """Return what --like or --protocol names, with any --interface in place of its own."""
    if like and protocol:
        raise InputError("Give either --like or --protocol, not both.")
    if not like and (unused := given(options, READING)):
        flag = next(iter(unused)).replace("_", "-")
        raise InputError(f"--{flag} says how to read the data of --like, which is not given.")
    source = read_data([like], options) if like else protocol
    if options.get("interface") is None:
        return source
    return ml.protocol(model, getattr(source, "protocol", source), interface=options["interface"])
