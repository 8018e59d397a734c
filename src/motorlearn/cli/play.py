"""`motorlearn play`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import motorlearn as ml
from motorlearn.bomi.options import PlayOptions
from motorlearn.cli.options import Flags, ProtocolName, taking
from motorlearn.cli.spelling import in_shell_spelling
from motorlearn.cli.values import assignments
from motorlearn.core.errors import InputError
from motorlearn.core.options import declarations

_PLAYING = Flags(declarations(PlayOptions).values())


@taking(_PLAYING)
def play(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder to record in: the participant's name."),
    ] = None,
    sensor: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="Where postures come from: serial:PORT, lsl:NAME, stdin, mouse or a FILE. "
            "Default: stdin if it is piped, else the mouse.",
        ),
    ] = None,
    protocol: ProtocolName = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of the protocol."),
    ] = None,
    **options: Any,
) -> None:
    """Run the target game in a window, and record it for `fit`."""
    from motorlearn.bomi.reading.protocol import PROTOCOLS
    from motorlearn.io.folder import first_free

    if out is None:
        if options["resume"]:
            raise InputError("--resume needs --out, the folder of the game to go on with.")
        with first_free(Path("motorlearn-play")) as free:
            out = free.folder
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    plan = PROTOCOLS.read(protocol, **assignments("--set", settings))
    played = ml.play(
        out, sensor or ("stdin" if is_piped else "mouse"), plan, **_PLAYING.given(options)
    )
    print(in_shell_spelling(str(played)))
