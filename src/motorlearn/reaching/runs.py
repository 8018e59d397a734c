"""Many runs of a learner in a protocol, as labelled arrays."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.seeds import stream
from motorlearn.reaching.kernels import regression
from motorlearn.reaching.kernels.arm import ABORTED, HIDDEN_DRIFT, STATES, TIMED_OUT, Task
from motorlearn.reaching.kernels.experiment import OUTCOME, Outcomes, Plan, run_trials
from motorlearn.reaching.kernels.learner import FAST, NET, PROCESSES, SLOW, Rule
from motorlearn.reaching.metrics import CONVERGED, gain_error
from motorlearn.reaching.model import Changes, ReachingModel
from motorlearn.reaching.optimal import Controller
from motorlearn.reaching.protocol import ForceField, ReachingProtocol
from motorlearn.reaching.time_step import MAX_STEPS, check_time_step, steps_in_trial
from motorlearn.reaching.variables import MOVEMENTS, Measures, labelled

# A path that is kept has at most this many samples after its first: enough to draw it smoothly.
_MOST_SAMPLES = 200
# A job is as many runs as make about this many trials. It is a judgement: larger jobs spend less
# of their time in Python, and smaller ones are shared more evenly between the threads.
_TRIALS_PER_JOB = 800
_NO_RULE = Rule(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, MAX_STEPS, False, False)
"""What the kernel is handed, and ignores, where the gains are given."""


class _Job(NamedTuple):
    """Some runs of one parameter set, by their places in the arrays."""

    parameter_set: int
    runs: slice


class _KernelOutput(NamedTuple):
    """What `run_trials` gave for some runs. All but the last run's last trace lead with `run`."""

    outcomes: Outcomes
    gains: Floats
    paths: Floats
    last_trace: Floats


class SimulatedModel(ReachingModel):
    """A model that `Simulator` runs."""

    def simulate(
        self,
        protocol: ReachingProtocol,
        sets: pd.DataFrame,
        runs: range,
        seed: int,
        *,
        trajectories: bool,
    ) -> xr.Dataset:
        """Run every parameter set through the protocol. See `Model.simulate`."""
        simulator = Simulator(self, protocol)
        return simulator.for_averaging(simulator.run(sets, runs, seed, trajectories=trajectories))


class _Setup(NamedTuple):
    """A plan for the kernel, and the optimal gain in each block's field, as (block, 2, 6)."""

    plan: Plan
    optimal_gains: Floats


