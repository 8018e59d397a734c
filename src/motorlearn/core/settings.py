"""Frozen, validated settings: the base of models, protocols and studies."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from motorlearn.core.errors import InputError, unknown


class Settings(BaseModel):
    """Named values that are checked once and never change. Mistakes raise `InputError`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    if not TYPE_CHECKING:  # Type checkers should see each subclass's own fields.

        def __init__(self, /, **values):
            try:
                super().__init__(**values)
            except ValidationError as error:
                raise InputError(" ".join(_explain(error))) from None

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key in values:
                if key not in cls.model_fields:
                    raise unknown("setting", key, cls.model_fields)
        return values

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some settings changed, checked like the original."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return type(self)(**(given | changes))


def _explain(error: ValidationError) -> Iterator[str]:
    """Turn the first of pydantic's findings into a sentence; the rest often follow from it."""
    problem = error.errors()[0]
    if problem["loc"]:
        steps = (f"entry {step + 1}" if isinstance(step, int) else step for step in problem["loc"])
        yield ", ".join(steps) + ":"
    if problem["type"] == "value_error":
        yield str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        yield "this setting is required."
    else:
        yield f"{problem['msg']}, not {problem['input']!r:.60}."
