"""Reading people's trials from the files that labs keep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from motorlearn.adaptation.options import ColumnOptions, ReadOptions
from motorlearn.adaptation.protocol import FEEDBACK, STANDARD
from motorlearn.adaptation.reading import prepare
from motorlearn.adaptation.reading.feedback import read_codes, refuse_overlooked
from motorlearn.adaptation.reading.gaps import without_gaps
from motorlearn.adaptation.reading.long_form import long_table
from motorlearn.adaptation.reading.order import in_order
from motorlearn.adaptation.reading.signs import signs
from motorlearn.adaptation.reading.sources import LINE, TARGET, Notes, place_of, source_names
from motorlearn.adaptation.reading.supplied import read_schedule, with_schedule
from motorlearn.adaptation.trials import Trials, as_text, column_named
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import names, trial_span
from motorlearn.core.words import listed
from motorlearn.io.files import located


def read_trials(sources: Sequence[Any], options: ReadOptions) -> Trials:
    """Read long or wide tables of trials, from files or DataFrames."""
    given = {role: options.get(role) for role in ColumnOptions.__annotations__}
    sheet, ignore, schedule = options.get("sheet"), options.get("ignore"), options.get("schedule")
    sign, angles, baseline = options.get("sign"), options.get("angles"), options.get("baseline")
    exclude, only, block = options.get("exclude"), options.get("only"), options.get("block")
    span = trial_span("`trials`", options["trials"]) if "trials" in options else None
    notes, meanings = Notes(), read_codes(options.get("codes"))
    if meanings:
        notes.said["codes"] = ", ".join(
            f"{code} is {meaning}" for code, meaning in meanings.items()
        )
    supplied = None if schedule is None else read_schedule(schedule, meanings, notes)
    own_codes = meanings if supplied is None else None
    tables = [
        long_table(source, name, given, sheet, ignore, own_codes, notes)
        for source, name in zip(sources, source_names(sources), strict=True)
    ]
    with located(place_of(sources[0]) + " and the other files" * (len(sources) > 1)):
        table = _chosen(_joined(tables), names(exclude), only, notes)
        del tables
        table = without_gaps(in_order(table, notes, block is not None), notes)
        if supplied is not None:
            if span and baseline is None:
                table = table[table["trial"] <= span[1]]
            table = with_schedule(table, supplied, span is not None, notes)
        refuse_overlooked(table, meanings)
        table["feedback"] = pd.Categorical.from_codes(table["feedback"], pd.Index(FEEDBACK))
        table["response"] = prepare.without_codes(table["response"], notes)
        table["response"] = prepare.from_target(table, angles, notes)
        if baseline is not None:
            table["response"] = prepare.without_baseline(table, baseline, notes)
        whole = _standard(prepare.usable(table, notes))
        if angles != "relative" and baseline is None:
            prepare.check_start(whole)
        prepare.check_units(whole, angles == "relative", notes)
        kept = whole.table["trial"].between(*span or (1, np.inf))
        if not whole.table["perturbation"][kept].any():
            raise InputError(
                "no trial has a perturbation. Check `perturbation`, `schedule` and `trials`."
            )
        # The sign is judged on every trial, since a range may leave out the telling ones.
        flips = signs(whole, sign, notes)[whole.person]
        table = whole.table.assign(perturbation=whole.table["perturbation"] * flips + 0.0)
        if span:
            table = prepare.usable(table[kept], notes)
            notes.said["trials"] = (
                f"{table['trial'].min()} to {table['trial'].max()}; states are 0 at the first"
            )
    return Trials(table, notes.said, tuple(notes.cautions), notes.inputs)


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    if len({"trial" in table for table in tables}) > 1:
        raise InputError("only some of the files have a trial column. Name it with `trial`.")
    people = union_categoricals([table["participant"].array for table in tables])
    joined = pd.concat(tables, ignore_index=True).assign(participant=people)
    if "trial" not in joined and len(people.categories) < sum(
        t["participant"].nunique() for t in tables
    ):
        # Numbered file by file, so that a name in two files is reported as a repeat.
        numbers = [table.groupby("participant", observed=True).cumcount() + 1 for table in tables]
        joined["trial"] = pd.concat(numbers, ignore_index=True)
    return joined


def _chosen(
    table: pd.DataFrame, excluded: list[str], only: str | None, notes: Notes
) -> pd.DataFrame:
    """Keep the people that `exclude` and `only` ask for."""
    if not excluded and only is None:
        return table
    kept = ~_having(table, "participant", excluded, "`exclude`")
    if excluded:
        notes.said["excluded"] = listed(excluded, 20)
    if only is not None:
        column, _, wanted = str(only).partition("=")
        if not names(wanted):
            raise InputError(f"`only` {only!s:.60}: write it as COLUMN=VALUE,VALUE.")
        column = column_named(table, column, "`only`")
        kept &= _having(table, column, names(wanted), "`only`")
        if (table[kept].groupby("participant", observed=True)[column].nunique() > 1).any():
            raise InputError(
                f"`only` chooses people, but {column!r} changes within a person. Choose a range "
                "of their trials with `trials`."
            )
        notes.said["only"] = f"people whose {column} is one of {listed(names(wanted), 20)}"
    if not kept.any():
        raise InputError("`exclude` and `only` leave nobody.")
    return table[kept].assign(participant=lambda t: t["participant"].cat.remove_unused_categories())


def _having(table: pd.DataFrame, column: str, wanted: list[str], option: str) -> pd.Series:
    """Mark all rows of the people who have one of these values."""
    values = {as_text(value): value for value in table[column].dropna().unique()}
    for name in wanted:
        if name not in values:
            raise unknown(column, name, values, option)
    people = table["participant"]
    return people.isin(people[table[column].isin([values[name] for name in wanted])])


def _standard(table: pd.DataFrame) -> Trials:
    others = [name for name in table.columns if name not in (*STANDARD, LINE, TARGET)]
    return Trials(table[[*STANDARD, *others]])
