"""The human motor learning (HML) model of Kamboj et al. (2024)."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import xarray as xr
from pydantic import Field, model_validator

from motorlearn.bomi.blocks import chosen_targets
from motorlearn.bomi.citation import CITATION
from motorlearn.bomi.criterion import TestReaches, reaches_between
from motorlearn.bomi.interface import MAX_JOINTS, Interface
from motorlearn.bomi.kernels.hml_run import Learner, Outcome, untaken_steps
from motorlearn.bomi.model import (
    Block,
    Columns,
    CursorModel,
    Measures,
    Played,
    Samples,
    by_lane,
    check_trajectory_size,
)
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH
from motorlearn.core.parameters import Parameter

PUBLISHED = {
    "gamma": (0.06638312, 0.00302845, 0.04560625, 0.13975294, 0.00127168, 0.12519652),
    "eta": (3.17414901, 3.14480612, 1.53826924, 1.98565370, 2.49159204, 0.71310447),
    "mu": (2.45812435, 3.30565657, 3.30723253, 3.57353247, 3.53825520, 3.97435408),
    "k_p": (1.30978218, 1.59646841, 3.27134663, 1.89765196, 1.55688299, 2.25149752),
    "sigma_u": (0.87637697, 1.01647669, 1.00814878, 0.95556190, 1.97490096, 0.92981486),
    "sigma_q": (0.13695541, 0.54508928, 0.05076906, 0.01692007, 0.71182446, 0.00643546),
}
"""The paper's Table 1: its six subjects. The first gives the defaults."""

_LEARNING_MEASURES = ("reaching_error", "straightness", "forward_model_error", "weight_error")
_EFFORTS = ("driving_effort", "exploratory_effort")
_REACH_MEASURES = ("speed", "accuracy")
"""The paper has these, and the efforts, only for a game that the model plays by itself."""
_Weight = Annotated[float, Field(ge=-1e6, le=1e6)]


def _published(name: str, low: float, high: float, unit: str, meaning: str) -> Parameter:
    """Declare one of the paper's parameters. It gives no ranges, so ours enclose Table 1 widely."""
    return Parameter(name, PUBLISHED[name][0], (low, high), "log", unit, meaning)


