"""A finding with its evidence: what the results of all verbs have in common."""

from collections.abc import Iterator, Mapping
from dataclasses import FrozenInstanceError, dataclass
from html import escape
from typing import Any, Generic, TypeVar, cast

import pandas as pd
import xarray as xr

from motorlearn.core.intervals import DEFAULT_LEVEL

Value = TypeVar("Value")

_CONTEXT = ("level", "group", "participant", "model", "split")
"""Columns that a reader does not need where every row has the same value."""


class _Protected(Generic[Value]):
    """A field that is handed out as a cheap copy, so that nobody can change a result through it."""

    def __init__(self, default: Value) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, result: object, value: Value) -> None:
        # For a field that was not given, `dataclass` passes this very object.
        is_given = not isinstance(value, _Protected)
        vars(result)[self._name] = value if is_given else self._default

    def __get__(self, result: object, owner: type) -> Value:
        return cast(Value, self if result is None else _copy(vars(result)[self._name]))


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A finding with its evidence. Its tables and arrays are attributes too: `fit.parameters`.

    A result never changes. Tables come as copies that you may edit, and arrays are read-only.

    Attributes:
        kind: What made it, such as "bomi.fit" or "sweep". It selects the figures.
        title: A few words that head the report.
        finding: The answer, in a sentence or two.
        tables: Tidy tables by name; each is saved as NAME.csv. Missing text is "".
        arrays: Labelled arrays, with all that the figures need beyond the tables.
        shown: The tables that the summary and the report print, with their headings.
        cautions: What the data cannot tell, and what looks wrong.
        methods: A paragraph fit for a paper.
        citations: The works that `methods` draws on.
        data: Simulated runs, or an interface, in the form that `read` takes.
        record: How it was made: settings, seed, package versions and input hashes.
    """

    kind: str
    title: str
    finding: str
    tables: _Protected[Mapping[str, pd.DataFrame]] = _Protected({})
    arrays: _Protected[xr.Dataset] = _Protected(xr.Dataset())
    shown: _Protected[Mapping[str, str]] = _Protected({})
    cautions: tuple[str, ...] = ()
    methods: str = ""
    citations: tuple[str, ...] = ()
    data: _Protected[pd.DataFrame | xr.Dataset | None] = _Protected(None)
    record: _Protected[Mapping[str, Any]] = _Protected({})

    def __getattr__(self, name: str) -> Any:
        # Through vars(), because unpickling asks for attributes before there are any.
        tables = vars(self).get("tables", {})
        arrays = vars(self).get("arrays", {})
        if name in tables:
            return _copy(tables[name])
        if name in arrays:
            return _copy(arrays[name])
        held = ", ".join(map(str, [*tables, *arrays]))
        raise AttributeError(f"This result has no {name!r}. It holds: {held}.")

    def __init_subclass__(cls) -> None:
        # `dataclass` freezes only the fields of a subclass, so `fit.parameters = ...` would pass.
        cls.__setattr__ = _refuse_change  # type: ignore[method-assign,assignment]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables, *map(str, self.arrays)]

    @property
    def interval_level(self) -> float:
        """The probability that each of its intervals and bands is meant to hold."""
        return float(vars(self)["record"].get("settings", {}).get("level", DEFAULT_LEVEL))

    def readable_tables(self, rows: int = 30) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield the heading of each shown table, and its first `rows` as text.

        Columns that are empty, or that only repeat the context, are left out.
        """
        tables = self.tables
        for name, heading in self.shown.items():
            table = tables[name]
            if not len(table):
                continue
            if len(table) > 1:
                context = table.columns.intersection(pd.Index(_CONTEXT))
                table = table.drop(columns=[c for c in context if table[c].nunique() == 1])
            if len(table) > rows:
                heading += f" (first {rows} of {len(table):,} rows; all are in {name}.csv)"
            text = table.head(rows).map(_cell_text)
            yield heading, text.loc[:, (text != "").any()]

    def __repr__(self) -> str:
        tables = self.readable_tables()
        parts = [f"{heading}\n{table.to_string(index=False)}" for heading, table in tables]
        return "\n\n".join([self.finding, *parts, *(f"Caution: {c}" for c in self.cautions)])

    def _repr_html_(self) -> str:
        parts = [f"<p><strong>{escape(self.finding)}</strong></p>"]
        for heading, table in self.readable_tables():
            parts += [f"<p>{escape(heading)}</p>", table.to_html(index=False)]
        parts += [f"<p>Caution: {escape(caution)}</p>" for caution in self.cautions]
        # The classes stop notebooks from typesetting a name such as $x$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _refuse_change(result: Result, name: str, value: object) -> None:
    raise FrozenInstanceError(f"A result never changes. Keep your {name!r} in a variable.")


def _copy(value: Any) -> Any:
    """Copy a value but not its numbers: pandas copies them on writing, and arrays refuse it."""
    match value:
        case pd.DataFrame():
            return value.copy(deep=False)
        case xr.DataArray() | xr.Dataset():
            copy = value.copy(deep=False)
            arrays = [copy] if isinstance(copy, xr.DataArray) else copy.data_vars.values()
            for array in (*arrays, *copy.coords.values()):
                if not isinstance(array.variable, xr.IndexVariable):  # Those are read-only already.
                    view = array.to_numpy().view()
                    view.flags.writeable = False
                    array.variable.data = view
            return copy
        case Mapping():
            return {key: _copy(item) for key, item in value.items()}
        case list():
            return [_copy(item) for item in value]
    return value


def _cell_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value)
