"""Takes 32 simulated HML learners through all their trials, and measures each trial.

The learner moves a cursor (x, y) to a target by moving its joints with velocity u. It steers by
Chat, its estimate of the map C from joints to cursor, and improves that estimate from dq, the joint
movement that it has just felt. `hml_step.py` has the equations, their symbols and their source.
`hml_layout.py` has what goes in and comes out, and this file does the bookkeeping: when trials
start and end, and what is measured. Each trial begins with u and dq at zero. Chat always carries
over, and so does the cursor, unless the plan resets it.

*Reaching error* is the distance from the target at a set time. *Effort* is the joints' speed at its
peak, split into the part that the learner expects to move the cursor and the rest.

The learners run side by side in the processor's vector lanes (`core/lanes.py`):

- A `Lanes` value has one number for each learner. Even counters, like the trial, are floats. It is
  immutable, so several names can safely start from one value.
- `Rows` are lists of `Lanes`, such as u with one row a direction of joint space.
- A comparison gives a mask. `where(mask, a, b)` chooses lane by lane, and `bits(mask)` is nonzero
  if any lane is set.
- `load` and `store` move lanes at a flat index of an array. `gather` and `scatter` read and write
  table[index, :, lane], for an index that differs from lane to lane.

Trials differ in length, so each lane keeps its own place in the schedule, and one whose trial ends
starts the next at once. The outer loop has four parts:

1. Set up the lanes that are starting a trial.
2. Step all lanes together, in the inner loop, until any one of them has an event: it is due for a
   measurement, or its trial is over. Nearly all the time is spent here.
3. Take the measurements that are due. One that falls between two steps is interpolated.
4. Write the outcome of the trials that are over, and move those lanes on.

A lane that has finished its last trial goes on stepping with the others, but nothing more of it is
measured. Every lane draws noise at every step, so no lane's noise depends on another's events.
"""

import numpy as np

from motorlearn.bomi.kernels import hml_layout as field
from motorlearn.bomi.kernels.hml_frozen import LOOP_FIELDS, loop_products
from motorlearn.bomi.kernels.hml_layout import AXES, Logs, Task
from motorlearn.bomi.kernels.hml_step import (
    RATE_INDEX,
    Body,
    Rates,
    error_noise,
    map_error,
    squared_driving_speed,
    step,
    step_unsteered,
    weight_error,
)
from motorlearn.bomi.kernels.noise import Noise, skip
from motorlearn.bomi.order import choose_next
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, uncounted_kernel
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

_choose_next = inlined(choose_next)


