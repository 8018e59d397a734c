"""The question about people who seem to learn far more, or far less, than the perturbation asks.

Someone who sees their own error stops learning once it is cancelled. A response well beyond that
means a clamp or another unit, and one far short of it may mean another unit. The thresholds are
judgements: people who truly learn very little are often asked about too, since a smaller unit
gives the same curve as weaker learning with more forgetting.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.jumps import Jump
from motorlearn.adaptation.reading.misread import AS_READ
from motorlearn.adaptation.reading.notes import WRITTEN_PERTURBATION, Notes
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import scatter
from motorlearn.core.questions import Answer, Question
from motorlearn.io.columns import as_text

_SHORTEST_RUN = 20
_LARGE_PERTURBATION = 0.5
"""A share of the person's largest. Beside a smaller one, a response may be left from before."""
_OVERSHOOT = 1.2
_UNDERSHOOT = 0.25
_FULL_SIZED_NOISE = 0.15
"""A unit that shrinks learning fourfold shrinks noise too, to below this share of the perturbation.

It was chosen on seed 0 of `benchmarks/adaptation_questions.py`. A smaller share stops fewer slow
learners, but lets more such units through.
"""
_DOUBTFUL_SIZES = 8
"""Whatever the schedule, responses and perturbations that differ by this factor get a caution."""
_IMPOSSIBLE_SIZES = 15
"""From this factor they get the question. Radians and degrees differ by 57."""
_CLEAR_T = 3
_FEWEST_PEOPLE = 4
"""With fewer, the t test is over trials, since one over people would miss a gross overshoot."""
_FEWEST_BASELINE_TRIALS = 5
_MOST_LISTED = 4
"""Clamps are offered by their perturbations' values if there are no more than this."""

_UNITS = {
    "perturbations are in degrees and responses in radians": np.pi / 180,
    "perturbations are in radians and responses in degrees": 180 / np.pi,
    **{f"the responses' unit is {n:,} of the perturbations'": 1 / n for n in (10, 100, 1000)},
    **{f"the perturbations' unit is {n:,} of the responses'": n for n in (10, 100, 1000)},
}
"""The factor that would take perturbations to the responses' unit, in each usual case."""


def is_it_another_unit(
    data: Trials, jump: Jump | None, options: ReadOptions, notes: Notes
) -> Question | None:
    """Ask about responses that overshoot the perturbation, or fall far short of it."""
    could_be_error = not options.get("response_is_error") and not (jump and jump.is_small)
    question = _of_late_responses(data, options, could_be_error=could_be_error)
    return question or _of_sizes(data, options, notes)


def _of_late_responses(
    data: Trials, options: ReadOptions, *, could_be_error: bool
) -> Question | None:
    ratios = _late_ratios(data).dropna()
    if ratios.empty:
        return None
    # Without their sign, since a mirrored person is a question of their own.
    people = ratios.groupby(data.table["participant"], observed=True).median().abs()
    ratio = float(people.median())
    evidence = (
        f"Late in long runs of normal trials, responses are {ratio:.2g} times the perturbation."
    )
    sample = people if len(people) >= _FEWEST_PEOPLE else ratios.abs()
    standard_error = sample.std() / np.sqrt(len(sample))
    if ratio >= _OVERSHOOT and sample.mean() - 1 >= _CLEAR_T * standard_error:
        return _too_large(data, ratio, evidence, options)
    # A perturbation of 1, 0 and -1 has no unit to be wrong in: the response is an index.
    if ratio >= _UNDERSHOOT or _has_only_signs(data):
        return None
    if could_be_error:  # On a ramp, an error never shows by its jumps.
        error = Answer("the response is the error", {"response_is_error": True})
        return _too_small(data, ratio, evidence, error)
    noise = np.median([scatter(own) for own in data.each(data.response)])
    is_shrunk = noise < _FULL_SIZED_NOISE * data.largest_felt
    return _too_small(data, ratio, evidence) if is_shrunk else None


def _of_sizes(data: Trials, options: ReadOptions, notes: Notes) -> Question | None:
    """Compare large responses with the largest perturbation, which needs no long run."""
    # Clamps do not count, since people move many times as far as a small clamped error. Nor do
    # errors, which a quick learner keeps small.
    if not data.largest_felt or options.get("response_is_error"):
        return None
    ratio = data.scale / data.largest_felt
    evidence = f"Responses reach about {data.scale:.3g}, but perturbations {data.largest_felt:.3g}."
    if ratio > _IMPOSSIBLE_SIZES:
        return _too_large(data, ratio, evidence, options)
    if ratio < 1 / _IMPOSSIBLE_SIZES:
        return _too_small(data, ratio, evidence)
    if not 1 / _DOUBTFUL_SIZES < ratio < _DOUBTFUL_SIZES:
        notes.cautions.append(
            f"{evidence} The error is their difference, so the rates are wrong unless both are in "
            "the same unit."
        )
    return None


