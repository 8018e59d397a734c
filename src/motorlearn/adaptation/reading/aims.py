"""Reported aims, and the trials on which people were told to drop their strategy."""

import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import AIM, NO_AIM
from motorlearn.adaptation.reading.codes import is_placeholder, read_flags
from motorlearn.adaptation.reading.notes import IS_SYNTHETIC, LINE, SKIPPED, TARGET, Notes
from motorlearn.adaptation.reading.responses import relative_angles
from motorlearn.core.errors import InputError
from motorlearn.io.columns import ANGLE_UNIT, CLASH, holds_numbers, matching_columns, normal_name
from motorlearn.io.labels import Mark, is_marked
from motorlearn.io.tables import numbers


def with_aims(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Add any aims and trials without a strategy, under the names that models read."""
    options = _with_columns_found(table, options)
    columns = {}
    by_line = table.set_axis(table[LINE])
    if "aim" in options:
        name = notes.column(table, options["aim"], "aim")
        aims = pd.Series(numbers(by_line, name, "`aim`"), table.index)
        aims = aims.mask(is_placeholder(aims.to_numpy()))
        if aims.isna().all():
            raise InputError(f"`aim` names {name!r}, which holds no number.")
        # Aims may be absolute angles where responses are not, so they are judged by themselves.
        own = Notes()
        as_responses = table.filter(["participant", "perturbation", TARGET]).assign(response=aims)
        is_relative = options.get("angles") == "relative" or table[IS_SYNTHETIC].all()
        columns[AIM] = relative_angles(as_responses, "relative" if is_relative else None, own)
        if "baseline" in options:
            own.reading["baseline"] = "no baseline was subtracted"
        notes.reading["aim"] = "; ".join([f"column {name}", *own.reading.values()])
        notes.used |= {name, AIM}
    if "no_aim" in options:
        mark = Mark.parse(options["no_aim"])
        name = notes.column(table, mark.column if mark else options["no_aim"], "no_aim")
        if mark:
            is_dropped = is_marked(table[name], mark.values, "no_aim")
        else:
            is_dropped = read_flags(by_line, name, "no_aim")
        columns[NO_AIM] = (~table[SKIPPED] & is_dropped).astype(int)
        notes.reading["no aim"] = (
            f"where {mark._replace(column=name)}" if mark else f"column {name}"
        )
        notes.used |= {name, NO_AIM}
    # A column of the file that has such a name, but is not the one that was meant, steps aside.
    others = [name for name in columns if name in table and options.get(name) != name]
    return table.rename(columns={name: name + CLASH for name in others}).assign(**columns)


def _with_columns_found(table: pd.DataFrame, options: ReadOptions) -> ReadOptions:
    """Fill in the options from columns of those very names. Flags and words are no aims."""
    found: ReadOptions = {}
    for name in matching_columns(table.columns, [AIM], ANGLE_UNIT):
        if holds_numbers(table[name]) and table[name].nunique() > 2:
            found["aim"] = name
    for name in matching_columns(table.columns, [normal_name(NO_AIM)]):
        found["no_aim"] = name
    return found | options
