"""Standard normal numbers that are a function of their place: key, run, draw and step.

A trial's noise then does not depend on how long earlier trials lasted, so parameter sets share it.
NumPy's generators can do that only by drawing ahead, one number at a time, which took a third of a
run.

SplitMix64 (Steele, Lea and Flood 2014) gives its nth output by hashing seed + n × a constant, so
any place can be computed without those before it. The two halves of an output are two uniform
numbers u and v, which the transform of Box and Muller (1958) turns into two normal ones:

    sqrt(-2 log u) (cos t, sin t)        t = 2 pi (v - 1/2)

With 32 bits in u, none is beyond 6.8 standard deviations. Series stand in for the logarithm, sine
and cosine, so that the loop compiles to vector instructions. They have enough terms to give each
number to within 1e-9.
"""

import math

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel

# SplitMix64's own constants. Its arithmetic is unsigned, modulo 2^64.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)

_LOW_32_BITS = np.uint64(2**32 - 1)
_MANTISSA_BITS = 52
_BITS_OF_ROOT_HALF = np.float64(math.sqrt(0.5)).view(np.int64)

# Taylor coefficients in x^2, highest power first, of atanh(x) / x, sin(x) / x and cos(x).
_ATANH = tuple(1 / n for n in range(13, 0, -2))
_SINE = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(11, 0, -2))
_COSINE = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(12, -1, -2))


@kernel
def fill_normal(key: int, run: int, draw: int, first: Floats, second: Floats) -> None:
    """Fill two equally long arrays with independent standard normal numbers.

    Args:
        key: Stands for the seed of the whole simulation.
        run: The run's number.
        draw: Which of the run's draws this is. Each number gives different noise.
        first: One array to fill.
        second: The other.
    """
    run_seed = _split_mix(np.uint64(key), run)
    draw_seed = _split_mix(run_seed, draw)
    for step in range(len(first)):
        bits = _split_mix(draw_seed, step)
        # Adding a half keeps both strictly between 0 and 1.
        u = (np.int64(bits >> np.uint64(32)) + 0.5) / 2**32
        v = (np.int64(bits & _LOW_32_BITS) + 0.5) / 2**32
        radius = np.sqrt(-2 * _log(u))

        # The series converge quickly on a quarter of the angle, which is then doubled twice.
        quarter = (v - 0.5) * (np.pi / 2)
        sine = quarter * _even_series(_SINE, quarter)
        cosine = _even_series(_COSINE, quarter)
        for _ in range(2):
            sine, cosine = 2 * sine * cosine, cosine * cosine - sine * sine
        first[step] = radius * cosine
        second[step] = radius * sine


@inlined
def _split_mix(seed: np.uint64, position: int) -> np.uint64:
    """Return SplitMix64's output at a position, counted from 0, in the stream of a seed."""
    z = seed + np.uint64(position + 1) * _INCREMENT
    z = (z ^ (z >> np.uint64(30))) * _FIRST_MULTIPLIER
    z = (z ^ (z >> np.uint64(27))) * _SECOND_MULTIPLIER
    return z ^ (z >> np.uint64(31))


@inlined
def _log(x: float) -> float:
    """Return the natural logarithm of a positive number.

    Its bits give x = 2^e m with m from sqrt(1/2) to sqrt(2). Then log x = e log 2 + 2 atanh(s),
    where s = (m - 1) / (m + 1) is small.
    """
    bits = np.float64(x).view(np.int64)
    e = (bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS
    m = np.int64(bits - (e << _MANTISSA_BITS)).view(np.float64)
    s = (m - 1) / (m + 1)
    return float(e * math.log(2) + 2 * s * _even_series(_ATANH, s))


@inlined
def _even_series(coefficients: tuple[float, ...], x: float) -> float:
    """Sum a series in x^2 by Horner's rule, from its highest power down."""
    total = 0.0
    for i in range(len(coefficients)):
        total = total * (x * x) + coefficients[i]
    return total
