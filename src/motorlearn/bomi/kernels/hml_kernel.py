"""The HML learner's way through a schedule, for one block of lanes.

Each lane keeps its own place in the schedule, so a run whose trial ends early starts the next at
once. All lanes take a step together; whenever one is due for a measurement or has ended a trial,
the fast inner loop stops and the lanes concerned are dealt with under a mask.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.bomi.kernels.hml_step import (
    Body,
    Rates,
    driving_part,
    map_error,
    step,
    wander,
    weight_error,
)
from motorlearn.bomi.kernels.noise import Noise
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel
from motorlearn.core.lanes import (
    WIDTH,
    Lanes,
    Rows,
    bits,
    full,
    gather,
    lane,
    load,
    maximum,
    minimum,
    rows,
    scatter,
    sqrt,
    store,
    where,
)

# The fields of a trial's plan. ACROSS is the unit vector at right angles to the straight path.
START_X, START_Y, TARGET_X, TARGET_Y, ACROSS_X, ACROSS_Y, RESET, LAST_STEP, ERROR_STEP = range(9)
PLAN_FIELDS = 9
# The fields of its outcome.
ERROR, WIDEST, SQUARES, STEPS, END_X, END_Y, MAP_ERROR, WEIGHT_ERROR = range(8)
DRIVING, PEAK, FROZEN_AT = range(8, 11)
OUTCOME_FIELDS = 11


class Task(NamedTuple):
    """What a block is asked to do. The last axis of each array is the lane."""

    plan: Floats
    """(trial, field, lane)."""
    sample_steps: Floats
    """(sample, 1, lane): rising, fractional steps at which to note the cursor, then infinity."""
    rates: Floats
    """(field of Rates, lane)."""
    delay: Floats
    """Steps of rest at the start of each trial."""
    entry_radius: float
    far: float
    """A trial that can end by entry also ends this far from its target, having diverged."""
    freeze_at: float
    """The |W - What| at which learning stops for good; 0 for never."""
    joints: int
    """All directions of joint space, to measure effort; 0 to skip the spare ones."""


class Logs(NamedTuple):
    """Where a block writes."""

    carried: Floats
    """(x, y and Chat's interleaved entries, lane): read at the start and written at the end."""
    outcome: Floats
    """(trial, field, lane)."""
    path: Floats
    """(trial x sample, axis, lane). A trial that ends early stays at its last position."""
    trace: Floats
    """(lane, step, field): for the first lanes, the cursor after each step and u before it."""


@kernel
def play_block(body: Body, task: Task, noise: Noise, logs: Logs) -> None:
    """Take every lane through all its trials."""
    like, h, touching = body.c, len(body.s2), body.c.shape[1]
    directions = max(touching, task.joints)
    trials, samples = len(task.plan), len(task.sample_steps) - 1
    u, dq, u_at_peak = rows(like, directions), rows(like, h), rows(like, h)
    chat, old_chat, chat_at_peak = rows(like, 2 * h), rows(like, 2 * h), rows(like, 2 * h)
    plan, outcome = rows(like, PLAN_FIELDS), rows(like, OUTCOME_FIELDS)
    sample_step, position = rows(like, 1), rows(like, 2)

    x, y = load(logs.carried, 0), load(logs.carried, WIDTH)
    for j in range(2 * h):
        chat[j] = load(logs.carried, (2 + j) * WIDTH)
    zero, never = full(like, 0), full(like, np.inf)
    trial = sample = n = widest = squares = peak = move_x = move_y = zero
    error_step = frozen_at = never
    state, spare_state, clock = noise.task_state, noise.spare_state, 0
    running = starting = trial < trials
    near2, far2 = full(like, task.entry_radius**2), full(like, task.far**2)

    while bits(running):
        if bits(starting):
            gather(task.plan, trial, starting, plan)
            reset = starting & (plan[RESET] > 0)
            x, y = where(reset, plan[START_X], x), where(reset, plan[START_Y], y)
            _clear(u, directions, starting)
            _clear(dq, h, starting)
            off = _off_line(plan, x, y)
            widest, squares = where(starting, abs(off), widest), where(starting, off * off, squares)
            n, sample = where(starting, 0, n), where(starting, 0, sample)
            peak = where(starting, 0, peak)
            error_step = where(starting, plan[ERROR_STEP], error_step)
            frozen_at = where(starting & (frozen_at < never), 0, frozen_at)
            gather(task.sample_steps, sample, starting, sample_step)

        stop = where(running, minimum(minimum(plan[LAST_STEP], error_step), sample_step[0]), never)
        while True:
            rates = _rates(task, n, frozen_at)
            if task.freeze_at and bits(frozen_at == never):
                good = (weight_error(body, chat) <= task.freeze_at) & (frozen_at == never)
                frozen_at = where(good, n + 1, frozen_at)
            if clock < logs.trace.shape[1]:
                _trace(logs.trace, clock, 2, u, logs.trace.shape[2] - 2)
            error_x, error_y = plan[TARGET_X] - x, plan[TARGET_Y] - y
            move_x, move_y, state = step(
                body, rates, error_x, error_y, u, dq, chat, old_chat, noise, state
            )
            chat, old_chat = old_chat, chat
            x, y, n = x + move_x, y + move_y, n + 1
            if clock < logs.trace.shape[1]:
                position[0], position[1] = x, y
                _trace(logs.trace, clock, 0, position, 2)
            clock += 1

            off = _off_line(plan, x, y)
            widest, squares = maximum(abs(off), widest), squares + off * off
            if task.joints:
                length2 = zero
                for j in range(directions):
                    if j >= touching:
                        spare_state = wander(rates, u, j, noise, spare_state)
                    length2 += u[j] * u[j]
                higher = length2 > peak
                peak = where(higher, length2, peak)
                _keep(u_at_peak, u, h, higher)
                _keep(chat_at_peak, old_chat, 2 * h, higher)
            arrived = n < zero
            if task.entry_radius:
                distance2 = _distance2(plan, x, y)
                arrived = running & ~((distance2 > near2) & (distance2 < far2))
            if bits((n >= stop) | arrived):
                break

        ended = arrived | (running & (n >= plan[LAST_STEP]))
        due = running & (error_step < never) & ((n >= error_step) | ended)
        if bits(due):
            back = maximum(n - error_step, zero)
            error = sqrt(_distance2(plan, x - back * move_x, y - back * move_y))
            outcome[ERROR] = where(due, error, outcome[ERROR])
            error_step = where(due, never, error_step)
        while True:
            due = running & (sample < samples) & ((n >= sample_step[0]) | ended)
            if not bits(due):
                break
            back = maximum(n - sample_step[0], zero)
            position[0], position[1] = x - back * move_x, y - back * move_y
            scatter(logs.path, trial * samples + sample, due, position)
            sample = where(due, sample + 1, sample)
            gather(task.sample_steps, sample, due, sample_step)
        if bits(ended):
            outcome[WIDEST], outcome[SQUARES], outcome[STEPS] = widest, squares, n
            outcome[END_X], outcome[END_Y], outcome[FROZEN_AT] = x, y, frozen_at
            outcome[MAP_ERROR] = map_error(body, old_chat)  # Before the last step, as published.
            outcome[WEIGHT_ERROR] = weight_error(body, chat)
            if task.joints:
                outcome[DRIVING], outcome[PEAK] = driving_part(body, u_at_peak, chat_at_peak), peak
            scatter(logs.outcome, trial, ended, outcome)
            trial = where(ended, trial + 1, trial)
            running = trial < trials
            if bits(ended & ~running):
                _carry(logs.carried, ended & ~running, x, y, chat)
        starting = ended & running


@inlined
def _rates(task: Task, n: Lanes, frozen_at: Lanes) -> Rates:
    """Return this step's factors. At rest u and dq are 0, so with no drive or noise all stays."""
    moving, given = n >= load(task.delay, 0), task.rates
    return Rates(
        load(given, 0),
        where(frozen_at == np.inf, load(given, WIDTH), 0),
        load(given, 2 * WIDTH),
        load(given, 3 * WIDTH),
        load(given, 4 * WIDTH),
        where(moving, load(given, 5 * WIDTH), 0),
        where(moving, load(given, 6 * WIDTH), 0),
        where(moving, load(given, 7 * WIDTH), 0),
    )


@inlined
def _off_line(plan: Rows, x: Lanes, y: Lanes) -> Lanes:
    return plan[ACROSS_X] * (plan[TARGET_X] - x) + plan[ACROSS_Y] * (plan[TARGET_Y] - y)


@inlined
def _distance2(plan: Rows, x: Lanes, y: Lanes) -> Lanes:
    error_x, error_y = plan[TARGET_X] - x, plan[TARGET_Y] - y
    return error_x * error_x + error_y * error_y


@inlined
def _clear(values: Rows, count: int, mask: Lanes) -> None:
    for j in range(count):
        values[j] = where(mask, 0, values[j])


@inlined
def _keep(kept: Rows, values: Rows, count: int, mask: Lanes) -> None:
    for j in range(count):
        kept[j] = where(mask, values[j], kept[j])


@inlined
def _trace(trace: Floats, clock: int, first: int, values: Rows, count: int) -> None:
    for run in range(len(trace)):
        for j in range(count):
            trace[run, clock, first + j] = lane(values[j], run)


@inlined
def _carry(carried: Floats, mask: Lanes, x: Lanes, y: Lanes, chat: Rows) -> None:
    for j in range(len(carried)):
        value = x if j == 0 else y if j == 1 else chat[j - 2]
        store(carried, j * WIDTH, where(mask, value, load(carried, j * WIDTH)))
