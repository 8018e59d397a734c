"""The options `exclude` and `only`, which choose people."""

from collections.abc import Mapping

import pandas as pd

from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import names
from motorlearn.core.words import listed
from motorlearn.io.columns import as_text, column_named
from motorlearn.io.rows.arranging import ReadingNotes


def chosen_people(
    table: pd.DataFrame,
    options: Mapping[str, object],
    aliases: Mapping[str, str],
    notes: ReadingNotes,
) -> pd.DataFrame:
    """Keep the people that `exclude` and `only` ask for.

    Args:
        table: Trials, with the categorical column `participant`.
        options: The reading options.
        aliases: The table's name for each column that the file called something else.
        notes: They gain who was chosen.
    """
    excluded = names(options.get("exclude"))
    only = options.get("only")
    if not excluded and only is None:
        return table
    is_kept = ~_people_with(table, "participant", excluded, "`exclude`")
    if excluded:
        notes.reading["excluded"] = listed(excluded, 20)
    if only is not None:
        column, wanted = _column_and_values(table, only, aliases)
        is_kept &= _people_with(table, column, wanted, "`only`")
        if (table[is_kept].groupby("participant", observed=True)[column].nunique() > 1).any():
            raise InputError(
                f"`only` chooses people, but {column!r} changes within a person. Choose a range "
                "of their trials with `trials`."
            )
        notes.reading["only"] = f"people whose {column} is one of {listed(wanted, 20)}"
    if not is_kept.any():
        raise InputError("`exclude` and `only` leave nobody.")
    return without_absent_names(table[is_kept])


def _column_and_values(
    table: pd.DataFrame, only: object, aliases: Mapping[str, str]
) -> tuple[str, list[str]]:
    column, _, values = str(only).partition("=")
    if not names(values):
        raise InputError(f"`only` {only!s:.60}: write it as COLUMN=VALUE,VALUE.")
    others = [name for name, own in aliases.items() if own in table]
    name = column_named(pd.DataFrame(columns=[*table.columns, *others]), column, "`only`")
    return name if name in table else aliases[name], names(values)


def _people_with(table: pd.DataFrame, column: str, wanted: list[str], option: str) -> pd.Series:
    """Mark all rows of the people who have one of these values, which may stand on only one row."""
    values = {as_text(value): value for value in table[column].dropna().unique()}
    for name in wanted:
        if name not in values:
            raise unknown(column, name, values, option)
    has_value = table[column].isin([values[name] for name in wanted])
    return table["participant"].isin(table["participant"][has_value])


def without_absent_names(table: pd.DataFrame) -> pd.DataFrame:
    """Forget the participants who no longer have a row."""
    return table.assign(participant=table["participant"].cat.remove_unused_categories())
