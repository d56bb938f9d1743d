"""A strict stand-in for CuPy, on which the real launch code and the real kernels run on the CPU.

It has only what the package calls, and shows logic, not speed. `gpu` holds its counters and limits.
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np

from tests.cuda.standin import arrays, machine, raw
from tests.cuda.standin.machine import gpu

__all__ = ["gpu", "install"]

#: Functions that CuPy 14 has under NumPy's names. It has no `vecdot` or `unstack`.
COMPUTED = """
    abs add all any arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin argsort
    ascontiguousarray bitwise_and bitwise_or bitwise_xor broadcast_arrays broadcast_to ceil
    concatenate conj copysign cos cosh count_nonzero cumprod cumsum diff divide equal exp
    expand_dims expm1 flip floor floor_divide full_like greater greater_equal hypot invert isfinite
    isin isinf isnan left_shift less less_equal log log10 log1p log2 logical_and logical_not
    logical_or logical_xor matmul max maximum mean meshgrid min minimum moveaxis multiply negative
    nextafter not_equal ones_like power prod reciprocal remainder repeat reshape right_shift roll
    round searchsorted sign signbit sin sinh sort sqrt square squeeze stack std subtract sum
    swapaxes take take_along_axis tan tanh tensordot tile transpose tril triu trunc var where
    zeros_like
"""
CREATING = "arange eye full linspace ones zeros"
#: These wait for the device, which decides the size of their results.
WAITING = "bincount nonzero unique"
#: These are NumPy's own.
SHARED = """
    bool_ broadcast_shapes complex128 complex64 dtype e finfo float16 float32 float64 iinfo inf
    int16 int32 int64 int8 integer intp isdtype issubdtype nan newaxis pi uint16 uint32 uint64 uint8
"""


def _function(name):
    waits, creates = name in WAITING.split(), name in CREATING.split()

    def function(*args, **kwargs):
        first = args[0] if args else None
        operands = first if isinstance(first, list | tuple) else args
        if not creates and not any(isinstance(x, arrays.ndarray) for x in operands):
            raise TypeError(f"cupy.{name} takes CuPy arrays; got {type(first).__name__}")
        gpu.waits += waits or (name == "repeat" and isinstance(args[1], arrays.ndarray))
        return arrays.compute(getattr(np, name), *args, **kwargs)

    return function


def _on_dtypes(function):
    return lambda *args: function(*(x.dtype if isinstance(x, arrays.ndarray) else x for x in args))


def _properties(index):
    return {"name": b"Emulated GPU", "totalGlobalMem": gpu.size, "major": 9, "minor": 0}


def modules():
    """Return what each module of the stand-in holds."""
    return {
        "cupy": {
            **{name: _function(name) for name in f"{COMPUTED} {CREATING} {WAITING}".split()},
            **{name: getattr(np, name) for name in SHARED.split()},
            **{name: _on_dtypes(getattr(np, name)) for name in ("can_cast", "result_type")},
            **{
                name: getattr(arrays, name)
                for name in ("array", "asarray", "empty", "empty_like", "ndarray")
            },
            "RawModule": raw.RawModule,
            "get_default_memory_pool": lambda: machine.MemoryPool(),
        },
        "cupy.cuda": {
            "Device": machine.Device,
            "Stream": machine.Stream,
            "get_current_stream": machine.get_current_stream,
        },
        "cupy.cuda.device": {"Device": machine.Device},
        "cupy.cuda.memory": {
            "MemoryPool": machine.MemoryPool,
            "OutOfMemoryError": machine.OutOfMemoryError,
        },
        "cupy.cuda.nvrtc": {"getVersion": lambda: (13, 0)},
        "cupy.cuda.runtime": {
            "driverGetVersion": lambda: 13000,
            "getDevice": machine.current_device,
            "getDeviceCount": lambda: machine.DEVICES,
            "getDeviceProperties": _properties,
        },
        # array-api-compat imports these.
        "cupy.fft": {},
        "cupy.linalg": {"lstsq": None},
    }


def install():
    """Make `import cupy` give the stand-in, for the rest of this process."""
    if "cupy" in sys.modules:
        if sys.modules["cupy"].ndarray is not arrays.ndarray:
            raise RuntimeError("The real CuPy is already imported, so the stand-in cannot be.")
        return
    for name, contents in modules().items():
        module = sys.modules[name] = ModuleType(name)
        module.__dict__.update(contents, __spec__=ModuleSpec(name, None), __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
    sys.modules["cupy"].__version__ = "14.2.0+standin"
