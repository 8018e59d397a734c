"""Copies of a model or a protocol, with some settings changed.

A change is named by its path. That is a setting's name, and then any steps into it, joined by dots.
A step is the name of a part, or the number of an entry counted from 1: "SETTING.2.PART".
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TypeVar

from motorlearn.core.errors import unknown
from motorlearn.core.settings import Settings
from motorlearn.io.files import located

AnySettings = TypeVar("AnySettings", bound=Settings)


def variants_of(
    base: AnySettings, values: Mapping[str, Sequence[object]]
) -> tuple[AnySettings, ...]:
    """Return one copy for each combination of the paths' values. The last path varies fastest."""
    return tuple(
        _variant(base, dict(zip(values, combination, strict=True)))
        for combination in product(*values.values())
    )


def _variant(base: AnySettings, changes: Mapping[str, object]) -> AnySettings:
    # Whole settings come before their parts, which they would otherwise undo.
    variant = base.replace(**{path: value for path, value in changes.items() if "." not in path})
    parts = [path for path in changes if "." in path]
    settings: dict[str, object] = {}
    for path in sorted(parts, key=lambda path: path.count(".")):
        name, *steps = path.split(".")
        with located(path):
            so_far = settings.get(name, getattr(variant, name))
            settings[name] = _with_part(so_far, steps, changes[path])
    return variant.replace(**settings) if settings else variant


def _with_part(whole: object, steps: Sequence[str], value: object) -> object:
    """Return a copy of `whole`, with `value` at the place that the steps lead to."""
    if not steps:
        return value
    step, *further = steps
    if isinstance(whole, Settings):
        part = _with_part(getattr(whole, step, None), further, value)
        return whole.replace(**{step: part})
    entries = list(whole) if type(whole) is tuple else []
    numbers = [str(number) for number in range(1, len(entries) + 1)]
    if step not in numbers:
        raise unknown("entry", step, numbers)
    position = numbers.index(step)
    entries[position] = _with_part(entries[position], further, value)
    return tuple(entries)
