"""Reaches without noise. The noise is in proportion to the command, so they are the mean reaches.

With its gain fixed, a trial is the linear system dx/dt = M x, so the state one interval later is
exp(M interval) x. That matrix is found for a very short step by Taylor's series, and then squared
until it spans the interval. So a stiff channel costs no more than a free reach, and the result is
smooth in the parameters. Arrays end with the trials, so that loops over those are vectorised.
"""

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel
from motorlearn.reaching.kernels.riccati import fill_dynamics

_STATES = 6
_ORDER = 4


@kernel
def mean_paths(
    arms: Floats,
    gains: Floats,
    latencies: Floats,
    forces: Floats,
    distance: Floats,
    interval: float,
    halvings: int,
    readouts: Floats,
    signals: Floats,
) -> None:
    """Set `signals` (arm, readout, time, trial) to what is read of each reach, every `interval`.

    Args:
        arms: Mass, viscosity and time constant, as (arm, 3).
        gains: K, as (arm, trial, 2, 6).
        latencies: The time at which each arm leaves the start. The first signal is at time 0.
        forces: The field or the walls in each trial, as (trial, 2, 4).
        distance: Each trial's distance.
        interval: The seconds between the times.
        halvings: How often the interval is halved to give the short step.
        readouts: Weights on (px, py, vx, vy), as (readout, 4, trial).
        signals: The result.
    """
    trials = len(forces)
    short = interval / 2**halvings
    a = np.empty((_STATES, _STATES))
    step = np.empty((_STATES, _STATES, trials))  # M times the short step.
    power = np.empty_like(step)
    spare = np.empty_like(step)
    start = np.zeros((_STATES, 1, trials))
    start[1, 0] = -distance
    state = np.empty_like(start)
    moved = np.empty_like(start)

    for arm in range(len(arms)):
        for trial in range(trials):
            fill_dynamics(arms[arm], forces[trial], a)
            for j in range(_STATES):
                for axis in range(2):
                    a[4 + axis, j] -= gains[arm, trial, axis, j] / arms[arm, 2]
                for i in range(_STATES):
                    step[i, j, trial] = short * a[i, j]

        # The first time after the start is this many short steps into the reach.
        first = max(0, int(np.ceil(latencies[arm] / interval)))
        elapsed = (first * interval - latencies[arm]) / short
        whole = int(elapsed)
        _copy(start, state)
        for order in range(_ORDER, 0, -1):  # Horner's rule, for what is less than a short step.
            _multiply(step, state, (elapsed - whole) / order, moved)
            _copy(moved, state)
            for trial in range(trials):
                state[1, 0, trial] -= distance[trial]

        _copy(step, power)
        for order in range(_ORDER, 1, -1):  # exp(S) - I = S (2 + S (3 + S (4 + S) / 4) / 3) / 2.
            _add_identity(power, order)
            _multiply(step, power, 1 / order, spare)
            power, spare = spare, power
        _add_identity(power, 1)
        # The powers that squaring passes through are the binary digits of the whole steps.
        for digit in range(halvings):
            if whole >> digit & 1:
                _multiply(power, state, 1.0, moved)
                state, moved = moved, state
            _multiply(power, power, 1.0, spare)
            power, spare = spare, power

        for time in range(-(whole >> halvings), signals.shape[2]):
            if time >= 0:
                _read(readouts, state if time >= first else start, signals[arm, :, time])
            if time < 0 or time >= first:
                _multiply(power, state, 1.0, moved)
                state, moved = moved, state


@kernel
def _multiply(left: Floats, right: Floats, factor: float, product: Floats) -> None:
    for i in range(_STATES):
        for j in range(right.shape[1]):
            for trial in range(left.shape[2]):
                total = 0.0
                for n in range(_STATES):
                    total += left[i, n, trial] * right[n, j, trial]
                product[i, j, trial] = factor * total


@inlined
def _add_identity(matrices: Floats, times: int) -> None:
    for i in range(_STATES):
        for trial in range(matrices.shape[2]):
            matrices[i, i, trial] += times


@inlined
def _copy(source: Floats, target: Floats) -> None:
    flat_source, flat_target = source.ravel(), target.ravel()
    for i in range(len(flat_source)):
        flat_target[i] = flat_source[i]


@inlined
def _read(readouts: Floats, state: Floats, signals: Floats) -> None:
    for readout in range(len(readouts)):
        for trial in range(state.shape[2]):
            total = 0.0
            for n in range(4):
                total += readouts[readout, n, trial] * state[n, 0, trial]
            signals[readout, trial] = total
