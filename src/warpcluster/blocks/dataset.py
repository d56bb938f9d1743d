"""A checked data set, in this process or on a Dask cluster, that can be opened as blocks."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from warpcluster.backends.select import Placement
from warpcluster.blocks.local import Demands, LocalBlocks
from warpcluster.blocks.protocol import Blocks
from warpcluster.blocks.sources import Profile, SeriesSource, Source
from warpcluster.data.arrays import Array, HostArray, Origin, is_dask


class Dataset(Protocol):
    profile: Profile

    def open(
        self, placement: Placement, weights: HostArray | None, demands: Demands
    ) -> AbstractContextManager[Blocks]: ...

    def restore(self, result: Array) -> Array:
        """Return a result in the library that the data came in."""


class LocalDataset:
    def __init__(self, source: Source, origin: Origin) -> None:
        self.profile, self._source, self._origin = source.profile, source, origin

    @contextmanager
    def open(
        self, placement: Placement, weights: HostArray | None, demands: Demands
    ) -> Iterator[Blocks]:
        with placement.open(self._source.values, demands.work) as backend:
            yield LocalBlocks(backend, self._source, weights, demands)

    def restore(self, result: Array) -> Array:
        return self._origin.restore(result)


def read_dataset(X: Any, read: Callable[[Any, str], Source]) -> Dataset:
    """Check `X`, or each of its partitions where it lies, with `read(data, name)`."""
    if is_dask(X):
        from warpcluster.blocks.dask import DaskDataset

        return DaskDataset(X, read)
    source = read(X, "X")
    origin = source.series.origin if isinstance(source, SeriesSource) else Origin.of(X)
    return LocalDataset(source, origin)
