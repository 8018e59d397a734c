"""What the HML kernel is given and what it fills in, for 32 learners at once."""

from typing import NamedTuple

from motorlearn.bomi.order import WorstFirst
from motorlearn.core.arrays import Floats

# The fields of a trial's plan. Steps are counted from the trial's start.
START_X, START_Y = 0, 1
TARGET_X, TARGET_Y = 2, 3
ACROSS_X, ACROSS_Y = 4, 5  # The unit vector at right angles to the line from start to target.
RESET = 6  # 1 if the cursor is put on the start; 0 if it stays where the last trial left it.
LAST_STEP = 7  # The trial ends after this step at the latest. `Task` has the earlier endings.
ERROR_STEP = 8  # The step, which may be fractional, at which reaching error is read.
PLAN_FIELDS = 9

# The fields of a trial's outcome. A deviation is a distance from the line from the planned start to
# the target, even if the cursor began elsewhere. All fields are set on every trial, but for the two
# speeds: those are 0 without `Task.joints`, and the driving one has no meaning if the peak is 0.
REACHING_ERROR = 0  # At `ERROR_STEP`, which must be finite, or at the trial's end if sooner.
WIDEST_DEVIATION = 1
SQUARED_DEVIATIONS = 2  # Their sum, over the start and every step.
STEPS = 3  # Those of the delay count too.
END_X, END_Y = 4, 5
MAP_ERROR = 6  # |C - Chat| before the last step, including the part of C outside the synergies.
WEIGHT_ERROR = 7  # |W - What| after the last step. It has no such part, and so can reach 0.
SQUARED_DRIVING_SPEED = 8  # Of the peak below, the part that is expected to move the cursor.
SQUARED_PEAK_SPEED = 9  # The largest |u|^2.
FROZEN_AT = 10  # The step at which learning stopped: 0 if in an earlier trial, infinity if not yet.
OUTCOME_FIELDS = 11

AXES = 2
"""The cursor's x and y, which come first in `Logs.carried` and `Logs.trace`."""


class Task(NamedTuple):
    """What the learners are asked to do.

    Attributes:
        plan: Each trial's plan, as (trial, field, lane).
        sample_steps: The steps of every trial at which to note the cursor, as (sample, 1, lane).
            They rise, may be fractional, and end with one more that is infinite and so never due.
        rates: The parameters, as (field of `Rates`, lane).
        delay: For each lane, the steps of rest at the start of every trial.
        entry_radius: A trial ends once the cursor is this near its target. 0 turns that off.
        divergence_radius: With an entry radius, a trial also ends this far from its target, or
            once the cursor is NaN.
        freeze_at: The weight error at which learning stops for good. 0 turns that off.
        joints: The number of joints, to measure effort. With 0, effort is not measured, and the
            directions of joint space that never move the cursor are not simulated.
        is_extended: Whether any lane has a bow or noise that grows with the error.
        centre: The point towards which reaches bow.
        order: If it has any points, each trial's target is chosen as the last trial ends, and
            written into `plan`.
    """

    plan: Floats
    sample_steps: Floats
    rates: Floats
    delay: Floats
    entry_radius: float
    divergence_radius: float
    freeze_at: float
    joints: int
    is_extended: bool
    centre: tuple[float, float]
    order: WorstFirst


class Logs(NamedTuple):
    """The arrays that the kernel fills.

    Attributes:
        carried: The cursor and then the rows of Chat, as (row, lane). It is read before the first
            trial and written after the last, so that another call can go on from there. Nothing
            else is carried. That call needs noise with other states, or it repeats these draws;
            and a lane that had frozen learns again, until it meets `freeze_at` anew.
        outcome: Each trial's outcome, as (trial, field, lane).
        path: The cursor at the sample steps, as (trial x sample, axis, lane). After a trial's end
            it is the last position.
        loop: Unless it is empty, what `hml_frozen.py` needs of Chat after each trial, as
            (trial, field, lane).
        trace: Every step of the first few lanes, as (lane, step, field), with trials end to end.
            The fields are the cursor after the step, and then any rows of u before it. Its shape
            says how much is wanted, and is usually empty. A lane's trace is valid only up to the
            sum of its `STEPS`.
    """

    carried: Floats
    outcome: Floats
    path: Floats
    loop: Floats
    trace: Floats
