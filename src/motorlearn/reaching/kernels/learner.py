"""Algorithm 1 of Bian, Wolpert and Jiang (2020): value iteration without a model.

Value iteration moves the cost-to-go matrix P along the residual of the Riccati equation, until that
vanishes (equation 2.8). The residual needs the matrices of the arm and the field, but only through
the advantage matrix F, and `regression` estimates F from a trial's movement. With F cut into blocks
for the state (1) and the input (2), trial k leads to

    P += step (F11 - F12 F22^-1 F12' + gamma^-2 F12 F12')        step = a / (k^c + b)
    K = F22^-1 F12'                                              with F from the new P

The term in gamma makes the learner robust (section 4.1). A multirate learner (section 5.2) keeps a
slow and a fast P, which share the regression and differ in b, and reaches with a mix of the gains.

The learner is handed the time step, the states and realised inputs of a trial, and its own costs.
This module and `regression` import nothing that holds the arm's or the field's matrices.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.compiled import inlined, kernel
from motorlearn.reaching.kernels.regression import (
    COLUMNS,
    MAX_CONDITION,
    PHI,
    REGRESSORS,
    RESPONSES,
    SIGNAL_SIZE,
    STATE_SIZE,
    absorb,
    fill_rows,
    new_table,
    solve,
)

MAX_GAIN = 1e7
"""A gain has diverged once an entry is larger than this.

It is a judgement: far above the optimal gains, which are in the hundreds, and far below overflow.
"""

# The processes, by their place in `values` and `gains`. The arm reaches with the net gain, and a
# single-rate learner has only the slow process.
PROCESSES = 3
NET, SLOW, FAST = range(PROCESSES)

# What `counts` holds: k, the rows that the factor stands for, and the fits that passed the gate.
_COUNTS = 3
_TRIALS, _ROWS, _FITS = range(_COUNTS)
# Where the two axes of the input stand in z = (x, w).
_WX, _WY = STATE_SIZE, STATE_SIZE + 1


class Rule(NamedTuple):
    """How to learn.

    Attributes:
        step_scale: a of the step size.
        step_power: c of the step size.
        step_offset: b of the slow process's step size.
        fast_step_offset: b of the fast process's.
        fast_share: The fast process's share of the net gain. With 0 there is no fast process.
        memory: The weight that earlier rows keep at each trial.
        robustness: gamma^-2, or 0 for the ordinary learner.
        reset_norm: The Frobenius norm beyond which P returns to its first value.
        interval_steps: How many time steps make a row of the regression.
        each_interval: Whether to take a step for each of a trial's intervals, or one in all.
        restart_each_block: Whether the learner is told when a block starts.
    """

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
    restart_each_block: bool


class Learner(NamedTuple):
    """All that a learner carries from trial to trial, and its working space.

    Attributes:
        cost: The diagonal of Q, and then that of R.
        first_value: The P that it started from.
        values: Each process's P, as (process, 6, 6). The net one is not used.
        gains: Each process's K, as (process, 2, 6).
        counts: Three counters, in an array because a tuple's own fields cannot change.
        factor: The regression's triangular factor.
        fit: The transpose of the last M that passed the rank gate.
        rows: Working space for a trial's rows of the regression.
        solution: Working space for `solve`.
        advantage: Working space for vech(F).
    """

    cost: Floats
    first_value: Floats
    values: Floats
    gains: Floats
    counts: Integers
    factor: Floats
    fit: Floats
    rows: Floats
    solution: Floats
    advantage: Floats


@kernel
def new_learner(cost: Floats, value: Floats, gain: Floats, most_intervals: int) -> Learner:
    """Return a learner that has seen nothing.

    Args:
        cost: The diagonal of Q, and then that of R.
        value: The P that every process starts from.
        gain: The K that every process starts from.
        most_intervals: How many intervals the longest trial can have.
    """
    values = np.empty((PROCESSES, STATE_SIZE, STATE_SIZE))
    gains = np.empty((PROCESSES, 2, STATE_SIZE))
    for process in range(PROCESSES):
        copy_into(value, values[process])
        copy_into(gain, gains[process])
    return Learner(
        cost=cost,
        first_value=value,
        values=values,
        gains=gains,
        counts=np.zeros(_COUNTS, np.int64),
        factor=new_table(REGRESSORS),
        fit=np.zeros((RESPONSES, REGRESSORS)),
        rows=new_table(most_intervals),
        solution=new_table(REGRESSORS),
        advantage=np.zeros(REGRESSORS),
    )


@inlined
def copy_into(source: Floats, target: Floats) -> None:
    """Copy an array into another. Slice assignment would take seconds longer to compile."""
    for i in range(source.size):
        target.flat[i] = source.flat[i]


@inlined
def restart(learner: Learner) -> None:
    """Begin the count of trials again, which lengthens the steps, and forget all rows."""
    learner.counts[_TRIALS] = 0
    _fade(learner, 0.0)


@kernel
def learn(learner: Learner, rule: Rule, time_step: float, trace: Floats) -> tuple[bool, bool]:
    """Learn from one trial.

    Args:
        learner: It is changed in place.
        rule: How it learns.
        time_step: The seconds between the rows of the trace.
        trace: The state and the realised input at each step, as (step, `SIGNAL_SIZE`).

    Returns:
        Whether the trial's fit passed the rank gate, and whether the gain is still bounded. If it
        is not, learning has diverged, and the net gain is left as it was.
    """
    learner.counts[_TRIALS] += 1
    _fade(learner, rule.memory)
    intervals = fill_rows(trace, time_step, rule.interval_steps, learner.cost, learner.rows)
    absorb(learner.factor, learner.rows[:intervals])
    learner.counts[_ROWS] += intervals

    # The rank gate, which the paper lacks: too few rows, or rows too much alike, do not determine
    # M. The last fit that passed then stands in, and until there is one nothing can be learned.
    enough_rows = learner.counts[_ROWS] >= REGRESSORS
    accepted = enough_rows and solve(learner.factor, learner.solution) < MAX_CONDITION
    if accepted:
        learner.counts[_FITS] += 1
        for i in range(REGRESSORS):
            for j in range(RESPONSES):
                learner.fit[j, i] = learner.solution[i, PHI + j]
    if learner.counts[_FITS] == 0:
        return False, True

    gains = learner.gains
    updates = intervals if rule.each_interval else 1
    last_process = FAST if rule.fast_share else SLOW
    for process in range(SLOW, last_process + 1):
        offset = rule.fast_step_offset if process == FAST else rule.step_offset
        step = rule.step_scale / (learner.counts[_TRIALS] ** rule.step_power + offset)
        if not _iterate(learner, rule, learner.values[process], gains[process], step, updates):
            return accepted, False
    for axis in range(2):
        for i in range(STATE_SIZE):
            slow = gains[SLOW, axis, i]
            gains[NET, axis, i] = slow + rule.fast_share * (gains[FAST, axis, i] - slow)
    return accepted, True


@inlined
def _fade(learner: Learner, weight: float) -> None:
    """Multiply the weight of every row so far, by scaling the factor with the weight's root."""
    root = np.sqrt(weight)
    for i in range(REGRESSORS):
        for j in range(COLUMNS):
            # Multiplying by zero would not clear a NaN.
            learner.factor[i, j] = root * learner.factor[i, j] if weight else 0.0
    if not weight:
        learner.counts[_ROWS] = 0


