"""The cores and the memory that this process may use, within a container's limits."""

import math
import os
from functools import cache
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


def _numbers(*names: str) -> list[int]:
    """Read the numbers in some control group files; none if one is missing or says "max"."""
    try:
        return [int(word) for name in names for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


@cache
def _core_quota() -> float:
    quota = _numbers("cpu.max") or _numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return math.ceil(quota[0] / quota[1]) if quota and quota[0] > 0 else math.inf


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(cores or 1, _core_quota()))


def free_host_memory() -> int:
    import psutil

    free = psutil.virtual_memory().available
    limit = _numbers("memory.max") or _numbers("memory/memory.limit_in_bytes")
    if limit:
        # A group's own usage figure counts the page cache, which gives way when memory is needed.
        own = psutil.Process().memory_info()
        free = min(free, limit[0] - own.rss + getattr(own, "shared", 0))
    return max(int(free), 0)
