"""Blocks as the algorithms see them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from warpcluster.backends.protocol import Backend
from warpcluster.data.arrays import Array, HostArray, Indices


def tile_size(n: int, n_clusters: int = 0) -> int:
    """Return how many samples are summed apart from the rest. The sizes alone decide it, and
    blocks hold whole tiles, so no sum depends on the budget or on the threads."""
    return 1 << (max(32, math.isqrt(n), 16 * n_clusters) - 1).bit_length()


@dataclass
class Block:
    """The samples from `start` to `stop`, of every problem, and the backend that holds them."""

    backend: Backend
    start: int
    stop: int
    tile: int
    #: Of shape (problems, samples), or None for ones.
    weights: HostArray | None
    #: The bytes for each sample that `state` may spend on what only saves time.
    allowance: float
    #: Returns (problems, samples, d) vectors or an encoded `Series`, on the device.
    load: Callable[[], Any]
    #: Whatever an algorithm keeps between passes. It may be lost at any time, and is then rebuilt.
    state: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.stop - self.start

    @cached_property
    def samples(self) -> Any:
        return self.load()

    @cached_property
    def device_weights(self) -> Array | None:
        return None if self.weights is None else self.backend.asarray(self.weights)

    def unload(self) -> None:
        for name in ("samples", "device_weights"):
            vars(self).pop(name, None)

    def forget(self) -> None:
        self.state.clear()


class Blocks(Protocol):
    """A data set in blocks. Functions and their arguments may be sent to other processes."""

    n: int
    problems: int
    weights: HostArray | None

    def map[Result](self, function: Callable[..., Result], *args: Any) -> list[Result]:
        """Return `function(block, *args)`, which is small and on the host, for each block."""

    def sum(self, function: Callable[..., Array], *args: Any) -> HostArray:
        """Return a sum over the blocks, on the host.

        `function(block, total, *args)` adds a block's share to `total`, which is None at first.
        """

    def gather(self, function: Callable[..., Array], *args: Any, like: HostArray) -> Array:
        """Join the results of `function(block, *args)`, which has a row for each sample.

        `like` is such a result for no samples.
        """

    def take(self, owners: Indices, indices: Indices) -> HostArray:
        """Return sample `indices[i]` of problem `owners[i]` on the host, for each i: vectors as
        the rows of an array, and series as the items of an object array."""
