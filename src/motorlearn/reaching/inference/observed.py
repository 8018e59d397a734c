"""One person's reaches on a common clock, and a model's beside them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import who
from motorlearn.reaching.fields import Fields
from motorlearn.reaching.kernels.mean_paths import mean_paths
from motorlearn.reaching.landmarks import ARRIVAL
from motorlearn.reaching.movements import Movements
from motorlearn.reaching.reaches import Reaches

SHORTEST_WINDOW = 0.45
"""Reaches are compared for so many seconds from their onset, or as long as they usually take."""
TIMES = 46
"""The times at which they are scored: every 10 ms of the shortest window."""
EVERY = 3
"""A fit compares every third of those."""
POSITION_UNIT = 0.01
FORCE_UNIT = 0.4
"""A residual of 1 is so many metres, or newtons against the channel's wall."""

_CUT = 0.05
"""Once this share of a person's records have been cut short, none is compared any longer."""
_IN_FLIGHT = 0.2
_AT_TARGET = 0.2
"""As shares of a reach's peak velocity and of its distance. All three are judgements."""

_JUMP = 0.1
"""No hand's step between two times differs from its last by this share of the reach."""

_LONGEST_SHORT_STEP = 0.3
"""Of `mean_paths`, times the fastest rate in the loop. The error is then under 1e-4."""
_LIGHTEST_ARM = 0.05
_FASTEST_ACTUATOR = 600


class Paths(NamedTuple):
    """Reaches as (time, trial), with NaN where a sample is missing, and each trial's index.

    Attributes:
        lateral: x in metres or, in the channel, the walls' force in newtons.
        forward: y in metres from home.
        index: The adaptation index of channel trials, and otherwise NaN.
    """

    lateral: Floats
    forward: Floats
    index: Floats  # type: ignore[assignment]

    def where(self, trials: Booleans, other: "Paths") -> "Paths":
        """Return these on the marked trials, and the other paths elsewhere."""
        return Paths(*(np.where(trials, *pair) for pair in zip(self, other, strict=True)))


