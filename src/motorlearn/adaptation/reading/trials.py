"""Reading people's trials from the files that labs keep."""

from collections.abc import Sequence
from typing import cast

import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.protocol import FEEDBACK, STANDARD
from motorlearn.adaptation.reading.checks import check_perturbed, check_start, check_units
from motorlearn.adaptation.reading.codes import read_codes
from motorlearn.adaptation.reading.gaps import with_gaps_filled
from motorlearn.adaptation.reading.long_form import read_long_table
from motorlearn.adaptation.reading.notes import WORKING_COLUMNS, Notes
from motorlearn.adaptation.reading.order import in_order
from motorlearn.adaptation.reading.overlooked import check_no_feedback_overlooked
from motorlearn.adaptation.reading.responses import with_prepared_responses
from motorlearn.adaptation.reading.selection import (
    chosen_people,
    chosen_trials,
    trial_range,
    usable_people,
)
from motorlearn.adaptation.reading.signs import with_signed_perturbations
from motorlearn.adaptation.reading.sources import TableSource, place_of
from motorlearn.adaptation.reading.supplied import read_schedule, with_schedule
from motorlearn.adaptation.trials import Trials
from motorlearn.io.files import located
from motorlearn.io.sources import Content


def read_trials(sources: Sequence[Content], options: ReadOptions) -> Trials:
    """Read long or wide tables of trials, from files or DataFrames.

    Each step takes one long table and returns it, and writes what it assumed in the notes. Where a
    guess could change a fit, it stops and names the option that settles the matter.
    """
    tables = cast(Sequence[TableSource], sources)  # Arrays are never recognised as trials.
    notes = Notes()
    span = trial_range(options)
    codes = read_codes(options, notes)
    schedule = read_schedule(options, codes, notes)
    table = read_long_table(tables, options, codes, notes)

    with located(place_of(*tables)):
        table = chosen_people(table, options, notes)
        table = in_order(table, options, notes)
        table = with_gaps_filled(table, notes)
        if schedule is not None:
            table = with_schedule(table, schedule, options, notes)
        check_no_feedback_overlooked(table, codes)
        table = with_prepared_responses(table, options, notes)
        table = usable_people(table, notes)

        # These steps see every trial, since the chosen range may leave out the telling ones.
        data = _as_trials(table)
        check_start(data, options)
        check_units(data, options, notes)
        check_perturbed(data, span)
        table = with_signed_perturbations(data, options, notes)

        table = chosen_trials(table, span, notes)
    return Trials(table, notes.reading, tuple(notes.cautions), notes.inputs)


def _as_trials(table: pd.DataFrame) -> Trials:
    """Name the kinds of feedback, put the standard columns first, and drop the working ones."""
    feedback = pd.Categorical.from_codes(table["feedback"], pd.Index(FEEDBACK))
    others = [name for name in table.columns if name not in (*STANDARD, *WORKING_COLUMNS)]
    return Trials(table.assign(feedback=feedback)[[*STANDARD, *others]])
