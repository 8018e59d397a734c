"""A hash of everything that shaped a sweep, by which a later attempt knows its own chunks."""

import dataclasses
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.settings import Settings


def digest(value: object) -> str:
    """Return the SHA-256 of a value and of all that it holds, alike in every process.

    The hash of a pickle would not do: equal values pickle differently, depending on which of their
    parts are one and the same object.

    A user's model may be edited between attempts, so its code counts too. One that was loaded from
    "file.py:Name" lives in a package that is named after the contents of that file and of its
    neighbours (see `io.user_model`), and that name is part of its type's. For one that was imported
    in the usual way, the source of its own module is hashed.
    """
    hashed = hashlib.sha256()
    for piece in _pieces(value, seen_classes=set()):
        # With its length, so that "ab", "c" differs from "a", "bc".
        hashed.update(len(piece).to_bytes(8) + piece)
    return hashed.hexdigest()


def _pieces(value: object, seen_classes: set[type]) -> Iterator[bytes]:
    """Spell a value out: its type, then its content or its children, then a mark for its end."""
    kind = type(value)
    yield f"{kind.__module__}.{kind.__qualname__}".encode()
    children: Iterable[object] = ()
    match value:
        case Settings():
            children = dict(value).items()
            if kind not in seen_classes:
                seen_classes.add(kind)
                with suppress(KeyError, OSError, TypeError):  # A notebook's class has no file.
                    yield inspect.getsource(sys.modules[kind.__module__]).encode()
        case np.ndarray() if value.dtype != object:
            yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
        case pd.DataFrame() | xr.Dataset():
            children = [(name, column.to_numpy()) for name, column in value.items()]
        case Mapping():
            children = value.items()
        case list() | tuple() | np.ndarray():
            children = value
        case _ if dataclasses.is_dataclass(value):
            children = [getattr(value, field.name) for field in dataclasses.fields(value)]
        case _:
            yield repr(value).encode()
    for child in children:
        yield from _pieces(child, seen_classes)
    yield b""
