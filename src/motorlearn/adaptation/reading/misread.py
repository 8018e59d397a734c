"""Questions about trials that do not look as they would if they had been read rightly.

None needs a fit. Each threshold is a judgement between a wrong rate with a tight interval, and a
needless question that costs one option. `benchmarks/adaptation_questions.py` counts the needless.
"""

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import AS_WRITTEN, Notes
from motorlearn.adaptation.reading.responses import FEWEST_PADDED
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import scatter
from motorlearn.core.parsing import names
from motorlearn.core.questions import Answer, Question
from motorlearn.core.words import counted, listed, who

AS_READ = {"as_read": True}

_SMALLEST_EXTENT = 3
"""Responses are whole extents if, at a gain of 1, they lie this many times their scatter from 0."""
_SAME_PERTURBATION = 0.1
"""Perturbations within this share of the largest count as the same, as on a ramp that goes on."""
_SHARE_THAT_KEEPS = 0.75
"""More than this share of clamps must keep the perturbation. With random signs, half would."""
_UNCHANGED_GAINS = (1, 100)
"""A gain that changes nothing, as a factor and as a percentage."""
_QUIETER = 5
"""People whose noise and responses are both this many times smaller may be in another unit."""


def is_it_a_gain(data: Trials, options: ReadOptions) -> Question | None:
    """Ask about a perturbation that starts at 1 or 100, and changes without ever reaching 0."""
    is_normal = data.table["feedback"] == "normal"
    gains = data.table.loc[is_normal, "perturbation"]
    keeps_its_sign = (gains > 0).all() or (gains < 0).all()
    if "gain_of" in options or not keeps_its_sign or gains.nunique() < 2:
        return None
    people = data.person[is_normal]
    first = gains.groupby(people).first()
    unchanged = next((one for one in _UNCHANGED_GAINS if (first.abs() == one).mean() >= 0.5), None)
    if unchanged is None:
        return None
    has_changed = (gains.abs() != unchanged).groupby(people).cummax()
    at_rest = data.table.loc[is_normal, AS_WRITTEN][~has_changed].dropna().to_numpy()
    extent = abs(float(np.median(at_rest))) if len(at_rest) else 0
    as_factor = {} if unchanged == 1 else {"perturbation_scale": 1 / unchanged}
    if extent > _SMALLEST_EXTENT * scatter(at_rest):
        distance = float(f"{extent:.3g}")
        case = f"it is a gain, and the target is {distance:g} away"
        gain = Answer(case, {"gain_of": distance, **as_factor})
    else:
        case = "it is a gain, with the target's distance"
        gain = Answer(case, {"gain_of": "DISTANCE", **as_factor})
    return Question(
        "Is the perturbation a gain?",
        f"It starts at {first.iloc[0]:g}, stays between {gains.min():.3g} and {gains.max():.3g}, "
        "and is never 0.",
        [gain, Answer("it is the response that would cancel it", AS_READ)],
    )


def do_units_differ(data: Trials, options: ReadOptions) -> Question | None:
    """Ask about people whose responses are far smaller than the rest's, noise and all.

    Someone who hardly learns has small responses too, but is as noisy as the others.
    """
    responses = pd.Series(data.response)
    noise = responses.groupby(data.person).diff().abs().groupby(data.person).median()
    noise = noise[noise > 0].sort_values()
    is_above_gap = (noise > _QUIETER * noise.shift()).cummax()
    if not is_above_gap.any():
        return None
    sizes = responses.abs().groupby(data.person).mean()
    quiet, loud = (sorted(noise.index[side]) for side in (~is_above_gap, is_above_gap))
    factor = sizes[loud].median() / sizes[quiet].median()
    if factor < _QUIETER:
        return None
    fewer = [data.participants[person] for person in min(quiet, loud, key=len)]
    return Question(
        "Are everyone's responses in one unit?",
        f"Those of {listed(fewer)} differ {factor:.0f}-fold in size from the others', and their "
        "noise differs too. If the unit differs, convert them in the file.",
        [_leaving_out(fewer, options), Answer("they are all in one unit", AS_READ)],
    )


def _leaving_out(people: list[str], options: ReadOptions) -> Answer:
    excluded = ",".join([*names(options.get("exclude")), *people])
    return Answer("they are to be left out", {"exclude": excluded})


def was_the_clamp_zero(data: Trials, options: ReadOptions, notes: Notes) -> Question | None:
    """Ask about clamps that hold the perturbation of the normal trials just before them."""
    table = data.table
    is_clamp = table["feedback"] == "clamp"
    if "clamp_error" in options or notes.roles["clamp_value"] or not is_clamp.any():
        return None
    perturbation = table["perturbation"]
    before = perturbation.where(table["feedback"] == "normal").groupby(data.person).ffill()
    could_keep = is_clamp & (perturbation != 0) & (before.abs() > 0)
    keeps = (perturbation - before).abs() <= _SAME_PERTURBATION * perturbation.abs().max()
    if not keeps[could_keep].mean() > _SHARE_THAT_KEEPS:
        return None
    first = table[could_keep & keeps].iloc[0]
    return Question(
        "Was the error zero in the clamps?",
        f"They hold the same perturbation as the normal trials before them, from trial "
        f"{first['trial']} of {first['participant']} on.",
        [
            Answer("it was zero, and the column only kept its value", {"clamp_error": "zero"}),
            Answer("it was clamped at that perturbation", {"clamp_error": "perturbation"}),
        ],
    )


def are_they_mirrored(contrary: list[str], data: Trials, options: ReadOptions) -> Question | None:
    """Ask about the people whose responses go clearly against the sign convention."""
    if not contrary:
        return None
    answers = [Answer("their responses or their schedule were mirrored", {"sign": "each"})]
    if len(contrary) < len(data.participants):
        answers.append(_leaving_out(contrary, options))
    return Question(
        "Was anyone mirrored?",
        f"Responses go clearly against the sign convention in {who(contrary)}.",
        [*answers, Answer("they really moved the wrong way", AS_READ)],
    )


def are_they_padding(padded: pd.DataFrame) -> Question | None:
    """Ask about the trials that look like the part of a matrix that was never filled."""
    if padded.empty:
        return None
    first = padded.iloc[0]
    whose = f"{counted(len(padded), 'response')} of {who(list(padded['participant'].unique()))}"
    place = f"the first is trial {first['trial']} of {first['participant']}"
    answers = [Answer("such runs stand for trials that were not recorded", {"zeros": "padding"})]
    measured = Answer("they were measured", {"zeros": "responses"})
    if padded[AS_WRITTEN].any():
        evidence = f"{whose} only repeat one value, as filled-in trials would; {place}."
        return Question("Are the repeated responses padding?", evidence, [*answers, measured])
    evidence = f"{whose} are exactly 0, in runs of {FEWEST_PADDED} or more; {place}."
    answers.append(Answer("every exact zero does", {"zeros": "missing"}))
    return Question("Are the zeros padding?", evidence, [*answers, measured])
