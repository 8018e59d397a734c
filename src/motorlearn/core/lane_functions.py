"""The exponential, the logarithm and the sum across lanes, for float32 lanes.

LLVM would compute `exp` and `log` one lane at a time. Here a power of two is split off, by its
bits, and what is left is small enough for a short series. The error is a few parts in ten million.
"""

import math

from llvmlite import ir
from numba.core import cgutils, types

from motorlearn.core.compiled import inlined
from motorlearn.core.lanes import WIDTH, Lanes, llvm_function, maximum, unary, where

_FLOAT = ir.FloatType()
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
# A float32 holds its exponent, plus 127, above 23 bits of fraction.
_FRACTION_BITS = _INTEGERS([23] * WIDTH)
_EXPONENT_BIAS = _INTEGERS([127] * WIDTH)

_LOG_TWO = math.log(2)
_ROOT_TWO = math.sqrt(2)
_LOWEST_EXPONENT = -80.0
"""Below this `exp` gives 0, and so stays clear of subnormal numbers, which are slow."""
_SMALL = 0.25
"""Below this `log1p` uses its series alone, since adding 1 would round digits away."""


def _emit_exponent(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    biased = builder.lshr(builder.bitcast(value, _INTEGERS), _FRACTION_BITS)
    return builder.sitofp(builder.sub(biased, _EXPONENT_BIAS), value.type)


def _emit_power_of_two(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    biased = builder.add(builder.fptosi(value, _INTEGERS), _EXPONENT_BIAS)
    return builder.bitcast(builder.shl(biased, _FRACTION_BITS), value.type)


def _emit_total(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    signature = ir.FunctionType(_FLOAT, [_FLOAT, value.type])
    name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, [_FLOAT(0), value], fastmath=("reassoc",))


_floor = llvm_function("floor")
_exponent = unary(_emit_exponent)
_power_of_two = unary(_emit_power_of_two)
total = unary(_emit_total, types.float32)
"""The sum of all lanes, as a scalar."""


@inlined
def exp(x: Lanes) -> Lanes:
    """Return the exponential of each lane, which must be under 88."""
    bounded = maximum(x, _LOWEST_EXPONENT)
    twos = _floor(bounded * (1 / _LOG_TWO) + 0.5)
    r = bounded - twos * _LOG_TWO
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r / 720.0)))))
    return where(x < _LOWEST_EXPONENT, 0.0, series * _power_of_two(twos))


@inlined
def _log_of_ratio(s: Lanes) -> Lanes:
    """Return log((1 + s) / (1 - s)), for s within 0.18 of zero."""
    square = s * s
    return s * (2.0 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


@inlined
def log(x: Lanes) -> Lanes:
    """Return the logarithm of each lane, which must lie between 1e-37 and 1e37."""
    twos = _exponent(x * _ROOT_TWO)
    rest = x * _power_of_two(-twos)
    return twos * _LOG_TWO + _log_of_ratio((rest - 1.0) / (rest + 1.0))


@inlined
def log1p(x: Lanes) -> Lanes:
    """Return log(1 + x) for each lane, which must not be negative."""
    return where(x < _SMALL, _log_of_ratio(x / (2.0 + x)), log(1.0 + x))
