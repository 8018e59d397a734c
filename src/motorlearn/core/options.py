'''Options that are declared once, for the keyword, the flag, the help and the record.

A verb's options are the keys of a `TypedDict`, each followed by its meaning:

    class FitOptions(TypedDict, total=False):
        keep_wild: Annotated[bool, Option(default=False)]
        """Keep the trials that the likelihood would set aside."""

Editors and type checkers read that directly, through `**options: Unpack[FitOptions]`. This module
reads it for everyone else. It imports no numerical library, so that `--help` is quick.
'''

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, ForwardRef, TypeVar, cast, get_args

from typing_extensions import get_original_bases, is_typeddict

from motorlearn.core.errors import unknown
from motorlearn.core.parsing import check_count, check_flag, check_number, choice

Options = TypeVar("Options", bound=Mapping[str, object])
Function = TypeVar("Function", bound=Callable[..., Any])

_DOCSTRING_WIDTH = 96


@dataclass(frozen=True)
class Option:
    """What there is to say of an option beyond its type and its meaning.

    Attributes:
        default: The value unless another is given. With None, the key is then absent.
        choices: The words that it may be, in any letter case.
        within: The lowest and the highest value of an `int` or a `float`.
        metavar: What stands for the value in the shell's help, such as "COLUMN".
        negatable: Whether a switch also has a flag that turns it off, as --no-pool does.
        in_shell: Whether it has a flag. An executor, for one, cannot be typed.
        recorded: Whether it belongs in the record, because it can change a result.
    """

    default: object = None
    choices: tuple[str, ...] = ()
    within: tuple[float, float] | None = None
    metavar: str | None = None
    negatable: bool = False
    in_shell: bool = True
    recorded: bool = True


@dataclass(frozen=True)
class Declaration:
    """One option as it was declared.

    Attributes:
        name: The keyword.
        annotation: Its type, or the text of one that names a library which is not yet imported.
        meaning: Its docstring, on one line.
        details: The rest.
        applies_to: The kind of data that it is for, or "" for all.
    """

    name: str
    annotation: Any
    meaning: str
    details: Option
    applies_to: str = ""

    @property
    def description(self) -> str:
        """The meaning, followed by any choices and the default."""
        sentences = [self.meaning]
        if self.details.choices:
            sentences.append(f"One of: {', '.join(self.details.choices)}.")
        if self.details.default is not None and self.details.default is not False:
            sentences.append(f"Default: {self.details.default}.")
        return " ".join(sentences)

    @property
    def type_name(self) -> str:
        """The type as a reader would write it, without the modules that it comes from."""
        is_text = isinstance(self.annotation, str)
        text = self.annotation if is_text else inspect.formatannotation(self.annotation)
        return re.sub(r"(\w+\.)+(?=\w)", "", text)

    def check(self, given: object) -> object:
        """Return a value that a user gave, with a choice in its standard spelling."""
        label = f"`{self.name}`"
        if self.details.choices:
            return choice(label, given, self.details.choices)
        if self.annotation is bool:
            check_flag(label, given)
        elif self.details.within:
            check = check_count if self.annotation is int else check_number
            check(label, given, *self.details.within)
        return given


@cache
def declarations(options: type) -> Mapping[str, Declaration]:
    """Return the options of a `TypedDict` by name: its own, and then those that it inherits."""
    found = {}
    for name, meaning in _meanings(options.__module__)[options.__name__].items():
        annotation = options.__annotations__[name]
        details = Option()
        if hasattr(annotation, "__metadata__"):  # Annotated[type, Option(...)]
            annotation, details = get_args(annotation)
        if isinstance(annotation, ForwardRef):
            annotation = annotation.__forward_arg__
        found[name] = Declaration(name, annotation, meaning, details)
    for base in filter(is_typeddict, get_original_bases(options)):
        found |= {name: one for name, one in declarations(base).items() if name not in found}
    if missing := options.__annotations__.keys() - found.keys():
        raise TypeError(f"The option {min(missing)} of {options.__name__} needs a docstring.")
    return found


def checked(options: type[Options], given: Mapping[str, object]) -> Options:
    """Check the options that a user gave, and fill in the defaults.

    Args:
        options: The `TypedDict` that declares them.
        given: Values by keyword. None counts as not given.
    """
    declared = declarations(options)
    values = {name: one.details.default for name, one in declared.items()}
    for name, value in given.items():
        if name not in declared:
            raise unknown("option", name, declared)
        if value is not None:
            values[name] = declared[name].check(value)
    return cast(Options, {name: value for name, value in values.items() if value is not None})


def for_the_record(options: type, values: Mapping[str, object]) -> dict[str, object]:
    """Return those of the values that can change a result."""
    declared = declarations(options)
    return {name: value for name, value in values.items() if declared[name].details.recorded}


def documented(declared: Iterable[Declaration]) -> Callable[[Function], Function]:
    """Spell out a function's `**options` in its signature and its docstring.

    `help`, a notebook's completion and the API page then show each one. They are listed before the
    docstring's "Returns:".
    """

    def spell_out(function: Function) -> Function:
        signature = inspect.signature(function)
        *arguments, _ = signature.parameters.values()
        lines = ["Keyword Args:"]
        for one in declared:
            keyword = inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY)
            arguments.append(
                keyword.replace(default=one.details.default, annotation=one.annotation)
            )
            scope = f"For {one.applies_to}: " if one.applies_to else ""
            lines += textwrap.wrap(
                f"{one.name} ({one.type_name}): {scope}{one.description}",
                _DOCSTRING_WIDTH,
                initial_indent=" " * 4,
                subsequent_indent=" " * 8,
                break_on_hyphens=False,
            )
        before, returns, after = (inspect.getdoc(function) or "").partition("Returns:")
        function.__doc__ = before + "\n".join(lines) + "\n\n" + returns + after
        function.__signature__ = signature.replace(parameters=arguments)  # type: ignore[attr-defined]
        return function

    return spell_out


@cache
def _meanings(module: str) -> dict[str, dict[str, str]]:
    """Return the docstring of each attribute of each class in a module. Python discards them."""
    meanings: dict[str, dict[str, str]] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            meanings[node.name] = {}
            for statements in pairwise(node.body):
                match statements:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(meaning))):
                        meanings[node.name][name] = " ".join(meaning.split())
    return meanings
