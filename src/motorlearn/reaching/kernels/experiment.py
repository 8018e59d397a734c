"""One run of an experiment: the arm reaches, the learner sees the trace, and the gain changes."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.compiled import kernel
from motorlearn.reaching.kernels.arm import NOISES, Arm, Task, adaptation_index, reach
from motorlearn.reaching.kernels.learner import (
    NET,
    PROCESSES,
    Rule,
    copy_into,
    learn,
    new_learner,
    restart,
)
from motorlearn.reaching.kernels.noise import fill_normal
from motorlearn.reaching.kernels.regression import SIGNAL_SIZE

OUTCOME = np.dtype(
    [
        ("steps", np.int64),
        ("ending", np.int64),  # ARRIVED, ABORTED or TIMED_OUT.
        ("signed_deviation", np.float64),
        ("endpoint_x", np.float64),
        ("endpoint_y", np.float64),
        ("adaptation_index", np.float64),  # NaN outside the channel.
        ("accepted", np.bool_),  # The trial's fit passed the rank gate.
        ("diverged", np.bool_),  # Learning diverged on this trial or an earlier one.
    ],
    align=True,
)
"""What is noted of each trial. Lengths are in metres."""
Outcomes: TypeAlias = NDArray[np.void]
"""An array of `OUTCOME` records."""


class Plan(NamedTuple):
    """A protocol as plain arrays, and where the learner starts.

    Attributes:
        block: Each trial's block, counted from 0.
        channel: Whether each trial is in the force channel.
        learning: Whether the learner learns from each trial.
        lateral_limit: The metres to either side at which each trial is aborted.
        forces: Each block's field, as (block, 2, 4).
        channel_force: The channel's walls, as a 2 x 4 field.
        probed_force: The field that an adaptation index of 1 cancels.
        cost: The diagonal of Q, and then that of R.
        first_value: The learner's P at the start.
        first_gain: Its K at the start.
        given_gains: The K before each trial and after the last, for a model that finds those
            without the learner here. Otherwise there are none.
        most_steps: The time limit, in time steps.
        steps_per_sample: The time steps between the samples of a path that is kept.
    """

    block: Integers
    channel: Booleans
    learning: Booleans
    lateral_limit: Floats
    forces: Floats
    channel_force: Floats
    probed_force: Floats
    cost: Floats
    first_value: Floats
    first_gain: Floats
    given_gains: Floats
    most_steps: int
    steps_per_sample: int


@kernel
def run_trials(
    plan: Plan,
    task: Task,
    arm: Arm,
    rule: Rule,
    noise_key: int,
    run: int,
    outcomes: Outcomes,
    gains: Floats,
    paths: Floats,
) -> Floats:
    """Take one new learner through every trial of a plan.

    A learner that diverges stops learning, and goes on with its last bounded gain.

    Args:
        plan: The trials.
        task: What they share.
        arm: The arm that reaches.
        rule: How the learner learns.
        noise_key: With `run`, it decides all the noise.
        run: The run's number.
        outcomes: Set to each trial's outcome.
        gains: Set to the gains after each trial, as (trial, process, 2, 6).
        paths: Set to each trial's states until it ended, as (trial, sample, 6). With no room for
            samples, no path is kept.

    Returns:
        The trace of the last trial, as `reach` gives it.
    """
    most_intervals = plan.most_steps // rule.interval_steps
    learner = new_learner(plan.cost, plan.first_value, plan.first_gain, most_intervals)
    noise = np.zeros((NOISES, plan.most_steps))
    longest_trace = np.zeros((plan.most_steps + 1, SIGNAL_SIZE))
    steps = 0
    bounded = True
    for trial in range(len(plan.block)):
        # Each trial has two draws of its own, so hidden dynamics leave the motor noise as it is.
        fill_normal(noise_key, run, 2 * trial, noise[0], noise[1])
        if arm.uncertainty_gain:
            fill_normal(noise_key, run, 2 * trial + 1, noise[2], noise[3])

        block = plan.block[trial]
        force = plan.channel_force if plan.channel[trial] else plan.forces[block]
        steps, ending, signed_deviation = reach(
            arm, task, force, plan.lateral_limit[trial], learner.gains[NET], noise, longest_trace
        )
        trace = longest_trace[: steps + 1]
        index = np.nan
        if plan.channel[trial]:
            index = adaptation_index(trace, force, plan.probed_force)

        if rule.restart_each_block and trial > 0 and block != plan.block[trial - 1]:
            restart(learner)
        accepted = False
        if len(plan.given_gains):
            accepted = True
            for process in range(PROCESSES):
                copy_into(plan.given_gains[trial + 1], learner.gains[process])
        elif plan.learning[trial] and bounded:
            accepted, bounded = learn(learner, rule, task.time_step, trace)

        outcome = outcomes[trial]
        outcome["steps"] = steps
        outcome["ending"] = ending
        outcome["signed_deviation"] = signed_deviation
        outcome["endpoint_x"] = trace[-1, 0]
        outcome["endpoint_y"] = trace[-1, 1]
        outcome["adaptation_index"] = index
        outcome["accepted"] = accepted
        outcome["diverged"] = not bounded
        for process in range(PROCESSES):
            # After divergence, only the net gain is sure to be finite.
            copy_into(learner.gains[process if bounded else NET], gains[trial, process])
        for sample in range(min(paths.shape[1], steps // plan.steps_per_sample + 1)):
            for state in range(paths.shape[2]):
                paths[trial, sample, state] = trace[sample * plan.steps_per_sample, state]
    return longest_trace[: steps + 1]
