"""Arithmetic on many runs at once, for kernels whose time steps are sequential.

A `Lanes` value holds one number for each of `WIDTH` runs, and compiles to the processor's vector
instructions. Kernels then read like the equations for one run, and their speed does not hang on
whether the compiler chooses to vectorise a loop. Inside a kernel, lanes support + - * / and `abs`,
mixed freely with scalars; comparisons give masks, which support & | ~. Nothing here can be called
from plain Python.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from motorlearn.core.compiled import inlined

WIDTH = 32

Lanes: TypeAlias = Any
"""One float, or one truth value, for each run."""
Rows: TypeAlias = Any
"""A list of `Lanes` on the stack, read and written by index."""

_ELEMENTS = {
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
    types.boolean: ir.IntType(1),
}
_intrinsic: Callable[[Any], Any] = intrinsic


class _LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        self.vector = ir.VectorType(_ELEMENTS[element], WIDTH)
        super().__init__(f"Lanes({element} x {WIDTH})")


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, lanes.vector)  # type: ignore[no-untyped-call]


register_model(_LanesType)(_LanesModel)
_MASK = _LanesType(types.boolean)


def _first_lanes(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _LanesType)), None)


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _LanesType) -> Any:
    """Give a scalar to every lane; leave lanes as they are."""
    if isinstance(kind, _LanesType):
        return value
    empty = ir.Constant(lanes.vector, ir.Undefined)
    scalar = context.cast(builder, value, kind, lanes.element)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _call(builder: Any, name: str, value: Any) -> Any:
    bits = 32 if value.type.element == ir.FloatType() else 64
    signature = ir.FunctionType(value.type, [value.type])
    function = cgutils.get_or_insert_function(
        builder.module, signature, f"llvm.{name}.v{WIDTH}f{bits}"
    )
    return builder.call(function, [value])


def _unary(emit: Callable[[Any, Any], Any], result: Any = None) -> Any:
    def operation(_: Any, value: Any) -> Any:
        return (result or value)(value), lambda _, builder, __, args: emit(builder, args[0])

    return _intrinsic(operation)


def _binary(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    def operation(_: Any, left: Any, right: Any) -> Any:
        lanes = _first_lanes(left, right)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, signature.args, strict=True)
            return emit(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

        return (result or lanes)(left, right), generate

    return _intrinsic(operation)


def _support_unary(symbol: Any, operation: Any) -> None:
    overload(symbol)(lambda a: (lambda a: operation(a)) if _first_lanes(a) else None)


def _support_binary(operation: Any, *symbols: Any) -> None:
    for symbol in symbols:
        overload(symbol)(
            lambda a, b: (lambda a, b: operation(a, b)) if _first_lanes(a, b) else None
        )


def _arithmetic(name: str) -> Any:
    return _binary(lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",)))


def _comparison(symbol: str) -> Any:
    return _binary(lambda builder, a, b: builder.fcmp_ordered(symbol, a, b), _MASK)


_support_binary(_arithmetic("fadd"), operator.add, operator.iadd)
_support_binary(_arithmetic("fsub"), operator.sub, operator.isub)
_support_binary(_arithmetic("fmul"), operator.mul, operator.imul)
_support_binary(_arithmetic("fdiv"), operator.truediv, operator.itruediv)
_support_binary(_comparison("<"), operator.lt)
_support_binary(_comparison("<="), operator.le)
_support_binary(_comparison(">"), operator.gt)
_support_binary(_comparison(">="), operator.ge)
_support_binary(_comparison("=="), operator.eq)
_support_binary(_binary(lambda builder, a, b: builder.and_(a, b)), operator.and_, operator.iand)
_support_binary(_binary(lambda builder, a, b: builder.or_(a, b)), operator.or_, operator.ior)
_support_unary(operator.invert, _unary(lambda builder, a: builder.not_(a)))
_support_unary(operator.neg, _unary(lambda builder, a: builder.fneg(a)))
_support_unary(abs, _unary(lambda builder, a: _call(builder, "fabs", a)))

sqrt = _unary(lambda builder, a: _call(builder, "sqrt", a))
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
bits = _unary(
    lambda builder, mask: builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64)),
    types.int64,
)
"""A mask as an integer whose bit n is lane n: zero if no lane is set, `ALL` if every lane is."""
ALL = 2**WIDTH - 1
_lowest_bit = _unary(lambda builder, number: builder.cttz(number, cgutils.false_bit))


@_intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose lane by lane. One of the two choices may be a scalar."""
    lanes = _first_lanes(chosen, otherwise)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args[1:], signature.args[1:], strict=True)
        return builder.select(args[0], *(_spread(context, builder, *p, lanes) for p in pairs))

    return lanes(mask, chosen, otherwise), generate


@_intrinsic
def full(_: Any, like: Any, value: Any) -> Any:
    """Give every lane one value, in the precision of the array `like`."""
    lanes = _LanesType(like.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[1], signature.args[1], lanes)

    return lanes(like, value), generate


@_intrinsic
def rows(_: Any, like: Any, count: Any) -> Any:
    """Make `count` zeroed rows that last until the calling kernel returns. Never call in a loop."""
    lanes = _LanesType(like.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.alloca(lanes.vector, size=args[1])
        cgutils.memset(builder, first, builder.mul(args[1], args[1].type(_bytes(lanes))), 0)
        return first

    return types.CPointer(lanes)(like, types.intp), generate


def _bytes(lanes: _LanesType) -> int:
    return int(WIDTH * lanes.element.bitwidth // 8)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _LanesType(kind.dtype).vector.as_pointer())


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read `WIDTH` neighbours from a C-ordered array, starting at a flat index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return (_LanesType(array.dtype)(array, types.intp), generate) if array.layout == "C" else None


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write lanes to `WIDTH` neighbours in a C-ordered array, starting at a flat index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    fits = array.layout == "C" and array.dtype == value.element
    return (types.void(array, types.intp, value), generate) if fits else None


@_intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    """Return one lane's number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return value.element(value, types.intp), generate


@inlined
def scatter(table: Any, index: Lanes, mask: Lanes, values: Rows) -> None:
    """Set table[index, :, lane] to the rows of `values`, for the lanes in the mask."""
    fields, first = table.shape[1], lane(index, 0)
    if bits(mask & (index == first)) == ALL:  # Runs in lockstep are the common case.
        for field in range(fields):
            store(table, (int(first) * fields + field) * WIDTH, values[field])
        return
    remaining = bits(mask)
    while remaining:
        run = _lowest_bit(remaining)
        remaining &= remaining - 1
        for field in range(fields):
            table[int(lane(index, run)), field, run] = lane(values[field], run)


@inlined
def gather(table: Any, index: Lanes, mask: Lanes, values: Rows) -> None:
    """Set the rows of `values` to table[index, :, lane], for the lanes in the mask."""
    fields, remaining = table.shape[1], bits(mask)
    while remaining:  # Once for each different index.
        row = lane(index, _lowest_bit(remaining))
        same = mask & (index == row)
        remaining &= ~bits(same)
        for field in range(fields):
            found = load(table, (int(row) * fields + field) * WIDTH)
            values[field] = where(same, found, values[field])


@inlined
def spectral_norm(xx: Lanes, xy: Lanes, yy: Lanes) -> Lanes:
    """Return the spectral norm of a two-row matrix E from the entries of E E'."""
    half = 0.5 * (xx - yy)
    return sqrt(0.5 * (xx + yy) + sqrt(half * half + xy * xy))
