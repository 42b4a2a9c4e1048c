"""Sixteen float32 values, or sixteen or thirty-two int16 values, as one value inside kernels.

The coders' loops are too short for the compiler to vectorise well by itself. These are LLVM's portable vectors, which
become whatever the processor has: AVX-512, AVX2 or NEON registers. Nothing checks bounds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

LANES = 16
_CACHE_LINE = 64
_FLOATS, _SHORTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(16), LANES)
_WIDE, _WORD = ir.VectorType(ir.IntType(16), 2 * LANES), ir.IntType(64)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int = LANES) -> None:
        super().__init__(f"{count} lanes of {element}")
        self.element = element


_floats, _shorts, _wide = _LanesType(types.float32), _LanesType(types.int16), _LanesType(types.int16, 2 * LANES)
_VECTORS = {_floats: _FLOATS, _shorts: _SHORTS, _wide: _WIDE}
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTORS[kind]))
# Each takes the types of its arguments, and returns its signature and a function that emits its instructions.
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """A matrix that starts on a cache line, so that no load straddles two."""
    spare = np.zeros(rows * columns + _CACHE_LINE, dtype)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + rows * columns].reshape(rows, columns)


def rounded_up(count: int, multiple: int = LANES) -> int:
    return count + -count % multiple


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), _VECTORS[lanes].as_pointer())


def _spread(builder: Any, scalar: Any, count: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, count)(None), scalar, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), count)(None))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, kind, name), values)


def _is_above(builder: Any, first: Any, second: Any) -> Any:
    return (builder.fcmp_ordered if first.type == _FLOATS else builder.icmp_signed)(">", first, second)


def _pick(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    """These lanes of two vectors that are laid end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))([*lanes]))


def _loading(array: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values[0], values[1], lanes), align=2)

    return lanes(array, types.intp), emit


@_operation
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes at flat position `start` of a C-ordered float32 or int16 array."""
    return _loading(array, _LanesType(array.dtype))


@_operation
def load_wide(_: Any, array: Any, start: Any) -> Any:
    """Twice as many, of int16. They are for `plus_byte_products`, `plus` and `store`."""
    return _loading(array, _wide)


@_operation
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values[0], values[1], lanes), align=2)

    return (types.void(array, types.intp, lanes), emit) if lanes.element == array.dtype else None


@_operation
def zero_floats(_: Any) -> Any:
    return _floats(), lambda *_: _FLOATS(None)


def _has(context: Any, feature: str) -> bool:
    return f"+{feature}" in context.codegen().magic_tuple()[2].split(",")


def _emit_minus_scaled_shorts(context: Any, builder: Any, _: Any, values: Any) -> Any:
    factors = _spread(builder, values[1]), values[2]
    if _has(context, "avx2"):
        return builder.sub(values[0], _call(builder, "llvm.x86.avx2.pmul.hr.sw", _SHORTS, *factors))
    wide = ir.VectorType(ir.IntType(32), LANES)
    product = builder.add(builder.mul(*(builder.sext(each, wide) for each in factors)), wide([1 << 14] * LANES))
    return builder.sub(values[0], builder.trunc(builder.ashr(product, wide([15] * LANES)), _SHORTS))


@_operation
def minus_scaled(_: Any, lanes: Any, scale: Any, other: Any) -> Any:
    """lanes − scale × other, where the scale is one number or lanes. In int16, the product is divided by 2¹⁵."""
    if lanes == _shorts:
        return _shorts(_shorts, types.int16, _shorts), _emit_minus_scaled_shorts

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        factor = values[1] if scale == _floats else _spread(builder, values[1])
        return builder.fsub(values[0], builder.fmul(factor, values[2], flags=["contract"]), flags=["contract"])

    return _floats(_floats, _floats if scale == _floats else types.float32, _floats), emit


@_operation
def plus(_: Any, lanes: Any, number: Any) -> Any:
    """int16 lanes with a number added to each."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.add(values[0], _spread(builder, values[1], values[0].type.count))

    return lanes(lanes, types.int16), emit


@_operation
def larger(_: Any, lanes: Any, other: Any) -> Any:
    return lanes(lanes, lanes), lambda context, builder, _, values: builder.select(_is_above(builder, *values), *values)


@_operation
def largest(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        name = f"fmax.v{LANES}f32" if lanes == _floats else f"smax.v{LANES}i16"
        return _call(builder, f"llvm.vector.reduce.{name}", values[0].type.element, *values)

    return lanes.element(lanes), emit


@_operation
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, in their own type."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector, add = values[0], builder.fadd if lanes == _floats else builder.add
        while (half := vector.type.count // 2) > 0:
            vector = add(*(_pick(builder, vector, vector, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(vector, _WORD(0))

    return lanes.element(lanes), emit


@_operation
def bits_above(_: Any, lanes: Any, threshold: Any) -> Any:
    """An integer with a bit set for each lane above the threshold."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        is_above = _is_above(builder, values[0], _spread(builder, values[1]))
        return builder.zext(builder.bitcast(is_above, ir.IntType(LANES)), _WORD)

    return types.int64(lanes, lanes.element), emit


@_operation
def bit_count(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], ir.IntType(1)(0))


def _repeating(lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(_spread(builder, values[0], _VECTORS[lanes].count // 2), _VECTORS[lanes])

    return lanes(types.int32), emit


@_operation
def repeated(_: Any, two_shorts: Any) -> Any:
    """int16 lanes that hold the two halves of an int32 by turns. Reading that from memory costs no arithmetic."""
    return _repeating(_shorts)


@_operation
def repeated_wide(_: Any, two_shorts: Any) -> Any:
    return _repeating(_wide)


def _byte_products(context: Any, builder: Any, first: Any, second: Any) -> Any:
    kind = first.type
    feature, name = ("avx512bw", "avx512.pmaddubs.w.512") if kind == _WIDE else ("avx2", "avx2.pmadd.ub.sw")
    if _has(context, feature):
        as_bytes = (builder.bitcast(each, ir.VectorType(ir.IntType(8), 2 * kind.count)) for each in (first, second))
        return _call(builder, f"llvm.x86.{name}", kind, *as_bytes)
    if kind == _WIDE:
        halves = ([_pick(builder, each, each, range(at, at + LANES)) for each in (first, second)] for at in (0, LANES))
        low, high = (_byte_products(context, builder, *half) for half in halves)
        return _pick(builder, low, high, range(2 * LANES))
    eight = _SHORTS([8] * LANES)
    sides = (first, second), (builder.shl(first, eight), builder.shl(second, eight))
    return builder.add(*(builder.mul(builder.lshr(left, eight), builder.ashr(right, eight)) for left, right in sides))


@_operation
def plus_byte_products(_: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Read each lane of two vectors as two bytes, and add their two products to the lane of `sums`, wrapping round.

    The unsigned bytes must be below 128. Then x86's instructions for this and the portable form agree exactly.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.add(values[0], _byte_products(context, builder, *values[1:]))

    return sums(sums, sums, sums), emit
