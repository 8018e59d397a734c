"""Where a command's result goes: a summary on standard output, and a folder."""

import itertools
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rich import box
from rich.console import Console
from rich.table import Column, Table

import motorlearn as ml
from motorlearn.cli.options import Group, option
from motorlearn.core.progress import note

if TYPE_CHECKING:
    from motorlearn.core.result import Result

OUTPUT: Group = {
    "out": option(Path, "Folder for the result and its report.", "Output", metavar="DIR"),
    "overwrite": option(bool, "Replace an earlier result in --out.", "Output", "--overwrite"),
    "figures": option(Literal["svg", "pdf", "png"], "Also save each figure as a file.", "Output"),
}


@dataclass(frozen=True)
class Output:
    """A folder that has been checked, so that no long work is done for nothing."""

    folder: Path
    overwrite: bool
    figures: str | None

    @classmethod
    def checked(
        cls, command: str, options: Mapping[str, Any], inputs: Iterable[Path | None] = ()
    ) -> "Output":
        """Take --out, or else the first free name of motorlearn-COMMAND, -2, -3 and so on."""
        from motorlearn.io.folder import check_destination

        suffixes = (f"-{number}" if number > 1 else "" for number in itertools.count(1))
        names = (Path(f"motorlearn-{command}{suffix}") for suffix in suffixes)
        folder = options["out"] or next(name for name in names if not name.exists())
        check_destination(folder, bool(options["overwrite"]), filter(None, inputs))
        return cls(folder, bool(options["overwrite"]), options["figures"])

    def deliver(self, result: "Result") -> None:
        """Save the result and print its summary."""
        report = ml.save(result, self.folder, overwrite=self.overwrite, figures=self.figures)
        print_summary(result)
        note(f"Report: {report}")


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
    width = None if sys.stdout.isatty() else 160
    return Console(markup=False, emoji=False, highlight=False, width=width)
