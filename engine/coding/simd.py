"""Sixteen float32 values as one value inside kernels.

The encoder's loops are too short for the compiler to vectorise well by itself. These are LLVM's portable vectors,
which become whatever the processor has: one AVX-512 register, two of AVX2 or four of NEON. Nothing checks bounds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

from engine.core.arrays import Floats

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_WORD = ir.IntType(64)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
# Each takes the types of its arguments, and returns its signature and a function that emits its instructions.
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def aligned_zeros(rows: int, columns: int) -> Floats:
    """A float32 matrix that starts on a cache line, so that no load straddles two."""
    spare = np.zeros(rows * columns + LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + rows * columns].reshape(rows, columns)


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer())


@_operation
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes at flat position `start` of a C-ordered float32 array."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _lanes(array, types.intp), emit


@_operation
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _lanes), emit


def _spread(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), scalar, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@_operation
def minus_scaled(_: Any, lanes: Any, scale: Any, other: Any) -> Any:
    """lanes − scale × other."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        product = builder.fmul(_spread(builder, values[1]), values[2], flags=["contract"])
        return builder.fsub(values[0], product, flags=["contract"])

    return _lanes(_lanes, types.float32, _lanes), emit


@_operation
def larger(_: Any, lanes: Any, other: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values), *values)

    return _lanes(_lanes, _lanes), emit


@_operation
def largest(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [_VECTOR])
        return builder.call(
            get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fmax.v{LANES}f32"), values
        )

    return types.float32(_lanes), emit


@_operation
def bits_above(_: Any, lanes: Any, threshold: Any) -> Any:
    """An integer with a bit set for each lane above the threshold."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        is_above = builder.fcmp_ordered(">", values[0], _spread(builder, values[1]))
        return builder.zext(builder.bitcast(is_above, ir.IntType(LANES)), _WORD)

    return types.int64(_lanes, types.float32), emit


@_operation
def bit_count(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], ir.IntType(1)(0))
