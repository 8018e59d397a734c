"""Reaches as a force field sees them: along y, in SI units, evenly sampled, and with velocities."""

from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats, Integers
from motorlearn.reaching.samples import Samples

LONGEST_BRIDGED = 0.05
"""Seconds without a sample. A straight line follows a reach for so long. It is a judgement."""
CUTOFF_HZ = 10
"""Of the second-order Butterworth filter, which runs forwards and backwards."""
ONSET_SHARE = 0.05
"""A movement begins at the last sample before its peak with less than this share of that speed."""
FEWEST_SAMPLES = 5

_FILTER_PADDING = 9
"""What SciPy takes for a filter of this order."""
_AGREEMENT = (0.8, 1.25)
"""A file's velocity is used if it is within these multiples of what its positions give."""
_CAME_BACK = 0.5
"""A record that ends nearer to home than this share of its farthest point holds the return too."""


class Peaks(NamedTuple):
    """For each trial, the index of some samples, or -1 where it has none.

    Attributes:
        velocity: That of the largest forward velocity.
        onset: That of the onset. It is the first, if the record begins later.
        deviation: That of the largest distance to either side.
    """

    velocity: Integers
    onset: Integers
    deviation: Integers


def outward(samples: Samples, direction: Floats, at_home: Integers) -> Samples:
    """Leave out any return to home before or after a reach, and all of one never `at_home`."""
    index = np.arange(samples.edges[-1])
    angle = np.radians(direction).repeat(samples.counts)
    forward = np.nan_to_num(samples["x"] * np.cos(angle) + samples["y"] * np.sin(angle))
    forward[index < at_home.repeat(samples.counts)] = 0
    along = samples.changed(forward=forward)
    farthest = along.largest(forward)
    came_back = along.last("forward") < _CAME_BACK * along.at("forward", farthest)
    last = np.where(came_back, farthest, samples.edges[1:] - 1)
    last[(at_home < 0) | (last - at_home + 1 < FEWEST_SAMPLES)] = -1
    return samples.without(
        (index < at_home.repeat(samples.counts)) | (index > last.repeat(samples.counts))
    )


def resampled(samples: Samples) -> tuple[Samples, float]:
    """Return the signals at the median interval from each trial's start, and that interval.

    They gain `in_gap`, which is 1 where the samples on either side lie too far apart to be joined.
    """
    steps = np.diff(samples["time"])
    interval = float(np.median(steps[steps > 0]))
    first = np.nan_to_num(samples.first("time"))
    durations = np.nan_to_num(samples.last("time") - first)
    counts = np.where(samples.counts > 0, np.floor(durations / interval + 1e-6) + 1, 0).astype(int)
    even = Samples.of_lengths({}, counts)
    times = first.repeat(counts) + interval * even.positions
    trials = np.arange(len(counts)).repeat(counts)
    signals = {name: samples.interpolated(name, trials, times) for name in samples.signals}
    numbered = samples.changed(number=np.arange(samples.edges[-1], dtype=float))
    before, share = np.divmod(numbered.interpolated("number", trials, times).round(6), 1)
    is_long = np.append(steps, 0)[before.astype(int)] > max(LONGEST_BRIDGED, 2.5 * interval)
    return even.changed(**signals, in_gap=1.0 * (is_long & (share > 0))), interval


def with_velocities(samples: Samples, interval: float) -> tuple[Samples, dict[str, bool]]:
    """Add `vx` and `vy`, and say of each that the file had whether it could be used.

    They are central differences of the filtered positions, unless the file has its own.
    """
    from scipy import signal  # Only here, since it is slow to import.

    positions = np.array([samples["x"], samples["y"]])
    derived = np.zeros_like(positions)
    can_filter = 2 * CUTOFF_HZ * interval < 1
    low_pass = signal.butter(2, CUTOFF_HZ, fs=1 / interval, output="sos") if can_filter else None
    for count in np.unique(samples.counts[samples.counts > 1]):  # Equal lengths go together.
        index = samples.edges[:-1][samples.counts == count, None] + np.arange(count)
        paths = positions[:, index]
        if low_pass is not None:
            paths = signal.sosfiltfilt(low_pass, paths, padlen=min(_FILTER_PADDING, count - 1))
        derived[:, index] = np.gradient(paths, interval, axis=-1)

    velocities = dict(zip(("vx", "vy"), derived, strict=True))
    usable = {}
    for name in sorted(velocities.keys() & samples.signals.keys()):
        own = np.where(np.isfinite(samples[name]), samples[name], velocities[name])
        ratio = own @ velocities[name] / (velocities[name] @ velocities[name] or 1)
        usable[name] = bool(_AGREEMENT[0] < ratio < _AGREEMENT[1])
        if usable[name]:
            velocities[name] = own
    return samples.changed(**velocities), usable


def along_y(samples: Samples, direction: Floats, metres: float) -> Samples:
    """Turn each reach so that its target lies along y, and convert lengths to metres.

    Returns:
        `time`, `in_gap`, `x`, `y`, `vx` and `vy`, and `force` if the lateral force was recorded.
    """
    turn = np.exp(1j * np.radians(90 - direction)).repeat(samples.counts)
    signals = {"time": samples["time"], "in_gap": samples["in_gap"]}
    for x, y in (("x", "y"), ("vx", "vy")):
        turned = metres * turn * (samples[x] + 1j * samples[y])
        signals |= {x: turned.real.copy(), y: turned.imag.copy()}
    if "force_y" in samples.signals:
        signals["force"] = (turn * (samples["force"] + 1j * samples["force_y"])).real.copy()
    elif "force" in samples.signals:
        signals["force"] = samples["force"]
    return Samples(signals, samples.edges)


def find_peaks(movements: Samples) -> Peaks:
    """Find each trial's peak velocity, its onset and its peak deviation."""
    fastest = movements.largest(movements["vy"])
    index = np.arange(movements.edges[-1])
    threshold = ONSET_SHARE * movements.at("vy", fastest).repeat(movements.counts)
    is_still = (movements["vy"] < threshold) & (index < fastest.repeat(movements.counts))
    onset = movements.largest(np.where(is_still, index, -1))
    return Peaks(fastest, onset, movements.largest(np.abs(movements["x"])))


def lateral_force(movements: Samples, forces: Floats, distance: Floats, delay: Floats) -> Floats:
    """Return the force along x that each trial's field (trial, 2, 4) would exert on each sample."""
    trials = np.arange(len(forces)).repeat(movements.counts)
    then = movements["time"] - delay[trials]
    force = -(forces[:, 0, 1] * distance)[trials]  # Fields measure y from the target.
    for column, name in enumerate(("x", "y", "vx", "vy")):
        if forces[:, 0, column].any():
            signal = movements.interpolated(name, trials, then) if delay.any() else movements[name]
            if name.startswith("v"):  # Before its record, the hand is at rest.
                signal = np.where(then < movements.first("time")[trials] - 1e-9, 0, signal)
            force = force + forces[trials, 0, column] * signal
    return np.asarray(force)
