"""Wide tables: one column a person, or one row a person.

Such a table has no column named as the response, so its people are found by their numbered names
(p1, p2) and by behaving alike. The thresholds for "alike" are judgements. Looser ones would take a
column of reaction times for a person, and stricter ones would ask for `response` more often.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from motorlearn.adaptation.reading.roles import Roles, columns_of
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.cells import is_number
from motorlearn.io.columns import ANGLE_UNIT, holds_numbers, normal_name
from motorlearn.io.tables import numbers

_NOT_A_PERSON = re.compile(
    r"(group|grand)?(mean|average|avg|median|sd|std|se|sem|total|sum)|n|rt|mt|.*time|"
    r"unnamed\d+|index|cycle|group|condition|exposure"
)
"""The summaries, times and labels that labs keep beside their people's columns."""
_OTHER_MEASURE = re.compile(
    r"(?<![a-z])(rt|mt|aim|target|tgt|rot|cursor|error)(?![a-z])|time|rotat"
)
"""In a series of columns such as rt1, rt2, what shows that it is not the response."""
_WHOLE_NUMBER = re.compile(r"\d+(\.0)?$")

_FEWEST_TRIAL_COLUMNS = 8
"""Fewer numbered columns beside a participant are more likely scores or sessions than trials."""
_FEWEST_NAMED_PEOPLE = 3
"""Two columns that move together may well be two measures of one person."""
_SHARE_THAT_FOLLOWS = 0.6
"""More than this share of named columns must follow the rest; some people hardly learn."""
_LEAST_CORRELATION = 0.25
"""People in one study correlate through their common schedule, but weakly, as trials are noisy."""
_FEWEST_SHARED_TRIALS = 5
"""A correlation over fewer trials is not counted."""
_MOST_COMPARED_PEOPLE = 30
"""A column is correlated with this many others, so that a table of thousands stays quick."""
_SPREAD_RATIO = 3
"""Columns whose standard deviations differ by more than this factor hold different measures."""
MOST_LEVELS = 8
"""A column with no more distinct values than this holds a condition, and not responses."""


def columns_of_people(table: pd.DataFrame, roles: Roles, place: str) -> list[str]:
    """Return the columns that each hold one person, in a table with no column for the response."""
    spare = _spare_columns(table, roles)
    _check_names_are_not_data(spare)
    if roles["participant"] in ([], ["file"]):
        matrix = _as_numbers(table, spare, place)
        if numbered := _numbered(spare):
            _check_one_measure(matrix[numbered])
            return _with_those_alike(matrix, numbered)
        if len(spare) >= _FEWEST_NAMED_PEOPLE:
            following = [_follows_the_others(matrix, name) for name in spare]
            if np.mean(following) > _SHARE_THAT_FOLLOWS:
                return spare
    raise InputError(
        "no column is clearly the response. Name it with `response`, or list several with commas "
        "if each is a person. The columns are "
        f"{listed([repr(name) for name in table.columns], 30)}."
    )


def rows_of_people_as_long(table: pd.DataFrame, roles: Roles, place: str) -> pd.DataFrame | None:
    """Return the long form of a table with one row a person and numbered trials, if it is one."""
    if not roles["participant"] or roles["trial"] or table.duplicated(roles["participant"]).any():
        return None
    trial_columns = _numbered(_spare_columns(table, roles))
    if len(trial_columns) < _FEWEST_TRIAL_COLUMNS:
        return None
    series = {_series_of(name) for name in trial_columns}
    if len(series) > 1:
        raise InputError(
            f"there are several series of numbered columns ({listed(sorted(series))}). Keep the "
            "responses as one series, numbered from the first trial to the last."
        )
    long = table.drop(columns=trial_columns).take(np.arange(len(table)).repeat(len(trial_columns)))
    trials = [float(re.findall(r"\d+", name)[-1]) for name in trial_columns]
    responses = _as_numbers(table, trial_columns, place).to_numpy().ravel()
    return long.assign(trial=np.tile(trials, len(table)), response=responses)


