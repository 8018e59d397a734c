"""What every verb returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd
import xarray as xr

LEVEL = 0.9
"""The probability that every interval is meant to hold."""
TAILS = (0.05, 0.95)

PARAMETER_COLUMNS = (
    *("level", "group", "participant", "model", "parameter"),
    *("estimate", "lower", "upper", "note"),
)
SCORE_COLUMNS = ("participant", "model", "score", "split", "value", "standard_error")
_CONTEXT = ("level", "group", "participant", "model", "split")
"""Columns that a reader does not need where every row has the same value."""


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A finding with its evidence. Tables and arrays are attributes too: `fit.parameters`.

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
        data: Simulated runs in the form that `read` and `fit` take.
        record: How it was made: settings, seed, package versions and input hashes.
    """

    kind: str
    title: str
    finding: str
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    arrays: xr.Dataset = field(default_factory=xr.Dataset)
    shown: Mapping[str, str] = field(default_factory=dict)
    cautions: tuple[str, ...] = ()
    methods: str = ""
    citations: tuple[str, ...] = ()
    data: pd.DataFrame | xr.Dataset | None = None
    record: Mapping[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        # Through vars(), because unpickling asks for attributes before there are any.
        tables, arrays = vars(self).get("tables", {}), vars(self).get("arrays", {})
        if name in tables:
            return tables[name].copy(deep=False)
        if name in arrays:
            view = arrays[name].to_numpy().view()
            view.flags.writeable = False
            return arrays[name].copy(deep=False, data=view)
        held = ", ".join(map(str, [*tables, *arrays]))
        raise AttributeError(f"This result has no {name!r}. It holds: {held}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables, *map(str, self.arrays)]

    def readable_tables(self, rows: int = 30) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield each shown table's heading and its first rows as text, without idle columns."""
        for name, heading in self.shown.items():
            table = self.tables[name]
            same = [
                c for c in _CONTEXT if c in table and len(table) > 1 and table[c].nunique() == 1
            ]
            text = table.head(rows).drop(columns=same).map(_cell)
            cut = f" (first {rows} of {len(table):,} rows; all are in {name}.csv)"
            if len(table):
                yield heading + (cut if len(table) > rows else ""), text.loc[:, (text != "").any()]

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


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value)
