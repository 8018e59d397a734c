"""Checks that a model's time step suits what it is to simulate."""

from collections.abc import Sequence

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError

MAX_STEPS = 100_000
"""The most time steps in a trial. It bounds the memory that a run needs."""

# Euler's method distorts a movement well before it blows up, so only this share of the longest
# stable step is allowed. It is a judgement, which trades accuracy against the time that runs take.
_SHARE_OF_STABLE_STEP = 0.25
# The step that a message suggests is a little shorter, so that it still passes once it is rounded.
_ROOM_FOR_ROUNDING = 0.95


def steps_in_trial(time_limit: float, time_step: float) -> int:
    """Return how many steps a trial may last, if that is neither none nor too many."""
    steps = round(time_limit / time_step)
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(
            f"time_limit over time_step gives {steps:,} steps a trial, but there must be "
            f"from 1 to {MAX_STEPS:,}. Change one of them."
        )
    return steps


def check_time_step(time_step: float, systems: Sequence[Floats], subject: str) -> None:
    """Refuse a step near the one at which Euler's method makes a decaying mode grow.

    A step of h multiplies the mode of a pole p by 1 + h p. That shrinks the mode only while
    h < -2 Re(p) / |p|^2.

    Args:
        time_step: The step, in seconds.
        systems: The matrix A of each system dx/dt = A x that will be stepped.
        subject: What the message calls them.
    """
    poles = np.linalg.eigvals(np.array(systems))
    decaying = poles[poles.real < 0]
    longest_stable = np.min(-2 * decaying.real / np.abs(decaying) ** 2, initial=np.inf)
    longest = _SHARE_OF_STABLE_STEP * longest_stable
    if time_step > longest:
        raise InputError(
            f"A time_step of {time_step:g} s is too long for {subject}: the simulation would "
            f"distort or blow up its movements. Use {_ROOM_FOR_ROUNDING * longest:.2g} s or less."
        )