class HML(CursorModel):
    """A learner who steers by a forward model of the interface, and improves it while moving.

    With target g, Chat = What Phi, W = C pinv(Phi) and white noises:

        perception      d(dq)/dt = -a dq + u + sigma_q noise
        forward model   dWhat/dt = gamma (W - What) (Phi dq) (Phi dq)'
        cursor          dx/dt    = C u
        inverse model   du/dt    = -eta ((Chat' Chat + mu I) u - k_p Chat' (g - x)) + sigma_u noise

    Nothing changes in each trial's first `delay` seconds. The paper's model has no delay.
    """

    name: ClassVar[str] = "hml"
    citation: ClassVar[str] = CITATION
    parameters: ClassVar[tuple[Parameter, ...]] = (
        _published("gamma", 1e-4, 3, "1/s", "Learning rate of the forward model"),
        _published("eta", 0.1, 30, "1/s", "Learning rate of the inverse model"),
        _published("mu", 0.1, 30, "", "Weight on joint speed: optimality"),
        _published("k_p", 0.1, 30, "1/s", "Gain from distance to wanted cursor speed"),
        _published("sigma_u", 0.05, 10, "joint units/s^1.5", "Exploration noise"),
        _published("sigma_q", 1e-3, 3, "joint units/s^0.5", "Perceptual noise"),
        Parameter("delay", 0.0, (0, 2), "linear", "s", "Rest before each movement", (0, math.inf)),
    )
    onset: ClassVar[str | None] = "delay"
    combinations: ClassVar[Mapping[str, Mapping[str, float]]] = {
        "eta × mu": {"eta": 1, "mu": 1},
        "eta × k_p": {"eta": 1, "k_p": 1},
        "k_p / mu": {"k_p": 1, "mu": -1},
        "gamma × sigma_q²": {"gamma": 1, "sigma_q": 2},
    }
    examples: ClassVar[Mapping[str, tuple[float, ...]]] = PUBLISHED

    synergies: Annotated[int, Field(ge=1, le=MAX_JOINTS)] | Literal["joints"] | None = None
    """How many synergies to use; "joints" for Phi = I. By default the interface's own number."""
    dt: float = Field(0.01, ge=1e-4, le=0.1)
    """The time step, in seconds."""
    perception_rate: float = Field(10.0, gt=0)
    """The equations' a: how fast the sense of joint movement fades, in 1/s."""
    initial_weights: _Weight | tuple[tuple[_Weight, ...], tuple[_Weight, ...]] = 1e-4
    """The weights What before the first trial: a matrix, or a number that scales [0 | I]."""
    freeze_at: float | None = Field(None, gt=0)
    """Stop learning for good once the weight error falls to this (satisficing)."""
    effort: bool = True
    """Measure effort. That needs every joint, which for 19 joints doubles a simulation's time."""
    precision: Literal["float32", "float64"] = "float32"
    """Double precision takes twice as long, and matters only for exact comparisons."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.dt * self.perception_rate >= 2:
            raise InputError("dt x perception_rate must be below 2, or every run diverges.")
        return self

    def for_measures(self, names: Collection[str]) -> Self:
        """Leave out effort, unless it is among these measures."""
        return self if set(_EFFORTS) & set(names) else self.replace(effort=False)

    def learner(self, interface: Interface, targets: Floats | None = None) -> Learner:
        """Return the kernel's view of this model on an interface, for a game with these targets."""
        phi = interface.basis(self.synergies)
        if isinstance(self.initial_weights, tuple):
            if {len(row) for row in self.initial_weights} != {len(phi)}:
                raise InputError(f"initial_weights needs 2 rows of {len(phi)}, one a synergy.")
            weights = np.array(self.initial_weights)
        else:
            weights = self.initial_weights * np.eye(2, len(phi), len(phi) - 2)
        return Learner(
            interface,
            phi,
            weights,
            dt=self.dt,
            perception_rate=self.perception_rate,
            freeze_at=self.freeze_at,
            centre=interface.centre if targets is None else interface.centre_among(targets),
            precision=np.dtype(self.precision).type,
        )

    def plausible(self, values: Columns) -> Booleans:
        """Say which parameter sets leave room for a stable step.

        A step is unstable unless dt eta (mu + |Chat|^2) < 2. This leaves half of that to Chat.
        """
        return self.dt * values["eta"] * values["mu"] < 1

    def scaling(self, interface: Interface) -> str:
        """Say how long the synergies are, since learning goes as gamma times their square."""
        lengths = np.linalg.norm(interface.basis(self.synergies), axis=1)
        return (
            f"The {len(lengths)} synergies have lengths {lengths.min():.3g} to {lengths.max():.3g} "
            "and were not normalised; gamma is comparable only under the same scaling."
        )

    def error_floor(self, interface: Interface) -> float:
        """Return the share of C that lies outside this model's synergies."""
        return interface.error_floor(self.synergies)

    def player(
        self, interface: Interface, schedule: Schedule, times: Floats
    ) -> Callable[[Block], Played]:
        """Return the function that replays a recording's trials with the compiled kernel."""
        learner = self.learner(interface, schedule.target)
        plan = learner.plan([schedule])
        sample_steps = learner.step_at(times)

        @np.errstate(all="ignore")  # A run that diverges overflows, and is marked.
        def play(block: Block) -> Played:
            outcome = learner.run(
                plan,
                block.values,
                learner.noise(block),
                entry_radius=schedule.entry_radius,
                sample_steps=sample_steps,
            )
            return Played(
                diverged=outcome.diverged,
                reaching_error=outcome.reaching_error,
                forward_model_error=outcome.forward_model_error,
                straightness=outcome.straightness,
                path=outcome.path,
            )

        return play

    def measurer(
        self, protocol: GameProtocol, trajectories: bool, joints: bool
    ) -> Callable[[Block], Measures]:
        """Return the function that plays a protocol with the compiled kernel."""
        learner = self.learner(protocol.interface, protocol.points)
        plan_for = _planner(learner, protocol)
        entry_radius = protocol.schedule().entry_radius
        checkpoint_steps = np.round(np.array(protocol.checkpoints) / self.dt, 9)
        traced_joints = protocol.interface.joints if joints else 0

        plays_itself = protocol.recorded is None
        measures_effort = plays_itself and self.effort
        test = self._test(learner, protocol) if plays_itself else None

        by_trial = list(_LEARNING_MEASURES)
        if measures_effort:
            by_trial += _EFFORTS
        if plays_itself:
            by_trial += _REACH_MEASURES
        if entry_radius or trajectories:
            by_trial.append("duration")
        if entry_radius:
            by_trial.append("timed_out")

        def run(block: Block, trace_shape: tuple[int, int, int] = (0, 0, 0)) -> Outcome:
            return learner.run(
                plan_for(block),
                block.values,
                learner.noise(block),
                entry_radius=entry_radius,
                sample_steps=checkpoint_steps,
                all_joints=measures_effort or joints,
                trace_shape=trace_shape,
                order=protocol.worst_first(WIDTH),
                tested=plays_itself,
            )

        @np.errstate(all="ignore")
        def measure(block: Block) -> Measures:
            outcome = run(block)
            measures = {name: by_lane(getattr(outcome, name), "trial") for name in by_trial}
            measures |= chosen_targets(outcome.task.order)
            if test:
                measures |= test(outcome, block.values)
            if protocol.checkpoints:
                success = outcome.success(protocol.success_radii).transpose(2, 0, 1, 3)
                measures["success"] = by_lane(success, "trial", "checkpoint", "radius")
            if trajectories:
                # Only now is their length known, so the block runs again, under the same noise.
                steps = int(outcome.total_steps[: block.wanted_lanes].max())
                shape = (block.wanted_lanes, steps, 2 + traced_joints)
                check_trajectory_size(shape)
                cursor, angles = run(block, shape).trajectories()
                measures["cursor"] = xr.Variable(("lane", "step", "axis"), cursor)
                if angles is not None:
                    measures["joints"] = xr.Variable(("lane", "step", "joint"), angles)
            if self.freeze_at:
                measures["never_froze"] = by_lane(outcome.never_froze)
            return measures | {"diverged": by_lane(outcome.diverged)}

        return measure

    def _test(
        self, learner: Learner, protocol: GameProtocol
    ) -> Callable[[Outcome, Columns], Measures]:
        """Return the function that gives a block's test error, and its trials to criterion."""
        reaches = TestReaches(reaches_between(protocol.points))
        reference = protocol.reference or protocol.interface
        mastery = learner.loop_of(reference.cursor_map, reference.learnable_map(self.synergies))

        def test(outcome: Outcome, values: Columns) -> Measures:
            best_error = reaches.error(learner.remaining(mastery, values, protocol.error_time))[0]
            remaining = learner.remaining(outcome.logs.loop, values, protocol.error_time)
            return reaches.measures(
                remaining, best_error, outcome.diverged, bool(protocol.trial_duration)
            )

        return test

    def samples(self, interface: Interface, schedule: Schedule, run: xr.Dataset) -> Samples:
        """Return a run as a recording, with a sample every dt from 0 to each trial's duration.

        The position after n steps is at time (n + 1) dt, so the first two samples of a trial are
        both its starting position. A trial that stops a step short holds its last position too.
        """
        counts = np.round(run["duration"].to_numpy() / self.dt).astype(int) + 1
        steps = counts - 1 - untaken_steps(schedule.entry_radius)
        samples_before = np.cumsum(counts) - counts
        steps_before = np.cumsum(steps) - steps

        # For each sample: its trial, its number in that trial, and its row of the trajectory. Row n
        # is the position after n + 1 steps, so a trial starts on the last row of the one before.
        trial = np.repeat(np.arange(len(counts)), counts)
        tick = np.arange(len(trial)) - samples_before[trial]
        steps_taken = np.clip(tick - 1, 0, steps[trial])
        row = np.maximum(steps_before[trial] + steps_taken - 1, 0)

        traced = run["cursor"].to_numpy()[row]
        cursor = traced.copy()
        on_start = (tick <= 1) & schedule.resets[trial]
        cursor[on_start] = schedule.start[trial[on_start]]
        joints = None
        if "joints" in run:  # Where the cursor was put on its start, the joints follow it.
            joints = run["joints"].to_numpy()[row]
            joints += (cursor - traced) @ np.linalg.pinv(interface.cursor_map).T
        return Samples(counts, np.round(tick * self.dt, 9), cursor, joints)


def _planner(learner: Learner, protocol: GameProtocol) -> Callable[[Block], Floats]:
    """Return the function that gives a block's plan, which is made as seldom as can be."""
    if protocol.recorded is not None or protocol.order != "random":
        same_for_all = learner.plan([protocol.schedule()])
        return lambda block: same_for_all

    # Blocks of the same runs come one after another. Threads may be at two such groups at once.
    @lru_cache(maxsize=2)
    def drawn(seed: int, first_run: int, repeats: int, runs: int) -> Floats:
        return learner.plan(Block(seed, first_run, repeats, {}, runs).schedules(protocol))

    return lambda block: drawn(block.seed, block.first_run, block.repeats, block.runs)
