"""Where a backend computes, and with how much."""

from collections.abc import Callable
from typing import Any, Protocol, Self

from warpcluster.data.arrays import Array, HostArray


class Workspace(Protocol):
    """An array library, a device and the limits of one call.

    Work happens inside `with backend:`, which makes a GPU the current device.
    """

    #: "portable", "cpu" or "cuda".
    name: str
    xp: Any
    device: Any
    #: The number of host threads.
    n_jobs: int
    #: The `memory=` option: a budget in bytes, or None for a share of what is free.
    memory: int | None
    #: About as many DTW cells as take a fifth of a second: the work between progress reports.
    cells_per_call: int

    def __enter__(self) -> Self: ...

    def __exit__(self, *error: object) -> None: ...

    @property
    def on_host(self) -> bool:
        """Whether arrays of this backend are NumPy arrays."""

    @property
    def budget(self) -> int:
        """The bytes that temporary arrays may take. No result depends on it."""

    def free_memory(self) -> int:
        """Return the bytes that can be allocated on the device now, within a container's limit."""

    def asarray(self, x: Array) -> Array:
        """Return an array of any library as a C-contiguous array on this device."""

    def prefetch(self, x: HostArray) -> Callable[[], Array]:
        """Start to copy `x` to the device beside other work; the result, called, is the copy."""
