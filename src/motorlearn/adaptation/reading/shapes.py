"""Wide tables: one column a person, or one row a person."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from motorlearn.adaptation.reading.roles import Roles, holds_numbers, plain
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.cells import is_number
from motorlearn.io.tables import numbers

_NOT_PEOPLE = re.compile(
    r"(group|grand)?(mean|average|avg|median|sd|std|se|sem|total|sum)|n|rt|mt|.*time|"
    r"unnamed\d+|index|cycle|group|condition|exposure"
)
_OTHER_MEASURE = re.compile(
    r"(?<![a-z])(rt|mt|aim|target|tgt|rot|cursor|error)(?![a-z])|time|rotat"
)
_FEWEST_TRIAL_COLUMNS = 8


def people_columns(table: pd.DataFrame, roles: Roles, place: str) -> list[str]:
    """Return the columns that each hold one person, in a table with no column for the response."""
    spare = _spare(table, roles)
    if measured := [
        name for name in spare if is_number(name) and not re.match(r"\d+(\.0)?$", name)
    ]:
        raise InputError(
            f"the first row holds numbers such as {measured[0]}, and not the columns' names. Add a "
            "row of names, such as p1, p2."
        )
    if not roles["participant"]:
        people, matrix = _numbered(spare), _matrix(table, spare, place)
        if len(people) > 1:
            _refuse_several_measures(matrix[people])
            typical = matrix[people].std().median()
            alike = matrix.std().between(typical / 3, typical * 3) & (matrix.nunique() > 8)
            return [
                name for name in spare if name in people or (alike[name] and _follows(matrix, name))
            ]
        if len(spare) > 2 and np.mean([_follows(matrix, name) for name in spare]) > 0.6:
            return spare
    raise InputError(
        "no column is clearly the response. Name it with `response`, or list several with commas "
        "if each is a person. The columns are "
        f"{listed([repr(name) for name in table.columns], 30)}."
    )


def rows_as_people(table: pd.DataFrame, roles: Roles, place: str) -> pd.DataFrame | None:
    """Return the long form of a table with one row a person and numbered trials, if it is one."""
    if not roles["participant"] or roles["trial"] or table.duplicated(roles["participant"]).any():
        return None
    if len(trials := _numbered(_spare(table, roles))) < _FEWEST_TRIAL_COLUMNS:
        return None
    if len(series := {_stem(name) for name in trials}) > 1:
        raise InputError(
            f"there are several series of numbered columns ({listed(sorted(series))}). Keep the "
            "responses as one series, numbered from the first trial to the last."
        )
    long = table.drop(columns=trials).take(np.arange(len(table)).repeat(len(trials)))
    numbering = [float(re.findall(r"\d+", name)[-1]) for name in trials]
    responses = _matrix(table, trials, place).to_numpy().ravel()
    return long.assign(trial=np.tile(numbering, len(table)), response=responses)


def _refuse_several_measures(matrix: pd.DataFrame) -> None:
    """Stop if series of columns are measures (ha1, rt1), and not groups (young1, old1)."""
    series = matrix.T.groupby(matrix.columns.map(_stem), sort=False)
    if series.ngroups == 1:
        return
    means, sizes = series.mean().T, matrix.std().groupby(_stem).median()
    if sizes.max() > 3 * sizes.min() or any(
        _OTHER_MEASURE.search(stem) or not _follows(means, stem) for stem in means.columns
    ):
        pattern = re.sub(r"\d+", "*", matrix.columns[0])
        raise InputError(
            f"the numbered columns {listed(list(means.columns))} seem to hold different measures. "
            f"Name the responses, as in `response={pattern!r}`."
        )


def _spare(table: pd.DataFrame, roles: Roles) -> list[str]:
    """Return the columns of numbers that have no role, and mistyped ones named like them."""
    taken = {name for columns in roles.values() for name in columns}
    free = [n for n in table.columns if n not in taken and not _NOT_PEOPLE.fullmatch(plain(n))]
    stems = {_stem(name) for name in free if holds_numbers(table[name])}
    return [name for name in free if _stem(name) in stems]


def _stem(name: str) -> str:
    return re.sub(r"[\d.]+", "#", name.casefold())


def _numbered(names: list[str]) -> list[str]:
    """Return the names that differ from another only in their digits, such as p1 and p2."""
    stems = {name: _stem(name) for name in names}
    counts = Counter(stems.values())
    return [name for name, stem in stems.items() if "#" in stem and counts[stem] > 1]


def _matrix(table: pd.DataFrame, names: list[str], place: str) -> pd.DataFrame:
    return pd.DataFrame({name: numbers(table, name, place) for name in names})


def _follows(matrix: pd.DataFrame, name: str) -> bool:
    """Return whether a column rises and falls with the others, as people in one study do."""
    others = matrix.drop(columns=name).iloc[:, :30]
    with np.errstate(all="ignore"):
        return bool(others.corrwith(matrix[name], min_periods=5).abs().median() > 0.25)