@dataclass(frozen=True, eq=False)
class Observed:
    """All that a fit sees of one person.

    Attributes:
        participant: Their name.
        fields: Their whole schedule.
        trials: The positions in it of the trials that were recorded.
        numbers: Those trials' numbers.
        distance: Their targets' distances.
        window: The seconds from each onset over which they are compared.
        paths: What the person did on them.
    """

    participant: str
    fields: Fields
    trials: Integers
    numbers: Integers
    distance: Floats
    window: float
    paths: Paths

    @cached_property
    def channel(self) -> Booleans:
        """Whether each recorded trial was in the channel."""
        return self.fields.channel[self.trials]

    @property
    def jumps(self) -> Booleans:
        """Whether each recorded trial moves forward more abruptly than a hand can."""
        changes = np.abs(np.diff(self.paths.forward, 2, axis=0))
        return np.asarray((changes > _JUMP * self.distance).any(axis=0))

    @property
    def times(self) -> Floats:
        """The seconds from the onset at which `paths` are given."""
        return np.linspace(0, self.window, TIMES)

    @cached_property
    def units(self) -> Floats:
        """The size of a residual of 1, as (lateral or forward, 1, trial)."""
        lateral = np.where(self.channel, FORCE_UNIT, POSITION_UNIT)
        return np.array([[lateral], [np.full(len(lateral), POSITION_UNIT)]])

    def residuals(self, arms: Floats, gains: Floats, latencies: Floats) -> Floats:
        """Return model minus data as (set, signal and time, trial), with 0 for missing samples."""
        readouts, observed, is_known = self._for_residuals
        signals = self._run(arms, gains, latencies, readouts, EVERY).reshape(-1, *observed.shape)
        signals -= observed
        if not is_known.all():
            signals[:, ~is_known] = 0
        return signals

    def predicted(self, arms: Floats, gains: Floats, latencies: Floats) -> Paths:
        """Return the paths of one parameter set."""
        probed = self.fields.probed
        push = np.zeros(4) if probed is None else self.fields.force[probed, 0]
        field = np.broadcast_to(push[:, None], (1, 4, len(self.trials)))
        [[lateral, forward, force]] = self._run(
            arms, gains, latencies, np.vstack([self._readouts, field]), 1
        )
        with np.errstate(all="ignore"):  # With no field there is no index.
            index = (lateral * force).sum(axis=0) / (force**2).sum(axis=0)
        return Paths(lateral, forward + self.distance, np.where(self.channel, index, np.nan))

    def trial_losses(self, paths: Paths) -> Floats:
        """Return each trial's share of the loss that a fit minimises."""
        differences = np.array(paths[:2]) - np.array(self.paths[:2])
        residuals = np.nan_to_num(differences / self.units)[:, ::EVERY]
        return np.asarray(robust_loss(residuals).sum(axis=(0, 1)))

    @cached_property
    def _acting(self) -> Floats:
        return np.ascontiguousarray(self.fields.acting[self.trials])

    @cached_property
    def _readouts(self) -> Floats:
        """The weights on the state that give `lateral`, and `forward` from the target."""
        lateral = np.where(self.channel, self._acting[:, 0].T, np.array([[1.0], [0], [0], [0]]))
        return np.array([lateral, np.broadcast_to([[0.0], [1], [0], [0]], lateral.shape)])

    @cached_property
    def _for_residuals(self) -> tuple[Floats, Floats, Booleans]:
        signals = np.array([self.paths.lateral, self.paths.forward - self.distance]) / self.units
        observed = signals[:, ::EVERY].reshape(-1, len(self.trials))
        return self._readouts / self.units, np.nan_to_num(observed), np.isfinite(observed)

    def _run(
        self, arms: Floats, gains: Floats, latencies: Floats, readouts: Floats, every: int
    ) -> Floats:
        interval = every * self.window / (TIMES - 1)
        # No rate in the loop is much faster than the stiffest spring's or the strongest damper's.
        by_position, by_velocity = np.abs(self._acting).reshape(-1, 2, 2).max(axis=(0, 2))
        rate = max(
            math.sqrt(by_position / _LIGHTEST_ARM), by_velocity / _LIGHTEST_ARM, _FASTEST_ACTUATOR
        )
        halvings = max(0, math.ceil(math.log2(interval * rate / _LONGEST_SHORT_STEP)))
        signals = np.empty((len(arms), len(readouts), 1 + (TIMES - 1) // every, len(self.trials)))
        schedule = (self._acting, self.distance, interval, halvings)
        mean_paths(arms, gains, latencies.copy(), *schedule, readouts.copy(), signals)
        return signals


def robust_loss(residuals: Floats) -> Floats:
    """Return 8 (sqrt(1 + r²/4) - 1), which is r² for small residuals and only linear for large."""
    return np.asarray(8 * (np.sqrt(1 + residuals**2 / 4) - 1))


def observed_people(data: Reaches) -> list[Observed]:
    """Return each person who has any recorded reach, or stop at what no model here can fit."""
    movements = data.in_fields()
    names = data.trials["participant"].to_numpy(str)
    numbers = data.trials["trial"].to_numpy()
    if (delayed := movements.fields.delay * movements.fields.force.any(axis=(1, 2)) > 0).any():
        raise InputError(
            f"The field is delayed for {who(list(pd.unique(names[delayed])))}, and no model here "
            "has delays. Choose the others with `only`. measure does take delayed fields."
        )
    is_recorded = np.isfinite(movements.onset)
    if np.isnan(movements.fields.walls[movements.fields.channel & is_recorded]).any():
        raise InputError("A fit needs the channel's `channel_stiffness` and any `channel_damping`.")
    skips = np.flatnonzero((np.diff(numbers) > 1) & (names[1:] == names[:-1]))
    if len(skips):
        raise InputError(
            f"Nothing says what {names[skips[0]]} met on trial {numbers[skips[0]] + 1}. A trial "
            "that was not recorded still teaches, so give `schedule` a row for every trial."
        )
    return list(_people(movements, names, numbers))


def _seconds_until_cut(movements: Movements) -> Floats:
    """Return how long each reach was recorded if that ended in full flight at the target, or inf.

    Only slow reaches outlast such an end, so their later samples would bias a fit.
    """
    samples = movements.samples
    miss = np.hypot(samples.last("x"), samples.last("y") - movements.distance)
    speed = np.hypot(samples.last("vx"), samples.last("vy"))
    is_moving = speed > _IN_FLIGHT * samples.at("vy", movements.peaks.velocity)
    is_cut = is_moving & (miss < _AT_TARGET * movements.distance)
    return np.where(is_cut, samples.last("time") - movements.onset, np.inf)


def _people(movements: Movements, names: np.ndarray, numbers: Integers) -> Iterator[Observed]:
    samples = movements.samples.changed(force=movements.force)
    near_target = samples["y"] > ARRIVAL * movements.distance.repeat(samples.counts)
    arrival = samples.largest(near_target)
    durations = np.where(
        near_target[arrival], samples.at("time", arrival) - movements.onset, np.nan
    )
    cut = _seconds_until_cut(movements)
    for person in movements.people():
        rows = person.start + np.flatnonzero(np.isfinite(movements.onset[person]))
        if not len(rows):
            continue
        window = float(np.fmax(SHORTEST_WINDOW, pd.Series(durations[rows]).median()))
        times = movements.onset[rows] + np.linspace(0, window, TIMES)[:, None]
        own = samples.of_trials(rows)
        trials = np.broadcast_to(np.arange(len(rows)), times.shape)
        slack = window / TIMES / 100  # For the rounding of times.
        is_missing = (times < own.first("time") - slack) | (times > own.last("time") + slack)
        is_missing |= own.interpolated("in_gap", trials, times) > 0
        is_missing |= times > movements.onset[rows] + np.quantile(cut[rows], _CUT, method="lower")
        signals: Mapping[str, Floats] = {
            name: np.where(is_missing, np.nan, own.interpolated(name, trials, times))
            for name in ("x", "y", "force")
        }
        lateral = np.where(movements.fields.channel[rows], signals["force"], signals["x"])
        yield Observed(
            participant=str(names[person.start]),
            fields=movements.fields[person],
            trials=rows - person.start,
            numbers=numbers[rows],
            distance=movements.distance[rows],
            window=window,
            paths=Paths(lateral, signals["y"], movements.adaptation_index[rows]),
        )
