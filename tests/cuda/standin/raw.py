"""`RawModule` on the emulator.

Arguments are packed as CuPy packs them. CuPy would then launch whatever it had; here they are first
held to the signature that the C++ compiler reports.
"""

from functools import cache

import numpy as np

from tests.cuda.emulator import EmulatedKernel
from tests.cuda.standin.arrays import ndarray
from tests.cuda.standin.machine import gpu
from tests.cuda.variants import declared

_emulated = cache(EmulatedKernel)


class LaunchError(RuntimeError):
    """A launch that a GPU would refuse, or run on the wrong bytes."""


class RawModule:
    def __init__(self, *, code, options=(), name_expressions=None):
        self._code, self._names = code, name_expressions

    def get_function(self, name):
        if name not in self._names:
            raise LaunchError(f"{name} is not among the module's name expressions")
        function, _, template = name.removesuffix(">").partition("<")
        if (function, tuple(filter(None, template.split(", ")))) not in declared(self._code):
            raise LaunchError(f"{name} is on no `// Variants:` line, so no test compiles it")
        return RawKernel(_emulated(self._code, name))


class RawKernel:
    def __init__(self, kernel):
        self._kernel = kernel

    def __call__(self, grid, block, args, *, shared_mem=0):
        name, signature = self._kernel.expression, self._kernel.signature
        grid, block = ([max(1, size) for size in (*shape, 1, 1)[:3]] for shape in (grid, block))
        if grid[0] >= 2**31 or max(grid[1:]) > 65535 or np.prod(block) > 1024:
            raise LaunchError(f"{name}: no GPU takes a grid of {grid} with blocks of {block}")
        if shared_mem > 48 * 1024:
            raise LaunchError(f"{name}: {shared_mem} bytes of shared memory need an opt-in")
        if len(args) != len(signature):
            raise LaunchError(f"{name} takes {len(signature)} arguments; got {len(args)}")
        packed = [
            _pack(value, *parameter, f"Argument {at} of {name}")
            for at, (value, parameter) in enumerate(zip(args, signature, strict=True))
        ]
        gpu.launches += 1
        self._kernel.run(grid, block, packed, shared_mem)


def _pack(value, pointer, dtype, where):
    if pointer != (value is None or isinstance(value, ndarray)):
        wanted = "pointer" if pointer else "scalar"
        raise LaunchError(f"{where} is a {wanted}; got {type(value).__name__}")
    if value is None:
        return bytes(8)
    # A Python int goes as long long and a float as double, and a host array of one by value.
    value = value if pointer else np.asarray(value).reshape(())
    if value.dtype != dtype:
        raise LaunchError(f"{where} is {dtype}; got {value.dtype}")
    if not pointer:
        return value.tobytes()
    if not value.flags.c_contiguous:
        raise LaunchError(f"{where} is strided, and a kernel sees only its first address")
    value._memory.touch()
    return np.uint64(value.data.ptr).tobytes()