@uncounted_kernel
def play_block(body: Body, task: Task, noise: Noise, logs: Logs) -> None:
    """Take every lane through all its trials, and fill `logs`."""
    like = body.c  # Gives its precision to all lanes.
    zero = full(like, 0)
    never = full(like, np.inf)
    trials = len(task.plan)
    samples = len(task.sample_steps) - 1
    synergies = len(body.s2)
    first_spare = body.c.shape[1]  # The directions from here on never move the cursor.
    directions = max(first_spare, task.joints)
    delay = load(task.delay, 0)
    # Each of these looks at every step, even of a cursor at rest.
    may_skip_rest = not (task.entry_radius or task.freeze_at or logs.trace.size)
    squared_entry = full(like, task.entry_radius**2)
    squared_divergence = full(like, task.divergence_radius**2)

    # The learner. Chat has two rows a synergy, and `old_chat` is its value before the last step.
    u = rows(like, directions)
    dq = rows(like, synergies)
    chat = rows(like, 2 * synergies)
    old_chat = rows(like, 2 * synergies)
    x, y = load(logs.carried, 0), load(logs.carried, WIDTH)
    for j in range(2 * synergies):
        chat[j] = load(logs.carried, (AXES + j) * WIDTH)
    move_x = move_y = zero  # The cursor's last step.
    bow = zero  # What is left of it, at this moment of the trial.
    frozen_at = never

    # Each lane's place: its trial, the steps taken in it, and the measurements that come next.
    trial = steps = sample = zero
    plan = rows(like, field.PLAN_FIELDS)
    sample_step = rows(like, 1)
    error_step = never  # It is `never` again once this trial's reaching error has been read.
    running = starting = trial < trials

    # What has been measured of the current trial.
    outcome = rows(like, field.OUTCOME_FIELDS)
    widest_deviation = squared_deviations = squared_peak_speed = zero
    u_at_peak = rows(like, synergies)
    chat_at_peak = rows(like, 2 * synergies)
    loop = rows(like, LOOP_FIELDS)
    position = rows(like, AXES)  # Room to pass a point as rows.

    # These are plain integers, common to all lanes. A noise state picks a place in a pool, from
    # which each lane reads its own neighbouring number (`noise.py`). The spare directions have a
    # state of their own, so that measuring effort does not change the cursor's noise.
    noise_state = noise.task_state
    spare_noise_state = noise.spare_state
    total_steps = 0

    while bits(running):
        # 1. Set up the lanes that are starting a trial.
        if bits(starting):
            gather(task.plan, trial, starting, plan)
            reset = starting & (plan[field.RESET] > 0)
            x, y = where(reset, plan[field.START_X], x), where(reset, plan[field.START_Y], y)
            _clear(u, directions, starting)
            _clear(dq, synergies, starting)
            deviation = _deviation(plan, x, y)
            widest_deviation = where(starting, abs(deviation), widest_deviation)
            squared_deviations = where(starting, deviation * deviation, squared_deviations)
            squared_peak_speed = where(starting, 0, squared_peak_speed)
            steps = where(starting, 0, steps)
            bow = where(starting, load(task.rates, RATE_INDEX.bow), bow)
            sample = where(starting, 0, sample)
            error_step = where(starting, plan[field.ERROR_STEP], error_step)
            frozen_at = where(starting & (frozen_at < never), 0, frozen_at)
            gather(task.sample_steps, sample, starting, sample_step)

        # 2. Step until some lane reaches its next planned event, or its target.
        next_event = minimum(minimum(plan[field.LAST_STEP], error_step), sample_step[0])
        next_event = where(running, next_event, never)
        if may_skip_rest and not bits(running & (steps >= delay)):
            # While all lanes rest, nothing changes but the clock and the noise's generator.
            rest = _least(where(running, minimum(delay, next_event - 1) - steps, never))
            deviation = _deviation(plan, x, y)
            squared_deviations += rest * deviation * deviation
            steps = steps + rest
            noise_state = skip(noise, noise_state, rest * (first_spare + synergies))
            spare_noise_state = skip(noise, spare_noise_state, rest * (directions - first_spare))
        while True:
            error_x, error_y = plan[field.TARGET_X] - x, plan[field.TARGET_Y] - y
            if task.is_extended:
                error_x += bow * (task.centre[0] - plan[field.TARGET_X])
                error_y += bow * (task.centre[1] - plan[field.TARGET_Y])
            rates = _rates_now(task, steps, frozen_at, error_x, error_y)
            bow = bow * rates.bow_kept
            if task.freeze_at and bits(frozen_at == never):
                # The rates are already set, so this step still learns, as in the authors' code.
                freezing = (weight_error(body, chat) <= task.freeze_at) & (frozen_at == never)
                frozen_at = where(freezing, steps + 1, frozen_at)
            if total_steps < logs.trace.shape[1]:
                _trace(logs.trace, total_steps, AXES, u, logs.trace.shape[2] - AXES)

            # The new Chat is written over the older of the two, and then their names are swapped.
            move_x, move_y, noise_state = step(
                body, rates, error_x, error_y, u, dq, chat, old_chat, noise, noise_state
            )
            chat, old_chat = old_chat, chat
            x, y = x + move_x, y + move_y
            steps = steps + 1

            if total_steps < logs.trace.shape[1]:
                position[0], position[1] = x, y
                _trace(logs.trace, total_steps, 0, position, AXES)
            total_steps += 1
            deviation = _deviation(plan, x, y)
            widest_deviation = maximum(abs(deviation), widest_deviation)
            squared_deviations += deviation * deviation

            if task.joints:  # Effort is measured where the joints move fastest.
                squared_speed = zero
                for j in range(directions):
                    if j >= first_spare:
                        spare_noise_state = step_unsteered(rates, u, j, noise, spare_noise_state)
                    squared_speed += u[j] * u[j]
                at_peak = squared_speed > squared_peak_speed
                squared_peak_speed = where(at_peak, squared_speed, squared_peak_speed)
                # As in the authors' code, the new u goes with the Chat that steered it.
                _copy(u, u_at_peak, synergies, at_peak)
                _copy(old_chat, chat_at_peak, 2 * synergies, at_peak)

            ends_early = steps < zero  # A mask with no lane set.
            if task.entry_radius:
                # A NaN fails both comparisons, so it too ends the trial.
                squared_distance = _squared_distance(plan, x, y)
                under_way = (squared_distance > squared_entry) & (
                    squared_distance < squared_divergence
                )
                ends_early = running & ~under_way
            if bits((steps >= next_event) | ends_early):
                break
        ended = ends_early | (running & (steps >= plan[field.LAST_STEP]))

        # 3. Take the measurements that are due. At a trial's end, so are all that are left.
        due = running & (error_step < never) & ((steps >= error_step) | ended)
        if bits(due):
            then_x, then_y = _cursor_at(error_step, steps, x, y, move_x, move_y)
            error = sqrt(_squared_distance(plan, then_x, then_y))
            outcome[field.REACHING_ERROR] = where(due, error, outcome[field.REACHING_ERROR])
            error_step = where(due, never, error_step)
        while True:  # Several samples can be due at once.
            due = running & (sample < samples) & ((steps >= sample_step[0]) | ended)
            if not bits(due):
                break
            position[0], position[1] = _cursor_at(sample_step[0], steps, x, y, move_x, move_y)
            scatter(logs.path, trial * samples + sample, due, position)
            sample = where(due, sample + 1, sample)
            gather(task.sample_steps, sample, due, sample_step)

        # 4. Write the outcomes. All lanes fill their rows, but only the ended ones are kept.
        if bits(ended):
            outcome[field.WIDEST_DEVIATION] = widest_deviation
            outcome[field.SQUARED_DEVIATIONS] = squared_deviations
            outcome[field.STEPS] = steps
            outcome[field.END_X], outcome[field.END_Y] = x, y
            outcome[field.FROZEN_AT] = frozen_at
            # The authors' code takes the one error before the last step and the other after it.
            outcome[field.MAP_ERROR] = map_error(body, old_chat)
            outcome[field.WEIGHT_ERROR] = weight_error(body, chat)
            if task.joints:
                outcome[field.SQUARED_DRIVING_SPEED] = squared_driving_speed(
                    body, u_at_peak, chat_at_peak
                )
                outcome[field.SQUARED_PEAK_SPEED] = squared_peak_speed
            scatter(logs.outcome, trial, ended, outcome)
            if len(logs.loop):
                loop_products(body, chat, loop)
                scatter(logs.loop, trial, ended, loop)
            if len(task.order.points):
                _plan_worst_targets(task, trial, ended, outcome[field.REACHING_ERROR])
            trial = where(ended, trial + 1, trial)
            running = trial < trials
            finished = ended & ~running
            if bits(finished):
                _carry_out(logs.carried, finished, x, y, chat)
        starting = ended & running


