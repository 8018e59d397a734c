"""`motorlearn calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.cli.options import Protocol, taking
from motorlearn.cli.output import OUTPUT, Output
from motorlearn.core.progress import note


@taking(OUTPUT)
def calibrate(
    postures: Annotated[
        Path, typer.Argument(help="A table with one column a channel, or a folder from `play`.")
    ],
    protocol: Protocol = None,
    synergies: Annotated[
        int | None, typer.Option(metavar="N", help="How many synergies make up Phi (default 4).")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of an Excel workbook.")] = None,
    **options: Any,
) -> None:
    """Make an interface from free movement, for `play`, `simulate` and `sweep`."""
    output = Output.checked("calibrate", options, [postures])
    output.deliver(ml.calibrate(postures, protocol, synergies=synergies, sheet=sheet))
    note(f"Interface: {output.folder / 'interface.nc'}")
