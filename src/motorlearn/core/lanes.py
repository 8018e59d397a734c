"""Arithmetic on many runs at once, for kernels whose time steps are sequential.

One step of a simulation needs the step before it, so time cannot be vectorised, but runs can. A
`Lanes` value holds one number for each of `WIDTH` runs (each run has a lane), and compiles to the
processor's vector instructions. Kernels then read like the equations for one run, and their speed
does not hang on whether the compiler chooses to vectorise a loop:

    @kernel
    def decay(values, rates):  # Two arrays of WIDTH numbers.
        x, rate = load(values, 0), load(rates, 0)
        while bits(x > 1):  # While any run is above 1, ...
            x = where(x > 1, x - rate * x, x)  # ... step those that are.
        store(values, 0, x)

Lanes support + - * / and `abs`, mixed freely with scalars. A comparison gives a mask, which has one
truth value a lane and supports & | ~. Lanes cannot branch apart, so `where` stands in for `if`.
Nothing here can be called from plain Python, and no index is checked.

The file teaches Numba this type in three parts: the type itself; its operators; and the functions
that move lanes to and from arrays. Most are Numba intrinsics. An intrinsic runs while a kernel is
being compiled, and is given the *types* of its arguments. It returns their signature with a
function, `generate`, that writes the LLVM instructions for their *values*; or None to refuse them.
See "Low-level extension API" in Numba's manual.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined

WIDTH = 32
"""The number of lanes. It spans several vector registers, so that the processor has independent
work while one result is pending. Noise is drawn by groups of this many runs, so a change would
alter every seeded result."""
ALL = 2**WIDTH - 1
"""What `bits` gives for a mask in which every lane is set."""

Lanes: TypeAlias = Any
"""One float, or one truth value, for each run."""
Rows: TypeAlias = Any
"""A list of `Lanes` on the stack, read and written by index: a vector for each run."""

# Numba's and LLVM's own objects have no type annotations. These names say which is meant.
_Type: TypeAlias = Any
_Context: TypeAlias = Any
_Signature: TypeAlias = Any
_Values: TypeAlias = Sequence[ir.Value]
_Intrinsic: TypeAlias = Callable[..., Any]
_Definition: TypeAlias = tuple[_Signature, Callable[..., ir.Value]] | None

_intrinsic: Callable[[Callable[..., _Definition]], _Intrinsic] = intrinsic

_LLVM_ELEMENTS = {
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
    types.boolean: ir.IntType(1),
}
_ALIGNMENT = 4
"""Lanes may start at any element of an array, so LLVM may assume only a float32's alignment."""


# The type.


class _LanesType(types.Type):
    """Numba's type for `WIDTH` elements of one kind."""

    def __init__(self, element: _Type) -> None:
        self.element = element
        self.vector = ir.VectorType(_LLVM_ELEMENTS[element], WIDTH)
        super().__init__(f"Lanes({element} x {WIDTH})")


class _LanesModel(models.PrimitiveModel):
    """Tells Numba to hold lanes as one LLVM vector."""

    def __init__(self, manager: object, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, lanes.vector)  # type: ignore[no-untyped-call]


register_model(_LanesType)(_LanesModel)
_MASK = _LanesType(types.boolean)


def _lanes_among(*operands: _Type) -> _Type:
    """Return the type of the first operand that is lanes, or None if all are scalars."""
    return next((operand for operand in operands if isinstance(operand, _LanesType)), None)


def _broadcast(
    context: _Context, builder: ir.IRBuilder, value: ir.Value, given: _Type, lanes: _LanesType
) -> ir.Value:
    """Copy a scalar of the type `given` to every lane. Lanes pass as they are."""
    if isinstance(given, _LanesType):
        return value
    # LLVM's idiom for this: put the scalar in lane 0, then shuffle lane 0 into every place.
    empty = ir.Constant(lanes.vector, ir.Undefined)
    scalar = context.cast(builder, value, given, lanes.element)
    in_first_lane = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    zeros = ir.VectorType(ir.IntType(32), WIDTH)(None)
    return builder.shuffle_vector(in_first_lane, empty, zeros)


# Operators. In each, `emit` writes the one LLVM instruction that does the work.


def unary(emit: Callable[[ir.IRBuilder, ir.Value], ir.Value], result: _Type = None) -> _Intrinsic:
    """Make an intrinsic of one operand, which returns its type unless given a `result`."""

    def operation(_: _Context, operand: _Type) -> _Definition:
        def generate(
            context: _Context, builder: ir.IRBuilder, signature: _Signature, args: _Values
        ) -> ir.Value:
            return emit(builder, args[0])

        returned = result or operand
        return returned(operand), generate

    return _intrinsic(operation)


