"""MATLAB files as tables: a `table` or struct array, or matrices of people by trials."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matio import load_from_mat

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.roles import ROLES, SCHEDULE_ROLES, recognised
from motorlearn.core.arrays import Integers
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.files import reading

_JUDGED_CELLS = 100
"""How many of a column's cells show whether it holds matrices."""


def read_matlab(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """Return a file's trials as a long table, and the options that name that table's columns."""
    with reading(path, "a MATLAB file"):
        # Names such as __header__ describe the file.
        variables = {name: value for name, value in load_from_mat(path).items() if name[0] != "_"}
        table = _chosen_table(variables, options)
        if table is not None:
            if not _is_struct_of_matrices(table, options):
                return _with_vectors_as_rows(table, options), options
            variables = {str(name): value for name, value in table.iloc[0].items()}
        return _from_matrices(variables, options), options | {"response": "response"}


def _chosen_table(variables: Mapping[str, object], options: ReadOptions) -> pd.DataFrame | None:
    """Return the table or struct array to read, or None if the trials are in loose matrices."""
    tables = _tables_among(variables)
    wanted = options.get("sheet")
    if wanted is not None:
        if wanted not in tables:
            raise unknown("table", wanted, tables)
        return tables[wanted]
    if not tables or any(name in variables for name in names(options.get("response"))):
        return None
    if len(tables) > 1:
        raise InputError(f"it holds the tables {listed(list(tables))}. Choose one with `sheet`.")
    [table] = tables.values()
    return table


def _tables_among(variables: Mapping[str, object]) -> dict[str, pd.DataFrame]:
    """Return the tables, and the struct arrays with one row a struct and one column a field."""
    tables = {}
    for name, value in variables.items():
        if isinstance(value, pd.DataFrame):
            tables[name] = value
        elif isinstance(value, np.ndarray) and value.dtype.names:
            fields = {field: list(value[field].ravel()) for field in value.dtype.names}
            tables[name] = pd.DataFrame(fields)
    return tables


def _variables_for(role: str, variables: Iterable[str], options: ReadOptions) -> list[str]:
    """Return the variables that an option names for a role, or else those that suggest it."""
    return names(options.get(role)) or recognised(variables, role)


def _is_struct_of_matrices(table: pd.DataFrame, options: ReadOptions) -> bool:
    """Return whether a table is really one struct, whose responses are a matrix."""
    for name in _variables_for("response", table.columns, options):
        if name not in table:
            continue
        if any(np.squeeze(cell).ndim > 1 for cell in table[name].head(_JUDGED_CELLS)):
            if len(table) > 1:
                raise InputError(f"each {name} is a matrix. Save one vector a person.")
            return True
    return False


def _with_vectors_as_rows(table: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Unpack a table that has one row a person, and their trials as vectors in its cells.

    Single values are repeated on each of a person's trials. Vectors of another length than the
    responses are left out.
    """
    cells = {
        str(name): [np.ravel(cell) for cell in column]
        for name, column in table.items()
        if column.dtype == object
    }
    lengths = {name: np.array([len(cell) for cell in column]) for name, column in cells.items()}
    vectors = [name for name in cells if lengths[name].max(initial=0) > 1]
    trials: Integers = np.ones(len(table), dtype=int)
    if vectors:
        trials = lengths[_response_vector(vectors, options)]
    long = table.drop(columns=list(cells)).take(np.arange(len(table)).repeat(trials))
    for name, column in cells.items():
        if (lengths[name] == trials).all():
            long[name] = np.concatenate(column)
        elif (lengths[name] == 1).all():
            long[name] = np.concatenate(column).repeat(trials)
    if vectors and len(table) > 1 and not _variables_for("participant", long.columns, options):
        long["participant"] = np.arange(1, len(table) + 1).repeat(trials)
    return long.set_axis(pd.RangeIndex(1, len(long) + 1))


def _response_vector(vectors: list[str], options: ReadOptions) -> str:
    named = [name for name in vectors if name in names(options.get("response"))]
    candidates = named or recognised(vectors, "response")
    if len(candidates) != 1:
        raise InputError(f"name the response with `response`: one of {listed(vectors, 30)}.")
    return candidates[0]


def _from_matrices(variables: Mapping[str, object], options: ReadOptions) -> pd.DataFrame:
    """Stack matrices of responses, one for each group, with the variables that go with them."""
    arrays = {
        name: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.ndim == 2
    }
    groups = _response_matrices(arrays, options)
    named = [name for role in ROLES if role != "response" for name in names(options.get(role))]
    for name in (*groups, *named):
        if name not in arrays:
            raise unknown("matrix", name, arrays)
    # A schedule beside the responses must not be overlooked because no option named it.
    free = [name for name in arrays if arrays[name].size > 1 and name not in (*groups, *named)]
    open_roles = [role for role in (*SCHEDULE_ROLES, "target") if not options.get(role)]
    suggested = [name for role in open_roles for name in recognised(free, role)]
    schedule_lengths = [arrays[name].size for name in _variables_for("perturbation", free, options)]

    tables = []
    for group in groups:
        is_transposed = _has_one_row_a_trial(arrays[group], group, schedule_lengths)
        upright = {name: array.T if is_transposed else array for name, array in arrays.items()}
        people, trials = upright[group].shape
        prefix = f"{group} " if len(groups) > 1 else ""
        columns = {
            "participant": np.repeat([f"{prefix}{number + 1}" for number in range(people)], trials),
            "group": group,
            "response": upright[group].ravel(),
        }
        for name in (*named, *suggested):
            column = _as_column(upright[name], people, trials)
            if column is not None:
                columns[name] = column
            elif name in named:
                raise InputError(f"{name} has neither a value a trial nor one a person of {group}.")
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables, ignore_index=True)
    return table.set_axis(table.index + 1)


def _response_matrices(arrays: Mapping[str, np.ndarray], options: ReadOptions) -> list[str]:
    groups = _variables_for("response", arrays, options)
    if len(groups) != 1 and not options.get("response"):
        held = [f"{name} ({' x '.join(map(str, array.shape))})" for name, array in arrays.items()]
        raise InputError(
            "name the matrix of responses with `response`, or one for each group with commas. "
            f"It holds {listed(held, 30) or 'no matrices'}."
        )
    return groups


def _has_one_row_a_trial(responses: np.ndarray, name: str, schedule_lengths: list[int]) -> bool:
    """Trials run along the side that is as long as the schedule, or else along the longer one."""
    fitting = [length for length in schedule_lengths if length in responses.shape]
    trials = fitting[0] if fitting else max(responses.shape)
    if responses.shape == (trials, trials):
        raise InputError(f"{name} is square, so its people and trials cannot be told apart.")
    return bool(responses.shape[0] == trials)


def _as_column(array: np.ndarray, people: int, trials: int) -> np.ndarray | list[object] | None:
    """Return a value for each person's each trial, or None if the array has no shape for that."""
    is_vector = 1 in array.shape
    if is_vector and array.size == trials:
        array = array.reshape(1, trials)
    elif is_vector and array.size == people:
        array = array.reshape(people, 1)
    elif array.shape != (people, trials):
        return None
    cells = np.broadcast_to(array, (people, trials)).ravel()
    is_cell_array = cells.dtype == object  # Each of its cells is an array that holds one value.
    return [np.ravel(cell)[0] for cell in cells] if is_cell_array else cells