@inlined
def _rates_now(task: Task, steps: Lanes, frozen_at: Lanes, error_x: Lanes, error_y: Lanes) -> Rates:
    """Return this step's factors: the task's own, but with some set to zero.

    A frozen lane has no learning. A lane that is still in its delay has no drive and no noise, and
    since u and dq start at zero, nothing in it then changes.
    """
    given = task.rates
    moving = steps >= load(task.delay, 0)
    u_noise = load(given, RATE_INDEX.u_noise)
    error_variance = load(given, RATE_INDEX.error_variance)
    if task.is_extended:
        u_noise = error_noise(u_noise, error_variance, error_x, error_y)
    return Rates(
        dt=load(given, RATE_INDEX.dt),
        learning=where(frozen_at == np.inf, load(given, RATE_INDEX.learning), 0),
        correction=load(given, RATE_INDEX.correction),
        u_kept=load(given, RATE_INDEX.u_kept),
        dq_kept=load(given, RATE_INDEX.dq_kept),
        k_p=where(moving, load(given, RATE_INDEX.k_p), 0),
        u_noise=where(moving, u_noise, 0),
        dq_noise=where(moving, load(given, RATE_INDEX.dq_noise), 0),
        bow=load(given, RATE_INDEX.bow),
        bow_kept=where(moving, load(given, RATE_INDEX.bow_kept), 1),
        error_variance=error_variance,
    )


