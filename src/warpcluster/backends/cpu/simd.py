"""SIMD registers as Numba values: each function here is one LLVM vector instruction.

A vector is one register of the host CPU, and has `+`, `-` and `*`. Nothing is fused or reordered
unless `fma` asks for it. Loads and stores take a C-contiguous array of any shape and a flat index,
and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from warpcluster.data.arrays import HostArray


def _register_bytes() -> int:
    features = config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    enabled = features.split(",")
    return 64 if "+avx512f" in enabled else 32 if "+avx" in enabled else 16


REGISTER_BYTES = _register_bytes()
_INT32 = ir.IntType(32)


def lanes_of(dtype: np.dtype[Any]) -> int:
    return REGISTER_BYTES // dtype.itemsize


def aligned(size: int, dtype: np.dtype[Any]) -> HostArray:
    """Return an empty array that starts on a cache line, so that no vector straddles two."""
    raw = np.empty(size * dtype.itemsize + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size * dtype.itemsize].view(dtype)


class Vector(types.Type):
    """Lanes of float32, float64 or, from a comparison, booleans."""

    def __init__(self, dtype: Any, count: int | None = None) -> None:
        self.dtype = dtype
        self.count = count or REGISTER_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vector({dtype}, {self.count})")

    @property
    def llvm(self) -> Any:
        lane = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}
        return ir.VectorType(lane.get(self.dtype, ir.IntType(1)), self.count)

    @property
    def suffix(self) -> str:
        return f"v{self.count}f{self.dtype.bitwidth}"


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _define_operator(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    @type_callable(symbol)
    def typer(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @lower_builtin(symbol, Vector, Vector)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)


for _symbol in (operator.add, operator.iadd):
    _define_operator(_symbol, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _emit(signature: Any, build: Callable[..., Any]) -> tuple[Any, Any]:
    """Define an intrinsic whose code is `build(builder, *arguments)`."""
    return signature, lambda context, builder, _, args: build(builder, *args)


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    shape = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, kind: Any) -> Any:
    """Return a pointer to the LLVM type `kind` at a flat index of an array."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, len(order)), order))


def _least(builder: Any, a: Any, b: Any) -> Any:
    # Compare-and-select is one instruction; LLVM's own minimum adds several to handle NaN.
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while (half := vector.type.count // 2) > 0:
        parts = [shuffle(builder, vector, vector, [*range(at, at + half)]) for at in (0, half)]
        vector = combine(*parts)
    return builder.extract_element(vector, _INT32(0))


@intrinsic
def lanes(typing: Any, array: Any) -> Any:
    """The lanes in a vector of `array`'s dtype: a constant of the compiled code."""
    return _emit(types.intp(array), lambda builder, _: cgutils.intp_t(Vector(array.dtype).count))


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(
            address(context, builder, array, args[0], args[1], Vector(array.dtype).llvm), align=1
        )

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(
            args[2], address(context, builder, array, args[0], args[1], vector.llvm), align=1
        )

    return types.void(array, types.intp, Vector(array.dtype, vector.count)), build


def spread(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, _INT32(0))
    return shuffle(builder, first, first, [0] * count)


@intrinsic
def splat(typing: Any, array: Any, value: Any) -> Any:
    """`value` in every lane of a vector of `array`'s dtype."""
    vector = Vector(array.dtype)
    return _emit(vector(array, array.dtype), lambda builder, _, x: spread(builder, x, vector.count))


@intrinsic
def load_splat(typing: Any, array: Any, index: Any) -> Any:
    """The element at a flat index, in every lane."""
    vector = Vector(array.dtype)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return spread(builder, builder.load(builder.gep(data, [args[1]])), vector.count)

    return vector(array, types.intp), build


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once where the CPU can."""
    name = f"llvm.fmuladd.{a.suffix}"
    return _emit(a(a, a, a), lambda builder, *args: call(builder, name, a.llvm, *args))


@intrinsic
def sqrt(typing: Any, a: Any) -> Any:
    return _emit(a(a), lambda builder, x: call(builder, f"llvm.sqrt.{a.suffix}", a.llvm, x))


@intrinsic
def absolute(typing: Any, a: Any) -> Any:
    return _emit(a(a), lambda builder, x: call(builder, f"llvm.fabs.{a.suffix}", a.llvm, x))


@intrinsic
def minimum(typing: Any, a: Any, b: Any) -> Any:
    return _emit(a(a, a), _least)


@intrinsic
def cheaper(typing: Any, a: Any, b: Any) -> Any:
    """The minimum of costs, which are not negative, and so are ordered as their bits are.

    More of a CPU's units take an integer minimum, and sooner; but of 64 bits only with AVX-512.
    """

    def build(builder: Any, x: Any, y: Any) -> Any:
        if a.dtype.bitwidth == 64 and REGISTER_BYTES < 64:
            return _least(builder, x, y)
        words = ir.VectorType(ir.IntType(a.dtype.bitwidth), a.count)
        x, y = builder.bitcast(x, words), builder.bitcast(y, words)
        return builder.bitcast(builder.select(builder.icmp_signed("<", x, y), x, y), a.llvm)

    return _emit(a(a, a), build)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    return _emit(
        a(a, a), lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y)
    )


@intrinsic
def less(typing: Any, a: Any, b: Any) -> Any:
    """A mask of the lanes where `a < b`."""
    mask = Vector(types.boolean, a.count)
    return _emit(mask(a, a), lambda builder, x, y: builder.fcmp_ordered("<", x, y))


@intrinsic
def select(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    return _emit(a(mask, a, a), lambda builder, *args: builder.select(*args))


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in its lowest bit."""
    packed = ir.IntType(mask.count)
    return _emit(
        types.int64(mask),
        lambda builder, x: builder.zext(builder.bitcast(x, packed), ir.IntType(64)),
    )


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that has one."""
    return _emit(types.int64(types.int64), lambda builder, x: builder.cttz(x, cgutils.true_bit))


@intrinsic
def reduce_min(typing: Any, a: Any) -> Any:
    return _emit(
        a.dtype(a), lambda builder, x: _fold(builder, x, lambda p, q: _least(builder, p, q))
    )


@intrinsic
def reduce_add(typing: Any, a: Any) -> Any:
    return _emit(a.dtype(a), lambda builder, x: _fold(builder, x, builder.fadd))


@intrinsic
def store_bytes(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write lanes that hold whole numbers below 256 to a uint8 array, one byte each."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        whole = builder.fptosi(args[2], ir.VectorType(_INT32, vector.count))
        narrow = builder.trunc(whole, ir.VectorType(ir.IntType(8), vector.count))
        builder.store(
            narrow, address(context, builder, array, args[0], args[1], narrow.type), align=1
        )

    return types.void(array, types.intp, vector), build


@intrinsic
def get(typing: Any, array: Any, index: Any) -> Any:
    """The element at a flat index. Unlike `array[index]`, it spends nothing on negative ones."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.load(builder.gep(data, [args[1]]))

    return array.dtype(array, types.intp), build


@intrinsic
def put(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Set the element at a flat index."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        builder.store(args[2], builder.gep(data, [args[1]]))

    return types.void(array, types.intp, array.dtype), build


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to fetch the element at a flat index into the cache. Any index is safe."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = address(context, builder, array, args[0], args[1], ir.IntType(8))
        read, middle_level, data = _INT32(0), _INT32(2), _INT32(1)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, read, middle_level, data)

    return types.void(array, types.intp), build
