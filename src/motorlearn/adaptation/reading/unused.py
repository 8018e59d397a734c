"""Questions about the columns that played no part in the schedule, but might have had to.

Labs have too many names for "the cursor was hidden" to list. So any column that could say so is
asked about, whatever its name, unless something else already says which trials were seen.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.breaks import SECONDS, is_long
from motorlearn.adaptation.reading.codes import FLAG_LABELS, YES
from motorlearn.adaptation.reading.feedback import CLAMP, NONE, NORMAL
from motorlearn.adaptation.reading.marks import ALL_SEEN, says_all_seen
from motorlearn.adaptation.reading.misread import AS_READ
from motorlearn.adaptation.reading.notes import IS_SYNTHETIC, SKIPPED, WORKING_COLUMNS, Notes
from motorlearn.core.arrays import Booleans, Integers
from motorlearn.core.parsing import names
from motorlearn.core.questions import Answer, Question
from motorlearn.core.words import listed
from motorlearn.io.columns import ANGLE_UNIT, normal_name
from motorlearn.io.labels import EMPTY, labels_of
from motorlearn.io.rows.dropping import ORIGINAL_TRIAL

_MOST_VALUES = 8
"""A column with more values is taken for a measurement, and not a code. A judgement."""
_MOST_SIZES = 9
"""With more perturbations than this, as in a ramp, only their signs count as the schedule.

Otherwise any column would be a function of a perturbation that never repeats.
"""
_MOST_SHARE_OF_BREAKS = 0.2
"""A column that marks more of the trials than this is not offered as breaks. A judgement."""
_NAME_OF_BREAKS = re.compile(
    ".*(break|pause|intertrial).*|(is|has)?rest(?!art).*|iti(m?s|sec|min)?"
)
_LEAST_EMPTY_SHARE = 0.1
"""A measurement that is empty on this share of the recorded trials may be the hidden cursor's."""

_WHICH_WERE_SEEN = "Which trials were seen? No column says so."
_EVERY_TRIAL_SEEN = Answer("every trial was seen", {"feedback": ALL_SEEN})


def unused_columns(table: pd.DataFrame, notes: Notes) -> list[str]:
    """Return the columns that are only kept, for `by` and for models."""
    targets = notes.roles["target"]
    used = {*STANDARD, *WORKING_COLUMNS, *notes.used, *targets, "file", ORIGINAL_TRIAL}
    if targets:
        used.add("target")
    return [name for name in table.columns if name not in used]


