"""Blocks in this process. Those that fit stay on the device; the rest are loaded on each pass."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from warpcluster.backends.protocol import Backend
from warpcluster.blocks.protocol import Block
from warpcluster.blocks.sources import Source
from warpcluster.data.arrays import Array, HostArray, Indices, namespace, to_host

#: On the host, larger blocks are no quicker.
_HOST_BLOCK_BYTES = 1 << 27
#: What is kept on the host, in converted blocks and again in state, unless `memory` says more.
_HOST_KEPT_BYTES = 1 << 28


@dataclass(frozen=True)
class Demands:
    """What a job asks of its blocks."""

    dtype: np.dtype[Any]
    tile: int
    #: The bytes of temporary arrays for each sample of a block.
    working_bytes: int
    #: The rough count of differences in the job, for `device="auto"`.
    work: float


class LocalBlocks:
    """See `Blocks`. If the source is part of a data set, `first` is the index of its first
    sample there, and `share` is its share of what this process may keep between passes."""

    def __init__(
        self,
        backend: Backend,
        source: Source,
        weights: HostArray | None,
        demands: Demands,
        first: int = 0,
        share: float = 1,
    ) -> None:
        self.n, self.problems, self.weights = source.profile.n, source.problems, weights
        self.backend, self._demands, self._first = backend, demands, first
        same = source.profile.dtype == demands.dtype
        self._source = source if same else source.in_dtype(demands.dtype)
        block, kept, state = backend.budget // 8, backend.budget // 2, backend.budget // 4
        if backend.on_host:
            block = min(block, _HOST_BLOCK_BYTES)
            if backend.memory is None:
                kept, state = min(kept, _HOST_KEPT_BYTES), min(state, _HOST_KEPT_BYTES)
        self._block_bytes, self._kept_bytes, self._state_bytes = block, kept * share, state * share
        self._cut()

    def map[Result](self, function: Callable[..., Result], *args: Any) -> list[Result]:
        return self._patiently(lambda: [function(block, *args) for block in self._visit()])

    def sum(self, function: Callable[..., Array], *args: Any) -> HostArray:
        def add_all() -> HostArray:
            total = None
            for block in self._visit():
                total = function(block, total, *args)
            return to_host(total)

        return self._patiently(add_all)

    def gather(self, function: Callable[..., Array], *args: Any, like: HostArray) -> Array:
        def join_all() -> Array:
            if len(self._blocks) == 1 or not isinstance(self._source.values, np.ndarray):
                parts = [function(block, *args) for block in self._visit()]
                return parts[0] if len(parts) == 1 else namespace(parts[0]).concat(parts)
            # Primitives put the samples on their last axis, so this order takes no transposing.
            joined = np.empty((self.n, *like.shape[1:]), like.dtype, order="F")
            for block in self._visit():
                rows = slice(block.start - self._first, block.stop - self._first)
                joined[rows] = to_host(function(block, *args))
            return joined

        return self._patiently(join_all)

    def take(self, owners: Indices, indices: Indices) -> HostArray:
        return self._patiently(
            partial(self._source.take, self.backend, owners, indices - self._first)
        )

    def _size(self, start: int, stop: int) -> int:
        """Return the bytes that working on a range of the source takes."""
        stop = min(stop, self.n)
        return self._source.size(start, stop) + (stop - start) * self._demands.working_bytes

    def _cut(self) -> None:
        """Cut the data into blocks of whole tiles, and choose those that stay loaded."""
        tile, cuts = self._demands.tile, [0]
        while cuts[-1] < self.n:
            stops = range(cuts[-1] + tile, self.n + tile, tile)
            fitting = bisect_right(stops, self._block_bytes, key=partial(self._size, cuts[-1]))
            cuts.append(min(self.n, stops[max(fitting, 1) - 1]))
        self._loader = _Loader(self.backend, self._source, cuts)
        self._staying = bisect_right(cuts, self._kept_bytes, key=partial(self._source.size, 0)) - 1
        self._blocks = [
            Block(
                *(self.backend, self._first + start, self._first + stop, tile),
                weights=None if self.weights is None else self.weights[:, start:stop],
                allowance=self._state_bytes / self.n,
                load=partial(self._loader.load, at),
            )
            for at, (start, stop) in enumerate(pairwise(cuts))
        ]

    def _visit(self) -> Iterator[Block]:
        for at, block in enumerate(self._blocks):
            yield block
            if at >= self._staying:
                block.unload()

    def _patiently[Result](self, one_pass: Callable[[], Result]) -> Result:
        """Make a pass. If memory runs out, halve the blocks and what is kept, and make it again."""
        while True:
            try:
                return one_pass()
            except MemoryError:
                if max(map(len, self._blocks)) <= self._demands.tile and not self._staying:
                    raise
            self._block_bytes = max(self._size(*ends) for ends in pairwise(self._loader.cuts)) // 2
            self._kept_bytes = min(self._kept_bytes, self._source.size(0, self.n)) // 2
            self._state_bytes //= 2
            self._cut()


@dataclass
class _Loader:
    """Loads blocks. Loading one starts the copy of the next, which runs while this one computes."""

    backend: Backend
    source: Source
    cuts: list[int]
    _ahead: tuple[int, Callable[[], Array]] | None = None

    def load(self, at: int) -> Any:
        ends, ahead, self._ahead = self.cuts[at : at + 2], self._ahead, None
        raw = (
            ahead[1]() if ahead and ahead[0] == at else self.backend.asarray(self.source.raw(*ends))
        )
        if at + 2 < len(self.cuts) and isinstance(self.source.values, np.ndarray):
            self._ahead = (
                at + 1,
                self.backend.prefetch(self.source.raw(*self.cuts[at + 1 : at + 3])),
            )
        return self.source.convert(raw, *ends)
