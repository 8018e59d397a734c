"""The question about responses that are errors, as in studies of prisms or split belts.

An error jumps with the perturbation on the very trial that this changes. An output cannot, since
nothing has been learned yet. The thresholds are judgements, as those in `misread.py` are.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.misread import AS_READ
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans
from motorlearn.core.questions import Answer, Question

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


class Jump(NamedTuple):
    """The slope of the response on the same trial's perturbation: 0 for outputs, ±1 for errors."""

    slope: float
    standard_error: float

    @property
    def is_clear(self) -> bool:
        """Whether it is surely not 0."""
        return abs(self.slope) >= _CLEAR_T * self.standard_error

    @property
    def is_small(self) -> bool:
        """Whether it is too small for an error in the perturbation's own unit."""
        return abs(self.slope) <= 1 / _OTHER_UNIT


def measure_jump(data: Trials, left_out: Booleans) -> Jump | None:
    """Measure the jump without some trials, or return None if the schedule cannot show one.

    The response and the perturbation of the trial before are held constant, since they are all
    that a learner has to go by. So an output's slope is 0, however fast it is learned. Only abrupt
    changes give evidence, and only if they do not alternate.
    """
    perturbation = data.table["perturbation"].to_numpy()
    is_usable = (data.table["feedback"] == "normal").to_numpy() & np.isfinite(data.response)
    is_usable &= ~left_out
    step = np.abs(np.diff(perturbation))
    is_pair = is_usable[1:] & is_usable[:-1] & (np.diff(data.person) == 0)
    rows = 1 + np.flatnonzero(is_pair & ((step == 0) | (step >= _ABRUPT * data.largest_felt)))
    person = data.person[rows]
    pairs = np.bincount(person)
    freedom = len(rows) - np.count_nonzero(pairs) - 3
    if freedom < 1:
        return None
    series = [values[own] for own in (rows, rows - 1) for values in (data.response, perturbation)]
    centred = np.array([one - (np.bincount(person, one) / pairs.clip(1))[person] for one in series])
    present, past = np.vsplit(centred, 2)
    response, surprise = present - np.linalg.lstsq(past.T, present.T)[0].T @ past
    spread = surprise @ surprise
    if spread <= _ROUNDING * (present[1] @ present[1]):
        return None
    slope = (surprise @ response) / spread
    unexplained = np.sum((response - slope * surprise) ** 2) + _ROUNDING * np.vdot(centred, centred)
    return Jump(float(slope), float(np.sqrt(unexplained / freedom / spread)))


def is_it_an_error(data: Trials, jump: Jump | None, options: ReadOptions) -> Question | None:
    """Ask about responses that jump, or that were called errors and do not jump as errors would."""
    if not (jump and jump.is_clear):
        return None
    if abs(jump.slope) * data.largest_felt < _SMALLEST_JUMP * data.scale:
        return None
    is_converted = options.get("response_is_error")
    # The output is the perturbation minus the error, so their jumps add up to 1.
    in_file = jump._replace(slope=1 - jump.slope) if is_converted else jump
    size = abs(in_file.slope)
    evidence = (
        f"On the very trial that the perturbation changes, the response jumps {size:.2g} times as "
        "far."
    )
    answers = []
    if 1 / _OTHER_UNIT < size < _OTHER_UNIT:
        if is_converted:
            return None
        answers.append(Answer("it is the error that people saw", {"response_is_error": True}))
    elif in_file.is_clear:
        scale = float(f"{size * options.get('perturbation_scale', 1):.3g}")
        in_other_unit = {"response_is_error": True, "perturbation_scale": scale}
        answers.append(Answer("it is the error, in another unit", in_other_unit))
    if is_converted:
        evidence += " An error would jump as far. If it is none, leave out `response_is_error`."
    answers.append(Answer("people were told of each change, and aimed accordingly", AS_READ))
    return Question("Is the response the error, and not the output?", evidence, answers)
