"""What the kernels need below numba's arrays: bare pointers, and operations on whole masks."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from sens_widgets.compiling import njit

MASK_ROWS = 512
MASK_WORDS = np.uint64(MASK_ROWS // 64)
ONE = np.uint64(1)  # numba turns a sum of signed and unsigned integers into a signed one
Pointer = Any  # indexed like a flat array
_CACHE_LINE = 64
SLACK = _CACHE_LINE // 8
_MASK = ir.VectorType(ir.IntType(64), int(MASK_WORDS))  # LLVM maps it to the vector unit

intrinsic: Any = extending.intrinsic  # its callers leave out the first argument
kernel = njit(cache=True, nogil=True, error_model="numpy")
# Only other kernels call a part, so it is compiled without the wrappers that Python would need.
part = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


def aligned(memory: np.ndarray) -> np.ndarray:
    """All but `SLACK` of some 64-bit cells, from a cache line's start on.

    A vector that straddles two lines costs two reads.
    """
    first = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[first : first + len(memory) - SLACK]


def empty_masks(count: int) -> np.ndarray:
    memory = aligned(np.empty(count * int(MASK_WORDS) + SLACK, np.uint64))
    return memory.reshape(count, int(MASK_WORDS))


@intrinsic
def pointer(typing: Any, array: Any) -> Any:
    """The first cell of a C-contiguous array. Arrays in the inner loops cost three times as much.

    The array must be an argument of the kernel, which keeps it alive.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return (types.CPointer(array.dtype)(array), build) if array.layout == "C" else None


@intrinsic
def ahead(typing: Any, start: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(args[0], [args[1]])

    return start(start, types.uint64), build


@intrinsic
def prefetch(typing: Any, start: Any, count: Any) -> Any:
    """Ask for `start[count]` to be brought into the cache. It may lie outside the array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for_reading, keep, is_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch")
        place = builder.bitcast(builder.gep(args[0], [args[1]]), cgutils.voidptr_t)
        builder.call(function, [place, for_reading, keep, is_data])

    return types.void(start, types.uint64), build


def _place(builder: Any, masks: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(masks, _MASK.as_pointer()), [index])


@intrinsic
def intersect(
    typing: Any, masks: Any, target: Any, source: Any, others: Any, other: Any, negated: Any
) -> Any:
    """`masks[target] = masks[source] & others[other]`, with the last one negated or not."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flip = ir.Constant(_MASK, None)
        for place in range(_MASK.count):
            index = ir.Constant(ir.IntType(32), place)
            flip = builder.insert_element(flip, builder.neg(args[5]), index)
        first = builder.load(_place(builder, args[0], args[2]), align=8)
        second = builder.xor(builder.load(_place(builder, args[3], args[4]), align=8), flip)
        builder.store(builder.and_(first, second), _place(builder, args[0], args[1]), align=8)

    word = types.uint64
    return types.void(masks, word, word, others, word, word), build


@intrinsic
def divide(typing: Any, masks: Any, source: Any, inside: Any, outside: Any, by: Any) -> Any:
    """Part `masks[source]` into the rows inside the mask `by`, and those outside it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = builder.load(_place(builder, args[0], args[1]), align=8)
        held = builder.and_(
            rows, builder.load(builder.bitcast(args[4], _MASK.as_pointer()), align=8)
        )
        builder.store(held, _place(builder, args[0], args[2]), align=8)
        builder.store(builder.xor(rows, held), _place(builder, args[0], args[3]), align=8)

    word = types.uint64
    return types.void(masks, word, word, word, by), build


def _filled(n_words: int) -> Any:
    @intrinsic
    def filled(typing: Any, masks: Any, index: Any) -> Any:
        """A bit for each word, from `masks[index]` on, that holds a row."""

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.VectorType(ir.IntType(64), n_words)
            place = builder.bitcast(_place(builder, args[0], args[1]), kind.as_pointer())
            bits = builder.icmp_unsigned(
                "!=", builder.load(place, align=8), ir.Constant(kind, None)
            )
            return builder.zext(builder.bitcast(bits, ir.IntType(n_words)), ir.IntType(64))

        return types.uint64(masks, types.uint64), build

    return filled


filled_words, filled_in_eight = _filled(int(MASK_WORDS)), _filled(8 * int(MASK_WORDS))


@intrinsic
def first_bit(typing: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 1))

    return types.uint64(types.uint64), build


@intrinsic
def _opaque(typing: Any, number: Any) -> Any:
    """The same number, but LLVM cannot turn arithmetic on it back into a branch."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.asm(ir.FunctionType(args[0].type, [args[0].type]), "", "=r,0", args, False)

    return types.uint64(types.uint64), build


@part
def count_below(rising: Pointer, length: np.uint64, limit: float, inclusive: bool) -> np.uint64:
    """How many of some sorted numbers are below `limit`: a binary search without branches."""
    count = np.uint64(0)
    while length:
        half = (length + ONE) >> ONE
        number = rising[count + half - ONE]
        count += half & -_opaque(np.uint64(number <= limit if inclusive else number < limit))
        length -= half
    return count