def column_questions(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> list[Question]:
    """Ask about each unused column that might mark breaks, clamps or trials without feedback."""
    columns = unused_columns(table, notes)
    if not columns or "schedule" in options:
        return []
    recorded = table[~table[SKIPPED]]
    asks_of_breaks = not (table["break_follows"].any() or options.get("as_read"))
    asks_what_was_seen = not _says_what_was_seen(table, options, notes)
    asks_of_probes = not (
        (table["feedback"] == CLAMP).any()
        or table[IS_SYNTHETIC].all()
        or says_all_seen(options)
        or options.get("as_read")
    )
    questions = []
    for name in columns:
        is_named_as_breaks = _NAME_OF_BREAKS.fullmatch(normal_name(name, ANGLE_UNIT))
        if asks_of_breaks and is_named_as_breaks and (answers := [*_break_answers(recorded[name])]):
            questions.append(_were_there_breaks(name, answers, options))
        elif asks_what_was_seen:
            questions += _which_were_seen(recorded, name, options)
        elif asks_of_probes:
            questions += _were_probes_clamps(recorded, name)
    return questions


def _says_what_was_seen(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> bool:
    """A column of clamps does not, since the other trials may still have been hidden."""
    has_option = "feedback" in options or "no_feedback" in options
    has_column = notes.roles["feedback"] or notes.roles["no_feedback"]
    return bool(has_option or has_column or (table["feedback"] == NONE).any())


def _were_probes_clamps(table: pd.DataFrame, name: str) -> list[Question]:
    """Ask about seen trials that are called probes. A flag for the cursor is on in clamps too."""
    if pd.api.types.is_numeric_dtype(table[name]):
        return []
    _, labels = labels_of(table.loc[table["feedback"] == NORMAL, name])
    probes = sorted({label for label in labels if re.search("(?<!no)(?<!non)probe", label)})
    if not probes:
        return []
    mark = f"{name}={','.join(probes)}"
    answers = [
        Answer("they were clamps", {"clamp": mark}),
        Answer("the cursor followed the hand on them", AS_READ),
    ]
    evidence = f"The schedule has no clamp, but the unused column {name!r} holds {listed(probes)}."
    return [Question("Were the probes clamps?", evidence, answers, name)]


def _were_there_breaks(name: str, answers: list[Answer], options: ReadOptions) -> Question:
    ignored = ",".join([*names(options.get("ignore")), name])
    return Question(
        "Were there breaks?",
        f"The schedule has none, but the unused column {name!r} seems to mark some.",
        [*answers, Answer(f"{name!r} marks something else", {"ignore": ignored})],
        name,
    )


def _break_answers(column: pd.Series) -> Iterator[Answer]:
    """Yield each way in which a column could give breaks: as flags, or as times."""
    name = str(column.name)
    positions, labels = labels_of(column)
    if set(labels) <= set(FLAG_LABELS):
        if _is_rare(np.isin(labels, YES)[positions]):
            yield Answer(f"{name!r} flags the trial before a break", {"breaks": name})
            yield Answer(f"{name!r} flags the trial after a break", {"break_before": name})
    elif pd.api.types.is_numeric_dtype(column) and column.min() >= 0:
        times = column.fillna(0).astype(float)
        for unit, seconds in SECONDS.items():
            if _is_rare(is_long(seconds * times, seconds * times.median()).to_numpy()):
                for side in ("after", "before"):
                    case = f"{name!r} holds the {unit} of rest {side} each trial"
                    yield Answer(case, {f"gap_{side}": name, "gap_unit": unit})


def _is_rare(is_marked: Booleans) -> bool:
    return bool(0 < is_marked.mean() <= _MOST_SHARE_OF_BREAKS)


def _which_were_seen(table: pd.DataFrame, name: str, options: ReadOptions) -> list[Question]:
    """Ask about a column that has a few values, changes within people, and is news."""
    if table[name].dtype != object and table[name].nunique() > _MOST_VALUES:
        return _were_unmeasured_trials_seen(table, name)
    positions, labels = labels_of(table[name])
    code_of_label, distinct = pd.factorize(np.array(labels))
    codes = code_of_label[positions]
    values = sorted(str(label) for label in distinct[np.unique(codes)])
    if len(values) > _MOST_VALUES or not _varies_within_people(table, codes, distinct == EMPTY):
        return []
    if _follows_from_schedule(table, codes):
        return []
    evidence = f"The unused column {name!r} holds {listed([f'{value:.40}' for value in values])}."
    answers = list(_feedback_answers(table[name], values, options))
    return [Question(_WHICH_WERE_SEEN, evidence, answers, name)]


def _were_unmeasured_trials_seen(table: pd.DataFrame, name: str) -> list[Question]:
    """Ask about a measurement that many trials lack, as the cursor's is where it was hidden."""
    is_empty = table[name].isna()
    if not is_empty[table["response"].notna()].mean() >= _LEAST_EMPTY_SHARE:
        return []
    codes = is_empty.to_numpy().astype(np.intp)
    if not _varies_within_people(table, codes, np.array([False, True])):
        return []
    if _follows_from_schedule(table, codes):
        return []
    answers = [
        _EVERY_TRIAL_SEEN,
        Answer(
            f"{name!r} is empty where the cursor was hidden", {"no_feedback": f"{name}={EMPTY}"}
        ),
    ]
    evidence = f"The unused column {name!r} is empty on {is_empty.mean():.0%} of the trials."
    return [Question(_WHICH_WERE_SEEN, evidence, answers, name)]


def _varies_within_people(table: pd.DataFrame, codes: Integers, is_empty: Booleans) -> bool:
    """Return whether a column varies within at least half the people.

    One that is filled in only on each person's first row, as a group or an age may be, does not.
    """
    people = table["participant"]
    if is_empty[codes][people.duplicated()].all():
        return False
    varies = pd.Series(codes, table.index).groupby(people, observed=True).nunique() > 1
    return bool(varies.mean() >= 0.5)


def _follows_from_schedule(table: pd.DataFrame, codes: Integers) -> bool:
    sizes = table["perturbation"].to_numpy()
    if len(pd.unique(sizes)) > _MOST_SIZES:
        sizes = np.sign(sizes)
    return bool(
        pd.Series(codes).groupby([sizes, table["feedback"].to_numpy()]).nunique().max() == 1
    )


def _feedback_answers(
    column: pd.Series, values: list[str], options: ReadOptions
) -> Iterator[Answer]:
    name = str(column.name)
    all_seen = _EVERY_TRIAL_SEEN.options
    yield _EVERY_TRIAL_SEEN
    is_flag = set(values) <= set(FLAG_LABELS) and EMPTY not in values
    if is_flag:
        yield Answer(f"{name!r} is on where the cursor was seen", {"feedback": name})
        yield Answer(f"{name!r} is on where it was hidden", {"no_feedback": name})
    else:
        for value in values:
            yield Answer(
                f"a value of {name!r} means no feedback", {"no_feedback": f"{name}={value}"}
            )
    if "clamp" not in options:
        for value in values:
            yield Answer(
                f"a value of {name!r} means a clamp", {"clamp": f"{name}={value}", **all_seen}
            )
    for case, breaks in _break_answers(column):
        yield Answer(case, {**breaks, **all_seen})
