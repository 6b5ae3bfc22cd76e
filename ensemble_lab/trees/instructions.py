"""Processor instructions that numba does not reach. LLVM emulates any that a CPU lacks."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 8


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def _count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def _add_pair(typing: Any, sums: Any, place: Any, pairs: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        pair = ir.VectorType(ir.DoubleType(), 2)
        target = _address(context, builder, sums, args[0], args[1], pair)
        source = _address(context, builder, pairs, args[2], args[3], pair)
        total = builder.fadd(builder.load(target, align=8), builder.load(source, align=8))
        builder.store(total, target, align=8)

    return types.none(sums, types.intp, pairs, types.intp), generate


@intrinsic
def _count_below(typing: Any, keys: Any, start: Any, key: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(64), LANES)
        block = builder.load(_address(context, builder, keys, args[0], args[1], vector), align=8)
        repeated = ir.Constant(vector, None)
        for lane in range(LANES):
            repeated = builder.insert_element(repeated, args[2], ir.IntType(32)(lane))
        below = builder.bitcast(builder.icmp_signed("<", block, repeated), ir.IntType(LANES))
        return builder.ctpop(builder.zext(below, ir.IntType(64)))

    return types.int64(keys, types.intp, types.int64), generate


@intrinsic
def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], ir.IntType(8))
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, number(0), number(3), number(1)])  # Read, keep, data.

    return types.none(array, types.intp), generate


# prefetch(array, index): start to load array[index] into the cache.
prefetch: Any = _prefetch
# count_bits(word): how many of its 64 bits are set.
count_bits: Any = _count_bits
# add_pair(sums, place, pairs, index): sums[place : place + 2] += pairs[index : index + 2].
add_pair: Any = _add_pair
# count_below(keys, start, key): how many of keys[start : start + LANES] are less than key.
count_below: Any = _count_below