def _check_names_are_not_data(names: list[str]) -> None:
    """Stop at a matrix that has no header. Whole numbers pass, since people may be 101 and 102."""
    if measured := [name for name in names if is_number(name) and not _WHOLE_NUMBER.match(name)]:
        raise InputError(
            f"the first row holds numbers such as {measured[0]}, and not the columns' names. Add a "
            "row of names, such as p1, p2."
        )


def _check_one_measure(matrix: pd.DataFrame) -> None:
    """Stop if series of columns are measures (ha1, rt1), and not groups (young1, old1)."""
    by_series = matrix.T.groupby(matrix.columns.map(_series_of), sort=False)
    if by_series.ngroups == 1:
        return
    means = by_series.mean().T
    spreads = matrix.std().groupby(_series_of).median()
    if spreads.max() > _SPREAD_RATIO * spreads.min() or any(
        _OTHER_MEASURE.search(series) or not _follows_the_others(means, series)
        for series in means.columns
    ):
        pattern = re.sub(r"\d+", "*", matrix.columns[0])
        raise InputError(
            f"the numbered columns {listed(list(means.columns))} seem to hold different measures. "
            f"Name the responses, as in `response={pattern!r}`."
        )


def are_different_measures(words: Iterable[str], responses: Sequence[pd.Series]) -> bool:
    """Return whether some files hold times or targets, say, beside a file of responses.

    Args:
        words: What differs between the files' names.
        responses: What was read from each as its responses.
    """
    spreads = [own.std() for own in responses]
    return (
        max(spreads) > _SPREAD_RATIO * min(spreads)
        or any(own.nunique() <= MOST_LEVELS for own in responses)
        or any(_OTHER_MEASURE.search(word) for word in words)
    )


def _with_those_alike(matrix: pd.DataFrame, people: list[str]) -> list[str]:
    """Return the numbered people, and any other column that behaves as they do, such as "pilot"."""
    typical = matrix[people].std().median()
    has_their_spread = matrix.std().between(typical / _SPREAD_RATIO, typical * _SPREAD_RATIO)
    is_alike = has_their_spread & (matrix.nunique() > MOST_LEVELS)
    return [
        name
        for name in matrix.columns
        if name in people or (is_alike[name] and _follows_the_others(matrix, name))
    ]


def _spare_columns(table: pd.DataFrame, roles: Roles) -> list[str]:
    """Return the columns of numbers that have no role.

    A column of text in the same series counts too, so that its fault is reported and its person is
    not dropped in silence.
    """
    taken = set(columns_of(roles))
    free = [
        name
        for name in table.columns
        if name not in taken and not _NOT_A_PERSON.fullmatch(normal_name(name, ANGLE_UNIT))
    ]
    numeric_series = {_series_of(name) for name in free if holds_numbers(table[name])}
    return [name for name in free if _series_of(name) in numeric_series]


def _series_of(name: str) -> str:
    """Return what numbered names have in common: "p#" for P1 and p02."""
    return re.sub(r"[\d.]+", "#", name.casefold())


def _numbered(names: list[str]) -> list[str]:
    """Return the names that differ from another only in their digits, such as p1 and p2."""
    series = {name: _series_of(name) for name in names}
    sizes = Counter(series.values())
    return [name for name, own in series.items() if "#" in own and sizes[own] > 1]


def _as_numbers(table: pd.DataFrame, names: list[str], place: str) -> pd.DataFrame:
    return pd.DataFrame({name: numbers(table, name, place) for name in names})


def _follows_the_others(matrix: pd.DataFrame, name: str) -> bool:
    """Return whether a column rises and falls with the others, or mirrors them."""
    others = matrix.drop(columns=name).iloc[:, :_MOST_COMPARED_PEOPLE]
    with np.errstate(all="ignore"):  # A constant column has no correlation.
        correlations = others.corrwith(matrix[name], min_periods=_FEWEST_SHARED_TRIALS)
        return bool(correlations.abs().median() > _LEAST_CORRELATION)
