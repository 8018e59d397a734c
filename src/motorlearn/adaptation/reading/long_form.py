"""One file or DataFrame as a long table with the standard columns."""

import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading import shapes
from motorlearn.adaptation.reading.feedback import Codes
from motorlearn.adaptation.reading.roles import SCHEDULE_ROLES, Roles, find_roles
from motorlearn.adaptation.reading.schedule import decode
from motorlearn.adaptation.reading.sources import (
    LINE,
    MAX_ROWS,
    TARGET,
    UNSTATED,
    Notes,
    open_table,
    place_of,
)
from motorlearn.adaptation.trials import as_text, column_named
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.files import located
from motorlearn.io.tables import numbers


def long_table(
    source: Any,
    stem: str,
    given: Mapping[str, Any],
    sheet: str | None,
    ignore: Any,
    codes: Codes | None,
    notes: Notes,
) -> pd.DataFrame:
    """Read one source. Without `codes`, its schedule is not read, since another is given."""
    place = place_of(source)
    with located(place):
        table, given = open_table(source, stem, sheet, given, notes)
        table = table.drop(columns=[column_named(table, n, "`ignore`") for n in names(ignore)])
        if "file" not in table and not isinstance(source, pd.DataFrame):
            table = table.assign(file=_repeated(stem, len(table)))
        roles = find_roles(table, given)
        if (
            not roles["response"]
            and (turned := shapes.rows_as_people(table, roles, place)) is not None
        ):
            table, roles = turned, find_roles(turned, given)
            notes.said["layout"] = "wide: one row a person, one column a trial"
        wide = not roles["response"] or len(roles["response"]) > 1
        if not roles["response"]:
            others = table.drop(columns="file", errors="ignore")
            roles["response"] = shapes.people_columns(others, roles, place)
        if len(table) * len(roles["response"]) > MAX_ROWS:
            raise InputError(f"there are more than {MAX_ROWS:,} trials. Split the data.")
        responses = np.concatenate([numbers(table, name, place) for name in roles["response"]])
        long = standard_columns(table, roles, codes, responses, place, notes)
        _describe(roles, wide, codes is None, list(long.columns), notes)
        if wide:
            if roles["participant"] not in ([], ["file"]):
                raise InputError("with a column for the participant, `response` takes one column.")
            people = pd.Index(
                [f"{stem} " * bool(roles["participant"]) + name for name in roles["response"]]
            )
            person = np.arange(len(people)).repeat(len(table))
            long = long.take(np.tile(np.arange(len(table)), len(people)))
            long["participant"] = pd.Categorical.from_codes(person, people)
        elif not roles["participant"]:
            long["participant"] = _repeated(stem, len(long))
            notes.said["participant"] = "no column: one person a file"
        notes.roles = roles
        return long.assign(response=responses).rename_axis(LINE).reset_index()


def _repeated(label: str, rows: int) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(np.zeros(rows, int), pd.Index([label]))


def standard_columns(
    table: pd.DataFrame,
    roles: Roles,
    codes: Codes | None,
    responses: np.ndarray,
    place: str,
    notes: Notes,
) -> pd.DataFrame:
    """Return a table with its schedule decoded and standard names, without its responses."""
    columns: dict[str, Any] = {}
    if roles["participant"]:
        columns["participant"] = _participants(table, roles["participant"])
    for role, name in (("trial", "trial"), ("target", TARGET)):
        if roles[role]:
            columns[name] = numbers(table, roles[role][0], place)
    if codes is not None:
        if not (roles["perturbation"] or roles["clamp_value"]):
            raise InputError(
                "no column holds the perturbation. Name it with `perturbation`, or give the "
                "schedule with `schedule='FILE.toml'`. The columns are "
                f"{listed([repr(n) for n in table if n != 'file'], 30)}."
            )
        sizes = np.abs(responses[np.isfinite(responses)])
        size = float(np.median(sizes)) if len(sizes) else 0.0
        columns |= decode(table, roles, codes, size, place, notes.said)
    # Flags that a supplied schedule replaces are kept, to be checked against it.
    decoded = SCHEDULE_ROLES if codes is not None else ("perturbation", "clamp_value", "breaks")
    used = {name for role in ("trial", "response", *decoded) for name in roles[role]}
    used -= set(roles["block"])
    used |= set(roles["participant"]) if len(roles["participant"]) == 1 else set()
    for name in table.columns:
        if name not in used:
            reserved = name in (*STANDARD, LINE, TARGET, UNSTATED)
            columns[f"{name} (as read)" if reserved else name] = table[name]
    return pd.DataFrame(columns, table.index)


def _participants(table: pd.DataFrame, columns: list[str]) -> "pd.Categorical[str]":
    """Return each row's participant. A name that stands only on a person's first row carries on."""
    cells = table[columns].ffill()
    # Where names stand on every row, a gap between two people belongs to neither for certain.
    between = (cells != table[columns].bfill()) & (table[columns].count() > len(table) / 2)
    if (nameless := (cells.isna() | between).any(axis=1)).any():
        raise InputError(
            f"line {nameless.idxmax()} names no participant in {columns[-1]!r}. Fill it in; a "
            "name such as NA counts as empty."
        )
    person = cells.groupby(columns, sort=False, observed=True).ngroup().to_numpy()
    rows = cells.iloc[np.unique(person, return_index=True)[1]].itertuples(index=False)
    typed = (" ".join(map(as_text, row)) for row in rows)
    labels = pd.Series([" ".join(unicodedata.normalize("NFC", name).split()) for name in typed])
    folded = labels.str.casefold()  # P01 and p01 are one person.
    people = pd.Index(labels[~folded.duplicated()])
    return pd.Categorical.from_codes(pd.factorize(folded)[0][person], people)


def _describe(roles: Roles, wide: bool, scheduled: bool, kept: list[str], notes: Notes) -> None:
    for role, columns in roles.items():
        if columns and role not in ("block", *(SCHEDULE_ROLES if scheduled else ())):
            notes.said[role.replace("_", " ")] = f"column {listed(columns, 4)}"
    if wide:
        notes.said["response"] = f"one column a person: {listed(roles['response'], 4)}"
    known = (*STANDARD, TARGET, UNSTATED, "file", *roles["target"])
    if others := [name for name in kept if name not in known]:
        notes.said["other columns"] = listed(others, 12)
    named = {name for columns in roles.values() for name in columns}
    if wide and (doubtful := [n for n in others if n.removesuffix(" (as read)") not in named]):
        notes.cautions.append(
            f"Not taken for participants: {listed(doubtful)}. To change that, list them all with "
            "`response`."
        )
