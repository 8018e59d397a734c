"""Questions about trials that do not look as they would if they had been read rightly.

None needs a fit. Each threshold is a judgement between a wrong rate with a tight interval, and a
needless question that costs one option. `benchmarks/adaptation_questions.py` counts the needless.
"""

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import AS_WRITTEN, Notes
from motorlearn.adaptation.reading.responses import FEWEST_PADDED, is_padding
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import scatter
from motorlearn.core.parsing import names
from motorlearn.core.questions import Answer, Question
from motorlearn.core.words import counted, who

AS_READ = {"as_read": True}

_SMALLEST_EXTENT = 3
"""Responses are whole extents if, at a gain of 1, they lie this many times their scatter from 0."""
_SAME_PERTURBATION = 0.1
"""Perturbations within this share of the largest count as the same, as on a ramp that goes on."""
_SHARE_THAT_KEEPS = 0.75
"""More than this share of clamps must keep the perturbation. With random signs, half would."""
_CLEAR_T = 4
"""A jump must be this many standard errors. Reaches have heavy tails, so 3 would be too lenient."""
_ABRUPT = 0.1
"""A change is abrupt from this share of the largest perturbation. A ramp's are left out."""
_SMALLEST_JUMP = 0.5
"""The jump at the largest perturbation, as a share of a large response. An error's is 1 or more."""
_OTHER_UNIT = 2
"""Errors that jump this many times more or less than the perturbation are in another unit."""
_ROUNDING = 1e-9
"""A sum of squares below this share of its whole is rounding error."""


def is_it_a_gain(data: Trials, options: ReadOptions) -> Question | None:
    """Ask about a perturbation that starts at 1 or -1, and changes without ever reaching 0."""
    normal = data.table[data.table["feedback"] == "normal"]
    gains = normal["perturbation"]
    first = gains.groupby(normal["participant"], observed=True).first()
    keeps_its_sign = (gains > 0).all() or (gains < 0).all()
    starts_at_one = (first.abs() == 1).mean() >= 0.5
    if "gain_of" in options or not (keeps_its_sign and starts_at_one and gains.nunique() > 1):
        return None
    has_changed = (gains.abs() != 1).groupby(normal["participant"], observed=True).cummax()
    at_rest = normal.loc[~has_changed, AS_WRITTEN].dropna().to_numpy()
    extent = abs(float(np.median(at_rest))) if len(at_rest) else 0
    if extent > _SMALLEST_EXTENT * scatter(at_rest):
        distance = float(f"{extent:.3g}")
        gain = Answer(f"it is a gain, and the target is {distance:g} away", {"gain_of": distance})
    else:
        gain = Answer("it is a gain, with the target's distance", {"gain_of": "DISTANCE"})
    return Question(
        "Is the perturbation a gain?",
        f"It starts at {first.iloc[0]:g}, stays between {gains.min():.3g} and {gains.max():.3g}, "
        "and is never 0.",
        [gain, Answer("it is the response that would cancel it", AS_READ)],
    )


def is_it_an_error(data: Trials, options: ReadOptions) -> Question | None:
    """Ask about responses that jump with the perturbation, before anything could be learned."""
    jump, t = _jump(data.table)
    largest = data.table["perturbation"].where(data.table["feedback"] == "normal").abs().max()
    if abs(t) < _CLEAR_T or not abs(jump) * largest >= _SMALLEST_JUMP * data.scale:
        return None
    cued = Answer("people were told of each change, and aimed accordingly", AS_READ)
    is_converted = options.get("response_is_error")
    # The output is the perturbation minus the error, so their jumps add up to 1.
    error_jump = abs(1 - jump if is_converted else jump)
    evidence = (
        f"On the very trial that the perturbation changes, the response jumps {error_jump:.2g} "
        "times as far."
    )
    scale = float(f"{error_jump * options.get('perturbation_scale', 1):.3g}")
    in_other_unit = {"response_is_error": True, "perturbation_scale": scale}
    answers = [Answer("it is the error, in another unit than the perturbation", in_other_unit)]
    if 1 / _OTHER_UNIT < error_jump < _OTHER_UNIT:
        if is_converted:
            return None
        answers = [Answer("it is the error that people saw", {"response_is_error": True})]
    elif is_converted:
        evidence += " An error would jump as far. If it is none, leave out `response_is_error`."
    return Question("Is the response the error, and not the output?", evidence, [*answers, cued])


def _jump(table: pd.DataFrame) -> tuple[float, float]:
    """Return the slope of the response on the same trial's perturbation, and its t statistic.

    The response and the perturbation of the trial before are held constant, since they are all
    that a learner has to go by. An output's slope is then 0, however fast it is learned, and an
    error's is 1 or -1. Only abrupt changes give evidence, and only if they do not alternate.
    """
    now = table[["response", "perturbation"]].where(table["feedback"] == "normal")
    people = table["participant"].cat.codes
    pairs = now.join(now.groupby(people).shift().add_suffix(" before")).dropna()
    step = (pairs["perturbation"] - pairs["perturbation before"]).abs()
    pairs = pairs[(step == 0) | (step >= _ABRUPT * now["perturbation"].abs().max())]
    centred = (pairs - pairs.groupby(people).transform("mean")).to_numpy()
    freedom = len(pairs) - people.nunique() - 3
    if freedom < 1:
        return 0, 0
    present, past = np.hsplit(centred, 2)
    response, surprise = (present - past @ np.linalg.lstsq(past, present)[0]).T
    if surprise @ surprise <= _ROUNDING * np.sum(present[:, 1] ** 2):
        return 0, 0
    slope = (surprise @ response) / (surprise @ surprise)
    unexplained = np.sum((response - slope * surprise) ** 2) + _ROUNDING * np.sum(centred**2)
    return float(slope), float(slope * np.sqrt(surprise @ surprise * freedom / unexplained))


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
        excluded = ",".join([*names(options.get("exclude")), *contrary])
        answers.append(Answer("they are to be left out", {"exclude": excluded}))
    return Question(
        "Was anyone mirrored?",
        f"Responses go clearly against the sign convention in {who(contrary)}.",
        [*answers, Answer("they really moved the wrong way", AS_READ)],
    )


def are_zeros_padding(data: Trials, options: ReadOptions) -> Question | None:
    """Ask about runs of responses that are exactly 0, as in a matrix that was never filled."""
    if "zeros" in options:
        return None
    is_padded = is_padding(data.table[AS_WRITTEN], data.table["participant"], at_the_end=False)
    if not is_padded.any():
        return None
    padded = data.table[is_padded]
    first = padded.iloc[0]
    return Question(
        "Are the zeros padding?",
        f"{counted(len(padded), 'response')} of {who(list(padded['participant'].unique()))} are "
        f"exactly 0, in runs of {FEWEST_PADDED} or more; the first is trial {first['trial']} of "
        f"{first['participant']}.",
        [
            Answer("such runs stand for trials that were not recorded", {"zeros": "padding"}),
            Answer("every exact zero does", {"zeros": "missing"}),
            Answer("they were measured", {"zeros": "responses"}),
        ],
    )
