"""Several wide files, in each of which the people are p1, p2 and so on."""

import re
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from motorlearn.adaptation.reading.notes import Notes
from motorlearn.adaptation.reading.shapes import are_different_measures
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed

_PART_OF_AN_EXPERIMENT = re.compile(
    r"(?<![a-z])(day|week|session|sess?|visit|block|phase|part|run|pre|post|baseline|aligned|"
    r"washout|retention|retest|relearning)(test)?(?![a-z])"
)
"""A word by which files more likely hold the same people at different times."""
_GROUP = re.compile("group|grp|cohort")


def files_as_groups(
    tables: list[pd.DataFrame], file_names: Sequence[str], notes: Notes
) -> list[pd.DataFrame]:
    """Make each file a group. If the files share their people's names, put the file's in front."""
    people = [name for table in tables for name in table["participant"].cat.categories]
    if len(set(people)) < len(people):
        if _number_their_trials_on(tables):
            return tables
        _check_are_groups(tables, file_names)
        tables = [_with_prefix(table, name) for table, name in zip(tables, file_names, strict=True)]
        notes.reading["participant"] = "the file's name, and the person's in it"
        notes.cautions.append(
            f"The files {listed(file_names)} were taken to hold different people. If they are the "
            "same people at different times, use `block='file'`."
        )
    # A column of groups that is the same throughout can only be the name of the files' matrix.
    groups = {group for table in tables if "group" in table for group in table["group"].unique()}
    if len(groups) > 1:
        return tables
    notes.used.add("group")
    notes.reading["group"] = "no column: the file's name"
    return [table.assign(group=name) for table, name in zip(tables, file_names, strict=True)]


def _number_their_trials_on(tables: list[pd.DataFrame]) -> bool:
    """Return whether each file's trials begin after another's end, as the same people's would."""
    if not all("trial" in table for table in tables):
        return False
    spans = sorted((table["trial"].min(), table["trial"].max()) for table in tables)
    return all(end < next_start for (_, end), (next_start, _) in pairwise(spans))


def _check_are_groups(tables: list[pd.DataFrame], file_names: Sequence[str]) -> None:
    """Stop if the files may be times, as day1 and day2 are, or measures of the same people."""
    spaced = [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold() for name in file_names]
    words = [set(re.findall(r"[a-z]+[ _-]?\d+|[a-z]+|\d+", name)) for name in spaced]
    telling = set.union(*words) - set.intersection(*words)
    # Names that differ only in a number, as reaches1 and reaches2 do, could be anything.
    are_only_numbered = len({re.sub(r"[\W\d_]", "", name) for name in spaced}) == 1
    is_about_time = any(_PART_OF_AN_EXPERIMENT.search(word) for word in telling)
    is_in_doubt = is_about_time or (are_only_numbered and not _GROUP.search(spaced[0]))
    if is_in_doubt or are_different_measures(telling, [table["response"] for table in tables]):
        raise InputError(
            f"{listed(file_names)} have the same names for their people. If they are different "
            "people, use `participant='file'`; if they are the same people at different times, "
            "`block='file'`. Leave out any file that holds something other than responses."
        )


def _with_prefix(table: pd.DataFrame, file_name: str) -> pd.DataFrame:
    people = table["participant"].cat.rename_categories(lambda name: f"{file_name} {name}")
    return table.assign(participant=people)
