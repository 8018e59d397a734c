"""`motorlearn play`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import motorlearn as ml
from motorlearn.cli.options import Protocol, assignments
from motorlearn.cli.output import Output
from motorlearn.core.errors import InputError


def play(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Folder to record in: the participant's name."),
    ] = None,
    sensor: Annotated[
        str | None,
        typer.Option(
            metavar="stdin|mouse|FILE",
            help="Where postures come from (default: stdin if it is piped, else the mouse).",
        ),
    ] = None,
    clock: Annotated[
        Literal["s", "ms", "us", "ns", "none"],
        typer.Option(help="Unit of the time that begins each line; none if lines have no time."),
    ] = "s",
    protocol: Protocol = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of the protocol."),
    ] = None,
    interface: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this interface; skip calibration.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Seed of the targets' order (default 0).")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the game in --out.")] = False,
    fullscreen: Annotated[bool, typer.Option("--fullscreen", help="Fill the screen.")] = False,
) -> None:
    """Run the target game in a window, and record it for `fit`."""
    from motorlearn.io.bomi.protocol import read_protocol

    if resume and out is None:
        raise InputError("--resume needs --out, the folder of the game to go on with.")
    changes = assignments("--set", settings)
    unused = {"out": None, "overwrite": False, "figures": None}
    played = ml.play(
        out or Output.checked("play", unused).folder,
        sensor or ("mouse" if sys.stdin is None or sys.stdin.isatty() else "stdin"),
        read_protocol(protocol, **changes) if protocol or changes else None,
        interface=interface,
        clock=clock,
        seed=seed,
        resume=resume,
        fullscreen=fullscreen,
    )
    print(played)
