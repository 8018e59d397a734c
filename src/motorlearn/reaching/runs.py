"""Many runs of a learner in a protocol, as labelled arrays."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar
from typing import Protocol as Interface

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.seeds import stream
from motorlearn.reaching.kernels import regression
from motorlearn.reaching.kernels.arm import ABORTED, HIDDEN_DRIFT, STATES, TIMED_OUT, Arm, Task
from motorlearn.reaching.kernels.experiment import COLUMNS, Plan, run_trials
from motorlearn.reaching.kernels.learner import FAST, NET, SLOW, Rule
from motorlearn.reaching.metrics import CONVERGED, gain_error
from motorlearn.reaching.optimal import Controller, Problem
from motorlearn.reaching.protocol import ReachingProtocol

MAX_STEPS = 100_000
SAMPLES = 200

_TRIALS_PER_JOB = 800
_SHARE_OF_STABLE_STEP = 0.25
_TRIAL, _GAIN = ("trial",), ("axis", "state")
_MOVEMENT = ("deviation", "signed_deviation", "duration", "endpoint_x", "endpoint_y")
_VARIABLES = {
    "gain_error": (_TRIAL, "Gain error after the trial", "share of the optimal gain"),
    "deviation": (_TRIAL, "Peak lateral deviation", "m"),
    "signed_deviation": (_TRIAL, "Peak lateral deviation, rightward", "m"),
    "duration": (_TRIAL, "Time until the trial ended", "s"),
    "endpoint_x": (_TRIAL, "Lateral position at the end", "m"),
    "endpoint_y": (_TRIAL, "Forward position at the end", "m"),
    "adaptation_index": (_TRIAL, "Adaptation index", "share of the field cancelled"),
    "timed_out": (_TRIAL, "Ran out of time", ""),
    "aborted": (_TRIAL, "Left the workspace", ""),
    "rejected": (_TRIAL, "The regression failed the rank gate", ""),
    "after_divergence": (_TRIAL, "Came after learning diverged", ""),
    "diverged": ((), "Learning diverged", ""),
    "not_converged": ((), f"Ended {CONVERGED:.0%} or more from the optimal gain", ""),
    "final_gain": (_GAIN, "Gain after the last trial", "SI"),
    "gain": ((*_TRIAL, *_GAIN), "Gain after the trial", "SI"),
    "slow_gain": ((*_TRIAL, *_GAIN), "Slow process's gain after the trial", "SI"),
    "fast_gain": ((*_TRIAL, *_GAIN), "Fast process's gain after the trial", "SI"),
    "path": ((*_TRIAL, "time", "state"), "Position, velocity and actuator force", "m, m/s, N"),
}


class Reacher(Interface):
    """What a simulation needs of a model."""

    citation: ClassVar[str]

    @property
    def time_step(self) -> float: ...
    @property
    def restart_each_block(self) -> bool: ...
    def baseline(self) -> Controller: ...
    def problem(self, field: Floats) -> Problem: ...
    def arm(self, values: Mapping[str, float] | None) -> Arm: ...
    def rule(self, values: Mapping[str, float] | None) -> Rule: ...


class Simulator:
    """A model in a protocol, with the optimal gain of each block."""

    def __init__(self, model: Reacher, protocol: ReachingProtocol) -> None:
        start = model.baseline()
        if protocol.adapted_to:
            start = model.problem(protocol.field_scale * protocol.adapted_to.force).solve()
        self.model, self.schedule, forces = model, protocol.schedule(), protocol.forces
        distinct, which = np.unique(forces, axis=0, return_inverse=True)
        problems = [model.problem(force) for force in distinct]
        optima = np.array([problem.solve().gain for problem in problems])
        self.optima = optima[which]

        loops = [p.a - p.b @ gain for p, gain in zip(problems, optima, strict=True)]
        _check_time_step(model.time_step, loops, "the arm")
        channel = self.schedule["channel"].to_numpy()
        if channel.any():
            walled = model.problem(protocol.channel_force)
            loops = [walled.a - walled.b @ gain for gain in (start.gain, *optima)]
            _check_time_step(model.time_step, loops, "the arm in the force channel")
        steps = round(protocol.time_limit / model.time_step)
        if not 1 <= steps <= MAX_STEPS:
            raise InputError(
                f"time_limit over time_step gives {steps:,} steps a trial, but there must be "
                f"from 1 to {MAX_STEPS:,}. Change one of them."
            )

        block, probed = self.schedule["block"].to_numpy() - 1, protocol.probed_force
        self.measures_adaptation = probed is not None and channel.any()
        self.task = Task(
            model.time_step, protocol.distance, protocol.target_radius, protocol.stop_at_target
        )
        arrays: tuple[Any, ...] = (
            *(block, channel, self.schedule["learning"]),
            (np.diff(block, prepend=0) > 0) & model.restart_each_block,
            *(self.schedule["lateral_limit"], forces, protocol.channel_force),
            np.zeros((2, 4)) if probed is None else probed,
            np.concatenate([problems[0].q.diagonal(), problems[0].r.diagonal()]),
            *start,
        )
        # Writable, C-ordered copies: any other kind of array would compile the kernel again.
        copies: list[Any] = [np.array(array, order="C") for array in arrays]
        self.plan = Plan._make([*copies, steps, math.ceil(steps / SAMPLES)])
        self.times = np.arange(0, steps + 1, self.plan.steps_per_sample) * model.time_step

    def run(self, sets: pd.DataFrame, runs: range, seed: int, trajectories: bool) -> xr.Dataset:
        """Run each parameter set once for each run number. See `Model.simulate`."""
        values: list[Any] = sets.to_dict("records")
        size = max(1, _TRIALS_PER_JOB // len(self.schedule))
        jobs = [(s, first) for s in range(len(sets)) for first in range(0, len(runs), size)]

        def work(job: tuple[int, int]) -> dict[str, Any]:
            some = runs[job[1] : job[1] + size]
            return self._measure(*self._trials(values[job[0]], some, seed, trajectories)[:3])

        whole: dict[str, Any] = {}
        with progress("Reaching", len(jobs)) as advance:
            for (s, first), part in zip(jobs, parallel_map(work, jobs), strict=True):
                for name, array in part.items():
                    if name not in whole:
                        shape = (len(sets), len(runs), *array.shape[1:])
                        whole[name] = np.empty(shape, array.dtype)
                    whole[name][s, first : first + size] = array
                advance(1)
        return self._labelled(whole, len(sets), runs)

    def for_averaging(self, runs: xr.Dataset) -> xr.Dataset:
        """Leave out movements that describe the channel's walls, and endings after divergence."""
        free, sound = xr.DataArray(~self.plan.channel, dims="trial"), ~runs["after_divergence"]
        movements = {name: runs[name].where(free) for name in _MOVEMENT}
        endings = {name: runs[name].where(sound, False) for name in ("timed_out", "aborted")}
        return runs.assign(movements | endings).drop_vars("after_divergence")

    def regressors(self, values: Mapping[str, float], run: int, seed: int) -> Floats:
        """Return the matrix Psi that the last trial of a run gives the learner."""
        trace = self._trials(values, range(run, run + 1), seed, False)[3]
        table, interval = regression.new_table(len(trace)), self.model.rule(values).interval_steps
        rows = regression.features(trace, self.task.time_step, interval, self.plan.cost, table)
        return table[:rows, regression.PSI : regression.PHI]

    def _trials(
        self, values: Mapping[str, float], runs: range, seed: int, trajectories: bool
    ) -> tuple[Floats, Floats, Floats, Floats]:
        arm, rule = self.model.arm(values), self.model.rule(values)
        if arm.uncertainty_gain:
            hidden = [HIDDEN_DRIFT / arm.uncertainty_time]
            _check_time_step(self.task.time_step, hidden, "this uncertainty_time")
        shape = (len(runs), len(self.schedule))
        measures, gains = np.empty((*shape, len(COLUMNS))), np.empty((*shape, 3, 2, len(STATES)))
        paths = np.full((*shape, len(self.times) * trajectories, len(STATES)), np.nan, np.float32)
        key = noise_key(seed)
        for row, run in enumerate(runs):
            outputs = measures[row], gains[row], paths[row]
            trace = run_trials(self.plan, self.task, arm, rule, key, run, *outputs)
        return measures, gains, paths, trace

    def _measure(self, measures: Floats, gains: Floats, paths: Floats) -> dict[str, Any]:
        raw = dict(zip(COLUMNS, np.moveaxis(measures, -1, 0), strict=True))
        errors = gain_error(gains[:, :, NET], self.optima[self.plan.block])
        diverged = raw["diverged"] > 0
        found = {
            "gain_error": errors,
            "deviation": np.abs(raw["deviation"]),
            "signed_deviation": raw["deviation"],
            "duration": raw["steps"] * self.task.time_step,
            "endpoint_x": raw["endpoint_x"],
            "endpoint_y": raw["endpoint_y"],
            "timed_out": raw["ending"] == TIMED_OUT,
            "aborted": raw["ending"] == ABORTED,
            "rejected": (raw["accepted"] == 0) & self.plan.learning & ~diverged,
            "after_divergence": diverged,
            "diverged": diverged[:, -1],
            "not_converged": (errors[:, -1] >= CONVERGED) | diverged[:, -1],
            "final_gain": gains[:, -1, NET],
        }
        if self.measures_adaptation:
            found["adaptation_index"] = np.where(self.plan.channel, raw["adaptation_index"], np.nan)
        if paths.size:
            found |= {"gain": gains[:, :, NET], "path": paths}
            found |= {"slow_gain": gains[:, :, SLOW], "fast_gain": gains[:, :, FAST]}
        return found

    def _labelled(self, arrays: Mapping[str, Any], sets: int, runs: range) -> xr.Dataset:
        variables = {
            name: (
                ("parameter_set", "run", *dims),
                arrays[name],
                {"long_name": text, "units": unit},
            )
            for name, (dims, text, unit) in _VARIABLES.items()
            if name in arrays
        }
        coordinates: dict[str, Any] = {
            "parameter_set": np.arange(sets),
            "run": np.asarray(runs),
            "trial": self.schedule.index.to_numpy(),
            "axis": ["x", "y"],
            "state": list(STATES),
        }
        if "path" in arrays:
            coordinates["time"] = ("time", self.times, {"units": "s"})
        return xr.Dataset(variables, coordinates)


def noise_key(seed: int) -> int:
    """Return the key from which `fill_normal` makes all of a seed's noise."""
    return int(stream(seed, "reaching noise").integers(2**63))


def _check_time_step(time_step: float, systems: list[Floats], what: str) -> None:
    """Refuse a step near the one at which Euler's method makes a decaying mode grow."""
    poles = np.linalg.eigvals(np.array(systems))
    poles = poles[poles.real < 0]
    longest = _SHARE_OF_STABLE_STEP * np.min(-2 * poles.real / np.abs(poles) ** 2, initial=np.inf)
    if time_step > longest:
        raise InputError(
            f"A time_step of {time_step:g} s is too long for {what}: the simulation would "
            f"distort or blow up its movements. Use {0.95 * longest:.2g} s or less."
        )
