"""Opening a file of MATLAB's or R's, and finding a table among its variables."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd

from motorlearn.core.errors import InputError, require_extra, unknown
from motorlearn.core.words import listed
from motorlearn.io.columns import matching_columns
from motorlearn.io.files import reading
from motorlearn.io.workspace.arrays import as_table, is_cell_array, is_matrix, is_vector
from motorlearn.io.workspace.flattening import Address, flattened
from motorlearn.io.workspace.values import Unread

_R_FILES = (".rda", ".rdata", ".rds")


@dataclass
class Workspace:
    """A file's variables, each by its address.

    Attributes:
        arrays: The numbers, labels and cell arrays.
        tables: The tables, data frames and struct arrays, whose fields are among `arrays`.
        unread: Whatever else there is, such as a function.
    """

    arrays: dict[Address, np.ndarray] = field(default_factory=dict)
    tables: list[Address] = field(default_factory=list)
    unread: dict[Address, Unread] = field(default_factory=dict)

    def within(self, sheet: str | None) -> list[Address]:
        """Return the arrays in the variable or the field that a user names, or else all."""
        if sheet is None:
            return list(self.arrays)
        if inside := [one for one in self.arrays if sheet in accumulate(one, "{}.{}".format)]:
            return inside
        raise unknown("variable", sheet, [address[0] for address in self.arrays], "`sheet`")

    def columns(self, addresses: Iterable[Address]) -> dict[Address, list[Address]]:
        """Sort vectors into the tables that they make up, by the address of what holds them."""
        vectors: dict[Address, list[Address]] = {}
        for address in addresses:
            if is_vector(self.arrays[address]):
                vectors.setdefault(address[:-1], []).append(address)
        tables = {}
        for holder, own in vectors.items():
            [(rows, count)] = Counter(self.arrays[address].size for address in own).most_common(1)
            if count > 1 or holder in self.tables:
                tables[holder] = [address for address in own if self.arrays[address].size == rows]
        # Loose vectors beside a true table are more likely left over from making it.
        return {holder: tables[holder] for holder in self.tables if holder in tables} or tables

    def table(
        self, sheet: str | None, usual_names: Sequence[str], *, may_be_matrix: bool
    ) -> pd.DataFrame:
        """Return the variable that `sheet` or a usual name picks, or else the only table."""
        addresses = self.within(sheet)
        tables = self.columns(addresses)
        matrices = [one for one in addresses if may_be_matrix and is_matrix(self.arrays[one])]
        choices = [*tables, *matrices]
        surest = matching_columns([one[-1] for one in choices if one], usual_names)
        usual = [one for one in choices if one and one[-1] in surest]
        if not choices:
            self.check_all_read()
            held = self.described([*addresses, *self.unread])
            raise InputError(f"there is no table in it. It holds {held}.")
        chosen = only_table(usual or choices)
        if chosen in tables:
            return as_table((address[-1], self.arrays[address]) for address in tables[chosen])
        matrix = self.arrays[chosen]
        return as_table(enumerate(matrix.T)).set_axis(pd.RangeIndex(matrix.shape[1]), axis=1)

    def described(self, addresses: Iterable[Address]) -> str:
        """List variables with their shapes, as in "hand (8 x 120) and age (8 x 1)"."""
        return listed([f"{dotted(one)} ({self._shape(one)})" for one in addresses], 30) or "nothing"

    def _shape(self, address: Address) -> str:
        if address in self.unread:
            return "not read"
        array = self.arrays[address]
        return " x ".join(map(str, array.shape)) + (" cells" if is_cell_array(array) else "")

    def check_all_read(self, ignored: Collection[str] = ()) -> None:
        """Stop if the file has objects that may hold data, and mat-io is not there to read them."""
        objects = [dotted(address) for address, value in self.unread.items() if value.needs_mat_io]
        if needed := [name for name in objects if name not in ignored]:
            purpose = (
                "only the package mat-io reads MATLAB's tables, strings and categorical arrays. "
                f"Unless you save the data as structs or as CSV, reading {listed(needed)}"
            )
            require_extra("matio", "matlab", purpose)


def is_workspace(path: Path) -> bool:
    """Return whether a file is one of MATLAB's or R's."""
    return path.suffix.casefold() in (".mat", *_R_FILES)


def read_workspace(path: Path) -> Workspace:
    """Read a file of MATLAB's or R's."""
    workspace = Workspace()
    is_from_r = path.suffix.casefold() in _R_FILES
    with reading(path, "an R file" if is_from_r else "a MATLAB file"):
        if is_from_r:
            from motorlearn.io.workspace.r import read_r

            saved = read_r(path)
        else:
            from motorlearn.io.workspace.matlab import read_matlab

            saved = read_matlab(path)
        for address, value in flattened(saved, (), workspace.tables):
            if isinstance(value, Unread):
                workspace.unread[address] = value
            else:
                workspace.arrays[address] = value
    return workspace


def dotted(address: Address) -> str:
    """Return an address as users write it: "study.hand"."""
    return ".".join(address)


def only_table(choices: Sequence[Address]) -> Address:
    """Return the one variable that could be the table, and refuse to guess between several."""
    if len(choices) > 1:
        names = [dotted(address) or "its loose vectors" for address in choices]
        raise InputError(f"it holds the tables {listed(names)}. Choose one with `sheet`.")
    return choices[0]
