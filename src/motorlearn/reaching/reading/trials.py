"""The table of trials: its schedule and joined columns, and the people and trials to keep."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.columns import CLASH
from motorlearn.io.rows.arranging import ReadingNotes, joined_and_marked, renumbered
from motorlearn.io.rows.dropping import ORIGINAL_TRIAL, dropped_rows, has_column
from motorlearn.io.rows.joining import SecondTable
from motorlearn.io.rows.keys import Keys, is_repeat, is_trial_number
from motorlearn.io.rows.people import chosen_people
from motorlearn.reaching.options import ReadOptions
from motorlearn.reaching.reading.sources import Recorded


class Arranged(NamedTuple):
    """The trials in order, and each one's position among the recorded reaches, or -1."""

    trials: pd.DataFrame
    recorded: Integers


def arranged(
    recorded: Recorded, others: Sequence[SecondTable], options: ReadOptions, notes: ReadingNotes
) -> Arranged:
    """Return one row a trial, with `participant` and `trial` first, person by person."""
    lines = np.append(recorded.trials.index, 0)
    table = recorded.trials.reset_index(drop=True)
    keys = recorded.keys
    position: Integers = np.arange(len(table))
    if others and others[0].is_schedule and keys.trial is not None:
        table, keys, position = _with_unrecorded_trials(table, recorded, others[0])
    added, is_dropped = joined_and_marked(table, keys, others, recorded.marks, notes)
    table = table.assign(**{str(name): column for name, column in added.items()})
    trial = renumbered(table, keys, recorded.marks, is_dropped, notes).trial

    is_kept = ~is_dropped
    _check_numbers(trial[is_kept], keys, is_kept, lines[position][is_kept])
    if (trial != keys.trial_or_order)[is_kept].any():
        table[ORIGINAL_TRIAL] = keys.trial_or_order
        notes.reading["trial"] += f"; counted on from 1, with the file's own in {ORIGINAL_TRIAL}"
    people = keys.columns["participant"]
    # Of "group,id", the group is still of use.
    table = table.drop(columns=[*keys.columns["trial"], *(people if len(people) == 1 else [])])
    table = table.rename(columns={name: name + CLASH for name in ("participant", "trial")})
    table.insert(0, "participant", pd.Series(keys.person))
    table.insert(1, "trial", np.where(is_kept, trial, 0).astype(np.int64))
    table = table[is_kept]
    aliases = dict.fromkeys(people if len(people) == 1 else [], "participant")
    table = chosen_people(table, options, aliases, notes).sort_values(["participant", "trial"])
    return Arranged(table.reset_index(drop=True), position[table.index])


def _with_unrecorded_trials(
    table: pd.DataFrame, recorded: Recorded, schedule: SecondTable
) -> tuple[pd.DataFrame, Keys, Integers]:
    """Add a row for each trial that the schedule gives a person and the samples lack."""
    keys = recorded.keys
    known = [mark for mark in recorded.marks if has_column(table, mark.column)]
    further = [mark.column for mark in known]
    match = schedule.match(table, keys, ~dropped_rows(table, known), further)
    if "trial" not in match.theirs:
        return table, keys, np.arange(len(table))
    # A person is due the rows that agree with their name, and with their group if that is a key.
    own = match.ours.assign(person=keys.person.codes, first=np.arange(len(table)))
    choosing = [name for name in ("participant", "group") if name in match.theirs]
    people = own.drop_duplicates("person")[["person", "first", *choosing]]
    rows = match.theirs.assign(row=np.arange(len(match.theirs)))
    due = people.merge(rows, on=choosing) if choosing else people.merge(rows, how="cross")
    met = pd.MultiIndex.from_arrays([own["person"], match.rows])
    lacking = due[~pd.MultiIndex.from_frame(due[["person", "row"]]).isin(met)]
    if lacking.empty:
        return table, keys, np.arange(len(table))

    # What never changes within a person, such as their group, holds for these trials too.
    is_constant = table.groupby(keys.person.codes).nunique(dropna=False).max() == 1
    constant = table.loc[:, is_constant].filter(
        ["file", *keys.columns["participant"], *_texts(table)]
    )
    new = constant.loc[:, ~constant.columns.duplicated()].iloc[lacking["first"]]
    new = new.assign(
        **{
            name: lacking[name].to_numpy()
            for name in match.theirs.columns
            if name not in ("participant", "trial")
        }
    )
    person = np.append(own["person"], lacking["person"])
    order = np.lexsort((np.append(match.rows, lacking["row"]), person))
    keys = Keys(
        pd.Categorical.from_codes(person[order], keys.person.categories),
        np.append(keys.trial_or_order, lacking["trial"])[order],
        keys.columns,
    )
    full = pd.concat([table, new]).iloc[order].reset_index(drop=True)
    return full, keys, np.where(order < len(table), order, -1)


def _texts(table: pd.DataFrame) -> list[str]:
    """Numbers are left empty, since those of unrecorded trials may have differed."""
    return list(table.select_dtypes(exclude=["number", "bool"]).columns)


def _check_numbers(trial: np.ndarray, keys: Keys, is_kept: Booleans, lines: Integers) -> None:
    person = keys.person[is_kept]
    is_valid = is_trial_number(trial)
    if not is_valid.all():
        row = is_valid.argmin()
        raise InputError(
            f"line {lines[row]} of participant {person[row]} has no whole trial number of at least "
            f"0 in {listed([repr(name) for name in keys.columns['trial']])}. Correct it, name "
            "another column with `trial`, or leave out such rows with `drop`."
        )
    repeats = is_repeat(person.codes, trial)
    if repeats.any():
        row = repeats.argmax()
        raise InputError(
            f"line {lines[row]} repeats trial {keys.trial_or_order[is_kept][row]:.0f} of "
            f"participant {person[row]}. If trials restart, name the block's column with `block`, "
            "or leave out practice with `drop`. If these are different people, name the columns "
            "that tell them apart with `participant` (`file` is the file's name)."
        )
