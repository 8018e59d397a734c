"""One run: the arm reaches, the learner sees the trace, and the gain changes."""

from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.compiled import kernel
from motorlearn.reaching.kernels.arm import Arm, Task, adaptation_index, reach
from motorlearn.reaching.kernels.learner import NET, Rule, copy, learn, new_learner, restart
from motorlearn.reaching.kernels.noise import fill_normal

COLUMNS = (
    *("steps", "ending", "deviation", "endpoint_x", "endpoint_y"),
    *("adaptation_index", "accepted", "diverged"),
)


class Plan(NamedTuple):
    """A protocol as plain arrays, with one entry a trial, and where the learner starts."""

    block: Integers
    channel: Booleans
    learning: Booleans
    restarts: Booleans
    lateral_limit: Floats
    forces: Floats
    channel_force: Floats
    probed_force: Floats
    cost: Floats
    first_value: Floats
    first_gain: Floats
    steps: int
    steps_per_sample: int


@kernel
def run_trials(
    plan: Plan,
    task: Task,
    arm: Arm,
    rule: Rule,
    noise_key: int,
    run: int,
    measures: Floats,
    gains: Floats,
    paths: Floats,
) -> Floats:
    """Fill each trial's `COLUMNS`, its gains after the update, and any samples of its path.

    A learner that diverges stops learning, and goes on with its last sound gain. Returns the last
    trial's trace.
    """
    intervals = plan.steps // rule.interval_steps
    learner = new_learner(plan.cost, plan.first_value, plan.first_gain, intervals)
    noise, trace = np.zeros((4, plan.steps)), np.zeros((plan.steps + 1, 8))
    steps, sound = 0, True
    for trial in range(len(plan.block)):
        fill_normal(noise_key, run, 2 * trial, noise[0], noise[1])
        if arm.uncertainty_gain:
            fill_normal(noise_key, run, 2 * trial + 1, noise[2], noise[3])
        force = plan.channel_force if plan.channel[trial] else plan.forces[plan.block[trial]]
        limit = plan.lateral_limit[trial]
        steps, ending, peak = reach(arm, task, force, limit, learner.gains[NET], noise, trace)
        seen = trace[: steps + 1]

        index, accepted = 0.0, False
        if plan.channel[trial]:
            index = adaptation_index(seen, force, plan.probed_force)
        if plan.restarts[trial]:
            restart(learner)
        if plan.learning[trial] and sound:
            accepted, sound = learn(learner, rule, task.time_step, seen)

        row = measures[trial]
        row[0], row[1], row[2], row[3], row[4] = steps, ending, peak, seen[-1, 0], seen[-1, 1]
        row[5], row[6], row[7] = index, accepted, not sound
        for process in range(3):
            copy(learner.gains[process if sound else NET], gains[trial, process])
        for sample in range(min(paths.shape[1], steps // plan.steps_per_sample + 1)):
            for i in range(paths.shape[2]):
                paths[trial, sample, i] = seen[sample * plan.steps_per_sample, i]
    return trace[: steps + 1]
