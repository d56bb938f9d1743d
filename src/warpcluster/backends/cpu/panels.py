"""Panels: a few registers' worth of samples, transposed so that each lane holds one sample.

A wide vector is one feature of a panel. LLVM splits it over `REGISTERS` registers, whose
independent chains keep the arithmetic units busy. All of `simd`'s arithmetic applies to it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from warpcluster.backends.cpu.jit import inner
from warpcluster.backends.cpu.simd import (
    REGISTER_BYTES,
    Vector,
    address,
    call,
    get,
    lanes,
    lanes_of,
    prefetch,
    put,
    shuffle,
    spread,
)
from warpcluster.data.arrays import HostArray

#: AVX-512 has 32 registers, and the others are taken to have 16.
REGISTERS = 4 if REGISTER_BYTES == 64 else 2
_INT32 = ir.IntType(32)


def panel_width(dtype: np.dtype[Any]) -> int:
    return REGISTERS * lanes_of(dtype)


def panel_size(dtype: np.dtype[Any], features: int) -> int:
    return (features + lanes_of(dtype)) * panel_width(dtype)


def _wide(array: Any) -> Vector:
    return Vector(array.dtype, REGISTERS * Vector(array.dtype).count)


def _first_lanes(builder: Any, width: int, count: Any) -> Any:
    numbers = ir.VectorType(_INT32, width)(list(range(width)))
    limit = builder.select(
        builder.icmp_signed("<", count, count.type(width)), count, count.type(width)
    )
    return builder.icmp_signed("<", numbers, spread(builder, builder.trunc(limit, _INT32), width))


def _masked_load(builder: Any, vector: Vector, pointer: Any, mask: Any) -> Any:
    name = f"llvm.masked.load.{vector.suffix}.p0"
    return call(builder, name, vector.llvm, pointer, _INT32(1), mask, vector.llvm(None))


@intrinsic
def load_wide(typing: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(
            address(context, builder, array, args[0], args[1], _wide(array).llvm), align=1
        )

    return _wide(array)(array, types.intp), build


@intrinsic
def splat_wide(typing: Any, array: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return spread(builder, args[1], _wide(array).count)

    return _wide(array)(array, array.dtype), build


@intrinsic
def load_first(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """One register of up to `count` elements, then zeros. Nothing past them is read."""
    vector = Vector(array.dtype)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = address(context, builder, array, args[0], args[1], vector.llvm)
        return _masked_load(builder, vector, pointer, _first_lanes(builder, vector.count, args[2]))

    return vector(array, types.intp, types.intp), build


@intrinsic
def load_doubles(typing: Any, array: Any, index: Any) -> Any:
    """One register of float64, from an array of either precision."""
    vector = Vector(types.float64)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        stored = Vector(array.dtype, vector.count).llvm
        value = builder.load(address(context, builder, array, args[0], args[1], stored), align=1)
        return builder.fpext(value, vector.llvm)

    return vector(array, types.intp), build


@intrinsic
def load_first_doubles(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """As `load_doubles`, but up to `count` elements and then zeros."""
    vector = Vector(types.float64)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        stored, mask = (
            Vector(array.dtype, vector.count),
            _first_lanes(builder, vector.count, args[2]),
        )
        pointer = address(context, builder, array, args[0], args[1], stored.llvm)
        return builder.fpext(_masked_load(builder, stored, pointer, mask), vector.llvm)

    return vector(array, types.intp, types.intp), build


@intrinsic
def _transpose(
    typing: Any, panel: Any, at: Any, X: Any, starts: Any, first: Any, column: Any, count: Any
) -> Any:
    """Move a square of up to `count` features, from `column` on, by shuffles in registers."""
    vector = Vector(X.dtype)
    W = vector.count

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def element(array_type: Any, array: Any, base: Any, step: Any, kind: Any) -> Any:
            return address(context, builder, array_type, array, builder.add(base, step), kind)

        index, mask, rows = args[1].type, _first_lanes(builder, W, args[6]), []
        for lane in range(W):
            start = builder.load(element(starts, args[3], args[4], index(lane), index))
            pointer = element(X, args[2], start, args[5], vector.llvm)
            rows.append(_masked_load(builder, vector, pointer, mask))
        # Interleaving the two halves of the rows, log2(W) times over, transposes them.
        orders = [[half + i // 2 + i % 2 * W for i in range(W)] for half in (0, W // 2)]
        for _ in range(W.bit_length() - 1):
            pairs = zip(rows[: W // 2], rows[W // 2 :], strict=True)
            rows = [shuffle(builder, a, b, order) for a, b in pairs for order in orders]
        for feature, row in enumerate(rows):
            step = index(feature * W * REGISTERS)
            builder.store(row, element(panel, args[0], args[1], step, vector.llvm), align=1)

    return types.void(panel, types.intp, X, starts, types.intp, types.intp, types.intp), build


@inner
def fill_panel(
    panel: HostArray, X: HostArray, starts: HostArray, count: int, d: int, ahead: int = -1
) -> None:
    """Put the `count` samples at the flat indices `starts` of `X` into `panel[feature][lane]`.

    Meanwhile, fetch as many from index `ahead` on: the CPU cannot foresee reads across rows.
    """
    W, line = lanes(panel), 64 // X.itemsize
    width = REGISTERS * W
    for lane in range(count, width):
        put(starts, lane, get(starts, 0))
    if 4 * d <= W:
        for feature in range(d):
            lane = 0
            while lane < width:
                put(panel, feature * width + lane, get(X, get(starts, lane) + feature))
                lane += 1
        return
    for first in range(0, width, W):
        for column in range(0, d, W):
            _transpose(panel, column * width + first, X, starts, first, column, d - column)
            if ahead >= 0:
                for at in range(0, W * W, line):
                    prefetch(X, ahead + first * d + column * W + at)
