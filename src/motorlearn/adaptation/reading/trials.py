"""Reading people's trials from the files that labs keep."""

from collections.abc import Sequence
from typing import cast

import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import FEEDBACK, STANDARD
from motorlearn.adaptation.reading.aims import with_aims
from motorlearn.adaptation.reading.breaks import with_breaks
from motorlearn.adaptation.reading.checks import check_perturbed
from motorlearn.adaptation.reading.codes import read_codes
from motorlearn.adaptation.reading.gaps import with_gaps_filled
from motorlearn.adaptation.reading.labels import response_label
from motorlearn.adaptation.reading.long_form import read_long_table
from motorlearn.adaptation.reading.marks import (
    ALL_SEEN,
    naming_only_columns,
    says_all_seen,
    with_marked_feedback,
)
from motorlearn.adaptation.reading.measured import as_measured
from motorlearn.adaptation.reading.notes import (
    AS_WRITTEN,
    IS_SYNTHETIC,
    WORKING_COLUMNS,
    WRITTEN_PERTURBATION,
    Notes,
)
from motorlearn.adaptation.reading.order import in_order
from motorlearn.adaptation.reading.overlooked import check_no_feedback_overlooked
from motorlearn.adaptation.reading.questions import reading_questions
from motorlearn.adaptation.reading.responses import with_prepared_responses, without_padding
from motorlearn.adaptation.reading.selection import (
    chosen_trials,
    trial_range,
    usable_people,
)
from motorlearn.adaptation.reading.signs import find_signs, with_signs
from motorlearn.adaptation.reading.supplied import read_schedule, with_schedule
from motorlearn.adaptation.reading.synthetic import with_synthetic_marked
from motorlearn.adaptation.reading.units import with_converted_perturbations
from motorlearn.adaptation.reading.unused import column_questions, unused_columns
from motorlearn.adaptation.trials import Trials
from motorlearn.io.files import located
from motorlearn.io.rows.people import chosen_people
from motorlearn.io.sources import Content, TableSource, place_of


def read_trials(sources: Sequence[Content], options: ReadOptions) -> Trials:
    """Read long or wide tables of trials, from files or DataFrames.

    Each step takes one long table and returns it, and writes what it assumed in the notes. Where it
    cannot go on, it stops and names the option that settles the matter. Where it can, but a guess
    could change a fit, the data carry a question.
    """
    tables = cast(Sequence[TableSource], sources)  # Arrays are never recognised as trials.
    notes = Notes()
    span = trial_range(options)
    codes = read_codes(options, notes)
    schedule = read_schedule(options, codes, notes)
    table = read_long_table(tables, naming_only_columns(options), codes, notes)
    if says_all_seen(options) and ALL_SEEN in table:
        # It was the name of a column after all. With a comma, it can be nothing else.
        return read_trials(sources, options | {"feedback": f"{ALL_SEEN},"})

    with located(place_of(*tables)):
        table, options = as_measured(table, options, notes)
        table = chosen_people(table, options, notes.aliases, notes)
        table = in_order(table, options, notes)
        table = with_gaps_filled(table, notes)
        if schedule is not None:
            table = with_schedule(table, schedule, options, notes)
        table = with_marked_feedback(table, codes, options, notes)
        table = with_breaks(table, options, notes)
        table = with_synthetic_marked(table, notes)
        table = with_aims(table, options, notes)
        questions = column_questions(table, options, notes)
        if not table[IS_SYNTHETIC].all():
            check_no_feedback_overlooked(table, codes, options, questions)

        table = table.assign(
            **{AS_WRITTEN: table["response"], WRITTEN_PERTURBATION: table["perturbation"]}
        )
        table = without_padding(table, options, notes)
        table = with_converted_perturbations(table, options, notes)
        table = with_prepared_responses(table, options, notes)
        whole = _as_trials(usable_people(table, notes))
        check_perturbed(whole, span)

        signs = find_signs(whole, options, notes)
        chosen = Trials(chosen_trials(with_signs(whole, signs, options, notes), span, notes))
        questions += reading_questions(whole, chosen, signs, options, notes)

    _note_unused_columns(whole.table, notes)
    kept = chosen.table.drop(columns=list(WORKING_COLUMNS), errors="ignore")
    name, unit = response_label(chosen, options, notes)
    return Trials(
        kept, notes.reading, tuple(notes.cautions), notes.inputs, tuple(questions), name, unit
    )


def _as_trials(table: pd.DataFrame) -> Trials:
    """Name the kinds of feedback, and put the standard columns first."""
    feedback = pd.Categorical.from_codes(table["feedback"], pd.Index(FEEDBACK))
    others = [name for name in table.columns if name not in STANDARD]
    return Trials(table.assign(feedback=feedback)[[*STANDARD, *others]])


def _note_unused_columns(table: pd.DataFrame, notes: Notes) -> None:
    """List them all, and last, now that it is known which of the other columns had a use."""
    if unused := unused_columns(table, notes):
        notes.reading["other columns"] = f"kept, outside the schedule: {', '.join(unused)}"
