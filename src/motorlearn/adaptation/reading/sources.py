"""Opening a file or a DataFrame as a table, before anything is known about its columns."""

from functools import partial

import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import Notes
from motorlearn.adaptation.reading.roles import recognised
from motorlearn.adaptation.reading.workspace import read_variables
from motorlearn.core.errors import InputError
from motorlearn.io.columns import normal_name
from motorlearn.io.files import existing_file
from motorlearn.io.frames import as_if_from_file
from motorlearn.io.sources import TableSource, fingerprint_as
from motorlearn.io.tables import read_table
from motorlearn.io.workspace.variables import is_workspace


def open_table(
    source: TableSource, name: str, options: ReadOptions, notes: Notes
) -> tuple[pd.DataFrame, ReadOptions]:
    """Open a source, and note its file's hash under `name`.

    Returns:
        Its table, indexed by line number, and the options that apply to that table. They differ
        from those given only where a MATLAB or R file's variables were stacked into columns.
    """
    if isinstance(source, pd.DataFrame):
        table = as_if_from_file(source)
    else:
        path = existing_file(source)
        notes.inputs |= fingerprint_as(name, path)
        if is_workspace(path):
            table, options = read_variables(path, options, notes)
        else:
            keeps_lost = partial(_may_be_perturbation, options)
            table = read_table(path, sheet=options.get("sheet"), keeps_lost=keeps_lost)
    if not len(table):
        raise InputError("there are no rows of data.")
    return table, options


def _may_be_perturbation(options: ReadOptions, name: str) -> bool:
    if "perturbation" in options:
        return normal_name(name) == normal_name(options["perturbation"])
    return bool(recognised([name], "perturbation"))
