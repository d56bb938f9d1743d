"""How CPU kernels are compiled and cached.

Kernels are serial and release the GIL; `threads.run` spreads them over cores. They allocate
nothing, which spares them reference counting: the caller passes outputs and scratch arrays.
"""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.types.misc import unliteral

from warpcluster.data.arrays import HostArray

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    """Numba's cache, except that a hit does not first import every function that Numba can compile.

    That is half of a short process's time, and kernels that allocate nothing need none of it.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


@cache
def _imports_digest(module: str) -> int:
    """Return a checksum of the modules of this folder that `module` imports from, at any depth."""
    homes = {
        getattr(value, "__module__", None) or getattr(value, "__name__", "")
        for value in list(vars(sys.modules[module]).values())
    }
    digest = 0
    for home in sorted(str(home) for home in homes - {module}):
        if home.startswith(f"{__package__}."):
            source = Path(str(sys.modules[home].__file__)).read_bytes()
            digest = zlib.crc32(source, digest ^ _imports_digest(home))
    return digest


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, on first use, and keep it on disk."""
    # Numba notices a change to the function's own file only; its cache is filed by this name.
    function.__qualname__ += f"_{_imports_digest(function.__module__):08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so every process compiles for itself
        compiled._cache = _Cache(function)
    return compiled


def inner(function: Callable[..., Any], **options: bool) -> Any:
    """Compile a function that only kernels call: once for its types, not again for each constant
    that it is given."""
    compiled = numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template(tuple(map(unliteral, args)), kws)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, into each of its callers."""
    return inner(function, forceinline=True)


def frozen(array: HostArray) -> HostArray:
    """Return a read-only view. Numba would compile twice for data that is only sometimes so."""
    view = array.view()
    view.setflags(write=False)
    return view
