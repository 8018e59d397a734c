"""A MATLAB or R file as one table of trials.

The responses set the shape: a matrix of people by trials, a cell or a struct a person, or a column
of a table. Every other variable that has a value a trial or a value a person becomes a column, so
that nothing which says what people saw is passed over. The rest are listed.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.companions import (
    as_column,
    beside_wide_table,
    companions,
    design_columns,
    each_persons_part,
)
from motorlearn.adaptation.reading.notes import MAX_ROWS, Notes
from motorlearn.adaptation.reading.roles import ORDER, ROLES, SCHEDULE_ROLES, recognised
from motorlearn.adaptation.reading.samples import sampling_clock
from motorlearn.adaptation.reading.saved_responses import (
    find_responses,
    first_column,
    one_vector_a_person,
)
from motorlearn.core.arrays import Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.columns import CLASH, POSITION
from motorlearn.io.workspace.arrays import as_table, is_cell_array, is_matrix, is_vector, joined
from motorlearn.io.workspace.flattening import Address
from motorlearn.io.workspace.variables import Workspace, dotted, read_workspace


def read_variables(
    path: Path, options: ReadOptions, notes: Notes
) -> tuple[pd.DataFrame, ReadOptions]:
    """Return a file's trials as one table, and the options that name that table's columns."""
    workspace = read_workspace(path)
    ignored = names(options.get("ignore"))
    workspace.check_all_read(ignored)
    groups = find_responses(workspace, options)
    used: set[Address] = set()
    # A wide table is handed on as it is, for its people to be found as in a text file.
    if not groups or _are_columns_of_people(workspace, groups):
        column = groups[0] if groups else first_column(workspace, options.get("sheet"))
        others = beside_wide_table(workspace, column, _named_columns(options))
        table = _Group(workspace, column, others, options).table(column[-1], used, notes)
        if groups:
            options = options | {"response": [address[-1] for address in groups]}
    else:
        table, options = _stacked_groups(workspace, groups, options, used, notes)
    if unused := [one for one in (*workspace.arrays, *workspace.unread) if one not in used]:
        notes.reading["unused variables"] = workspace.described(unused)
    # `ignore` may name a variable that gave no column, which the table's reader would not know.
    left_out = {name for address in unused for name in (dotted(address), address[-1])}
    still_there = [name for name in ignored if name in table or name not in left_out]
    return table, options | {"ignore": still_there}


def _named_columns(options: ReadOptions) -> list[str]:
    return [name for role in ROLES if role != "response" for name in names(options.get(role))]


def _are_columns_of_people(workspace: Workspace, groups: list[Address]) -> bool:
    holders = {address[:-1] for address in groups}
    is_one_table = len(holders) == 1 and holders <= set(workspace.tables)
    return len(groups) > 1 and is_one_table and all(is_vector(workspace.arrays[g]) for g in groups)


def _stacked_groups(
    workspace: Workspace,
    addresses: list[Address],
    options: ReadOptions,
    used: set[Address],
    notes: Notes,
) -> tuple[pd.DataFrame, ReadOptions]:
    """Stack each group's trials, and number the people whom no column names."""
    groups = []
    for address in addresses:
        _check_not_samples(workspace, address, names(options.get("ignore")))
        others = companions(workspace, address, addresses, _named_columns(options))
        groups.append(_Group(workspace, address, others, options))
    is_alone = len(groups) == 1
    response = addresses[0][-1] if is_alone else "response"
    table = pd.concat([group.table(response, used, notes) for group in groups], ignore_index=True)
    table.index += 1
    options = options | {"response": [response]}

    labels = _group_labels(addresses)
    trials = np.concatenate([group.trials for group in groups])
    has_matrix = any(is_matrix(workspace.arrays[address]) for address in addresses)
    if not is_alone or (has_matrix and "group" not in table):
        table = table.rename(columns={"group": "group" + CLASH})
        table["group"] = np.repeat(labels, [group.trials.sum() for group in groups])
        notes.used.add("group")
    # A matrix's own order numbers its people and trials, whatever a vector beside it may count.
    if has_matrix and not options.get("trial"):
        table[ORDER] = np.concatenate([np.arange(length) + 1 for length in trials])
        options["trial"] = ORDER
    named_by = names(options.get("participant"))
    have_names = not has_matrix and all(group.names_people for group in groups)
    if len(trials) > 1 and named_by in ([], ["file"]) and not have_names:
        people = [
            f"{number + 1}" if is_alone else f"{label} {number + 1}"
            for label, group in zip(labels, groups, strict=True)
            for number in range(len(group.trials))
        ]
        table[POSITION] = np.repeat(people, trials)
        options["participant"] = [*named_by, POSITION]
    return table, options


def _group_labels(addresses: list[Address]) -> list[str]:
    """Name groups after their variables or, for young.hand and old.hand, after their structs."""
    own_names = [address[-1] for address in addresses]
    if len(set(own_names)) == len(addresses):
        return own_names
    if len(set(own_names)) == 1:
        return [dotted(address[:-1]) or address[-1] for address in addresses]
    return [dotted(address) for address in addresses]


