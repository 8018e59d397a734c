"""Random numbers for lanes, read from shuffled tables of quantiles.

A draw has a key, which is the sum of its trial's key, its place among the particles and its
purpose. The key's hash says where in a table to read. So no draw depends on how many came before,
and two sets of parameters meet much the same noise.
"""

from functools import cache

import numpy as np
from scipy.special import gammaincinv, ndtri

from motorlearn.adaptation.coin.constants import NOVELTY
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined
from motorlearn.core.lane_functions import log
from motorlearn.core.lanes import WIDTH, Lanes, bits, load, maximum, minimum, sqrt, where
from motorlearn.core.seeds import stream

_QUANTILES = 2**15
"""So many reach 4.2 SDs of a normal distribution, and still fit in the processor's cache."""
LONGEST_READ = 16
"""How many times in a row lanes may be read from one place."""
_LENGTH = _QUANTILES + LONGEST_READ * WIDTH
NORMAL, UNIFORM, LOG_UNIFORM, NOVELTY_GAMMA = range(0, 4 * _LENGTH, _LENGTH)
"""Where each table starts."""

# Purposes, attempts and places each have their own bits of a key.
FOR_FEEDBACK, FOR_RESAMPLING, FOR_RUNS, FOR_CONTEXT, FOR_EARLIER, FOR_PRESENT = (
    number << 32 for number in range(6)
)
FOR_RETENTION, FOR_DRIFT, FOR_SHIFT, FOR_TABLES, FOR_GAMMA = (
    number << 32 for number in range(6, 11)
)
SECOND_DRAW = 1 << 40
_ATTEMPT = 1 << 41
_MOST_ATTEMPTS = 64
"""At least a third of proposals are accepted, so this many all fail less than once in 1e11."""

_SMALLEST_GAMMA = 1e-30
_LARGEST_RETENTION = 1 - 1e-6
"""In float32 anything nearer to 1 would leave no digits of 1 - a."""


@cache
def noise_tables() -> Floats:
    """Return the four tables, end to end. Each runs on a little into its own beginning."""
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    gammas = np.maximum(gammaincinv(NOVELTY, shares), _SMALLEST_GAMMA)
    random = stream(0, "coin's tables")
    tables = [ndtri(shares), shares, np.log(shares), gammas]
    shuffled = [np.resize(random.permutation(table), _LENGTH) for table in tables]
    return np.concatenate(shuffled).astype(np.float32)


@inlined
def hashed(key: int) -> int:
    """Scramble a key, by the last steps of SplitMix64 (Steele, Lea and Flood 2014)."""
    z = np.uint64(key)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(2))  # type: ignore[return-value]


@inlined
def place(key: int) -> int:
    """Return where in a table a draw is read."""
    return hashed(key) & (_QUANTILES - 1)


@inlined
def retention(noise: Floats, key: int, mean: Lanes, sd: Lanes) -> Lanes:
    """Draw from a normal distribution that is restricted to (0, 1). The SD is at most 1.

    Where the mean is inside, normal draws are tried until one is too. Where it is outside, the
    proposal is exponential from the nearer end (Robert 1995, Statistics and Computing 5:121).
    """
    end = minimum(maximum(mean, 0.0), 1.0)
    is_outside = ~(mean == end)
    drawn = end
    waiting = sd > 0.0
    for attempt in range(_MOST_ATTEMPTS):
        first = place(key + attempt * _ATTEMPT)
        proposal = mean + sd * load(noise, NORMAL + first)
        accepted = waiting
        if bits(is_outside):
            distance = abs(mean - end) / sd
            rate = 0.5 * (distance + sqrt(distance * distance + 4.0))
            step = -load(noise, LOG_UNIFORM + first) / rate
            proposal = where(is_outside, end + where(mean > end, -sd, sd) * step, proposal)
            miss = step - 1.0 / rate
            threshold = load(noise, LOG_UNIFORM + place(key + attempt * _ATTEMPT + SECOND_DRAW))
            accepted &= ~is_outside | (threshold < -0.5 * miss * miss)
        accepted &= (proposal >= 0.0) & (proposal <= 1.0)
        drawn = where(accepted, proposal, drawn)
        waiting &= ~accepted
        if not bits(waiting):
            break
    return minimum(drawn, _LARGEST_RETENTION)


@inlined
def gamma(noise: Floats, key: int, shape: Lanes, wanted: Lanes) -> Lanes:
    """Draw gamma variates of shape 1 or more, in the lanes that want them.

    The method is that of Marsaglia and Tsang (2000, ACM TOMS 26:363).
    """
    d = shape - 1 / 3
    c = 1.0 / sqrt(9.0 * d)
    drawn = d
    waiting = wanted
    for attempt in range(_MOST_ATTEMPTS):
        first = place(key + attempt * _ATTEMPT)  # The tables were shuffled apart.
        x = load(noise, NORMAL + first)
        root = 1.0 + c * x
        v = maximum(root * root * root, _SMALLEST_GAMMA)
        is_under = load(noise, LOG_UNIFORM + first) < 0.5 * x * x + d * (1.0 - v + log(v))
        drawn = where(waiting & is_under, d * v, drawn)
        waiting &= ~is_under
        if not bits(waiting):
            break
    return drawn
