"""Operations on the 64 rows of a word at once. LLVM maps them to the processor's vector unit."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

LANES = 64
ONE = np.uint64(1)  # numba turns a sum of signed and unsigned integers into a signed one
_WORD = ir.IntType(LANES)

kernel = njit(cache=True, nogil=True, error_model="numpy")
# Only other kernels call a part, so it is compiled without the wrappers that Python would need.
part = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


def _lanes_at(context: Any, builder: Any, array_type: Any, array: Any, line: Any) -> Any:
    """A pointer to one line of a C-contiguous array whose last axis has 64 entries."""
    data = context.make_array(array_type)(context, builder, array).data
    first = builder.gep(data, [builder.mul(line, ir.Constant(line.type, LANES))])
    vector = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    return builder.bitcast(first, vector.as_pointer())


def _repeated(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    seeded = builder.insert_element(empty, scalar, ir.Constant(ir.IntType(32), 0))
    return builder.shuffle_vector(
        seeded, empty, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    )


@intrinsic
def lanes_at_most(typing: Any, cells: Any, line: Any, limit: Any) -> Any:
    """The mask of `cells[line] <= limit`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_lanes_at(context, builder, cells, args[0], args[1]), align=4)
        below = builder.fcmp_ordered("<=", values, _repeated(builder, args[2]))
        return builder.bitcast(below, _WORD)

    return types.uint64(cells, types.uint64, cells.dtype), build


@intrinsic
def add_to_lanes(
    typing: Any, sums: Any, up: Any, down: Any, mask: Any, value: Any, own: Any, own_line: Any
) -> Any:
    """In the lanes of `mask`, move `value - own[own_line]` from `sums[down]` to `sums[up]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.bitcast(args[3], ir.VectorType(ir.IntType(1), LANES))
        less = builder.load(_lanes_at(context, builder, own, args[5], args[6]), align=8)
        amount = builder.sub(_repeated(builder, args[4]), less)
        amount = builder.select(chosen, amount, ir.Constant(amount.type, None))
        for line, combine in ((args[1], builder.add), (args[2], builder.sub)):
            place = _lanes_at(context, builder, sums, args[0], line)
            builder.store(combine(builder.load(place, align=8), amount), place, align=8)

    word = types.uint64
    return types.void(sums, word, word, word, types.int64, own, word), build


@intrinsic
def first_lane(typing: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 1))

    return types.uint64(types.uint64), build


@intrinsic
def lane_count(typing: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.uint64(types.uint64), build