class _Group:
    """One variable of responses, with those that go with it.

    Attributes:
        trials: How many trials each person has. A long table counts as one person.
        names_people: Whether another variable names the participant of each entry.
    """

    def __init__(
        self,
        workspace: Workspace,
        address: Address,
        others: dict[str, Address],
        options: ReadOptions,
    ) -> None:
        self._workspace = workspace
        self._address = address
        self._options = options
        self._named = _named_columns(options)
        self._companions = others
        arrays = {name: workspace.arrays[own] for name, own in self._companions.items()}
        entries = workspace.arrays[address].size
        self.names_people = any(
            arrays[name].size == entries for name in self._playing("participant")
        )
        lengths = [arrays[name].size for name in self._playing("perturbation")]
        self._responses = one_vector_a_person(
            workspace, address, lengths, are_named=self.names_people
        )
        self.trials: Integers = np.array([len(own) for own in self._responses])
        if self.trials.sum() > MAX_ROWS:
            raise InputError(f"there are more than {MAX_ROWS:,} trials. Split the data.")

    def _playing(self, role: str) -> list[str]:
        """Return the companions that an option names for a role, or else that suggest it."""
        wanted = names(self._options.get(role)) or recognised(self._companions, role)
        ignored = names(self._options.get("ignore"))
        return [name for name in wanted if name in self._companions and name not in ignored]

    def table(self, response: str, used: set[Address], notes: Notes) -> pd.DataFrame:
        """Return the trials with the responses under this name, and add to what was `used`."""
        columns = {response: joined(self._responses)}
        used.add(self._address)
        for name, address in self._companions.items():
            if name != response and (own := dict(self._columns(name))):
                columns |= own
                used.add(address)
        table = as_table(columns.items())
        for name, column in self._vectors_shared_in(table):
            table[name] = column
            used.add(self._companions[name])
        for name in self._named:
            if name in self._companions and name not in table:
                raise InputError(
                    f"{self._workspace.described([self._companions[name]])} has neither a value a "
                    f"trial nor one a person of {self._workspace.described([self._address])}."
                )
        if absent := list(np.flatnonzero(self.trials == 0) + 1):
            notes.cautions.append(f"Left out, with no {dotted(self._address)}: {listed(absent)}.")
        return table

    def _columns(self, name: str) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the column that a variable gives, or several, or none if its shape does not fit."""
        address = self._companions[name]
        array = self._workspace.arrays[address]
        if array.size == 1 and not self._describes_the_person(name):
            return
        responses = self._workspace.arrays[self._address]
        is_field = address[0] == self._address[0] and array.shape == responses.shape
        parts = each_persons_part(
            array, self.trials, is_field=is_field and is_cell_array(responses)
        )
        if parts is None:
            for label, vector in design_columns(name, array, self.trials):
                yield label, joined([vector[:length] for length in self.trials])
            return
        lacking = [number for number, part in enumerate(parts, 1) if part is None]
        if lacking and any(name in self._playing(role) for role in SCHEDULE_ROLES):
            raise InputError(
                f"{dotted(address)} is not as long as {dotted(self._address)} in entry "
                f"{listed(lacking)}. Give it a value for every trial."
            )
        yield name, as_column(parts, self.trials)

    def _describes_the_person(self, name: str) -> bool:
        """Return whether a single value is worth a column, as the age in one person's file is.

        A single "rotation" is the size of some trials' perturbation, and not a schedule.
        """
        if name in self._named:
            return True
        if len(self.trials) > 1 or self.names_people:
            return False
        is_beside_responses = self._companions[name][:-1] == self._address[:-1]
        has_role = any(recognised([name], role) for role in ROLES if role != "participant")
        return is_beside_responses and not has_role

    def _vectors_shared_in(self, table: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
        """Yield the vectors beside a long table that are as long as each person's trials."""
        people = [name for name in self._playing("participant") if name in table]
        if len(self.trials) > 1 or not people:
            return
        by_person = table.groupby(people, dropna=False)
        order = [name for name in self._playing("trial") if name in table]
        if not all(by_person[name].is_monotonic_increasing.all() for name in order):
            return
        for name, address in self._companions.items():
            array = self._workspace.arrays[address]
            is_loose = address[:-1] not in self._workspace.tables and name not in table
            if is_loose and is_vector(array) and (by_person.size() == array.size).all():
                yield name, as_table([(name, array.ravel()[by_person.cumcount()])])[name]


def _check_not_samples(workspace: Workspace, response: Address, ignored: list[str]) -> None:
    """Stop if each struct is one movement. The fullest struct stands for them all."""
    responses = workspace.arrays[response]
    if not is_cell_array(responses):
        return
    fullest = np.argmax([cell.size for cell in responses.flat])
    length = responses.flat[fullest].size
    fields = {
        address[-1]: array.flat[fullest]
        for address, array in workspace.arrays.items()
        if address[:-1] == response[:-1] and array.shape == responses.shape and is_cell_array(array)
    }
    vectors = as_table(
        (name, cell)
        for name, cell in fields.items()
        if name not in ignored and is_vector(cell) and cell.size == length
    )
    if clock := sampling_clock(vectors):
        raise InputError(
            f"each cell of {workspace.described([response])} holds samples within one movement, "
            f"since {clock!r} ticks evenly through it. Save one response a trial, such as the "
            f"angle at peak speed. If these are trials after all, use `ignore={clock!r}`."
        )
