"""Merging one pair at a time in the array API: one row of distances for each step."""

import math
from collections.abc import Iterator

import numpy as np

from warpcluster.backends.clusters import Clusters
from warpcluster.backends.portable.distances import PortableDistances
from warpcluster.backends.portable.lance_williams import merged_center, merged_distances
from warpcluster.data.arrays import cast, working_dtype

Merge = tuple[int, int, float]


class LiveClusters:
    """A copy of some clusters that merges in place."""

    def __init__(self, backend: PortableDistances, clusters: Clusters) -> None:
        self.backend, self.method, self.count = backend, clusters.method, len(clusters)
        xp, everyone = backend.xp, np.arange(self.count)
        self.tabled = clusters.table is not None
        if self.tabled:
            self.values = backend.gather_distances(clusters.table, everyone, everyone)
        else:
            self.values = xp.asarray(clusters.centers, copy=True)
        dtype = working_dtype(self.values)
        self.host_sizes = clusters.sizes.tolist()
        self.sizes = cast(backend.asarray(clusters.sizes.copy()), dtype)
        self.numbers = backend.asarray(everyone)
        self.gone = self.numbers < 0

    def nearest(self, i: int) -> tuple[int, float]:
        xp = self.backend.xp
        if self.tabled:
            row = self.values[i, :]
        else:
            row = self.backend.vector_distances(self.values[i : i + 1, :], self.values, "euclidean")
            row = row[0, :]
            if self.method == "ward":
                row = row / xp.sqrt(0.5 / self.sizes + 0.5 / self.host_sizes[i])
        row = xp.where(self.gone | (self.numbers == i), math.inf, row)
        j = int(xp.argmin(row))
        return j, float(row[j])

    def merge(self, a: int, b: int, gap: float) -> None:
        sizes = self.host_sizes[a], self.host_sizes[b]
        rows = self.values[a, :], self.values[b, :]
        if self.tabled:
            row = merged_distances(self.method, *rows, gap, *sizes, self.sizes)
            self.values[a, :] = self.values[:, a] = self.backend.xp.where(self.gone, 0.0, row)
        else:
            self.values[a, :] = merged_center(self.method, *rows, *sizes)
        self.sizes[a] = self.host_sizes[a] = sum(sizes)
        self.gone[b] = True


def follow_chain(live: LiveClusters) -> Iterator[Merge]:
    """Walk from neighbour to neighbour until two are each other's nearest, and merge them."""
    chain = {0: math.inf}  # each cluster on it, with its distance from the one before
    for _ in range(live.count - 1):
        while True:
            top = next(reversed(chain))
            other, distance = live.nearest(top)
            # Only rounding can put a nearer cluster further down the chain.
            if other in chain or distance >= chain[top]:
                break
            chain[other] = distance
        (b, gap), (a, _) = chain.popitem(), chain.popitem()
        live.merge(a, b, gap)
        chain = chain or {a: math.inf}
        yield a, b, gap


def merge_closest(live: LiveClusters) -> Iterator[Merge]:
    """Merge the closest pair, over and over.

    Whichever of two clusters was scanned last has a bound at or below their distance, so a
    cluster whose neighbour has merged needs a new scan only when its bound is the least.
    """
    bounds, neighbours = np.full(live.count, -1.0), np.zeros(live.count, np.int64)
    changed, scanned = [0] * live.count, [-1] * live.count  # as counts of merges
    for step in range(live.count - 1):
        while changed[b := int(neighbours[a := int(bounds.argmin())])] > scanned[a]:
            (neighbours[a], bounds[a]), scanned[a] = live.nearest(a), step
        gap = float(bounds[a])
        live.merge(a, b, gap)
        changed[a] = changed[b] = step + 1
        bounds[a], bounds[b] = -1, math.inf
        yield a, b, gap
