"""The instructions for each recorded operation, on vectors with one lane a set of parameters."""

import math
from collections.abc import Sequence

from llvmlite import ir

LANE_NUMBER = ir.IntType(32)
_MANY_BITS = ir.IntType(128)

_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_COMPARISONS = {"less": "<", "less_equal": "<=", "equal": "=="}

# A positive float is (1 + fraction) 2^exponent. Its low bits hold the fraction, and the bits above
# them hold the exponent plus a bias (IEEE 754).
_FRACTION_BITS = 52
_EXPONENT_BIAS = 1023
_LARGEST_EXPONENT = 1023

_EXP_RANGE = (-708, 709)
"""Beyond these, an exponential is taken as 0 or infinity."""
_EXP_TERMS = 13
"""Of Taylor's series. Within log(2) / 2 of zero, the next is below a float's precision."""
_ROUNDER = 1.5 * 2**_FRACTION_BITS
"""Adding this rounds a small number to an integer, and leaves that in the sum's lowest bits."""


class Vectors:
    """Appends arithmetic to a function that is being written."""

    def __init__(self, code: ir.IRBuilder, lanes: int) -> None:
        self.code = code
        self.lanes = lanes
        self.floats = ir.VectorType(ir.DoubleType(), lanes)
        self.integers = ir.VectorType(ir.IntType(64), lanes)

    def constant(self, number: float) -> ir.Value:
        """Return a vector that has a fixed number in every lane."""
        return self.floats([float(number)] * self.lanes)

    def broadcast(self, number: ir.Value) -> ir.Value:
        """Return a vector that has a loaded number in every lane, by copying it from the first."""
        first = self.code.insert_element(self.floats(ir.Undefined), number, LANE_NUMBER(0))
        zeros = ir.VectorType(LANE_NUMBER, self.lanes)(None)
        return self.code.shuffle_vector(first, first, zeros)

    def count_below(self, numbers: Sequence[float], value: ir.Value) -> ir.Value:
        """Return, as an integer, how many fixed numbers lie below a value that all lanes share."""
        code = self.code
        count = len(numbers)
        fixed = ir.VectorType(ir.DoubleType(), count)(list(numbers))
        repeated = code.shuffle_vector(value, value, ir.VectorType(LANE_NUMBER, count)(None))
        one_bit_each = code.bitcast(code.fcmp_ordered("<", fixed, repeated), ir.IntType(count))
        return code.trunc(code.ctpop(code.zext(one_bit_each, _MANY_BITS)), self.integers.element)

    def operate(self, operation: str, arguments: list[ir.Value]) -> ir.Value:
        """Write one operation of the record."""
        code = self.code
        if operation in _ARITHMETIC:  # "contract" lets a product and a sum become one instruction.
            return getattr(code, _ARITHMETIC[operation])(*arguments, flags=["contract"])
        if operation in _COMPARISONS:  # "Ordered" comparisons with NaN are false, as in Python.
            holds = code.fcmp_ordered(_COMPARISONS[operation], *arguments)
            return code.select(holds, self.constant(1), self.constant(0))
        if operation == "where":
            condition, if_true, if_false = arguments
            holds = code.fcmp_unordered("!=", condition, self.constant(0))
            return code.select(holds, if_true, if_false)
        own = {"exp": self._exp, "mantissa": self._mantissa, "exponent": self._exponent}
        if operation in own:
            return own[operation](*arguments)
        return self._call_built_in("pow" if operation == "power" else operation, arguments)

    def _call_built_in(self, function: str, arguments: list[ir.Value]) -> ir.Value:
        """Call one of LLVM's mathematical functions, which must be declared on its first use."""
        module = self.code.module
        name = f"llvm.{function}.v{self.lanes}f64"
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(self.floats, [self.floats] * len(arguments)), name)
        return self.code.call(module.globals[name], arguments)

    def _exp(self, x: ir.Value) -> ir.Value:
        """Return 2^n exp(x - n log 2), with the nearest n. LLVM's own goes lane by lane."""
        code = self.code
        rounded = self._multiply_add(x, self.constant(1 / math.log(2)), self.constant(_ROUNDER))
        n = code.fsub(rounded, self.constant(_ROUNDER))
        rest = self._multiply_add(n, self.constant(-math.log(2)), x)
        series = self.constant(1 / math.factorial(_EXP_TERMS - 1))
        for power in reversed(range(_EXP_TERMS - 1)):
            series = self._multiply_add(series, rest, self.constant(1 / math.factorial(power)))
        biased = code.add(code.bitcast(rounded, self.integers), self._integer(_EXPONENT_BIAS))
        two_to_the_n = code.bitcast(code.shl(biased, self._integer(_FRACTION_BITS)), self.floats)
        result = code.fmul(series, two_to_the_n)
        for test, end, beyond in zip("<>", _EXP_RANGE, (0, math.inf), strict=True):
            is_beyond = code.fcmp_ordered(test, x, self.constant(end))
            result = code.select(is_beyond, self.constant(beyond), result)
        return result

    def _multiply_add(self, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        return self.operate("add", [self.operate("multiply", [a, b]), c])

    def _mantissa(self, number: ir.Value) -> ir.Value:
        """Return m of a positive number m 2^e, where 1 <= m < 2, by setting its exponent to 0."""
        bits = self.code.bitcast(number, self.integers)
        fraction = self.code.and_(bits, self._integer(2**_FRACTION_BITS - 1))
        zero_exponent = self._integer(_EXPONENT_BIAS << _FRACTION_BITS)
        return self.code.bitcast(self.code.or_(fraction, zero_exponent), self.floats)

    def _exponent(self, number: ir.Value) -> ir.Value:
        """Return e of the same, or infinity if the number is negative, infinite or NaN."""
        code = self.code
        biased = code.lshr(code.bitcast(number, self.integers), self._integer(_FRACTION_BITS))
        exponent = code.fsub(code.sitofp(biased, self.floats), self.constant(_EXPONENT_BIAS))
        # The sign bit lies above the exponent's, so all three read as too large an exponent.
        in_range = code.fcmp_ordered("<=", exponent, self.constant(_LARGEST_EXPONENT))
        return code.select(in_range, exponent, self.constant(math.inf))

    def _integer(self, number: int) -> ir.Value:
        return self.integers([number] * self.lanes)
