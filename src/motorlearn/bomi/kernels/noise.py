"""Cheap white noise for a block of runs, read from a pool instead of drawn.

A kernel steps 32 runs at once, one in each vector lane. Drawing 32 normal numbers for every noise
term would cost many times the rest of the step. So numbers are made once, in a small circular pool,
and a draw takes a single random offset: run r reads pool[offset + r], which is one vector load.

Euler-Maruyama needs only that its increments have a normal's mean, variance and (zero) skew, and we
need runs to be uncorrelated. For a uniform offset, the mean and variance are the pool's own, and
the correlation of two runs is the pool's autocorrelation at their distance. A random sample would
get these only roughly right, and the same error would recur at every step. So the pool is built
from its spectrum: equal amplitudes give no autocorrelation (Wiener-Khinchin), a missing constant
term gives a mean of exactly 0, and random phases make the entries nearly normal.

A run's noise depends on the seed and its number alone. The seed fixes the pool; run // 32 fixes the
sequence of offsets; and run % 32 is what is added to each offset.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined
from motorlearn.core.lanes import WIDTH, Lanes, load
from motorlearn.core.seeds import stream

POOL_SIZE = 2048
"""A power of two, so that a bit mask gives an offset. A larger pool would be more nearly normal,
but this one (8 kB in single precision) stays in the processor's fastest cache."""
OFFSET_SHIFT = 36
"""Offsets come from this bit of the generator's state upwards, since its low bits soon repeat."""

# Offsets come from Knuth's linear congruential generator: state = a state + c, modulo 2^64.
_MULTIPLIER = 6364136223846793005
_INCREMENT = 1442695040888963407
_CACHE_LINE_BYTES = 64


class Noise(NamedTuple):
    """A pool, and the generator of offsets into it.

    The generator's constants are fields so that a test can make it count through a pool of its own,
    and so feed a kernel the very noise that another program used.

    Attributes:
        pool: The numbers, from the block's first run on. Each stands `repeats` times in a row.
        repeats: How many neighbouring lanes are one run with different parameters, and so read the
            same number.
        mask: The bits of the shifted state that make an offset.
        multiplier: The generator's a.
        increment: The generator's c.
        task_state: The generator's first state, for all noise that can reach the cursor.
        spare_state: That of a second sequence, for the joint directions that never move the cursor.
            A kernel can then skip those directions without changing any other number.
    """

    pool: Floats
    repeats: int
    mask: int
    multiplier: int
    increment: int
    task_state: int
    spare_state: int


def noise_for(seed: int, first_run: int, repeats: int, precision: type) -> Noise:
    """Return the noise of consecutive runs, which must not cross a multiple of `WIDTH`.

    Args:
        seed: The seed of the whole simulation.
        first_run: The number of the run in the first lane.
        repeats: How many neighbouring lanes each run takes.
        precision: `np.float32` or `np.float64`.
    """
    group, position = divmod(first_run, WIDTH)
    task_state, spare_state = stream(seed, "offsets", group).integers(2**63, size=2).tolist()
    return Noise(
        pool=_pool(seed, repeats, precision)[position * repeats :],
        repeats=repeats,
        mask=POOL_SIZE - 1,
        multiplier=_MULTIPLIER,
        increment=_INCREMENT,
        task_state=task_state,
        spare_state=spare_state,
    )


@inlined
def draw(noise: Noise, state: int) -> tuple[Lanes, int]:
    """Return a number of mean 0 and variance 1 for each lane, and the generator's next state."""
    offset = (state >> OFFSET_SHIFT) & noise.mask
    next_state = state * noise.multiplier + noise.increment  # Overflow takes the modulus.
    return load(noise.pool, offset * noise.repeats), next_state


@inlined
def skip(noise: Noise, state: int, draws: int) -> int:
    """Return the generator's state after so many draws, without making them."""
    # Two draws are one draw of the generator (a a, a c + c), so their number is taken bit by bit.
    multiplier, increment = noise.multiplier, noise.increment
    while draws:
        if draws & 1:
            state = state * multiplier + increment
        multiplier, increment = multiplier * multiplier, multiplier * increment + increment
        draws >>= 1
    return state


@lru_cache(maxsize=8)
def _pool(seed: int, repeats: int, precision: type) -> Floats:
    phases = stream(seed, "pool").random(POOL_SIZE // 2 + 1)
    spectrum = np.exp(2j * np.pi * phases)
    spectrum[0] = 0  # No constant term.
    spectrum[-1] = 1  # The highest frequency of a real signal has no phase.
    pool = np.fft.irfft(spectrum)
    wrapped = np.concatenate([pool, pool[:WIDTH]])  # A load near the end reads on into the start.
    return _on_cache_line(np.repeat(wrapped / pool.std(), repeats), precision)


def _on_cache_line(values: Floats, precision: type) -> Floats:
    """Return a copy that starts on a cache line, so that fewer loads straddle two."""
    room: Floats = np.empty(len(values) + WIDTH, precision)
    start = -room.ctypes.data % _CACHE_LINE_BYTES // room.itemsize
    aligned = room[start : start + len(values)]
    aligned[:] = values
    return aligned
