"""From files and DataFrames to a family's data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from glob import escape, glob
from os import PathLike
from os.path import lexists
from typing import TypeAlias, Unpack

import pandas as pd

from motorlearn.api.families import (
    FAMILIES,
    AnyFamily,
    checked_options,
    family_named,
    options_handed_on,
    options_of,
    without_none,
)
from motorlearn.api.keywords import ReadOptions
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data
from motorlearn.core.options import declarations, documented, for_the_record
from motorlearn.core.result import Result
from motorlearn.core.results import Simulation
from motorlearn.core.words import listed
from motorlearn.io.files import FilePath
from motorlearn.io.sources import Source

Readable: TypeAlias = FilePath | pd.DataFrame | Result
DataLike: TypeAlias = Data | Readable | Sequence[Readable]
"""Data, or anything that `read` makes data of without options."""


@documented(options_of("read"))
def read(source: DataLike, /, **options: Unpack[ReadOptions]) -> Data:
    """Read people's data, of whichever kind the source holds.

    Options are needed only for what the source does not say. Where a guess could change the result,
    either reading stops, or the data carry questions that `inspect` shows and `fit` stops for. Both
    name the options that settle the matter.

    Args:
        source: A file, a DataFrame or a result that holds data, or a list of them. A * in a
            name matches any text, as in "raw/*.csv".

    Returns:
        `Trials` for a table of trials, `Reaches` for raw reaches, or `Recordings` for cursor
        recordings. Raw reaches also take the options of the table of trials that they become.

    Example:
        ```python
        ml.simulate("two-rate", runs=4).data.to_csv("reaches.csv", index=False)
        data = ml.read("reaches.csv", response="response", baseline="1:40")
        ```
    """
    given = without_none(options, "read")
    if isinstance(source, Data):
        if given:
            raise InputError(f"These data are already read. Give `{min(given)}` with their file.")
        return source
    named = source if isinstance(source, list | tuple) else [source]
    sources = [Source(one) for pattern in named for one in _matches(pattern)]
    owners = [_owner(one, given) for one in sources]
    subjects = sorted({family.subject for family in owners})
    if len(subjects) != 1:
        mixed = f", not {listed(subjects)} together" if subjects else ""
        raise InputError(f"Give one or more sources of one kind{mixed}.")
    reader = owners[0].reader
    assert reader is not None
    for_later = {
        name: given.pop(name) for name in sorted(options_handed_on(owners[0]) & set(given))
    }
    if handover := owners[0].handover:
        for_later = checked_options(family_named(handover.family), "read", for_later)
    chosen = checked_options(owners[0], "read", given)
    data: Data = reader.read()([one.content for one in sources], chosen)
    # Data are frozen from here on.
    object.__setattr__(data, "read_with", for_the_record(reader.options, chosen) | for_later)
    object.__setattr__(data, "handed_on", for_later)
    return data


def marked_as_synthetic(result: Simulation) -> Simulation:
    """Let the family that will read a simulation's table see to it that it raises no question."""
    table = result.data
    if not isinstance(table, pd.DataFrame):
        return result
    reader = _owner(Source(table), {}).reader
    if reader is None or reader.mark_synthetic is None:
        return result
    return replace(result, data=reader.mark_synthetic()(table))


def _matches(source: object) -> Sequence[object]:
    """Expand a pattern such as "raw/*.csv" as a shell would, unless a file has that very name."""
    if isinstance(source, str | PathLike) and "*" in str(source) and not lexists(source):
        pattern = "*".join(map(escape, str(source).split("*")))  # Brackets are part of the name.
        return sorted(glob(pattern)) or [source]  # noqa: PTH207 (pathlib takes no absolute pattern)
    return [source]


def _owner(source: Source, options: Mapping[str, object]) -> AnyFamily:
    """Ask each family whether a source is its own, and return the surest.

    Of several that are equally sure, the one that has all the given options is taken.
    """
    answers = []
    for family in FAMILIES:
        if family.reader:
            has_options = options.keys() <= _reading_options(family)
            answers.append(((family.reader.recognise()(source, options), has_options), family))
    surest = max(answer for answer, _ in answers)
    families = [family for answer, family in answers if answer == surest]
    if len(families) > 1:
        examples = [
            f"`{family.reader.telling_option}` for {family.subject}"
            for family in families
            if family.reader and family.reader.telling_option
        ]
        raise InputError(
            f"{source.path or 'The table'}: this could hold "
            f"{' or '.join(family.subject for family in families)}. Give a reading option that "
            f"only one of them has{', such as ' if examples else ''}{' or '.join(examples)}."
        )
    return families[0]


def _reading_options(family: AnyFamily) -> set[str]:
    return {*declarations(family.options["read"]), *options_handed_on(family)}
