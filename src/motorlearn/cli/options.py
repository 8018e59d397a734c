"""Flags, made from the options that the library declares."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from motorlearn.analysis.options import Names
from motorlearn.cli.spelling import add_flag
from motorlearn.cli.values import assignments, ranges
from motorlearn.core.options import Declaration
from motorlearn.core.words import capitalised

Command = TypeVar("Command", bound=Callable[..., None])

DataFiles = Annotated[
    list[Path],
    typer.Argument(metavar="DATA", help="One or more files, or the folder of an earlier result."),
]
Like = Annotated[Path | None, typer.Option(metavar="DATA", help="Use the protocol of these data.")]
ProtocolName = Annotated[
    str | None, typer.Option(metavar="FILE.toml", help="A protocol's file or built-in name.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the work on this Dask scheduler.")
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting; see `motorlearn models`."),
]

_REPEATED: dict[str, Callable[[list[str]], object]] = {
    "fix": lambda entries: assignments("--fix", entries),
    "bound": ranges,
    "drop": list,
    "join": list,
    "formula": list,
}
"""Options whose flag is given once for each entry, with the function that gathers them."""
_METAVARS = {bool: None, int: "N", float: "NUMBER", str: "WORD"}


class Flags:
    """Some of the library's options, as flags.

    Args:
        options: Their declarations.
        heading: The heading in `--help` that they stand under, before the data that they are for.
    """

    def __init__(self, options: Iterable[Declaration], heading: str = "") -> None:
        self._options = [option for option in options if option.details.in_shell]
        self._heading = heading

    def given(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return those that the user gave, as the library takes them. It fills in the others."""
        given = {}
        for option in self._options:
            if (value := values[option.name]) is not None:
                gather = _gatherer(option)
                given[option.name] = gather(value) if gather else value
        return given

    def parameters(self) -> Iterator[inspect.Parameter]:
        """Yield each as a parameter of a command, in the form that Typer reads."""
        for option in self._options:
            names = add_flag(option.name)
            if option.annotation is bool and option.details.negatable:
                names += "/" + names.replace("--", "--no-")
            # Anything but a number or a switch is passed on as text, for the library to read.
            kind: Any = option.annotation if option.annotation in (bool, int, float) else str
            declaration = typer.Option(
                names,
                help=option.description,
                metavar=option.details.metavar or _METAVARS[kind],
                rich_help_panel=capitalised(f"{self._heading} {option.applies_to}".strip()) or None,
            )
            if _gatherer(option):
                kind = list[str]
            yield inspect.Parameter(
                option.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind | None, declaration],
            )


def _gatherer(option: Declaration) -> Callable[[list[str]], object] | None:
    """Return what makes one value of a flag's repeats, if it may be repeated."""
    return ",".join if option.annotation == Names else _REPEATED.get(option.name)


def taking(*groups: Flags) -> Callable[[Command], Command]:
    """Add groups of flags to a command, which receives them as `**options`."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        added = [parameter for group in groups for parameter in group.parameters()]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ |= {parameter.name: parameter.annotation for parameter in added}
        return command

    return extend


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[dict[str, Any]]:
    """Yield the option `executor` for --scheduler, if any, connected throughout the block."""
    if scheduler is None:
        yield {}
        return
    from motorlearn.core.cluster import cluster

    with cluster(scheduler) as executor:
        yield {"executor": executor}