def _binary(
    emit: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value], result: _Type = None
) -> _Intrinsic:
    """Make an intrinsic of two operands, one of which may be a scalar."""

    def operation(_: _Context, left: _Type, right: _Type) -> _Definition:
        lanes = _lanes_among(left, right)

        def generate(
            context: _Context, builder: ir.IRBuilder, signature: _Signature, args: _Values
        ) -> ir.Value:
            first = _broadcast(context, builder, args[0], left, lanes)
            second = _broadcast(context, builder, args[1], right, lanes)
            return emit(builder, first, second)

        returned = result or lanes
        return returned(left, right), generate

    return _intrinsic(operation)


def _arithmetic(instruction: str) -> _Intrinsic:
    # "contract" lets a product and a sum fuse into one instruction, as they may for scalars.
    return _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))


def _comparison(symbol: str) -> _Intrinsic:
    # An ordered comparison is false where either side is NaN, as in NumPy.
    return _binary(lambda builder, a, b: builder.fcmp_ordered(symbol, a, b), _MASK)


def llvm_function(name: str) -> _Intrinsic:
    """Make an intrinsic that calls one of LLVM's own, such as llvm.sqrt.v32f32."""

    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        precision = 32 if value.type.element == ir.FloatType() else 64
        function = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(value.type, [value.type]),
            f"llvm.{name}.v{WIDTH}f{precision}",
        )
        return builder.call(function, [value])

    return unary(emit)


def _overload_unary(operation: _Intrinsic, symbol: Callable[..., object]) -> None:
    """Make a Python operator mean `operation` for lanes. Other types keep their own meaning."""
    # Numba calls the outer function with the operand's type, and compiles the inner one.
    overload(symbol)(lambda a: (lambda a: operation(a)) if _lanes_among(a) else None)


def _overload_binary(operation: _Intrinsic, *symbols: Callable[..., object]) -> None:
    """Make Python operators mean `operation` wherever either operand is lanes."""
    for symbol in symbols:
        overload(symbol)(
            lambda a, b: (lambda a, b: operation(a, b)) if _lanes_among(a, b) else None
        )


_overload_binary(_arithmetic("fadd"), operator.add, operator.iadd)
_overload_binary(_arithmetic("fsub"), operator.sub, operator.isub)
_overload_binary(_arithmetic("fmul"), operator.mul, operator.imul)
_overload_binary(_arithmetic("fdiv"), operator.truediv, operator.itruediv)
_overload_binary(_comparison("<"), operator.lt)
_overload_binary(_comparison("<="), operator.le)
_overload_binary(_comparison(">"), operator.gt)
_overload_binary(_comparison(">="), operator.ge)
_overload_binary(_comparison("=="), operator.eq)
_overload_binary(_binary(lambda builder, a, b: builder.and_(a, b)), operator.and_, operator.iand)
_overload_binary(_binary(lambda builder, a, b: builder.or_(a, b)), operator.or_, operator.ior)
_overload_unary(unary(lambda builder, a: builder.not_(a)), operator.invert)
_overload_unary(unary(lambda builder, a: builder.fneg(a)), operator.neg)
_overload_unary(llvm_function("fabs"), abs)

sqrt = llvm_function("sqrt")
"""The square root of each lane."""
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
"""The larger of two values in each lane. If either is NaN, it gives the second."""
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
"""The smaller of two values in each lane. If either is NaN, it gives the second."""
bits = unary(
    lambda builder, mask: builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64)),
    types.int64,
)
"""A mask as an integer whose bit n is lane n. So `if bits(mask)` asks whether any lane is set."""
_lowest_set_bit = unary(lambda builder, number: builder.cttz(number, cgutils.false_bit))


@_intrinsic
def where(_: _Context, mask: _Type, chosen: _Type, otherwise: _Type) -> _Definition:
    """Choose lane by lane, as `np.where` does. One of the two choices may be a scalar."""
    lanes = _lanes_among(chosen, otherwise)

    def generate(
        context: _Context, builder: ir.IRBuilder, signature: _Signature, args: _Values
    ) -> ir.Value:
        if_set = _broadcast(context, builder, args[1], chosen, lanes)
        if_clear = _broadcast(context, builder, args[2], otherwise, lanes)
        return builder.select(args[0], if_set, if_clear)

    return lanes(mask, chosen, otherwise), generate


# Making lanes, and moving them to and from arrays.


@_intrinsic
def full(_: _Context, like: _Type, value: _Type) -> _Definition:
    """Give every lane one value, in the precision of the array `like`."""
    lanes = _LanesType(like.dtype)

    def generate(
        context: _Context, builder: ir.IRBuilder, signature: _Signature, args: _Values
    ) -> ir.Value:
        return _broadcast(context, builder, args[1], value, lanes)

    return lanes(like, value), generate


