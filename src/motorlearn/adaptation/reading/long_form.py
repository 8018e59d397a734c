"""Files and DataFrames of any layout, as one long table with the standard columns."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.codes import Codes
from motorlearn.adaptation.reading.groups import files_as_groups
from motorlearn.adaptation.reading.measured import with_known_columns
from motorlearn.adaptation.reading.notes import (
    DROPPED_BEFORE,
    LINE,
    MAX_ROWS,
    TARGET,
    WORKING_COLUMNS,
    Notes,
)
from motorlearn.adaptation.reading.roles import (
    ORDER,
    SCHEDULE_ROLES,
    Roles,
    columns_of,
    find_roles,
)
from motorlearn.adaptation.reading.rows import (
    Opened,
    is_for_wide_tables,
    join_and_drop,
    join_to_long_table,
)
from motorlearn.adaptation.reading.schedule import decode_schedule
from motorlearn.adaptation.reading.shapes import columns_of_people, rows_of_people_as_long
from motorlearn.adaptation.reading.sources import open_table
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.columns import CLASH, POSITION, holds_numbers
from motorlearn.io.files import located
from motorlearn.io.rows.arranging import tables_to_join, without_ignored
from motorlearn.io.rows.dropping import ORIGINAL_TRIAL
from motorlearn.io.rows.joining import SecondTable
from motorlearn.io.rows.keys import on_every_row, participants
from motorlearn.io.sources import TableSource, place_of, source_names
from motorlearn.io.tables import numbers

_REPLACED_BY_SCHEDULE = ("perturbation", "clamp_value", "breaks")
"""What a supplied schedule makes needless. The flags of feedback stay, to be checked against it."""


def read_long_table(
    sources: Sequence[TableSource], options: ReadOptions, codes: Codes, notes: Notes
) -> pd.DataFrame:
    """Read every source, and stack them.

    Returns:
        One row a trial, in the sources' order. It has the columns participant, response and `LINE`;
        trial, target and `TARGET` if the sources do; those of `decode_schedule` unless the option
        `schedule` supplies one; and all the sources' other columns.
    """
    named = zip(sources, source_names(sources), strict=True)
    to_join = tables_to_join(options.get("join"))
    opened = [_opened(source, name, to_join, options, notes) for source, name in named]
    to_join = [other.without(names(options.get("ignore"))) for other in to_join]
    are_late = any(is_for_wide_tables(other, opened) for other in to_join)
    with located(place_of(*sources)):
        join_and_drop(opened, [] if are_late else to_join, codes, notes)
    opened = [one for one in opened if len(one.table)]  # A whole file may have been dropped.
    tables = []
    roles = []
    for one in opened:
        with located(one.place):
            tables.append(_read_one(one, codes, notes))
        roles.append(notes.roles)
    _note_unlike_files(opened, roles, notes)
    are_wide = [_has_column_a_person(own) or POSITION in own["participant"] for own in roles]
    with located(place_of(*sources)):
        if len(tables) > 1 and all(are_wide) and options.get("block") is None:
            tables = files_as_groups(tables, [one.name for one in opened], notes)
        long = _stacked(tables)
        return join_to_long_table(long, to_join, notes) if are_late else long


def _opened(
    source: TableSource,
    name: str,
    joined: Sequence[SecondTable],
    options: ReadOptions,
    notes: Notes,
) -> Opened:
    place = place_of(source)
    with located(place):
        table, options = open_table(source, name, options, notes)
        table = without_ignored(table, options.get("ignore"), joined)
    if "file" not in table and not isinstance(source, pd.DataFrame):
        table = table.assign(file=on_every_row(name, len(table)))
    return Opened(table, with_known_columns(table, options), name, place)


def _read_one(opened: Opened, codes: Codes, notes: Notes) -> pd.DataFrame:
    options = opened.options
    place = opened.place
    # What `drop` added is set aside, lest a wide table's numbers pass for another person's.
    of_drop = opened.table.filter([DROPPED_BEFORE, ORIGINAL_TRIAL] if options.get("drop") else [])
    table = opened.table.drop(columns=of_drop.columns)
    table, roles = _with_responses_found(table, options, place, notes)
    if len(table) * len(roles["response"]) > MAX_ROWS:
        raise InputError(f"there are more than {MAX_ROWS:,} trials. Split the data.")
    responses = np.concatenate(
        [_numbers(table, column, "response", place) for column in roles["response"]]
    )

    has_own_schedule = options.get("schedule") is None
    own_codes = codes if has_own_schedule else None
    long = standard_columns(table, roles, own_codes, responses, place, notes)
    for name, column in of_drop.items():
        long[name] = column.to_numpy()
    _note_roles(roles, has_own_schedule, notes)

    if _has_column_a_person(roles):
        _note_possible_people(table, roles, notes)
        long = _repeated_for_each_person(long, roles, opened.name)
    elif not roles["participant"]:
        long["participant"] = on_every_row(opened.name, len(long))
        notes.reading["participant"] = "no column: one person a file"
    return long.assign(response=responses).rename_axis(LINE).reset_index()


def _with_responses_found(
    table: pd.DataFrame, options: ReadOptions, place: str, notes: Notes
) -> tuple[pd.DataFrame, Roles]:
    """Find the roles. Where no column is named as the response, try the two wide layouts."""
    roles = find_roles(table, options)
    if roles["response"]:
        return table, roles
    long = rows_of_people_as_long(table, roles, place)
    if long is not None:
        notes.reading["layout"] = "wide: one row a person, one column a trial"
        table = long
        roles = find_roles(long, options)
    if not roles["response"]:
        own_columns = table.drop(columns="file", errors="ignore")
        roles["response"] = columns_of_people(own_columns, roles, place)
    return table, roles


def _has_column_a_person(roles: Roles) -> bool:
    return len(roles["response"]) > 1


def standard_columns(
    table: pd.DataFrame,
    roles: Roles,
    codes: Codes | None,
    responses: Floats,
    place: str,
    notes: Notes,
) -> pd.DataFrame:
    """Return a table under the standard names, with its schedule decoded and without its responses.

    Args:
        table: A source's table.
        roles: What its columns are.
        codes: What its codes mean. None leaves its schedule unread, since another is supplied.
        responses: All its responses. Their size tells a large perturbation from a code.
        place: What messages call it.
        notes: They gain each convention that is applied.
    """
    columns: dict[str, object] = {}
    if roles["participant"]:
        columns["participant"] = participants(table, roles["participant"])
    if roles["trial"]:
        columns["trial"] = _numbers(table, roles["trial"][0], "trial", place)
    if roles["target"]:
        columns[TARGET] = _numbers(table, roles["target"][0], "target", place)
    if codes is None:
        others = _other_columns(table, roles, _REPLACED_BY_SCHEDULE)
    else:
        columns |= decode_schedule(table, roles, codes, responses, place, notes)
        others = _other_columns(table, roles, SCHEDULE_ROLES)
    if roles["target"] not in ([], ["target"]):  # Models read `trial.target`, whatever its name.
        if "target" in others:
            others["target" + CLASH] = others.pop("target")
        columns["target"] = columns[TARGET]
    return pd.DataFrame(columns | others, table.index)


def _numbers(table: pd.DataFrame, column: str, role: str, place: str) -> Floats:
    """Return a column as numbers. If it holds mostly words, it may have the wrong role."""
    try:
        return numbers(table, column, place)
    except InputError as error:
        if holds_numbers(table[column]):
            raise
        raise InputError(
            f"{error} We took {column!r} for the {role}; `{role}` names another column, and "
            "`ignore` leaves this one out."
        ) from None


def _other_columns(
    table: pd.DataFrame, roles: Roles, schedule_roles: Collection[str]
) -> dict[str, pd.Series]:
    """Return the columns that no standard one replaces, which are kept for `by` and for models."""
    replaced = {name for role in ("trial", "response", *schedule_roles) for name in roles[role]}
    replaced -= set(roles["block"])
    if len(roles["participant"]) == 1:  # Of "group,id", the group is still of use.
        replaced |= set(roles["participant"])
    replaced.add(POSITION)
    reserved = (*STANDARD, *WORKING_COLUMNS)
    return {
        name + CLASH if name in reserved else name: table[name]
        for name in table.columns
        if name not in replaced
    }


def _repeated_for_each_person(shared: pd.DataFrame, roles: Roles, file_name: str) -> pd.DataFrame:
    """Repeat the columns that a wide table's people share, and name each after their own column."""
    if roles["participant"] not in ([], ["file"]):
        raise InputError("with a column for the participant, `response` takes one column.")
    prefix = f"{file_name} " if roles["participant"] else ""
    people = pd.Index([prefix + column for column in roles["response"]])
    long = shared.take(np.tile(np.arange(len(shared)), len(people)))
    person = np.arange(len(people)).repeat(len(shared))
    return long.assign(participant=pd.Categorical.from_codes(person, people))


