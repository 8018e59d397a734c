"""What a run's particles hold, and where it lies in their one flat array.

The array is a list of rows, and a row has one number for each particle. First come the rows that a
particle has once, and then a block of rows for each context. Every name here is the offset of a
row, so `load(particles, group + j * BLOCK + MEAN)` gives the mean of context j for the particles
from number `group` on. Contexts and cues are counted from 0.
"""

from typing import NamedTuple

from motorlearn.adaptation.coin.constants import MAX_CONTEXTS, MAX_CUES, PARTICLES
from motorlearn.core.lanes import WIDTH

ROW = -(-PARTICLES // WIDTH) * WIDTH
"""A row's length: whole groups of lanes. The spare lanes stay in context 0, and count nowhere."""


def _rows(first: int, count: int) -> range:
    return range(first, first + count * ROW, ROW)


# Once for each particle: 1 unless the lane is spare; how many contexts it has created (C); the
# latest (c); its log weight; and the first of the cues' overall frequencies (ω).
IS_LIVE, CREATED, LATEST, LOG_WEIGHT, CUE_FREQUENCY = _rows(0, 5)
FIRST_BLOCK = CUE_FREQUENCY + (MAX_CUES + 1) * ROW

# For each context: its overall frequency (β); the state's mean and variance; this trial's
# retention, drift and weight; and the five sums for the dynamics. In these, z stands for the
# present state minus mu_a times the one before, which keeps float32's digits for what matters.
FREQUENCY, MEAN, VARIANCE, RETENTION, DRIFT, WEIGHT = _rows(FIRST_BLOCK, 6)
SUM_1, SUM_X, SUM_XX, SUM_Z, SUM_XZ = _rows(WEIGHT + ROW, 5)
# Only with shifts: this trial's shift, and its two sums.
SHIFT, SHIFT_SUM_1, SHIFT_SUM_Y = _rows(SUM_XZ + ROW, 3)
# The counts of transitions to each context; of trials in this one; and of each cue in it.
TRANSITIONS = SHIFT_SUM_Y + ROW
VISITS = TRANSITIONS + MAX_CONTEXTS * ROW
CUE_COUNTS = VISITS + ROW

BLOCK = CUE_COUNTS + MAX_CUES * ROW - FIRST_BLOCK
SIZE = FIRST_BLOCK + MAX_CONTEXTS * BLOCK

# What is recorded of each trial. The contexts' predicted probabilities come last.
OUTPUT, STATE, CONTEXTS, PROBABILITY = range(4)
RECORDS = PROBABILITY + MAX_CONTEXTS


class Learner(NamedTuple):
    """The parameters as the equations use them, in units of the largest perturbation.

    Attributes:
        q: The variance of the state noise.
        r: The variance of the feedback: sensory and motor noise together.
        mu_a: The prior mean of a context's retention.
        var_a: Its prior variance.
        var_d: The prior variance of a context's drift.
        var_b: That of its shift, or 0 without shifts.
        alpha: The concentration of transitions.
        kappa: The extra weight on staying in a context.
        alpha_e: The concentration of cues.
        sigma_m: The SD of a response.
        bias: The constant that is added to responses.
    """

    q: float
    r: float
    mu_a: float
    var_a: float
    var_d: float
    var_b: float
    alpha: float
    kappa: float
    alpha_e: float
    sigma_m: float
    bias: float


class Trial(NamedTuple):
    """One trial of one run.

    Attributes:
        key: Names its random numbers.
        has_feedback: Whether the learner feels the perturbation.
        y: What it feels, with noise; 0 without feedback.
        cue: The cue, or -1 if there are none.
        cues_seen: How many different cues there have been, with this one.
        candidates: The most contexts that any particle weighs.
    """

    key: int
    has_feedback: bool
    y: float
    cue: int
    cues_seen: int
    candidates: int
