"""A workspace on one GPU, for the CUDA kernels and for the array API code alike."""

import threading
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any, Self

import array_api_compat as compat
import numpy as np

from warpcluster.backends.portable.workspace import ArrayWorkspace
from warpcluster.data.arrays import Array, HostArray, move

#: Each copy under way holds a block of pinned memory, which the system cannot page out.
_COPIES_UNDER_WAY = 2


@cache
def _copy_stream(device: int, thread: int, partner: int) -> Any:
    """Return the stream that copies for stream `partner`.

    It is kept because CuPy's pool reuses memory only on the stream that allocated it.
    """
    import cupy

    return cupy.cuda.Stream(non_blocking=True)


class CupyWorkspace(ArrayWorkspace):
    cells_per_call = 1 << 30

    def __init__(self, index: int | None, n_jobs: int, memory: int | None) -> None:
        import array_api_compat.cupy
        import cupy

        super().__init__(array_api_compat.cupy, cupy.cuda.Device(index), n_jobs, memory)
        self._cupy = cupy
        self._copies: deque[Any] = deque()

    def __enter__(self) -> Self:
        self.device.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self.device.__exit__(*error)

    @property
    def multiprocessors(self) -> int:
        return int(self.device.attributes["MultiProcessorCount"])

    def free_memory(self) -> int:
        pool = self._cupy.get_default_memory_pool()
        with self.device:
            free, limit = self.device.mem_info[0] + pool.free_bytes(), pool.get_limit()
            return int(max(0, min(free, limit - pool.used_bytes())) if limit else free)

    def asarray(self, x: Array) -> Array:
        if isinstance(x, np.ndarray):
            x = x.astype(np.float64) if x.dtype == np.longdouble else x  # CuPy has no such type
        elif not compat.is_cupy_array(x):
            x = move(x, self.xp, self.device)
        with self.device:
            # From the host, CuPy stages this in pinned memory and does not wait for the device.
            return self._cupy.asarray(x, order="C")

    def prefetch(self, x: HostArray) -> Callable[[], Array]:
        cuda = self._cupy.cuda
        if len(self._copies) == _COPIES_UNDER_WAY:
            self._copies.popleft().synchronize()
        with self.device:
            work = cuda.get_current_stream()
            copier = _copy_stream(self.device.id, threading.get_ident(), work.ptr)
            # The copy may land in an earlier block's memory, which queued kernels still read.
            copier.wait_event(work.record())
            with copier:
                copy = self.asarray(x)
            arrived = copier.record()
        self._copies.append(arrived)

        def result() -> Array:
            with self.device:
                work.wait_event(arrived)
            return copy

        return result