def _note_roles(roles: Roles, has_own_schedule: bool, notes: Notes) -> None:
    notes.roles = roles
    # Blocks are noted only if they are used, when the trials are put in order.
    unused = ("block",) if has_own_schedule else ("block", *SCHEDULE_ROLES)
    for role, columns in roles.items():
        if columns in ([POSITION], [ORDER]):
            notes.reading[role] = f"no column: the {columns[0]}"
        elif columns and role not in unused:
            notes.reading[role.replace("_", " ")] = f"column {listed(columns, 4)}"
    if _has_column_a_person(roles):
        notes.reading["response"] = f"one column a person: {listed(roles['response'], 4)}"


def _note_unlike_files(opened: Sequence[Opened], roles: Sequence[Roles], notes: Notes) -> None:
    """Name the files that lack a column which the others have, perhaps under another name."""
    for role in ("feedback", "clamp", "no_feedback", "breaks", "target"):
        lacking = [one.name for one, own in zip(opened, roles, strict=True) if not own.get(role)]
        if 0 < len(lacking) < len(opened):
            notes.cautions.append(
                f"No column was taken for `{role}` in {listed(lacking, 4)}, though one was in the "
                "other files. If it has another name there, rename it."
            )


def _note_possible_people(wide: pd.DataFrame, roles: Roles, notes: Notes) -> None:
    """Name a wide table's other columns of numbers, any of which could be a person."""
    others = wide.columns.difference([*columns_of(roles), "file"], sort=False)
    if unexplained := [name for name in others if holds_numbers(wide[name])]:
        notes.cautions.append(
            f"Not taken for participants: {listed(unexplained)}. To change that, list them all "
            "with `response`."
        )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    if len({"trial" in table for table in tables}) > 1:
        raise InputError("only some of the files have a trial column. Name it with `trial`.")
    people = union_categoricals([table["participant"].array for table in tables])
    stacked = pd.concat(tables, ignore_index=True).assign(participant=people)
    names_recur = len(people.categories) < sum(table["participant"].nunique() for table in tables)
    if names_recur and "trial" not in stacked:
        # Numbered file by file, so that a name in two files is reported as a repeat.
        trials = [table.groupby("participant", observed=True).cumcount() + 1 for table in tables]
        stacked["trial"] = pd.concat(trials, ignore_index=True)
    return stacked
