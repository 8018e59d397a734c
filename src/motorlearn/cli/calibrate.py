"""`motorlearn calibrate`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.bomi.options import CalibrateOptions
from motorlearn.cli.options import Flags, ProtocolName, taking
from motorlearn.cli.output import SAVING, Out, output_of
from motorlearn.core.options import declarations

_CALIBRATING = Flags(declarations(CalibrateOptions).values())


@taking(SAVING, _CALIBRATING)
def calibrate(
    postures: Annotated[
        Path,
        typer.Argument(
            metavar="POSTURES", help="A table with one column a channel, or a folder from `play`."
        ),
    ],
    protocol: ProtocolName = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Make an interface from free movement, for `play`, `simulate` and `sweep`."""
    with output_of("calibrate", out, options) as output:
        output.deliver(ml.calibrate(postures, protocol, **_CALIBRATING.given(options)))
        print(f"Interface: {output.folder / 'interface.nc'}", file=sys.stderr)
