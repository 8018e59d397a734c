"""A second table, whose rows are matched with the data's by participant and trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import counted, listed
from motorlearn.io.cells import is_number
from motorlearn.io.columns import as_text, column_named, folded_name
from motorlearn.io.files import existing_file, fingerprint, located
from motorlearn.io.frames import as_if_from_file
from motorlearn.io.labels import label_of, labels_of
from motorlearn.io.rows.dropping import has_column
from motorlearn.io.rows.keys import Keys, key_columns, participants
from motorlearn.io.tables import numbers, read_table

JOINED = " (joined)"
"""Added to the name of a joined column that the data have too, with other values."""


class Match(NamedTuple):
    """How two tables line up.

    Attributes:
        rows: For each row of the data, the position of its partner, or -1.
        ours: The keys that the data were matched on, by the data's names for them.
        theirs: The second table's keys, under the same names and spelled in the same way.
        columns: The second table's own names for those keys.
    """

    rows: Integers
    ours: pd.DataFrame
    theirs: pd.DataFrame
    columns: list[str]


@dataclass(frozen=True)
class SecondTable:
    """A table that adds columns to the data.

    Attributes:
        table: Its rows, indexed by line number.
        name: What messages call it.
        inputs: Its file's SHA-256, by the file's name.
        is_schedule: Whether it must cover every trial, and replaces columns of the same name.
    """

    table: pd.DataFrame
    name: str
    inputs: Mapping[str, str]
    is_schedule: bool = False

    @classmethod
    def open(cls, source: object, *, is_schedule: bool = False) -> "SecondTable":
        """Read a file, or take a DataFrame."""
        if isinstance(source, pd.DataFrame):
            name = "the schedule" if is_schedule else "the joined table"
            opened = cls(as_if_from_file(source), name, {}, is_schedule)
        else:
            path: Path = existing_file(source)  # type: ignore[arg-type]  # It checks the type.
            opened = cls(read_table(path), path.name, fingerprint(path), is_schedule)
        if opened.table.empty:
            raise InputError(f"{opened.name} has no rows of data.")
        return opened

    def offers(self, name: str) -> bool:
        """Return whether it has a column, by its own name or by the one that a clash gives it."""
        return has_column(self.table, name.removesuffix(JOINED))

    def without(self, ignored: Sequence[str]) -> "SecondTable":
        """Return it without those of some columns that it has."""
        own = [name.removesuffix(JOINED) for name in ignored if self.offers(name)]
        unwanted = [column_named(self.table, name, "") for name in own]
        return replace(self, table=self.table.drop(columns=unwanted))

    def match(
        self, data: pd.DataFrame, keys: Keys, is_kept: Booleans, further: Sequence[str] = ()
    ) -> Match:
        """Find each row's partner, and refuse keys that repeat on either side.

        Args:
            data: The first table.
            keys: Its keys.
            is_kept: Its rows that are not known to be dropped.
            further: Columns, beside blocks and groups, that may tell repeated trials apart.
        """
        with located(self.name):
            ours, theirs, columns = self._keys(data, keys, is_kept)
            for name in (*keys.columns["block"], *further, "group"):
                repeats = theirs.duplicated().any()
                repeats |= "trial" in ours and ours[is_kept].duplicated().any()
                if repeats and has_column(data, name) and has_column(self.table, name):
                    columns.append(column_named(self.table, name, ""))
                    own_name = column_named(data, name, "")
                    ours[own_name] = _spelled_alike(data[own_name])
                    theirs[own_name] = _spelled_alike(self.table[columns[-1]])
            self._check_no_repeats(ours[is_kept], theirs)
        ours = ours[theirs.columns]
        rows = pd.MultiIndex.from_frame(theirs).get_indexer(pd.MultiIndex.from_frame(ours))
        return Match(rows, ours, theirs, columns)

    def _keys(
        self, data: pd.DataFrame, keys: Keys, is_kept: Booleans
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
        ours = pd.DataFrame({"participant": _names_spelled_alike(keys.person)})
        theirs = pd.DataFrame(index=pd.RangeIndex(len(self.table)))
        people = self._columns_for("participant", keys) or self._column_of_names(keys)
        if people:
            theirs["participant"] = _names_spelled_alike(participants(self.table, people))
        trials = self._columns_for("trial", keys)
        if trials:
            theirs["trial"] = numbers(self.table, trials[0], self.name)
        elif self.is_schedule and not (people and theirs["participant"].is_unique):
            person = theirs.get("participant", np.zeros(len(theirs)))
            theirs["trial"] = theirs.groupby(np.asarray(person)).cumcount() + 1.0
        elif not people:
            raise InputError(
                "no column names the participant or the trial. Call them as the data do. The "
                f"columns are {listed([repr(name) for name in self.table.columns], 30)}."
            )
        if "trial" in theirs:
            ours["trial"] = _trials_by_order(keys, is_kept, theirs["trial"])
            theirs["trial"] += _offset(ours["trial"][is_kept], theirs["trial"])
        return ours, theirs, [*people, *trials]

    def _columns_for(self, role: str, keys: Keys) -> list[str]:
        """Return the columns that are named as the data's are, or else as such keys usually are."""
        own = keys.columns[role]
        if own and all(has_column(self.table, name) for name in own):
            return key_columns(self.table, role, own)
        return key_columns(self.table, role)

    def _column_of_names(self, keys: Keys) -> list[str]:
        """Return a column of any name that holds participants' names, unless those are numbers."""
        names = {folded_name(name) for name in keys.person.categories if not is_number(name)}
        texts = self.table.select_dtypes(exclude="number")
        return [
            name for name in texts.columns if names & set(map(folded_name, texts[name].unique()))
        ][:1]

    def _check_no_repeats(self, ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
        on = listed(list(theirs.columns))
        is_repeat = theirs.duplicated().to_numpy()
        if is_repeat.any():
            raise InputError(
                f"line {self.table.index[is_repeat][0]} has the same {on} as an earlier "
                "line, so it is unknown which one to take. Give it one row for each participant, "
                "or for each participant and trial."
            )
        if "trial" in ours and ours.dropna().duplicated().any():
            raise InputError(
                f"it is matched on {on}, but the data's trial numbers repeat. Give both tables "
                "the column of blocks that `block` names, or leave out the repeats with `drop`."
            )

    def columns_to_add(self, data: pd.DataFrame, match: Match) -> pd.DataFrame:
        """Return its other columns, with a row for each of the data's."""
        others = self.table.drop(columns=match.columns).reset_index(drop=True)
        added = others.reindex(match.rows).set_axis(data.index)
        is_matched = match.rows >= 0
        for name in [name for name in added.columns if has_column(data, name)]:
            own = column_named(data, name, "")
            column = added.pop(name)
            if self.is_schedule:
                added[own] = column
            elif (_spelled_alike(column) != _spelled_alike(data[own]))[is_matched].any():
                added[f"{name}{JOINED}"] = column
        return added

    def mismatches(self, match: Match, keys: Keys, is_kept: Booleans) -> list[str]:
        """Say what found no partner. Stop if nothing did, or if a schedule lacks a trial."""
        is_alone = (match.rows < 0) & is_kept
        said = []
        if is_alone.any():
            first = int(is_alone.argmax())
            example = _in_words(match.ours.iloc[first], str(keys.person[first]))
            if self.is_schedule or (is_alone == is_kept).all():
                raise InputError(
                    f"{self.name} has no row for {example}. It begins with "
                    f"{_in_words(match.theirs.iloc[0])}. Name people and trials alike in both."
                )
            said.append(
                f"{self.name} has no row for {counted(int(is_alone.sum()), 'trial')} of the data, "
                f"first for {example}. The joined columns are empty there."
            )
        is_unused = ~np.isin(np.arange(len(self.table)), match.rows)
        if is_unused.any() and not self.is_schedule:
            first = int(is_unused.argmax())
            said.append(
                f"The data have nothing to match {counted(int(is_unused.sum()), 'row')} of "
                f"{self.name}, first line {self.table.index[first]}: "
                f"{_in_words(match.theirs.iloc[first])}."
            )
        return said


def _trials_by_order(keys: Keys, is_kept: Booleans, theirs: pd.Series) -> Floats:
    """Return the data's trial numbers. Without any, count all rows or the kept ones, as fits."""
    if keys.trial is not None:
        return keys.trial
    of_all = keys.counted(np.ones_like(is_kept))
    of_kept = keys.counted(is_kept)
    length = theirs.max() + (theirs.min() == 0)
    if length == of_all.max() or (of_all == of_kept)[is_kept].all():
        return of_all
    if length == np.nanmax(of_kept):
        return of_kept
    raise InputError(
        f"it has {length:,.0f} trials, but the data have {of_all.max():,.0f} before `drop` and "
        f"{np.nanmax(of_kept):,.0f} after it, and no column of trial numbers. Add one."
    )


def _offset(ours: pd.Series, theirs: pd.Series) -> int:
    """Return what to add to their trial numbers, if only one of the tables counts from 0."""
    offset = ours.min() - theirs.min()
    is_shifted = {ours.min(), theirs.min()} == {0, 1} and ours.max() - theirs.max() == offset
    return int(offset) if is_shifted else 0


def _names_spelled_alike(person: "pd.Categorical[str]") -> np.ndarray:
    """Return one spelling for P01 and p01, and for 7, 7.0 and 007."""
    names = [label_of(name) if is_number(name) else folded_name(name) for name in person.categories]
    return np.array(names, dtype=object).take(person.codes)


def _spelled_alike(column: pd.Series) -> np.ndarray:
    positions, labels = labels_of(column)
    return np.array(labels, dtype=object)[positions]


def _in_words(keys: pd.Series, participant: str = "") -> str:
    values = dict(keys.items()) | ({"participant": participant} if participant else {})
    return ", ".join(f"{name} {as_text(value):.40}" for name, value in values.items())
