"""Cheap white noise for many runs at once.

Drawing normals would cost a hundred times the rest of a step. Instead each noise takes one random
offset a step into a small pool of normal-like numbers, and neighbouring runs read neighbouring
entries. The pool has a flat spectrum, so its mean is 0, its variance 1, and its entries are
uncorrelated at every lag: runs are uncorrelated, and Euler-Maruyama needs no more than that.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined
from motorlearn.core.lanes import WIDTH, Lanes, load
from motorlearn.core.seeds import stream

POOL_SIZE = 2048
OFFSET_SHIFT = 36
_MULTIPLIER, _INCREMENT = 6364136223846793005, 1442695040888963407  # Knuth's 64-bit generator.


class Noise(NamedTuple):
    """A pool, and the linear congruential generator of offsets into it."""

    pool: Floats
    repeats: int
    """How many neighbouring lanes share a run, and so its noise."""
    mask: int
    multiplier: int
    increment: int
    task_state: int
    spare_state: int
    """For the joint directions that never touch the cursor, so skipping them changes nothing."""


def noise_for(seed: int, first_run: int, repeats: int, precision: Any) -> Noise:
    """Return the noise of consecutive runs, which must not cross a multiple of `WIDTH`."""
    block, position = divmod(first_run, WIDTH)
    task, spare = stream(seed, "offsets", block).integers(2**63, size=2).tolist()
    pool = _pool(seed, repeats, precision)[position * repeats :]
    return Noise(pool, repeats, POOL_SIZE - 1, _MULTIPLIER, _INCREMENT, task, spare)


@inlined
def draw(noise: Noise, state: int) -> tuple[Lanes, int]:
    """Return one standard deviate for each lane, and the generator's next state."""
    offset = (state >> OFFSET_SHIFT) & noise.mask
    return load(noise.pool, offset * noise.repeats), state * noise.multiplier + noise.increment


@lru_cache(maxsize=8)
def _pool(seed: int, repeats: int, precision: Any) -> Floats:
    spectrum = np.exp(2j * np.pi * stream(seed, "pool").random(POOL_SIZE // 2 + 1))
    spectrum[[0, -1]] = 0, 1
    pool = np.fft.irfft(spectrum)
    entries = np.repeat(np.r_[pool, pool[:WIDTH]] / pool.std(), repeats)
    padded = np.empty(len(entries) + WIDTH, precision)
    start = -padded.ctypes.data % 64 // padded.itemsize  # Loads are faster from one cache line.
    padded[start : start + len(entries)] = entries
    return padded[start : start + len(entries)]
