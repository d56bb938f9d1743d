"""Sums over tiles on several threads, with the same bits on any number of them."""

from collections.abc import Callable

import numpy as np

from warpcluster.backends.cpu import threads
from warpcluster.backends.cpu.jit import kernel
from warpcluster.data.arrays import HostArray

_WAVE_BYTES = 1 << 24


@kernel
def _add_in_order(total: HostArray, parts: HostArray) -> None:
    for part in range(parts.shape[0]):
        for i in range(parts.shape[1]):
            total[i] += parts[part, i]


def sum_tiles(
    fill: Callable[[int, HostArray], None], count: int, total: HostArray, work: float, n_jobs: int
) -> HostArray:
    """Add `count` tiles to `total`, in order.

    `fill(first, parts)` adds tile `first + t` to `parts[t]`, which is zeros of the shape of
    `total`. `work` is about how many nanoseconds they all take.
    """
    wave = max(n_jobs, _WAVE_BYTES // total.nbytes)
    for start in range(0, count, wave):
        parts = np.empty((min(wave, count - start), *total.shape))

        def task(some: slice, start: int = start, parts: HostArray = parts) -> None:
            parts[some] = 0
            fill(start + some.start, parts[some])

        threads.run(task, threads.shares(len(parts), work / count, n_jobs), n_jobs)
        _add_in_order(total.reshape(-1), parts.reshape(len(parts), -1))
    return total
