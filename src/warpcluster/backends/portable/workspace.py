"""A workspace on any array API library."""

import time
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from warpcluster.backends.host import free_host_memory
from warpcluster.data.arrays import Array, HostArray, move, to_host

_SHARE_OF_FREE = 0.5


@lru_cache(maxsize=1)
def _free_host_memory_at(second: int) -> int:
    """Ask the system once a second at most, as asking takes longer than a small call."""
    return free_host_memory()


class ArrayWorkspace:
    name = "portable"
    cells_per_call = 1 << 26

    def __init__(self, xp: Any, device: Any, n_jobs: int, memory: int | None) -> None:
        self.xp, self.device, self.n_jobs, self.memory = xp, device, n_jobs, memory

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    @property
    def on_host(self) -> bool:
        return self.xp is np

    @cached_property
    def budget(self) -> int:
        return self.memory or int(self.free_memory() * _SHARE_OF_FREE)

    def free_memory(self) -> int:
        return _free_host_memory_at(int(time.monotonic()))

    def asarray(self, x: Array) -> Array:
        if self.xp is not np:
            return move(x, self.xp, self.device)
        x = x if type(x) is np.ndarray else to_host(x)
        return x if x.flags.c_contiguous and x.flags.aligned else x.copy()

    def prefetch(self, x: HostArray) -> Callable[[], Array]:
        return lambda: self.asarray(x)
