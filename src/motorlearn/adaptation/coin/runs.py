"""The compiled learner, in the data's unit: free runs, and predictions of a person's responses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.coin.constants import PARTICLES, SENSORY_NOISE
from motorlearn.adaptation.coin.kernels import layout
from motorlearn.adaptation.coin.kernels.experiment import run_together
from motorlearn.adaptation.coin.kernels.layout import Learner
from motorlearn.adaptation.coin.kernels.noise import noise_tables
from motorlearn.adaptation.coin.schedule import Schedule
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.seeds import stream

_LARGEST_KEY = 2**62
_CACHE_LINE = 64  # In bytes.
_RUNS_AT_ONCE = 4
"""The particles of so many free runs stay in the processor's cache."""


class Filtered(NamedTuple):
    """Each response as it is predicted from those before, and its log density or NaN."""

    mean: Floats
    log_density: Floats


def learner_of(values: Mapping[str, float]) -> Learner:
    """Turn parameters into the equations' constants. Without `sigma_b` there are no shifts."""
    value = {name: float(number) for name, number in values.items()}
    return Learner(
        q=value["sigma_q"] ** 2,
        r=SENSORY_NOISE**2 + value["sigma_m"] ** 2,
        mu_a=value["mu_a"],
        var_a=value["sigma_a"] ** 2,
        var_d=value["sigma_d"] ** 2,
        var_b=value.get("sigma_b", 0.0) ** 2,
        alpha=value["alpha"],
        kappa=value["alpha"] * value["rho"] / (1 - value["rho"]),
        alpha_e=value["alpha_e"],
        sigma_m=value["sigma_m"],
        bias=value["bias"],
    )


def run_keys(random: np.random.Generator, count: int) -> Integers:
    """Return the keys of so many runs' random streams."""
    return random.integers(_LARGEST_KEY, size=count)


def free_runs(learner: Learner, schedule: Schedule, keys: Integers) -> Floats:
    """Return independent runs' records, as (run, trial, entry), in the learner's own unit."""
    nothing = np.full(len(schedule.cues), np.nan)
    batches = np.split(keys, range(_RUNS_AT_ONCE, len(keys), _RUNS_AT_ONCE))
    records = [_run(learner, schedule, batch, nothing)[0] for batch in batches]
    return np.concatenate(records, axis=1).swapaxes(0, 1)


def mean_curve(learner: Learner, schedule: Schedule, keys: Integers) -> Floats:
    """Return the mean response of free runs, without motor noise."""
    outputs = free_runs(learner, schedule, keys)[..., layout.OUTPUT]
    curve: Floats = (outputs.mean(axis=0, dtype=float) + learner.bias) * schedule.scale
    return curve


def noisy_runs(
    learner: Learner, schedule: Schedule, runs: range, seed: int
) -> tuple[Floats, Floats]:
    """Return numbered runs' responses (run, trial), and their records as `free_runs` does."""
    streams = [stream(seed, "coin", run) for run in runs]
    records = free_runs(learner, schedule, np.concatenate([run_keys(own, 1) for own in streams]))
    motor_noise = np.array([own.normal(0, learner.sigma_m, records.shape[1]) for own in streams])
    return (records[..., layout.OUTPUT] + motor_noise + learner.bias) * schedule.scale, records


def filtered(learner: Learner, schedule: Schedule, responses: Floats, keys: Integers) -> Filtered:
    """Predict each response from those before. With few runs the densities are biased low."""
    _, mean, log_density = _run(learner, schedule, keys, responses / schedule.scale)
    return Filtered(mean * schedule.scale, log_density - np.log(schedule.scale))


def _aligned_zeros(count: int) -> Floats:
    """Return float32 zeros that start on a line of the cache, so that no lanes straddle two."""
    zeros = np.zeros(count + _CACHE_LINE, np.float32)
    first = -zeros.ctypes.data % _CACHE_LINE // zeros.itemsize
    return zeros[first : first + count]


def _run(
    learner: Learner, schedule: Schedule, keys: Integers, responses: Floats
) -> tuple[Floats, Floats, Floats]:
    trials = len(responses)
    runs = _aligned_zeros(len(keys) * layout.SIZE).reshape(len(keys), -1)
    runs[:, layout.IS_LIVE : layout.IS_LIVE + PARTICLES] = 1
    for first in (layout.FREQUENCY, layout.CUE_FREQUENCY):  # At first, all that can come is new.
        runs[:, first : first + layout.ROW] = 1
    weights = np.full(len(keys), 1 / len(keys))
    copies = np.zeros((max(PARTICLES, len(keys)), 2), np.int64)
    outputs = (
        np.zeros((trials, len(keys), layout.RECORDS), np.float32),
        np.zeros(trials),
        np.full(trials, np.nan),
    )
    # Copies are always writable, whatever they were sent in, so the kernel is compiled only once.
    inputs = (schedule.perturbations.copy(), schedule.cues.copy(), responses)
    run_together(runs, keys.copy(), noise_tables(), learner, *inputs, weights, copies, *outputs)
    return outputs
