"""The primitives of hierarchical clustering in the array API."""

import math
from collections.abc import Callable

import numpy as np

from warpcluster.backends.clusters import UNREDUCIBLE, Clusters
from warpcluster.backends.portable.distances import PortableDistances
from warpcluster.backends.portable.lance_williams import merged_center, merged_distances
from warpcluster.backends.portable.serial_merges import LiveClusters, follow_chain, merge_closest
from warpcluster.data.arrays import Array, HostArray, Indices, to_host, working_dtype
from warpcluster.data.slicing import slices


class PortableLinkage(PortableDistances):
    table_copies = 6

    def prefers_rounds(self, clusters: Clusters) -> bool:
        return True

    def nearest_clusters(
        self, clusters: Clusters, rows: Indices, groups: Indices | None = None
    ) -> tuple[Indices, HostArray]:
        xp, m, nearest, distances = self.xp, len(clusters), [], []
        groups = self.asarray(np.arange(m) if groups is None else groups)
        shares = self.asarray(clusters.shares)
        for part in slices(len(rows), self.block_values // m):
            some = self.asarray(rows[part])
            if clusters.table is None:
                block = xp.take(clusters.centers, some, axis=0)
                block = self.vector_distances(block, clusters.centers, "sqeuclidean")
                block = xp.sqrt(block / (xp.take(shares, some)[:, None] + shares))
            else:
                block = xp.take(clusters.table, some, axis=0)
            block = xp.where(xp.take(groups, some)[:, None] == groups, math.inf, block)
            nearest.append(xp.argmin(block, axis=1))
            distances.append(xp.astype(xp.min(block, axis=1), xp.float64))
        return to_host(xp.concat(nearest)).astype(np.int64), to_host(xp.concat(distances))

    def merge_clusters(self, clusters: Clusters, kept: Indices, partners: Indices) -> None:
        xp, method, old = self.xp, clusters.method, clusters.sizes
        sizes = old[kept] + old[partners] * (kept != partners)
        if clusters.table is None:
            sides = kept, partners
            a, b = (xp.take(clusters.centers, self.asarray(side), axis=0) for side in sides)
            weights = (self.asarray(old[side][:, None]) for side in sides)
            clusters.centers = merged_center(method, a, b, *weights)
        else:
            clusters.table = self._merge_table(clusters, kept, partners, sizes)
        clusters.sizes = sizes

    def _merge_table(
        self, clusters: Clusters, kept: Indices, partners: Indices, sizes: HostArray
    ) -> Array:
        """Merge the rows of the table; then, of the result, the columns."""
        xp, table, old = self.xp, clusters.table, clusters.sizes
        assert table is not None
        dtype, merged = working_dtype(table), np.flatnonzero(kept != partners)
        a, b = kept[merged], partners[merged]
        gaps = xp.take(xp.reshape(table, (-1,)), self.asarray(a * len(old) + b))[:, None]
        size_a, size_b = (self.asarray(old[side, None].astype(dtype)) for side in (a, b))
        sources = kept.copy()
        sources[merged] = len(old) + np.arange(len(merged))
        for others in (old, sizes):
            to_a, to_b = (xp.take(table, self.asarray(side), axis=0) for side in (a, b))
            weights = size_a, size_b, self.asarray(others.astype(dtype))
            table = xp.concat(
                [table, merged_distances(clusters.method, to_a, to_b, gaps, *weights)]
            )
            table = xp.take(table, self.asarray(sources), axis=0).T
        return self.asarray(table.T)

    def merge_serially(
        self, clusters: Clusters, advance: Callable[[int], None]
    ) -> tuple[Indices, HostArray]:
        pairs, heights = np.empty((len(clusters) - 1, 2), np.int64), np.empty(len(clusters) - 1)
        merges = merge_closest if clusters.method in UNREDUCIBLE else follow_chain
        for step, (a, b, height) in enumerate(merges(LiveClusters(self, clusters))):
            pairs[step], heights[step] = (a, b), height
            advance(1)
        return pairs, heights

    def join_groups(self, pairs: Indices, count: int) -> tuple[Indices, HostArray]:
        parents, apart = list(range(count)), []
        for pair in pairs.tolist():
            a, b = sorted(_root(parents, side) for side in pair)
            parents[b] = a
            apart.append(a != b)
        roots = [_root(parents, group) for group in range(count)]
        return np.unique(roots, return_inverse=True)[1], np.array(apart)

    def label_merges(self, pairs: Indices, heights: HostArray) -> HostArray:
        n = len(pairs) + 1
        parents, sizes, tree = list(range(2 * n - 1)), [1] * n, np.empty((n - 1, 4))
        for step, pair in enumerate(pairs.tolist()):
            a, b = sorted(_root(parents, side) for side in pair)
            parents[a] = parents[b] = n + step
            sizes.append(sizes[a] + sizes[b])
            tree[step] = a, b, heights[step], sizes[-1]
        return tree


def _root(parents: list[int], node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
