"""The one way to launch a kernel.

CuPy's raw launch checks nothing, so a wrong type, count, stride or device would corrupt memory in
silence. Here each argument is held to the kernel's own declaration, as read from its `.cu` file.
"""

import operator
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import array_api_compat as compat
import numpy as np

KERNELS = Path(__file__).parent / "kernels"
#: Nothing is fused but by a call of `fma`, so the source alone decides how a result is rounded.
OPTIONS = ("--std=c++17", "--fmad=false")
WARP = 32

_C_TYPES = {
    "bool": np.dtype(np.bool_),
    "signed char": np.dtype(np.int8),
    "unsigned char": np.dtype(np.uint8),
    "int": np.dtype(np.int32),
    "unsigned": np.dtype(np.uint32),
    "long long": np.dtype(np.int64),
    "unsigned long long": np.dtype(np.uint64),
    "float": np.dtype(np.float32),
    "double": np.dtype(np.float64),
}
_C_NAMES = {dtype: name for name, dtype in _C_TYPES.items()}
_GRID_LIMITS = (2**31 - 1, 65535, 65535)
DECLARATION = re.compile(
    r"(?:template <(?P<template>[^>]*)>\s*)?__global__ void\s+(?:__launch_bounds__\([^)]*\)\s*)?"
    r"(?P<name>\w+)\((?P<parameters>[^)]*)\)"
)


def blocks_for(count: int, size: int) -> int:
    """Return how many blocks of `size` it takes to cover `count`."""
    return -(-count // size)


@cache
def source_of(path: Path) -> str:
    """Read a file with its includes written out, so that CuPy's cache notices a change in them."""
    return re.sub(
        r'^#include "(.+)"$',
        lambda found: source_of(path.with_name(found[1])),
        path.read_text("utf-8"),
        flags=re.MULTILINE,
    )


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: np.dtype[Any]
    pointer: bool

    def pack(self, value: Any, device: int) -> Any:
        """Return `value` as CuPy must be given it. None is a null pointer."""
        if not self.pointer:
            if not isinstance(value, int | float | np.generic):
                raise TypeError(f"it must be a number on the host; got {type(value).__name__}")
            if self.dtype.kind == "f":
                return self.dtype.type(value)
            whole = value if isinstance(value, np.bool_) else operator.index(value)  # type: ignore[arg-type]
            return self.dtype.type(whole)  # NumPy refuses a Python integer that does not fit
        if value is None:
            return None
        if not compat.is_cupy_array(value):
            raise TypeError(f"it must be a CuPy array; got {type(value).__name__}")
        if value.dtype != self.dtype:
            raise TypeError(f"it must hold {self.dtype}; got {value.dtype}")
        if not value.flags.c_contiguous:
            raise ValueError(f"it must be C-contiguous; got strides {value.strides}")
        if value.size and value.data.device_id != device:
            raise ValueError(f"it must be on cuda:{device}; got cuda:{value.data.device_id}")
        return value


class Kernel:
    """One variant of a kernel, compiled when it is first launched."""

    def __init__(self, source: str, name: str, template: tuple[Any, ...] = ()) -> None:
        self.source, template = source, tuple(map(_spell, template))
        self.expression = f"{name}<{', '.join(template)}>" if template else name
        code = re.sub(r"//.*", "", source)
        found = {match["name"]: match for match in DECLARATION.finditer(code)}[name]
        names = [part.split()[-1] for part in (found["template"] or "").split(",") if part]
        types = dict(zip(names, template, strict=True))
        self.parameters = []
        for part in found["parameters"].split(","):
            *words, label = re.sub(r"\bconst\b|__restrict__|\*", " ", part).split()
            kind = " ".join(words)
            self.parameters.append(Parameter(label, _C_TYPES[types.get(kind, kind)], "*" in part))
        self._compiled: Any = None

    def __call__(
        self, grid: int | tuple[int, ...], threads: int, *arguments: Any, shared: int = 0
    ) -> None:
        """Queue `grid` blocks of `threads` on the current device and stream; an empty grid is
        no work. `shared` is the bytes of dynamic shared memory."""
        import cupy

        shape = tuple(map(int, grid if isinstance(grid, tuple) else (grid,)))
        if not all(0 <= size <= most for size, most in zip(shape, _GRID_LIMITS, strict=False)):
            raise ValueError(f"{self.expression} cannot be launched on a grid of {shape}.")
        if len(arguments) != len(self.parameters):
            raise TypeError(
                f"{self.expression} takes {len(self.parameters)} arguments; got {len(arguments)}."
            )
        device, packed = cupy.cuda.runtime.getDevice(), []
        for parameter, value in zip(self.parameters, arguments, strict=True):
            try:
                packed.append(parameter.pack(value, device))
            except (TypeError, ValueError, OverflowError) as error:
                where = f"Argument {parameter.name} of {self.expression}"
                raise type(error)(f"{where}: {error}.") from None
        if 0 in shape:
            return  # CuPy would run one block
        if self._compiled is None:
            module = cupy.RawModule(
                code=self.source, options=OPTIONS, name_expressions=[self.expression]
            )
            self._compiled = module.get_function(self.expression)
        self._compiled(shape, (int(threads),), tuple(packed), shared_mem=int(shared))


@lru_cache(maxsize=None, typed=True)
def kernel(file: str, name: str, *template: Any) -> Kernel:
    """Return kernel `name` of `kernels/<file>.cu`, for some dtypes, integers and booleans."""
    return Kernel(source_of(KERNELS / f"{file}.cu"), name, template)


def _spell(argument: Any) -> str:
    """Write a template argument in C++."""
    if isinstance(argument, str | int | np.integer | np.bool_):
        return str(argument).lower()
    return _C_NAMES[np.dtype(argument)]
