"""The command line. A command only parses, calls and prints."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

import motorlearn as ml
from motorlearn.cli.calibrate import calibrate
from motorlearn.cli.compare import compare
from motorlearn.cli.demo import demo
from motorlearn.cli.fit import fit
from motorlearn.cli.help import Command
from motorlearn.cli.inspect import inspect
from motorlearn.cli.measure import measure
from motorlearn.cli.models import models
from motorlearn.cli.play import play
from motorlearn.cli.recover import recover
from motorlearn.cli.reproduce import reproduce
from motorlearn.cli.simulate import simulate
from motorlearn.cli.spelling import in_shell_spelling
from motorlearn.cli.sweep import sweep
from motorlearn.core.errors import InputError

_COMMANDS = (
    *(demo, inspect, measure, fit, compare, simulate, recover),
    *(sweep, reproduce, calibrate, play, models),
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in _COMMANDS:
    app.command(cls=Command, short_help=_command.__doc__)(_command)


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
        print(f"Error: {in_shell_spelling(str(error))}", file=sys.stderr)
        sys.exit(2)
