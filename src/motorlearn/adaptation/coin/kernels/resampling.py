"""Systematic resampling in place, of a run's particles and of whole runs."""

import math

from motorlearn.adaptation.coin.constants import PARTICLES
from motorlearn.adaptation.coin.kernels.layout import (
    BLOCK,
    CREATED,
    CUE_COUNTS,
    CUE_FREQUENCY,
    FIRST_BLOCK,
    LOG_WEIGHT,
    ROW,
    SHIFT,
    TRANSITIONS,
    VISITS,
    Learner,
    Trial,
)
from motorlearn.adaptation.coin.kernels.noise import FOR_RESAMPLING, UNIFORM, place
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.compiled import inlined
from motorlearn.core.lane_functions import exp
from motorlearn.core.lanes import WIDTH, load, store

PARENT, CHILD = range(2)
"""The columns of a list of copies."""


@inlined
def plan_copies(weights: Floats, first: int, count: int, offset: float, copies: Integers) -> int:
    """List who is copied over whom, and return how many copies there are.

    Only those without offspring are overwritten, so most stay where they are.

    Args:
        weights: Holds the weights, which may have any sum.
        first: Where they start.
        count: How many there are.
        offset: A uniform draw.
        copies: Is given a row for each copy.
    """
    whole = 0.0
    for n in range(count):
        whole += weights[first + n]
    if not 0 < whole < math.inf:  # Nothing checks the indices below.
        return 0
    scale = count / whole
    reached = offset
    placed = parents = children = 0
    for n in range(count):
        reached += weights[first + n] * scale
        offspring = int(reached) - placed
        placed += offspring
        copies[children, CHILD] = n
        children += offspring == 0
        copies[parents, PARENT] = n  # The usual cases take no branch.
        parents += offspring > 1
        for _ in range(offspring - 2):
            copies[parents, PARENT] = n
            parents += 1
    return parents


@inlined
def _copy_rows(particles: Floats, first: int, end: int, copies: Integers, count: int) -> None:
    for n in range(count):
        parent = copies[n, PARENT]
        child = copies[n, CHILD]
        for row in range(first, end, ROW):
            particles[row + child] = particles[row + parent]


@inlined
def resample_particles(
    particles: Floats, noise: Floats, p: Learner, trial: Trial, copies: Integers
) -> None:
    """Resample by `LOG_WEIGHT`, copying only the rows that are in use."""
    largest = particles[LOG_WEIGHT]
    for n in range(PARTICLES):
        largest = max(largest, particles[LOG_WEIGHT + n])
    for at in range(LOG_WEIGHT, LOG_WEIGHT + ROW, WIDTH):
        store(particles, at, exp(load(particles, at) - largest))
    offset = noise[UNIFORM + place(trial.key + FOR_RESAMPLING)]
    count = plan_copies(particles, LOG_WEIGHT, PARTICLES, offset, copies)

    cue_rows = trial.cues_seen * ROW
    end_of_own = CUE_FREQUENCY + cue_rows if cue_rows else LOG_WEIGHT
    stretches = (
        (FIRST_BLOCK, TRANSITIONS if p.var_b > 0 else SHIFT),
        (TRANSITIONS, TRANSITIONS + trial.candidates * ROW),
        (VISITS, CUE_COUNTS + cue_rows if cue_rows else VISITS),
    )
    _copy_rows(particles, CREATED, end_of_own, copies, count)
    for block in range(0, trial.candidates * BLOCK, BLOCK):
        for first, end in stretches:
            _copy_rows(particles, block + first, block + end, copies, count)
