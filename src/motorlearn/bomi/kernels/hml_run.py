"""The HML kernel behind arrays with names: schedules in, measures out.

The kernel counts steps, and this file turns seconds into steps and back. It follows the authors'
code in two conventions, so that results agree with theirs to rounding:

- The position after n steps is at time (n + 1) dt.
- A trial of fixed duration stops one step short of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motorlearn.bomi.blocks import FAR, SPEED_SECONDS, Block, Columns
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.kernels import hml_layout as fields
from motorlearn.bomi.kernels.hml_frozen import LOOP_FIELDS, remaining_share
from motorlearn.bomi.kernels.hml_kernel import play_block
from motorlearn.bomi.kernels.hml_layout import AXES, Logs, Task
from motorlearn.bomi.kernels.hml_step import BOW_SECONDS, Rates, body_in, rotated_basis
from motorlearn.bomi.kernels.noise import Noise, noise_for
from motorlearn.bomi.order import WorstFirst
from motorlearn.bomi.protocol import SCREEN
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH

MAX_TRIAL_STEPS = 4_000_000
"""The kernel counts steps in floats. Single precision is exact to four times this."""

_START = slice(fields.START_X, fields.START_Y + 1)
_TARGET = slice(fields.TARGET_X, fields.TARGET_Y + 1)
_ACROSS = slice(fields.ACROSS_X, fields.ACROSS_Y + 1)
_FIXED_ORDER = WorstFirst.unused()


def untaken_steps(entry_radius: float) -> int:
    """Return by how many steps a trial's duration exceeds the steps that the kernel takes."""
    return 1 if entry_radius else 2