@inlined
def _plan_worst_targets(task: Task, trial: Lanes, ended: Lanes, reaching_error: Lanes) -> None:
    """Choose the next target of each lane whose trial has ended, and write it into the plan."""
    for n in range(WIDTH):
        last = int(lane(trial, n))
        if not bits(ended) >> n & 1 or last + 1 == len(task.plan):
            continue
        x, y = task.order.points[_choose_next(task.order, last, n, lane(reaching_error, n))]
        plan = task.plan[last + 1, :, n]
        if not plan[field.RESET]:
            plan[field.START_X] = task.plan[last, field.TARGET_X, n]
            plan[field.START_Y] = task.plan[last, field.TARGET_Y, n]
        along_x, along_y = x - plan[field.START_X], y - plan[field.START_Y]
        length = np.hypot(along_x, along_y)
        plan[field.TARGET_X], plan[field.TARGET_Y] = x, y
        plan[field.ACROSS_X], plan[field.ACROSS_Y] = -along_y / length, along_x / length


@inlined
def _cursor_at(
    wanted_step: Lanes, steps: Lanes, x: Lanes, y: Lanes, move_x: Lanes, move_y: Lanes
) -> tuple[Lanes, Lanes]:
    """Return the cursor at a moment within its last move. For a later moment, it is (x, y)."""
    overshoot = maximum(steps - wanted_step, 0)
    return x - overshoot * move_x, y - overshoot * move_y


@inlined
def _deviation(plan: Rows, x: Lanes, y: Lanes) -> Lanes:
    """Return a point's signed distance from the line through the start and the target."""
    return plan[field.ACROSS_X] * (plan[field.TARGET_X] - x) + plan[field.ACROSS_Y] * (
        plan[field.TARGET_Y] - y
    )


@inlined
def _squared_distance(plan: Rows, x: Lanes, y: Lanes) -> Lanes:
    """Return a point's squared distance from the target."""
    error_x, error_y = plan[field.TARGET_X] - x, plan[field.TARGET_Y] - y
    return error_x * error_x + error_y * error_y


@inlined
def _least(steps: Lanes) -> int:
    """Return the most whole steps that no lane's number falls short of, and at least 0."""
    least = lane(steps, 0)
    for n in range(1, WIDTH):
        least = min(least, lane(steps, n))
    return max(int(least), 0)


@inlined
def _clear(values: Rows, count: int, mask: Lanes) -> None:
    """Set the first `count` rows to zero, in the lanes of the mask."""
    for j in range(count):
        values[j] = where(mask, 0, values[j])


@inlined
def _copy(source: Rows, destination: Rows, count: int, mask: Lanes) -> None:
    """Copy the first `count` rows, in the lanes of the mask."""
    for j in range(count):
        destination[j] = where(mask, source[j], destination[j])


@inlined
def _trace(trace: Floats, total_steps: int, first_field: int, values: Rows, count: int) -> None:
    """Write `count` rows to this step's fields of `Logs.trace`, from `first_field` on."""
    for n in range(len(trace)):
        for j in range(count):
            trace[n, total_steps, first_field + j] = lane(values[j], n)


@inlined
def _carry_out(carried: Floats, mask: Lanes, x: Lanes, y: Lanes, chat: Rows) -> None:
    """Write the cursor and Chat to `Logs.carried`, in the lanes of the mask."""
    store(carried, 0, where(mask, x, load(carried, 0)))
    store(carried, WIDTH, where(mask, y, load(carried, WIDTH)))
    for row in range(AXES, len(carried)):
        store(carried, row * WIDTH, where(mask, chat[row - AXES], load(carried, row * WIDTH)))
