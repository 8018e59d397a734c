"""Options that several commands share, and the parsing of NAME=VALUE."""

import inspect
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

import motorlearn as ml
from motorlearn.core.errors import InputError

if TYPE_CHECKING:
    from motorlearn.core.model import Model

Command = TypeVar("Command", bound=Callable[..., None])
Group = Mapping[str, Any]
"""Options by the library's name for them. Each is None unless the user gives it."""


def option(kind: Any, text: str, panel: str, *flags: str, metavar: str | None = None) -> Any:
    """Declare one option of a `Group`, listed in the help under `panel`."""
    declaration = typer.Option(*flags, help=text, rich_help_panel=panel, metavar=metavar)
    return Annotated[kind | None, declaration]


def taking(*groups: Group) -> Callable[[Command], Command]:
    """Add groups of options to a command, which receives them as `**options`."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for group in groups
            for name, kind in group.items()
        ]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ |= {argument.name: argument.annotation for argument in added}
        return command

    return extend


def given(options: Mapping[str, Any], *groups: Group) -> dict[str, Any]:
    """Return those of the groups' options that the user gave."""
    return {name: options[name] for group in groups for name in group if options[name] is not None}


DataFiles = Annotated[list[Path], typer.Argument(metavar="DATA", help="One or more data files.")]
Like = Annotated[Path | None, typer.Option(metavar="DATA", help="Use the protocol of these data.")]
Protocol = Annotated[
    str | None, typer.Option(metavar="FILE.toml", help="A protocol's file or built-in name.")
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting; see `motorlearn models`."),
]

RUNNING: Group = {
    "seed": option(int, "Seed of all random draws (default 0).", "Running"),
    "workers": option(int, "Local cores to use (default: all).", "Running"),
}
CLUSTER: Group = {
    "scheduler": option(str, "Run on this Dask scheduler.", "Running", metavar="ADDRESS"),
}


@contextmanager
def running(options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a verb's `seed`, `workers` and `executor`, connected for the length of the block."""
    if options.get("scheduler") is None:
        yield given(options, RUNNING)
        return
    from motorlearn.api.cluster import connected

    with connected(options["scheduler"]) as executor:
        yield given(options, RUNNING) | {"executor": executor}


def assignments(flag: str, entries: list[str] | None) -> dict[str, Any]:
    """Parse NAME=VALUE entries. Values are numbers, TOML such as [1, 2], or else text."""
    values: dict[str, Any] = {}
    for entry in entries or []:
        name, equals, text = (part.strip() for part in entry.partition("="))
        if not (name and equals and text):
            raise InputError(f"{flag} {entry}: write it as NAME=VALUE.")
        if name in values:
            raise InputError(f"{flag} names {name} twice. Give it once.")
        values[name] = text
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            values[name] = tomllib.loads(f"value = {text}")["value"]
    return values


def ranges(entries: list[str] | None) -> dict[str, tuple[float, float]]:
    """Parse the NAME=LOW:HIGH entries of --bound."""
    bounds = {}
    for entry in entries or []:
        name, _, ends = entry.partition("=")
        try:
            low, high = map(float, ends.split(":"))
        except ValueError:
            raise InputError(f"--bound {entry}: write it as NAME=LOW:HIGH.") from None
        bounds[name.strip()] = (low, high)
    return bounds


def model_and_values(name: str, entries: list[str] | None) -> tuple["Model", dict[str, Any]]:
    """Split --set into the model's settings, which are applied, and its parameters' values."""
    from motorlearn.core.errors import unknown

    model, values = ml.model(name), assignments("--set", entries)
    fields, parameters = type(model).model_fields, [p.name for p in model.parameters]
    for key in values:
        if key not in fields and key not in parameters:
            raise unknown("parameter or setting", key, [*parameters, *fields], "--set")
    settings = {key: values.pop(key) for key in list(values) if key in fields}
    return ml.model(model, **settings), values
