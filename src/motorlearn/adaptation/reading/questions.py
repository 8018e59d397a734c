"""Which of the questions about how trials look are still open, given the options."""

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading import misread
from motorlearn.adaptation.reading.asymptote import is_it_another_unit
from motorlearn.adaptation.reading.checks import check_start, check_units
from motorlearn.adaptation.reading.notes import IS_SYNTHETIC, Notes
from motorlearn.adaptation.reading.signs import Signs
from motorlearn.adaptation.trials import Trials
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
    gain = misread.is_it_a_gain(whole, options)
    error = misread.is_it_an_error(chosen, options)
    # A gain or an error would also explain an odd start, size or sign, so it is asked about first.
    is_explained = (gain or error) and not options.get("as_read")
    if not is_explained:
        check_start(whole, options)
        check_units(whole, options, notes)

    unit = None if gain else is_it_another_unit(chosen, options)
    if unit and "perturbation_scale" in options:  # That is the answer, even if it seems wrong.
        notes.cautions.append(f"{unit.evidence} Check `perturbation_scale`, and any clamps.")
        unit = None
    candidates = [
        misread.are_zeros_padding(chosen, options),
        gain,
        error,
        misread.was_the_clamp_zero(chosen, options, notes),
        None if signs.doubt else misread.are_they_mirrored(signs.contrary, whole, options),
        unit,
    ]
    questions = [question for question in candidates if question]
    if options.get("as_read"):
        notes.cautions += [f"Taken as read: {one.asks} {one.evidence}" for one in questions]
        questions = []
    if signs.doubt and not is_explained:
        raise InputError("\n\n".join([signs.doubt, *in_words(questions)]))
    return questions


def _without_synthetic(data: Trials) -> Trials:
    is_synthetic = data.table[IS_SYNTHETIC]
    return Trials(data.table[~is_synthetic]) if is_synthetic.any() else data