class Simulator:
    """A model in a protocol, ready to run.

    Attributes:
        model: The learner and its arm.
        schedule: The protocol's table of trials.
        task: What all trials share, as the kernel takes it.
        times: The seconds into a trial at which its path is sampled.
        measures_adaptation: Whether there are channel trials, and a field for them to probe.
    """

    def __init__(self, model: ReachingModel, protocol: ReachingProtocol) -> None:
        self.model = model
        self.schedule = protocol.schedule()
        has_channel = bool(self.schedule["channel"].any())
        self.measures_adaptation = has_channel and protocol.probed_force is not None
        self.task = Task(
            model.time_step, protocol.distance, protocol.target_radius, protocol.stop_at_target
        )
        most_steps = steps_in_trial(protocol.time_limit, model.time_step)
        self.times = np.arange(0, most_steps + 1, _steps_per_sample(most_steps)) * model.time_step
        self._protocol = protocol
        self._setups: dict[bytes, _Setup] = {}

    def setup(self, values: Changes = None) -> _Setup:
        """Check a parameter set's arm, and plan its trials. Sets with one arm share the work."""
        model = self.model
        protocol = self._protocol
        key = np.concatenate(model.problem("null", values)[:4], axis=None).tobytes()
        if key not in self._setups:
            start = _first_controller(model, protocol, values)
            optimal_gains = _optimal_gains(model, protocol, values)
            if self.schedule["channel"].any():  # Its walls are far stiffer than any usual field.
                in_channel = model.problem(protocol.channel_force, values)
                loops = [in_channel.closed_loop(gain) for gain in (start.gain, *optimal_gains)]
                check_time_step(model.time_step, loops, "the arm in the force channel")
            plan = _plan(model, protocol, self.schedule, start, values)
            self._setups[key] = _Setup(plan, optimal_gains)
        return self._setups[key]

    def run(self, sets: pd.DataFrame, runs: range, seed: int, *, trajectories: bool) -> xr.Dataset:
        """Run each parameter set once for each run number, in parallel.

        The arguments are those of `Model.simulate`, and `variables.VARIABLES` lists the arrays.
        """
        values = [dict(zip(sets.columns, row, strict=True)) for row in sets.to_numpy()]
        runs_per_job = max(1, _TRIALS_PER_JOB // len(self.schedule))
        jobs = [
            _Job(parameter_set, slice(first, first + runs_per_job))
            for parameter_set in range(len(sets))
            for first in range(0, len(runs), runs_per_job)
        ]

        def work(job: _Job) -> Measures:
            own = values[job.parameter_set]
            output = self._run_kernel(own, runs[job.runs], seed, trajectories)
            return self._measures(output, self.setup(own))

        # Each job's part goes straight into its place, so that no array is ever held twice.
        measures: dict[str, Floats | Booleans] = {}
        with progress("Reaching", len(jobs)) as advance:
            for job, parts in zip(jobs, parallel_map(work, jobs), strict=True):
                for name, part in parts.items():
                    if name not in measures:
                        shape = (len(sets), len(runs), *part.shape[1:])
                        measures[name] = np.empty_like(part, shape=shape, order="C")
                    measures[name][job.parameter_set, job.runs] = part
                advance(1)
        return labelled(measures, runs, self.times)

    def for_averaging(self, runs: xr.Dataset) -> xr.Dataset:
        """Return what `run` gave, without the values that would mislead in an average.

        Those are the movements of channel trials, and how trials ended after learning diverged.
        """
        outside_channel = xr.DataArray(~self.schedule["channel"].to_numpy(), dims="trial")
        before_divergence = ~runs["after_divergence"]
        movements = {name: runs[name].where(outside_channel) for name in MOVEMENTS}
        endings = {
            name: runs[name].where(before_divergence, False) for name in ("timed_out", "aborted")
        }
        return runs.assign(movements | endings).drop_vars("after_divergence")

    def regressors(self, values: Mapping[str, float], run: int, seed: int) -> Floats:
        """Return the matrix Psi, as (interval, 36), that a run's last trial gives the learner."""
        trace = self._run_kernel(values, range(run, run + 1), seed, trajectories=False).last_trace
        rule = self.model.learner(self._protocol, values)
        assert isinstance(rule, Rule)
        table = regression.new_table(len(trace))
        cost = self.setup(values).plan.cost
        rows = regression.fill_rows(trace, self.task.time_step, rule.interval_steps, cost, table)
        return table[:rows, regression.PSI : regression.PHI]

    def _run_kernel(
        self, values: Mapping[str, float], runs: range, seed: int, trajectories: bool
    ) -> _KernelOutput:
        arm = self.model.arm(values)
        plan = self.setup(values).plan
        rule = self.model.learner(self._protocol, values)
        if not isinstance(rule, Rule):
            plan = plan._replace(given_gains=rule)
            rule = _NO_RULE
        if arm.uncertainty_gain:
            hidden_dynamics = HIDDEN_DRIFT / arm.uncertainty_time
            check_time_step(self.task.time_step, [hidden_dynamics], "this uncertainty_time")

        shape = (len(runs), len(self.schedule))
        samples = len(self.times) if trajectories else 0
        outcomes = np.empty(shape, OUTCOME)
        gains = np.empty((*shape, PROCESSES, 2, len(STATES)))
        paths = np.full((*shape, samples, len(STATES)), np.nan, np.float32)
        key = noise_key(seed)
        for row, run in enumerate(runs):
            trace = run_trials(
                plan, self.task, arm, rule, key, run, outcomes[row], gains[row], paths[row]
            )
        return _KernelOutput(outcomes, gains, paths, last_trace=trace)

    def _measures(self, output: _KernelOutput, setup: _Setup) -> Measures:
        outcomes = output.outcomes
        net_gains = output.gains[:, :, NET]
        errors = gain_error(net_gains, setup.optimal_gains[setup.plan.block])
        after_divergence = outcomes["diverged"]
        diverged = after_divergence[:, -1]
        measures = {
            "gain_error": errors,
            "deviation": np.abs(outcomes["signed_deviation"]),
            "signed_deviation": outcomes["signed_deviation"],
            "duration": outcomes["steps"] * self.task.time_step,
            "endpoint_x": outcomes["endpoint_x"],
            "endpoint_y": outcomes["endpoint_y"],
            "timed_out": outcomes["ending"] == TIMED_OUT,
            "aborted": outcomes["ending"] == ABORTED,
            "rejected": setup.plan.learning & ~outcomes["accepted"] & ~after_divergence,
            "after_divergence": after_divergence,
            "diverged": diverged,
            "not_converged": (errors[:, -1] >= CONVERGED) | diverged,
            "final_gain": net_gains[:, -1],
        }
        if self.measures_adaptation:
            measures["adaptation_index"] = outcomes["adaptation_index"]
        if output.paths.size:
            measures["path"] = output.paths
            measures["gain"] = net_gains
            measures["slow_gain"] = output.gains[:, :, SLOW]
            measures["fast_gain"] = output.gains[:, :, FAST]
        return measures


def noise_key(seed: int) -> int:
    """Return the key from which `fill_normal` makes all of a seed's noise."""
    return int(stream(seed, "reaching noise").integers(2**63))


def _first_controller(
    model: ReachingModel, protocol: ReachingProtocol, values: Changes
) -> Controller:
    if protocol.adapted_to:
        return model.problem(protocol.field_scale * protocol.adapted_to.force, values).solve()
    return model.baseline(values)


def _optimal_gains(model: ReachingModel, protocol: ReachingProtocol, values: Changes) -> Floats:
    """Return each block's optimal gain, if the time step is short enough to reach with it."""
    # Thousands of blocks may share a few fields, so each field is solved once.
    fields, field_of_block = np.unique(protocol.forces, axis=0, return_inverse=True)
    problems = [model.problem(field, values) for field in fields]
    gains = np.array([problem.solve().gain for problem in problems])
    loops = [problem.closed_loop(gain) for problem, gain in zip(problems, gains, strict=True)]
    check_time_step(model.time_step, loops, "the arm")
    return gains[field_of_block]


def _plan(
    model: ReachingModel,
    protocol: ReachingProtocol,
    schedule: pd.DataFrame,
    start: Controller,
    values: Changes,
) -> Plan:
    most_steps = steps_in_trial(protocol.time_limit, model.time_step)
    no_force = ForceField().force
    probed_force = protocol.probed_force
    problem = model.problem(no_force, values)  # The costs are the same in every field.
    # Writable, C-ordered copies: any other kind of array would compile the kernel again.
    return Plan(
        block=schedule["block"].to_numpy() - 1,
        channel=schedule["channel"].to_numpy().copy(),
        learning=schedule["learning"].to_numpy().copy(),
        lateral_limit=schedule["lateral_limit"].to_numpy().copy(),
        forces=protocol.forces,
        channel_force=protocol.channel_force,
        probed_force=no_force if probed_force is None else probed_force,
        cost=np.concatenate([problem.q.diagonal(), problem.r.diagonal()]),
        first_value=start.value.copy(order="C"),
        first_gain=start.gain.copy(order="C"),
        given_gains=np.empty((0, *start.gain.shape)),
        most_steps=most_steps,
        steps_per_sample=_steps_per_sample(most_steps),
    )


def _steps_per_sample(most_steps: int) -> int:
    return math.ceil(most_steps / _MOST_SAMPLES)
