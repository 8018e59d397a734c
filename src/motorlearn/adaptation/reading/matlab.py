"""MATLAB files as tables: a `table` or struct array, or matrices that options name."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matio import load_from_mat

from motorlearn.adaptation.reading.roles import SCHEDULE_ROLES, recognised
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.files import reading


def read_matlab(
    path: Path, variable: str | None, given: Mapping[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return a long table, and the options that name its columns."""
    with reading(path, "a MATLAB file"):
        content = {name: value for name, value in load_from_mat(path).items() if name[0] != "_"}
        tables = {n: t for n, value in content.items() if (t := _as_table(value)) is not None}
        if variable is not None and variable not in tables:
            raise unknown("table", variable, tables)
        if variable is None and (not tables or set(names(given.get("response"))) & set(content)):
            return _from_matrices(content, given)
        if variable is None and len(tables) > 1:
            raise InputError(
                f"it holds the tables {listed(list(tables))}. Choose one with `sheet`."
            )
        table = tables[variable or next(iter(tables))]
        for name in _named(table.columns, given, "response"):
            if name in table and any(np.squeeze(cell).ndim > 1 for cell in table[name].head(100)):
                if len(table) > 1:
                    raise InputError(f"each {name} is a matrix. Save one vector a person.")
                return _from_matrices({str(n): v for n, v in table.iloc[0].items()}, given)
        return _unpacked(table, given), dict(given)


def _named(variables: Iterable[Any], given: Mapping[str, Any], role: str) -> list[str]:
    """Return the variables that an option names for a role, or else those that suggest it."""
    return names(given.get(role)) or recognised(variables, role)


def _as_table(value: Any) -> pd.DataFrame | None:
    if isinstance(value, np.ndarray) and value.dtype.names:
        return pd.DataFrame({name: list(value[name].ravel()) for name in value.dtype.names})
    return value if isinstance(value, pd.DataFrame) else None


def _unpacked(table: pd.DataFrame, given: Mapping[str, Any]) -> pd.DataFrame:
    """Turn cells that hold vectors into rows. Vectors of another length than the response go."""
    cells = {
        name: [np.ravel(cell) for cell in column]
        for name, column in table.items()
        if column.dtype == object
    }
    lengths = {name: np.array([len(cell) for cell in column]) for name, column in cells.items()}
    counts = np.ones(len(table), dtype=int)
    if vectors := [name for name in cells if lengths[name].max(initial=0) > 1]:
        named = [name for name in vectors if name in names(given.get("response"))]
        if len(response := named or recognised(vectors, "response")) != 1:
            raise InputError(f"name the response with `response`: one of {listed(vectors, 30)}.")
        counts = lengths[response[0]]
    long = table.drop(columns=list(cells)).take(np.arange(len(table)).repeat(counts))
    for name, column in cells.items():
        if (lengths[name] == counts).all():
            long[name] = np.concatenate(column)
        elif (lengths[name] == 1).all():
            long[name] = np.concatenate(column).repeat(counts)
    if (
        len(table) > 1
        and vectors
        and not (given.get("participant") or recognised(long.columns, "participant"))
    ):
        long["participant"] = np.arange(1, len(table) + 1).repeat(counts)
    return long.set_axis(pd.RangeIndex(1, len(long) + 1))


def _from_matrices(
    content: Mapping[str, Any], given: Mapping[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Stack matrices of responses, one for each group, with the vectors that options name."""
    arrays = {n: v for n, v in content.items() if isinstance(v, np.ndarray) and v.ndim == 2}
    groups = _named(arrays, given, "response")
    if len(groups) != 1 and not given.get("response"):
        sizes = [f"{name} ({' x '.join(map(str, value.shape))})" for name, value in arrays.items()]
        raise InputError(
            "name the matrix of responses with `response`, or one for each group with commas. "
            f"It holds {listed(sizes, 30) or 'no matrices'}."
        )
    others = [name for role, value in given.items() if role != "response" for name in names(value)]
    for name in (*groups, *others):
        if name not in arrays:
            raise unknown("matrix", name, arrays)
    # A schedule beside the responses must not be overlooked because no option named it.
    unnamed = [role for role in (*SCHEDULE_ROLES, "target") if not given.get(role)]
    free = [
        name for name, value in arrays.items() if value.size > 1 and name not in groups + others
    ]
    suggested = [name for role in unnamed for name in recognised(free, role)]
    parts = []
    for group in groups:
        # Trials run along the schedule's vector if there is one, and else along the longer side.
        vectors = [arrays[name].size for name in _named(free, given, "perturbation")]
        matrix = arrays[group]
        trials = next((n for n in vectors if n in matrix.shape), max(matrix.shape))
        if matrix.shape == (trials, trials):
            raise InputError(f"{group} is square, so its people and trials cannot be told apart.")
        turned = matrix.shape[1] != trials
        matrix = matrix.T if turned else matrix
        prefix = f"{group} " * (len(groups) > 1)
        people = [f"{prefix}{number + 1}" for number in range(len(matrix))]
        part = {
            "participant": np.repeat(people, trials),
            "group": group,
            "response": matrix.ravel(),
        }
        for name in (*others, *suggested):
            value = arrays[name].T if turned else arrays[name]
            if 1 in value.shape and value.size in matrix.shape:
                value = value.reshape((1, -1) if value.size == trials else (-1, 1))
            elif value.shape != matrix.shape:
                if name in suggested:
                    continue
                raise InputError(f"{name} has neither a value a trial nor one a person of {group}.")
            cells = np.broadcast_to(value, matrix.shape).ravel()
            part[name] = [np.ravel(cell)[0] for cell in cells] if cells.dtype == object else cells
        parts.append(pd.DataFrame(part))
    table = pd.concat(parts, ignore_index=True)
    return table.set_axis(table.index + 1), {**given, "response": "response"}