def _too_large(data: Trials, ratio: float, evidence: str, options: ReadOptions) -> Question:
    answers = [*_clamp_answers(data, options), *_unit_answers(data, ratio)]
    if _has_only_signs(data):
        case = "the column only marks the perturbed trials, with the perturbation's size"
        answers.insert(0, Answer(case, {"perturbation_scale": "SIZE"}))
    answers.append(Answer("people overshot", AS_READ))
    return Question("Why do responses overshoot?", evidence, answers)


def _too_small(data: Trials, ratio: float, evidence: str, *others: Answer) -> Question:
    answers = [*_unit_answers(data, ratio), *others, Answer("people learned that little", AS_READ)]
    return Question("Are responses in the perturbation's unit?", evidence, answers)


def _has_only_signs(data: Trials) -> bool:
    return bool(data.table["perturbation"].isin([-1, 0, 1]).all())


def _late_ratios(data: Trials) -> pd.Series:
    """Return (response - baseline) / perturbation in the second half of each long run, else NaN.

    A run is of normal trials with a large perturbation of one sign. Clamps and trials without
    feedback among them do not end it, and stand in for a person whose normal trials have no
    response, as where forces are measured only in channels.
    """
    table = data.table
    person = pd.Series(data.person, table.index)
    is_normal = table["feedback"] == "normal"
    felt = table.loc[is_normal, "perturbation"]
    largest = felt.abs().groupby(person).transform("max")
    side = np.sign(felt) * (felt.abs() >= _LARGE_PERTURBATION * largest)
    runs = felt.groupby((side.groupby(person).diff() != 0).cumsum())
    length = runs.transform("size")
    is_late = (side != 0) & (length >= _SHORTEST_RUN) & (runs.cumcount() >= length / 2)

    is_late = is_late.astype(float).reindex(table.index).groupby(person)
    is_among_late = (is_late.ffill() == 1) & (is_late.bfill() == 1)
    goal = felt.reindex(table.index).ffill().where(is_among_late)
    ratios = (table["response"] - _baselines(table, person)) / goal
    has_own = ratios.where(is_normal).groupby(person).transform("count") > 0
    late: pd.Series = ratios.where(is_normal | ~has_own)
    return late


def _baselines(table: pd.DataFrame, person: pd.Series) -> pd.Series:
    """Return each person's median response before any perturbation, or 0 if they made too few."""
    has_begun = (table["perturbation"] != 0).groupby(person).cummax()
    early = table["response"].mask(has_begun).groupby(person)
    return early.transform("median").where(early.transform("count") >= _FEWEST_BASELINE_TRIALS, 0)


def _unit_answers(data: Trials, ratio: float) -> Iterator[Answer]:
    """Yield the usual changes of unit that would make the ratio an ordinary one, and any other."""
    units = {
        "the response is an index, with 1 for full adaptation": 1 / data.largest_felt,
        "the response is a percentage of full adaptation": 100 / data.largest_felt,
    }
    for case, factor in (units | _UNITS).items():
        if _UNDERSHOOT <= ratio / factor < _OVERSHOOT:
            yield Answer(case, {"perturbation_scale": float(f"{factor:.6g}")})
    yield Answer(
        "some other factor takes perturbations to the responses' unit",
        {"perturbation_scale": "FACTOR"},
    )


def _clamp_answers(data: Trials, options: ReadOptions) -> Iterator[Answer]:
    """Yield the ways of saying that the perturbed trials were clamps."""
    table = data.table
    perturbed = table[(table["feedback"] == "normal") & (table["perturbation"] != 0)]
    values = np.unique(perturbed[WRITTEN_PERTURBATION])
    if len(values) <= _MOST_LISTED and "clamp" not in options:
        clamp = {"clamp": "perturbation=" + ",".join(as_text(float(value)) for value in values)}
        yield Answer("the error was clamped at the perturbation", clamp)
        ends = perturbed.groupby("participant", observed=True)["trial"].max()
        after = table.loc[table["trial"] > ends.max()]
        if (
            ends.nunique() == 1
            and (after["feedback"] == "normal").any()
            and "no_feedback" not in options
        ):
            hidden = {"no_feedback": f"trial={ends.max() + 1}:{after['trial'].max()}"}
            yield Answer("it was, and the cursor was hidden from then on", clamp | hidden)
    yield Answer("a protocol says which trials were clamps", {"schedule": "FILE.toml"})
