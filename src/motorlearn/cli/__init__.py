"""The command line. A command only parses, calls and prints."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

import motorlearn as ml
from motorlearn.core.errors import InputError
from motorlearn.core.progress import note

_COMMANDS = (
    *("demo", "inspect", "fit", "compare", "simulate", "recover"),
    *("sweep", "reproduce", "calibrate", "play", "models"),
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _name in _COMMANDS:
    app.command()(getattr(import_module(f"motorlearn.cli.{_name}"), _name))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"motorlearn {ml.__version__}")
        raise typer.Exit


@app.callback()
def _describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Fit, compare and simulate computational models of human motor learning."""


def main() -> None:
    """Run a command. A mistake in the input exits with 2 and one plain message."""
    # Collecting among the libraries' objects, on import and at exit, takes a third of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot take every name.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="motorlearn")
    except InputError as error:
        note(f"Error: {error}")
        sys.exit(2)