class Learner:
    """An HML learner's settings, applied to an interface and ready to run.

    Attributes:
        basis: The directions of joint space that the kernel works in, as rows.
        body: The interface in that basis.
        map_norm: |C|, of which forward model error is a fraction.
        weight_norm: |W|, of which weight error is a fraction.
    """

    def __init__(
        self,
        interface: Interface,
        phi: Floats,
        initial_weights: Floats,
        *,
        dt: float,
        perception_rate: float,
        freeze_at: float | None,
        centre: tuple[float, float],
        precision: type,
    ) -> None:
        self.interface = interface
        self.dt = dt
        self.centre = (float(centre[0]), float(centre[1]))
        self.perception_rate = perception_rate
        self.precision = precision
        self.basis = rotated_basis(interface.cursor_map, phi)
        self.body = body_in(self.basis, interface.cursor_map, phi, precision)
        self.map_norm = float(np.linalg.norm(interface.cursor_map, 2))
        self.weight_norm = float(np.linalg.norm(interface.cursor_map @ np.linalg.pinv(phi), 2))
        self._freeze_at = (freeze_at or 0.0) * self.weight_norm
        # The first trial puts the cursor on its start, so any position will do here.
        chat = initial_weights @ phi @ self.basis[: len(phi)].T
        self._before_learning = self._in_every_lane(np.r_[np.zeros(AXES), chat.T.ravel()])

    def plan(self, schedules: Sequence[Schedule]) -> Floats:
        """Return `Task.plan`, from one schedule for all lanes or one for each equal share."""
        plans = np.stack([self._plan_of(schedule) for schedule in schedules], axis=-1)
        return np.ascontiguousarray(np.repeat(plans, WIDTH // len(schedules), axis=-1))

    def step_at(self, seconds: Floats) -> Floats:
        """Return the fractional steps at these times of a trial."""
        # Without rounding, a time that is on a step could fall just after it.
        return np.maximum(np.round(seconds / self.dt - 1, 9), 0)

    def noise(self, block: Block) -> Noise:
        """Return the noise of a block's runs, in this learner's precision."""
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
        trace_shape: tuple[int, int, int] = (0, 0, 0),
        carried: Floats | None = None,
        order: WorstFirst | None = None,
        tested: bool = False,
    ) -> "Outcome":
        """Run one block.

        Args:
            plan: The trials, from `plan`.
            values: The parameters, with one entry a lane.
            noise: The lanes' noise, from `noise`.
            entry_radius: If above 0, a trial ends once the cursor is this near its target.
            sample_steps: The steps of every trial at which to note the cursor.
            all_joints: Whether to simulate the directions that never move the cursor, which
                effort and joint angles need.
            trace_shape: The shape of `Logs.trace`, the record of every step.
            carried: An earlier run's `Logs.carried`, to go on from where it ended.
            order: If given, it chooses the targets in place of the plan's, and keeps its choices.
            tested: Whether to fill `Logs.loop`, which test error needs.
        """
        longest_move = float(np.abs(plan[:, _TARGET, 0] - plan[:, _START, 0]).max())
        rates = self._rates(values)
        task = Task(
            plan=plan if order is None else plan.copy(),
            sample_steps=self._in_every_lane(np.append(sample_steps, np.inf)[:, None]),
            rates=np.array(rates, self.precision),
            delay=np.round(values["delay"] / self.dt).astype(self.precision),
            entry_radius=float(entry_radius),
            divergence_radius=FAR * max(longest_move, SCREEN),
            freeze_at=self._freeze_at,
            joints=self.interface.joints if all_joints else 0,
            is_extended=bool(np.any(rates.bow) or np.any(rates.error_variance)),
            centre=self.centre,
            order=order or _FIXED_ORDER,
        )
        trials = len(plan)
        logs = Logs(
            carried=np.array(self._before_learning if carried is None else carried),
            outcome=np.empty((trials, fields.OUTCOME_FIELDS, WIDTH), self.precision),
            path=np.empty((trials * len(sample_steps), AXES, WIDTH), self.precision),
            loop=np.empty((trials if tested else 0, LOOP_FIELDS, WIDTH), self.precision),
            trace=np.empty(trace_shape, self.precision),
        )
        play_block(self.body, task, noise, logs)
        return Outcome(self, task, logs)

    def remaining(self, loop: Floats, values: Columns, seconds: float) -> Floats:
        """Return what frozen learners leave of a reach, so many seconds into a trial.

        Args:
            loop: A run's `Logs.loop`, or what `loop_of` gives.
            values: The parameters, with one entry a lane.
            seconds: The time, which includes each lane's delay.

        Returns:
            Matrices that multiply the reach, as (trial, row, column, lane).
        """
        steps = np.round(np.maximum(seconds - values["delay"], 0) / self.dt).astype(int)
        digits = steps >> np.arange(int(steps.max()).bit_length())[:, None] & 1
        remaining: Floats = np.empty((len(loop), AXES, AXES, WIDTH), self.precision)
        rates: Floats = np.array(self._rates(values), self.precision)
        remaining_share(loop, rates, digits.astype(self.precision), remaining)
        return remaining

    def loop_of(self, cursor_map: Floats, estimate: Floats) -> Floats:
        """Return `Logs.loop` for one trial of learners who all have this estimate of C."""
        products = np.array([cursor_map @ estimate.T, estimate @ estimate.T])
        return self._in_every_lane(products.reshape(1, LOOP_FIELDS))

    def _plan_of(self, schedule: Schedule) -> Floats:
        steps = np.round(schedule.duration / self.dt) - untaken_steps(schedule.entry_radius)
        if steps.max() > MAX_TRIAL_STEPS:
            raise InputError(f"A trial would take over {MAX_TRIAL_STEPS:,} steps. Raise dt.")
        plan: Floats = np.empty((len(schedule), fields.PLAN_FIELDS), self.precision)
        plan[:, _START] = schedule.start
        plan[:, _TARGET] = schedule.target
        # A quarter turn takes (x, y) to (-y, x). A trial that starts on its target has no line.
        plan[:, _ACROSS] = np.nan_to_num(schedule.direction[:, ::-1] * [-1, 1])
        plan[:, fields.RESET] = schedule.resets
        plan[:, fields.LAST_STEP] = np.maximum(steps, 1)
        plan[:, fields.ERROR_STEP] = self.step_at(schedule.error_time)
        return plan

    def _rates(self, values: Columns) -> Rates:
        dt = self.dt
        off = np.zeros(WIDTH)  # Only the extended model has a bow and a sigma_e.
        return Rates(
            dt=np.full(WIDTH, dt),
            learning=dt * values["gamma"],
            correction=dt * values["eta"],
            u_kept=1 - dt * values["eta"] * values["mu"],
            dq_kept=np.full(WIDTH, 1 - dt * self.perception_rate),
            k_p=values["k_p"],
            u_noise=np.sqrt(dt) * values["sigma_u"],
            dq_noise=np.sqrt(dt) * values["sigma_q"],
            bow=values.get("bow", off),
            bow_kept=np.full(WIDTH, np.exp(-dt / BOW_SECONDS)),
            error_variance=dt * values.get("sigma_e", off) ** 2,
        )

    def _in_every_lane(self, values: Floats) -> Floats:
        """Return the values in the kernel's precision, repeated along a new last axis."""
        return np.tile(values.astype(self.precision)[..., None], WIDTH)


@dataclass(frozen=True)
class Outcome:
    """A block's measures, as (trial, lane) unless they say otherwise.

    Those of a run that diverged have no meaning. Indexing gives one of the kernel's raw fields.
    """

    learner: Learner
    task: Task
    logs: Logs

    def __getitem__(self, field: int) -> Floats:
        return self.logs.outcome[:, field]

    @cached_property
    def end_distance(self) -> Floats:
        """The distance to the target at the trial's end."""
        return self._from_target(self[fields.END_X], self[fields.END_Y])

    @cached_property
    def diverged(self) -> Booleans:
        """For each lane, whether its cursor ever flew off or its estimate overflowed."""
        radius = self.task.divergence_radius
        stayed_near = (self.end_distance < radius) & (self[fields.WIDEST_DEVIATION] < radius)
        bounded = stayed_near & np.isfinite(self[fields.WEIGHT_ERROR])
        return np.asarray(~bounded.all(axis=0))

    @property
    def reaching_error(self) -> Floats:
        """The distance to the target at the error time, or at the trial's end if that is sooner."""
        return self[fields.REACHING_ERROR]

    @property
    def straightness(self) -> Floats:
        """The widest distance from the line from start to target, over that line's length."""
        plan = self.task.plan
        length = self._from_target(plan[:, fields.START_X], plan[:, fields.START_Y])
        return self[fields.WIDEST_DEVIATION] / np.where(length > 0, length, np.nan)

    @property
    def forward_model_error(self) -> Floats:
        """|C - Chat| / |C|, in spectral norms."""
        return self[fields.MAP_ERROR] / self.learner.map_norm

    @property
    def weight_error(self) -> Floats:
        """|W - What| / |W|, in spectral norms."""
        return self[fields.WEIGHT_ERROR] / self.learner.weight_norm

    @property
    def duration(self) -> Floats:
        """The trial's length in seconds."""
        return (self[fields.STEPS] + untaken_steps(self.task.entry_radius)) * self.learner.dt

    @property
    def total_steps(self) -> Integers:
        """For each lane, the steps of all its trials together."""
        return np.asarray(self[fields.STEPS].sum(axis=0, dtype=int))

    @property
    def timed_out(self) -> Booleans:
        """Whether the trial reached its time limit before its target."""
        at_limit = self[fields.STEPS] >= self.task.plan[:, fields.LAST_STEP]
        return at_limit & (self.end_distance > self.task.entry_radius) & ~self.diverged

    @property
    def driving_effort(self) -> Floats:
        """At peak joint speed, the part of it that the learner expects to move the cursor."""
        return np.sqrt(self[fields.SQUARED_DRIVING_SPEED])

    @property
    def exploratory_effort(self) -> Floats:
        """The rest of the peak joint speed, at right angles to the driving part."""
        rest = self[fields.SQUARED_PEAK_SPEED] - self[fields.SQUARED_DRIVING_SPEED]
        return np.sqrt(np.maximum(rest, 0))

    @property
    def speed(self) -> Floats:
        """How many such trials would fit into `SPEED_SECONDS`."""
        return SPEED_SECONDS / ((self[fields.STEPS] + 1) * self.learner.dt)

    @property
    def accuracy(self) -> Floats:
        """One over the root mean square distance from the line from start to target."""
        positions = self[fields.STEPS] + 1
        squares = self[fields.SQUARED_DEVIATIONS]
        return np.sqrt(positions / np.where(squares > 0, squares, np.nan))

    @property
    def never_froze(self) -> Booleans:
        """For each lane, whether it was still learning at the end of its last trial."""
        return np.asarray(np.isinf(self[fields.FROZEN_AT][-1]) & ~self.diverged)

    @property
    def path(self) -> Floats:
        """The cursor at the sample steps, as (trial, sample, axis, lane)."""
        return self.logs.path.reshape(len(self.task.plan), -1, AXES, WIDTH)

    def success(self, radii: Sequence[float]) -> Floats:
        """Return 1 where the cursor is within a radius, as (sample, radius, trial, lane).

        If learning can freeze, only what follows is scored, and all before it is NaN.
        """
        x, y = self.path.transpose(2, 1, 0, 3)
        near = self._from_target(x, y)[:, None] <= np.reshape(radii, (-1, 1, 1))
        if not self.task.freeze_at:
            return near.astype(np.float32)
        finite_sample_steps = self.task.sample_steps[:-1]
        frozen = self[fields.FROZEN_AT] <= finite_sample_steps
        return np.where(frozen[:, None], near, np.float32(np.nan))

    def trajectories(self) -> tuple[Floats, Floats | None]:
        """Return the traced lanes' cursor and any joint angles, as (lane, step, axis or joint).

        Trials stand end to end, and NaN follows a lane's last.
        """
        trace = self.logs.trace
        lanes, steps, traced_fields = trace.shape
        trace[np.arange(steps) >= self.total_steps[:lanes, None]] = np.nan
        cursor = trace[..., :AXES]
        if traced_fields == AXES:
            return cursor, None
        return cursor, self._joint_angles(cursor, trace[..., AXES:]).astype(trace.dtype)

    def _joint_angles(self, cursor: Floats, velocities: Floats) -> Floats:
        """Return postures, from the cursor and the joint velocities in the kernel's basis.

        The cursor gives the part of a posture that C can see, even where it was reset between
        trials. Summing the velocities gives the part in C's null space.
        """
        interface = self.learner.interface
        basis = self.learner.basis
        inverse = np.linalg.pinv(interface.cursor_map)
        null_part = basis - basis @ inverse @ interface.cursor_map
        angles: Floats = np.cumsum(velocities, axis=1, dtype=float) @ (self.learner.dt * null_part)
        angles += (cursor - interface.centre) @ inverse.T
        if interface.mean_posture is not None:
            angles += interface.mean_posture
        return angles

    def _from_target(self, x: Floats, y: Floats) -> Floats:
        plan = self.task.plan
        return np.sqrt((x - plan[:, fields.TARGET_X]) ** 2 + (y - plan[:, fields.TARGET_Y]) ** 2)
