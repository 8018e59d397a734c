"""Algorithm 1: value iteration on what the regression has seen.

The learner is handed the time step, the states and realised inputs of a trial, and its own costs.
This module and `regression` import nothing that holds the arm's or the field's matrices.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel
from motorlearn.reaching.kernels.regression import (
    COLUMNS,
    MAX_CONDITION,
    PHI,
    SIGNALS,
    STATES,
    TARGETS,
    UNKNOWNS,
    absorb,
    features,
    new_table,
    solve,
)

MAX_GAIN = 1e7
NET, SLOW, FAST = range(3)

_TRIALS, _ROWS, _FITS = range(3)


class Rule(NamedTuple):
    """How to learn. `robustness` is gamma^-2; `ADP` describes the rest."""

    step_scale: float
    step_power: float
    step_offset: float
    fast_step_offset: float
    fast_share: float
    memory: float
    robustness: float
    reset_norm: float
    interval_steps: int
    each_interval: bool


class Learner(NamedTuple):
    """All that a learner carries from trial to trial, and its working space."""

    cost: Floats
    prior: Floats
    values: Floats
    gains: Floats
    counts: Floats
    factor: Floats
    fit: Floats
    table: Floats
    solution: Floats
    advantage: Floats


@kernel
def new_learner(cost: Floats, value: Floats, gain: Floats, intervals: int) -> Learner:
    """Start from P and K, with the diagonals of Q and R, for trials of at most `intervals`."""
    values, gains = np.empty((3, STATES, STATES)), np.empty((3, 2, STATES))
    for process in range(3):
        copy(value, values[process])
        copy(gain, gains[process])
    factor, table, solution = new_table(UNKNOWNS), new_table(intervals), new_table(UNKNOWNS)
    fit, advantage = np.zeros((TARGETS, UNKNOWNS)), np.zeros(UNKNOWNS)
    return Learner(cost, value, values, gains, np.zeros(3), factor, fit, table, solution, advantage)


@inlined
def copy(source: Floats, target: Floats) -> None:
    """Copy an array. Slice assignment would take seconds longer to compile."""
    for i in range(source.size):
        target.flat[i] = source.flat[i]


@inlined
def restart(learner: Learner) -> None:
    """Begin the step count again, and forget the rows."""
    learner.counts[_TRIALS] = 0
    _fade(learner, 0.0)


@kernel
def learn(learner: Learner, rule: Rule, time_step: float, trace: Floats) -> tuple[bool, bool]:
    """Learn from one trial. Return whether its fit passed the gate, and whether K is sound.

    An unsound update leaves the net gain as it was.
    """
    counts, gains = learner.counts, learner.gains
    counts[_TRIALS] += 1
    _fade(learner, rule.memory)
    rows = features(trace, time_step, rule.interval_steps, learner.cost, learner.table)
    absorb(learner.factor, learner.table[:rows])
    counts[_ROWS] += rows
    accepted = counts[_ROWS] >= UNKNOWNS and solve(learner.factor, learner.solution) < MAX_CONDITION
    if accepted:
        counts[_FITS] += 1
        for i in range(UNKNOWNS):
            for j in range(TARGETS):
                learner.fit[j, i] = learner.solution[i, PHI + j]
    if not counts[_FITS]:
        return False, True

    for process in range(SLOW, FAST + 1 if rule.fast_share else FAST):
        offset = rule.fast_step_offset if process == FAST else rule.step_offset
        step = rule.step_scale / (counts[_TRIALS] ** rule.step_power + offset)
        updates = rows if rule.each_interval else 1
        if not _iterate(learner, rule, learner.values[process], gains[process], step, updates):
            return accepted, False
    for i in range(2):
        for j in range(STATES):
            slow, fast = gains[SLOW, i, j], gains[FAST, i, j]
            gains[NET, i, j] = slow + rule.fast_share * (fast - slow)
    return accepted, True


@inlined
def _fade(learner: Learner, weight: float) -> None:
    """Multiply the weight of every row so far."""
    root = np.sqrt(weight)
    for i in range(UNKNOWNS):
        for j in range(COLUMNS):
            learner.factor[i, j] = root * learner.factor[i, j] if weight else 0.0
    if not weight:
        learner.counts[_ROWS] = 0


@kernel
def _iterate(learner: Learner, rule: Rule, p: Floats, k: Floats, step: float, updates: int) -> bool:
    """P += step (F11 - F12 F22^-1 F12' + gamma^-2 F12 F12'), then K from the new P."""
    f = learner.advantage
    sound = _advantage(learner.fit, p, f, k)
    for _ in range(updates):
        square = 0.0
        for i in range(STATES):
            for j in range(i, STATES):
                change = f[_at(i, j)]
                for w in range(2):
                    worst = rule.robustness * f[_at(j, STATES + w)]
                    change += f[_at(i, STATES + w)] * (worst - k[w, j])
                p[i, j] = p[j, i] = p[i, j] + step * change
                square += (1 if i == j else 2) * p[i, j] ** 2
        if square > rule.reset_norm**2:
            copy(learner.prior, p)
        sound = _advantage(learner.fit, p, f, k)
        if not sound:
            break
    return sound


@kernel
def _advantage(m: Floats, p: Floats, f: Floats, k: Floats) -> bool:
    """Set vech(F) = M [vech(P); 1] and K = F22^-1 F12', and return whether K is sound."""
    for n in range(UNKNOWNS):
        f[n] = m[TARGETS - 1, n]
    entry = 0
    for i in range(STATES):
        for j in range(i, STATES):
            weight = p[i, j]
            for n in range(UNKNOWNS):
                f[n] += weight * m[entry, n]
            entry += 1
    xx, xy, yy = f[_at(6, 6)], f[_at(6, 7)], f[_at(7, 7)]
    determinant, sound = xx * yy - xy * xy, True
    for i in range(STATES):
        x, y = f[_at(i, 6)], f[_at(i, 7)]
        k[0, i], k[1, i] = (yy * x - xy * y) / determinant, (xx * y - xy * x) / determinant
        sound = sound and abs(k[0, i]) <= MAX_GAIN and abs(k[1, i]) <= MAX_GAIN
    return sound


@inlined
def _at(i: int, j: int) -> int:
    """Where vech puts entry (i, j) of F, for i <= j."""
    return i * SIGNALS - i * (i + 1) // 2 + j
