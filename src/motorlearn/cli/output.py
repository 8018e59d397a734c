"""Where a command's result goes: a summary on standard output, and a folder."""

import itertools
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

import motorlearn as ml
from motorlearn.analysis.options import SaveOptions
from motorlearn.cli.options import Flags
from motorlearn.cli.spelling import in_shell_spelling
from motorlearn.core.options import checked, declarations

if TYPE_CHECKING:
    from motorlearn.core.result import Result

Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The folder for the result and its report.", rich_help_panel="Output"
    ),
]
SAVING = Flags(declarations(SaveOptions).values(), "Output")

_PIPED_WIDTH = 160


class Output:
    """A command's folder, which is checked at once so that no long work is done for nothing.

    Args:
        command: The command's name.
        out: What --out gave. By default the first free of motorlearn-COMMAND, -2, -3 and so on.
        options: The command's flags.
        inputs: The files that it reads, which must not be replaced.
    """

    def __init__(
        self,
        command: str,
        out: Path | None,
        options: Mapping[str, Any],
        inputs: Iterable[Path | str | None] = (),
    ) -> None:
        from motorlearn.io.folder import check_destination

        self.folder = out or unused_folder(command)
        self._saving = checked(SaveOptions, SAVING.given(options))
        check_destination(self.folder, self._saving["overwrite"], map(Path, filter(None, inputs)))

    def deliver(self, result: "Result") -> None:
        """Save the result and print its summary."""
        result = for_the_shell(result)
        report = ml.save(result, self.folder, **self._saving)
        print_summary(result)
        print(f"Report: {report}", file=sys.stderr)


def unused_folder(command: str) -> Path:
    """Return the first of motorlearn-COMMAND, motorlearn-COMMAND-2 and so on that is free."""
    numbered = (f"motorlearn-{command}-{number}" for number in itertools.count(2))
    names = itertools.chain([f"motorlearn-{command}"], numbered)
    return next(path for path in map(Path, names) if not path.exists())


def for_the_shell(result: "Result") -> "Result":
    """Return a result whose advice names flags, where the library's names keywords."""
    cautions = tuple(map(in_shell_spelling, result.cautions))
    return replace(result, finding=in_shell_spelling(result.finding), cautions=cautions)


def print_summary(result: "Result") -> None:
    """Print the finding, the main tables and the cautions."""
    _console().print(result.finding, style="bold", soft_wrap=True)
    for heading, rows in result.readable_tables():
        print_table(heading, rows.columns, rows.itertuples(index=False))
    for caution in result.cautions:
        _console().print(f"\nCaution: {caution}", soft_wrap=True)


def print_table(heading: str, columns: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """Print text in columns that wrap to the terminal."""
    headers = (Column(str(name), overflow="fold") for name in columns)
    table = Table(
        *headers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0)
    )
    for row in rows:
        table.add_row(*row)
    _console().print(f"\n{heading}", style="bold", soft_wrap=True)
    _console().print(table)


def _console() -> Console:
    # Without markup, a participant called [bold] stays text.
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width)