@_intrinsic
def rows(_: _Context, like: _Type, count: _Type) -> _Definition:
    """Make `count` zeroed rows, in the precision of the array `like`.

    They are on the stack and last until the calling kernel returns, so never call this in a loop.
    """
    lanes = _LanesType(like.dtype)
    bytes_a_row = WIDTH * lanes.element.bitwidth // 8

    def generate(
        context: _Context, builder: ir.IRBuilder, signature: _Signature, args: _Values
    ) -> ir.Value:
        length = args[1]
        first_row = builder.alloca(lanes.vector, size=length)
        cgutils.memset(builder, first_row, builder.mul(length, length.type(bytes_a_row)), 0)
        return first_row

    return types.CPointer(lanes)(like, types.intp), generate


def _address(
    context: _Context, builder: ir.IRBuilder, array_type: _Type, array: ir.Value, index: ir.Value
) -> ir.Value:
    """Return a pointer to the lanes that start at an array's flat index."""
    data = context.make_array(array_type)(context, builder, array).data
    pointer_to_lanes = _LanesType(array_type.dtype).vector.as_pointer()
    return builder.bitcast(builder.gep(data, [index]), pointer_to_lanes)


@_intrinsic
def load(_: _Context, array: _Type, index: _Type) -> _Definition:
    """Read `WIDTH` neighbours from a C-ordered array, starting at a flat index.

    In an array whose last axis is the lane, row n starts at n * WIDTH.
    """
    if array.layout != "C":
        return None

    def generate(
        context: _Context, builder: ir.IRBuilder, signature: _Signature, args: _Values
    ) -> ir.Value:
        return builder.load(_address(context, builder, array, args[0], args[1]), align=_ALIGNMENT)

    return _LanesType(array.dtype)(array, types.intp), generate


@_intrinsic
def store(_: _Context, array: _Type, index: _Type, value: _Type) -> _Definition:
    """Write lanes to `WIDTH` neighbours in a C-ordered array, starting at a flat index."""
    if array.layout != "C" or array.dtype != value.element:
        return None

    def generate(
        context: _Context, builder: ir.IRBuilder, signature: _Signature, args: _Values
    ) -> None:
        builder.store(
            args[2], _address(context, builder, array, args[0], args[1]), align=_ALIGNMENT
        )

    return types.void(array, types.intp, value), generate


@_intrinsic
def lane(_: _Context, value: _Type, index: _Type) -> _Definition:
    """Return one lane's number, as a scalar."""

    def generate(
        context: _Context, builder: ir.IRBuilder, signature: _Signature, args: _Values
    ) -> ir.Value:
        return builder.extract_element(args[0], args[1])

    return value.element(value, types.intp), generate


@inlined
def scatter(table: Floats, index: Lanes, mask: Lanes, values: Rows) -> None:
    """Write to a table in which each lane has its own place, such as its own trial.

    For each lane n in the mask, table[index[n], :, n] is set to lane n of `values`.
    """
    fields = table.shape[1]
    first = lane(index, 0)
    if bits(mask & (index == first)) == ALL:  # Runs in lockstep are the common case.
        for field in range(fields):
            store(table, (int(first) * fields + field) * WIDTH, values[field])
        return
    remaining = bits(mask)
    while remaining:
        n = _lowest_set_bit(remaining)
        remaining &= remaining - 1  # Clears that bit.
        for field in range(fields):
            table[int(lane(index, n)), field, n] = lane(values[field], n)


@inlined
def gather(table: Floats, index: Lanes, mask: Lanes, values: Rows) -> None:
    """Read from a table in which each lane has its own place.

    For each lane n in the mask, lane n of `values` is set to table[index[n], :, n].
    """
    fields = table.shape[1]
    remaining = bits(mask)
    while remaining:  # Each pass serves all the lanes that share one index.
        row = lane(index, _lowest_set_bit(remaining))
        same = mask & (index == row)
        remaining &= ~bits(same)
        for field in range(fields):
            found = load(table, (int(row) * fields + field) * WIDTH)
            values[field] = where(same, found, values[field])


@inlined
def spectral_norm(xx: Lanes, xy: Lanes, yy: Lanes) -> Lanes:
    """Return the spectral norm of a two-row matrix E, from E E' = [[xx, xy], [xy, yy]].

    It is the root of the larger eigenvalue of E E', which has a closed form.
    """
    half_difference = 0.5 * (xx - yy)
    return sqrt(0.5 * (xx + yy) + sqrt(half_difference * half_difference + xy * xy))
