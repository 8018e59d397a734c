"""The HML kernel behind arrays with names: schedules in, measures out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.kernels import hml_kernel as k
from motorlearn.bomi.kernels.hml_step import Rates, reduce
from motorlearn.bomi.kernels.noise import Noise, noise_for
from motorlearn.bomi.model import FAR, Block, Columns
from motorlearn.bomi.protocol import Schedule
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH

MAX_TRIAL_STEPS = 4_000_000
"""Single precision counts steps exactly well beyond this."""


class Learner:
    """An HML learner's settings, fitted to an interface and ready to run."""

    def __init__(
        self,
        interface: Interface,
        phi: Floats,
        initial_weights: Floats,
        *,
        dt: float,
        perception_rate: float,
        freeze_at: float | None,
        precision: type,
    ) -> None:
        self.interface, self.dt, self.perception_rate = interface, dt, perception_rate
        self.precision = precision
        self.body, self.basis = reduce(interface.cursor_map, phi, precision)
        self.map_norm = float(np.linalg.norm(interface.cursor_map, 2))
        self.weight_norm = float(np.linalg.norm(interface.cursor_map @ np.linalg.pinv(phi), 2))
        self.freeze_at = (freeze_at or 0.0) * self.weight_norm
        chat = initial_weights @ phi @ self.basis[: len(phi)].T
        self.naive = np.tile(np.r_[0, 0, chat.T.ravel()].astype(precision)[:, None], WIDTH)

    def plan(self, schedules: Sequence[Schedule]) -> Floats:
        """Lay out one schedule for all lanes, or one for each equal share of them."""
        plans = np.stack([self._plan(schedule) for schedule in schedules], axis=-1)
        return np.ascontiguousarray(np.repeat(plans, WIDTH // len(schedules), axis=-1))

    def _plan(self, schedule: Schedule) -> Floats:
        # As in the authors' code, position n is at time (n + 1) dt and a replay stops a step short.
        steps = np.round(schedule.duration / self.dt) - (1 if schedule.entry_radius else 2)
        if steps.max() > MAX_TRIAL_STEPS:
            raise InputError(f"A trial would take over {MAX_TRIAL_STEPS:,} steps. Raise dt.")
        fields: Floats = np.empty((len(schedule), k.PLAN_FIELDS), self.precision)
        fields[:, k.START_X : k.START_Y + 1] = schedule.start
        fields[:, k.TARGET_X : k.TARGET_Y + 1] = schedule.target
        fields[:, k.ACROSS_X : k.ACROSS_Y + 1] = np.nan_to_num(
            schedule.direction[:, ::-1] * [-1, 1]
        )
        fields[:, k.RESET] = schedule.resets
        fields[:, k.LAST_STEP] = np.maximum(steps, 1)
        fields[:, k.ERROR_STEP] = self.step_at(schedule.error_time)
        return fields

    def step_at(self, seconds: Floats) -> Floats:
        """Return the fractional steps at these times of a trial."""
        return np.maximum(np.round(seconds / self.dt - 1, 9), 0)

    def noise(self, block: Block) -> Noise:
        return noise_for(block.seed, block.first_run, block.repeats, self.precision)

    def run(
        self,
        plan: Floats,
        values: Columns,
        noise: Noise,
        *,
        entry_radius: float = 0.0,
        sample_steps: Sequence[float] | Floats = (),
        all_joints: bool = False,
        trace: tuple[int, int, int] = (0, 0, 0),
        carried: Floats | None = None,
    ) -> "Outcome":
        """Run one block. `trace` is the shape of the step-by-step record to keep."""
        trials, samples, dt = len(plan), len(sample_steps), self.dt
        rates = Rates(
            dt=np.full(WIDTH, dt),
            learning=dt * values["gamma"],
            correction=dt * values["eta"],
            u_kept=1 - dt * values["eta"] * values["mu"],
            dq_kept=np.full(WIDTH, 1 - dt * self.perception_rate),
            k_p=values["k_p"],
            u_noise=np.sqrt(dt) * values["sigma_u"],
            dq_noise=np.sqrt(dt) * values["sigma_q"],
        )
        reach = np.abs(plan[:, k.TARGET_X : k.TARGET_Y + 1, 0] - plan[:, : k.START_Y + 1, 0]).max()
        task = k.Task(
            plan,
            np.tile(np.r_[sample_steps, np.inf].astype(self.precision)[:, None, None], WIDTH),
            np.array(rates, self.precision),
            np.round(values["delay"] / dt).astype(self.precision),
            float(entry_radius),
            FAR * max(float(reach), 5.0),
            self.freeze_at,
            self.interface.joints if all_joints else 0,
        )
        logs = k.Logs(
            np.array(self.naive if carried is None else carried),
            np.empty((trials, k.OUTCOME_FIELDS, WIDTH), self.precision),
            np.empty((trials * samples, 2, WIDTH), self.precision),
            np.empty(trace, self.precision),
        )
        k.play_block(self.body, task, noise, logs)
        return Outcome(self, task, logs)


@dataclass(frozen=True)
class Outcome:
    """A block's measures. Arrays are (trial, lane); a diverged run's hold no meaning."""

    learner: Learner
    task: k.Task
    logs: k.Logs

    def __getitem__(self, field: int) -> Floats:
        return self.logs.outcome[:, field]

    @cached_property
    def end_distance(self) -> Floats:
        return self._from_target(self[k.END_X], self[k.END_Y])

    @cached_property
    def diverged(self) -> Booleans:
        sound = (self.end_distance < self.task.far) & (self[k.WIDEST] < self.task.far)
        return np.asarray(~(sound & np.isfinite(self[k.WEIGHT_ERROR])).all(axis=0))

    @property
    def reaching_error(self) -> Floats:
        return self[k.ERROR]

    @property
    def straightness(self) -> Floats:
        length = self._from_target(self.task.plan[:, k.START_X], self.task.plan[:, k.START_Y])
        return self[k.WIDEST] / np.where(length > 0, length, np.nan)

    @property
    def forward_model_error(self) -> Floats:
        return self[k.MAP_ERROR] / self.learner.map_norm

    @property
    def weight_error(self) -> Floats:
        return self[k.WEIGHT_ERROR] / self.learner.weight_norm

    @property
    def duration(self) -> Floats:
        return (self[k.STEPS] + (1 if self.task.entry_radius else 2)) * self.learner.dt

    @property
    def timed_out(self) -> Booleans:
        at_limit = self[k.STEPS] >= self.task.plan[:, k.LAST_STEP]
        return at_limit & (self.end_distance > self.task.entry_radius) & ~self.diverged

    @property
    def driving_effort(self) -> Floats:
        return np.sqrt(self[k.DRIVING])

    @property
    def exploratory_effort(self) -> Floats:
        return np.sqrt(np.maximum(self[k.PEAK] - self[k.DRIVING], 0))

    @property
    def speed(self) -> Floats:
        return 20 / ((self[k.STEPS] + 1) * self.learner.dt)

    @property
    def accuracy(self) -> Floats:
        return np.sqrt((self[k.STEPS] + 1) / np.where(self[k.SQUARES] > 0, self[k.SQUARES], np.nan))

    @property
    def never_froze(self) -> Booleans:
        return np.asarray(np.isinf(self[k.FROZEN_AT][-1]) & ~self.diverged)

    @property
    def path(self) -> Floats:
        """(trial, sample, axis, lane)."""
        return self.logs.path.reshape(len(self.task.plan), -1, 2, WIDTH)

    def success(self, radii: Sequence[float]) -> Floats:
        """(sample, radius, trial, lane): 1 within the radius. With freezing, NaN until frozen."""
        x, y = self.path.transpose(2, 1, 0, 3)
        near = self._from_target(x, y)[:, None] <= np.reshape(radii, (-1, 1, 1))
        if not self.task.freeze_at:
            return near.astype(np.float32)
        frozen = self[k.FROZEN_AT] <= self.task.sample_steps[:-1]
        return np.where(frozen[:, None], near, np.float32(np.nan))

    def trajectories(self) -> tuple[Floats, Floats | None]:
        """Return the traced lanes' cursor and joints, (lane, step, ...), with trials end to end."""
        trace, interface = self.logs.trace, self.learner.interface
        ended = (
            np.arange(trace.shape[1]) >= self[k.STEPS].sum(axis=0, dtype=int)[: len(trace), None]
        )
        trace[ended] = np.nan
        cursor = trace[..., :2]
        if trace.shape[2] == 2:
            return cursor, None
        # The cursor gives the joints' part in C's row space, even across its resets.
        inverse, basis = np.linalg.pinv(interface.cursor_map), self.learner.basis
        unseen = basis - basis @ inverse @ interface.cursor_map
        joints = np.cumsum(trace[..., 2:], axis=1, dtype=float) @ (self.learner.dt * unseen)
        joints += (cursor - interface.centre) @ inverse.T
        if interface.mean_posture is not None:
            joints += interface.mean_posture
        return cursor, joints.astype(trace.dtype)

    def _from_target(self, x: Floats, y: Floats) -> Floats:
        plan = self.task.plan
        return np.sqrt((x - plan[:, k.TARGET_X]) ** 2 + (y - plan[:, k.TARGET_Y]) ** 2)