@kernel
def _iterate(learner: Learner, rule: Rule, p: Floats, k: Floats, step: float, updates: int) -> bool:
    """Take steps of value iteration on one process's P and K. Return whether K stayed bounded."""
    f = learner.advantage
    bounded = _improve_gain(learner.fit, p, f, k)
    for _ in range(updates):
        squared_norm = 0.0
        for i in range(STATE_SIZE):
            for j in range(i, STATE_SIZE):
                # The residual is F11 + F12 (gamma^-2 F12' - K), where gamma^-2 F12' is the gain of
                # the worst disturbance.
                residual = f[_vech_index(i, j)]
                for axis in range(2):
                    worst = rule.robustness * f[_vech_index(j, STATE_SIZE + axis)]
                    residual += f[_vech_index(i, STATE_SIZE + axis)] * (worst - k[axis, j])
                p[i, j] = p[j, i] = p[i, j] + step * residual
                squared_norm += (1 if i == j else 2) * p[i, j] ** 2
        if squared_norm > rule.reset_norm**2:
            copy_into(learner.first_value, p)
        bounded = _improve_gain(learner.fit, p, f, k)
        if not bounded:
            break
    return bounded


@kernel
def _improve_gain(fit: Floats, p: Floats, f: Floats, k: Floats) -> bool:
    """Set `f` to vech(F) and `k` to the best gain for P. Return whether that gain is bounded."""
    # vech(F) = M [vech(P); 1]
    for n in range(REGRESSORS):
        f[n] = fit[RESPONSES - 1, n]
    response = 0
    for i in range(STATE_SIZE):
        for j in range(i, STATE_SIZE):
            weight = p[i, j]
            for n in range(REGRESSORS):
                f[n] += weight * fit[response, n]
            response += 1

    # K = F22^-1 F12', by Cramer's rule.
    xx = f[_vech_index(_WX, _WX)]
    xy = f[_vech_index(_WX, _WY)]
    yy = f[_vech_index(_WY, _WY)]
    determinant = xx * yy - xy * xy
    bounded = True
    for i in range(STATE_SIZE):
        x = f[_vech_index(i, _WX)]
        y = f[_vech_index(i, _WY)]
        k[0, i] = (yy * x - xy * y) / determinant
        k[1, i] = (xx * y - xy * x) / determinant
        bounded = bounded and abs(k[0, i]) <= MAX_GAIN and abs(k[1, i]) <= MAX_GAIN  # NaN fails.
    return bounded


@inlined
def _vech_index(i: int, j: int) -> int:
    """Return where vech puts entry (i, j) of F, for i <= j."""
    return i * SIGNAL_SIZE - i * (i + 1) // 2 + j
