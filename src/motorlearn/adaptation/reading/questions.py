"""Which of the questions about how trials look are still open, given the options."""

import numpy as np

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading import misread
from motorlearn.adaptation.reading.asymptote import is_it_another_unit
from motorlearn.adaptation.reading.checks import check_start
from motorlearn.adaptation.reading.jumps import is_it_an_error, measure_jump
from motorlearn.adaptation.reading.notes import AS_WRITTEN, IS_SYNTHETIC, Notes
from motorlearn.adaptation.reading.responses import is_padding
from motorlearn.adaptation.reading.signs import Signs
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans
from motorlearn.core.errors import InputError
from motorlearn.core.questions import Question, in_words


def reading_questions(
    whole: Trials, chosen: Trials, signs: Signs, options: ReadOptions, notes: Notes
) -> list[Question]:
    """Return the open questions, and stop at data that cannot be read at all.

    Args:
        whole: Every trial, since the chosen range may leave out how the experiment began.
        chosen: The trials that are to be fitted.
        signs: What was found of the sign convention.
        options: The reading options.
        notes: They gain a caution for each question that an option overrules.
    """
    if chosen.table[IS_SYNTHETIC].all():
        return []
    whole = _without_synthetic(whole)
    chosen = _without_synthetic(chosen)
    is_padded = _may_be_padding(chosen, options)
    is_contrary = chosen.table["participant"].isin(signs.contrary).to_numpy()
    # Padding and mirrored people would shrink the jump, so that it passed for another unit.
    jump = measure_jump(chosen, is_padded | (is_contrary & ~is_contrary.all()))
    gain = misread.is_it_a_gain(whole, options)
    error = is_it_an_error(chosen, jump, options)
    # A gain or an error would also explain an odd start, size or sign, so it is asked about first.
    is_explained = (gain or error) and not options.get("as_read")
    if not is_explained:
        check_start(whole, options)

    unit = None if is_explained else is_it_another_unit(chosen, jump, options, notes)
    if unit and "perturbation_scale" in options:  # That is the answer, even if it seems wrong.
        notes.cautions.append(f"{unit.evidence} Check `perturbation_scale`, and any clamps.")
        unit = None
    candidates = [
        misread.are_they_padding(chosen.table[is_padded]),
        gain,
        error,
        misread.was_the_clamp_zero(chosen, options, notes),
        None if signs.doubt else misread.are_they_mirrored(signs.contrary, whole, options),
        misread.do_units_differ(chosen, options),
        unit,
    ]
    questions = [question for question in candidates if question]
    if options.get("as_read"):
        notes.cautions += [f"Taken as read: {one.asks} {one.evidence}" for one in questions]
        questions = []
    if signs.doubt and not is_explained:
        raise InputError("\n\n".join([signs.doubt, *in_words(questions)]))
    return questions


def _may_be_padding(data: Trials, options: ReadOptions) -> Booleans:
    if "zeros" in options:
        return np.zeros(len(data.table), dtype=bool)
    # A code such as 999 is already missing.
    written = data.table[AS_WRITTEN].where(np.isfinite(data.response))
    return is_padding(written, data.table["participant"], at_the_end=False).to_numpy()


def _without_synthetic(data: Trials) -> Trials:
    is_synthetic = data.table[IS_SYNTHETIC]
    return Trials(data.table[~is_synthetic]) if is_synthetic.any() else data
