"""Standard normal numbers that are a function of their place: key, run, trial and step.

A trial's noise then does not depend on how long earlier trials lasted, so parameter sets share it.
NumPy's generators can do that only by drawing ahead, one number at a time, which took a third of a
run. This is SplitMix64 (Steele, Lea and Flood 2014) and the Box-Muller transform, with series in
place of the logarithm, sine and cosine so that the loop compiles to vector instructions.
"""

import math

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel

_U = np.uint64
_GOLDEN = _U(0x9E3779B97F4A7C15)
_ROOT_HALF = np.float64(math.sqrt(0.5)).view(np.int64)
_ATANH = tuple(1 / n for n in range(13, 0, -2))
_SINE = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(11, 0, -2))
_COSINE = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(12, -1, -2))


@kernel
def fill_normal(key: int, run: int, draw: int, first: Floats, second: Floats) -> None:
    """Fill two equally long arrays with a run's numbered draw of independent normal numbers."""
    start = _split_mix(_split_mix(_U(key), run), draw)
    for n in range(len(first)):
        bits = _split_mix(start, n)
        radius = np.sqrt(-2 * _log((np.int64(bits >> _U(32)) + 0.5) / 2**32))
        quarter = ((np.int64(bits & _U(2**32 - 1)) + 0.5) / 2**32 - 0.5) * (np.pi / 2)
        sine, cosine = quarter * _series(_SINE, quarter), _series(_COSINE, quarter)
        for _ in range(2):
            sine, cosine = 2 * sine * cosine, cosine * cosine - sine * sine
        first[n], second[n] = radius * cosine, radius * sine


@inlined
def _split_mix(state: np.uint64, position: int) -> np.uint64:
    z = state + _U(position + 1) * _GOLDEN
    z = (z ^ (z >> _U(30))) * _U(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> _U(27))) * _U(0x94D049BB133111EB)
    return z ^ (z >> _U(31))


@inlined
def _log(x: float) -> float:
    """Split x into 2^e m with m near 1, whose logarithm is 2 atanh((m - 1) / (m + 1))."""
    bits = np.float64(x).view(np.int64)
    e = (bits - _ROOT_HALF) >> 52
    m = np.int64(bits - (e << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    return float(e * math.log(2) + 2 * s * _series(_ATANH, s))


@inlined
def _series(coefficients: tuple[float, ...], x: float) -> float:
    """Sum a series in x^2, highest power first."""
    total = 0.0
    for i in range(len(coefficients)):
        total = total * (x * x) + coefficients[i]
    return total
