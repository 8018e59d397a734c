"""Where a command's result goes: a summary on standard output, and a folder."""

import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import motorlearn as ml
from motorlearn.analysis.options import SaveOptions
from motorlearn.cli.options import Flags
from motorlearn.cli.spelling import in_shell_spelling
from motorlearn.cli.terminal import print_table, print_text, waiting
from motorlearn.core.errors import InputError
from motorlearn.core.options import checked, declarations

if TYPE_CHECKING:
    from motorlearn.core.result import Result
    from motorlearn.io.folder import Destination

Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="The folder for the result and its report. By default a new one, motorlearn-COMMAND.",
        rich_help_panel="Output",
    ),
]
SAVING = Flags(declarations(SaveOptions).values(), "Output")


@dataclass(frozen=True)
class Output:
    """A command's claimed folder, and the format of any figure files. See `output_of`."""

    destination: "Destination"
    figure_format: str | None

    @property
    def folder(self) -> Path:
        """Where the result goes."""
        return self.destination.folder

    def deliver(self, result: "Result") -> None:
        """Save the result and print its summary. If the folder fails now, save it elsewhere."""
        from motorlearn.api.publish import publish
        from motorlearn.io.folder import CannotWriteError

        result = for_the_shell(result)
        try:
            with waiting("Writing the report..."):
                report = publish(result, self.destination, self.figure_format)
        except CannotWriteError as error:
            kept = self._keep_elsewhere(result)
            with suppress(OSError):  # Standard output may be a log on the same full disk.
                print_summary(result)
            fate = f"The result is kept in {kept}" if kept else "No other place would take it"
            raise InputError(f"{error.problem} {fate}.") from None
        print_summary(result)
        print(f"Report: {report}", file=sys.stderr)

    def _keep_elsewhere(self, result: "Result") -> Path | None:
        """Try a subfolder, which serves if one file is in use, and then the temporary folder."""
        from motorlearn.api.publish import publish
        from motorlearn.io.folder import CannotWriteError, first_free

        with suppress(CannotWriteError), first_free(self.folder / "new-result") as subfolder:
            return publish(result, subfolder, self.figure_format).parent
        with suppress(OSError):
            temporary = Path(tempfile.mkdtemp(prefix="motorlearn-"))  # Others cannot read it.
            with suppress(CannotWriteError):
                return ml.save(result, temporary).parent
            temporary.rmdir()
        return None


@contextmanager
def output_of(command: str, out: Path | None, options: Mapping[str, Any]) -> Iterator[Output]:
    """Claim a command's folder before its work, so that none is done for nothing.

    Args:
        command: The command's name.
        out: What --out gave. By default the first free of motorlearn-COMMAND, -2, -3 and so on.
        options: The command's flags.
    """
    with waiting("Working..."):
        from motorlearn.io.folder import claimed, first_free

        saving = checked(SaveOptions, SAVING.given(options))
        default = Path(f"motorlearn-{command}")
        with claimed(out, saving["overwrite"]) if out else first_free(default) as destination:
            yield Output(destination, saving.get("figures"))


def for_the_shell(result: "Result") -> "Result":
    """Return a result whose advice names flags, where the library's names keywords."""
    cautions = tuple(map(in_shell_spelling, result.cautions))
    return replace(result, finding=in_shell_spelling(result.finding), cautions=cautions)


def print_summary(result: "Result") -> None:
    """Print the finding, the main tables and the cautions."""
    print_text(result.finding, "bold")
    for heading, rows in result.readable_tables():
        print_table(heading, rows.columns, rows.map(in_shell_spelling).itertuples(index=False))
    for caution in result.cautions:
        print_text(f"\nCaution: {caution}")
