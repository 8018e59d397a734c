"""Text and tables that fit the terminal, with no word or number cut in two."""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

_PIPED_SIZE = (160, 24)
_GAP = 2
_PHRASE = 18
"""A cell up to this long, such as "patient - control", stays on one line."""
_SENTENCE = 60
"""A longer cell is prose, which is unreadable in a narrow column."""
_NARROWEST_PROSE = 24


class _Column(NamedTuple):
    name: str
    cells: Sequence[str]

    @property
    def longest(self) -> int:
        return max(map(cell_len, self.cells), default=0)

    @property
    def narrowest(self) -> int:
        """The least width in which it still reads well. A name may break after an underscore."""
        words = [*_pieces(self.name), *" ".join(self.cells).split()]
        phrase = _NARROWEST_PROSE if self.longest > _SENTENCE else min(self.longest, _PHRASE)
        return max([phrase, *map(cell_len, words)])


def print_text(text: str, style: str = "") -> None:
    """Print a paragraph. In a pipe it stays one line, which can be searched."""
    _console().print(text, style=style, soft_wrap=not sys.stdout.isatty())


def print_table(heading: str, names: Iterable[object], rows: Iterable[Iterable[str]]) -> None:
    """Print a table, wrapping its long cells.

    If it is still too wide, a table of numbers is cut into parts that each repeat the columns
    which name a row, and a table of prose is printed row by row.
    """
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    columns = [_Column(str(name), [row[at] for row in cells]) for at, name in enumerate(names)]
    console = _console()
    print_text(f"\n{heading}", "bold")
    if parts := _parts(columns, console.width):
        for part in parts:
            if part is not parts[0]:
                console.print()
            console.print(_table(part, console.width))
        return
    for row in cells:
        record = Table.grid(padding=(0, _GAP))
        record.add_column(style="bold", no_wrap=True)
        record.add_column(overflow="fold")
        for column, cell in zip(columns, row, strict=True):
            if cell:
                record.add_row(column.name, cell)
        console.print("", record)


@contextmanager
def waiting(text: str) -> Iterator[None]:
    """Show a few words in a terminal, until a note or a progress bar is written over them."""
    if not sys.stderr.isatty():
        yield
        return
    print(text, end="\r", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        print(" " * len(text), end="\r", file=sys.stderr, flush=True)


def _parts(columns: list[_Column], width: int) -> list[list[_Column]]:
    """Return the columns in sets that each fit the width, or none if that would not read well."""
    if _spare(columns, width) >= 0:
        return [columns]
    if any(column.longest > _SENTENCE for column in columns):
        return []
    # The first columns, as many as it takes to tell the rows apart, name a row.
    keys = next(
        (first for first in accumulate([one] for one in columns) if _tell_rows_apart(first)),
        columns[:1],
    )
    parts = [keys.copy()]
    for column in columns[len(keys) :]:
        if _spare([*parts[-1], column], width) < 0:
            parts.append(keys.copy())
        parts[-1].append(column)
    return parts if all(_spare(part, width) >= 0 for part in parts) else []


def _tell_rows_apart(columns: list[_Column]) -> bool:
    return len(set(zip(*(one.cells for one in columns), strict=True))) == len(columns[0].cells)


def _spare(columns: list[_Column], width: int) -> int:
    return width + _GAP - sum(column.narrowest + _GAP for column in columns)


def _table(columns: list[_Column], width: int) -> Table:
    """Share the spare width evenly among the columns that would wrap."""
    spare = _spare(columns, width)
    wanted = [max(max(one.longest, cell_len(one.name)) - one.narrowest, 0) for one in columns]
    share = max(n for n in range(spare + 1) if sum(min(n, more) for more in wanted) <= spare)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, more in zip(columns, wanted, strict=True):
        own = column.narrowest + min(share, more)
        name = column.name if cell_len(column.name) <= own else "\n".join(_pieces(column.name))
        table.add_column(name, width=own)
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*row)
    return table


def _pieces(name: str) -> list[str]:
    return re.split(r"(?<=_)| ", name)


def _console() -> Console:
    # Without markup, a participant called [bold] stays text.
    width = shutil.get_terminal_size(_PIPED_SIZE).columns
    return Console(markup=False, emoji=False, highlight=False, width=width)
