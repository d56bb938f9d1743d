"""The primitives of hierarchical clustering on a GPU. Distances never leave the device."""

from collections.abc import Callable

import numpy as np

from warpcluster.backends.clusters import METHODS, UNREDUCIBLE, Clusters
from warpcluster.backends.cpu.union_find import CompiledUnionFind
from warpcluster.backends.cuda.distances import SIDE, TILE, CudaDistances
from warpcluster.backends.cuda.launch import WARP, blocks_for, kernel
from warpcluster.data.arrays import Array, HostArray, Indices, to_host
from warpcluster.data.slicing import slices

#: A scan of few rows is split into about this many blocks.
_BLOCKS = 1024
#: What one block reads in about a tenth of a second, counting a scan as at least `_SCAN_VALUES`.
_CALL_VALUES, _SCAN_VALUES = 1 << 29, 1 << 15


class CudaLinkage(CompiledUnionFind, CudaDistances):
    table_copies = 4

    def nearest_clusters(
        self, clusters: Clusters, rows: Indices, groups: Indices | None = None
    ) -> tuple[Indices, HostArray]:
        xp, m = self.xp, len(clusters)
        groups = xp.arange(m, dtype=xp.int64) if groups is None else self.asarray(groups)
        if (table := clusters.table) is not None:
            found = xp.empty(len(rows), dtype=xp.int64), xp.empty(len(rows), dtype=xp.float64)
            kernel("linkage", "nearest_in_table", table.dtype)(
                len(rows), _threads(m, 256), table, m, self.asarray(rows), groups, *found
            )
            return to_host(found[0]), to_host(found[1])
        assert clusters.centers is not None
        nearest, distances = np.empty(len(rows), np.int64), np.empty(len(rows))
        for some in slices(len(rows), self.cells_per_call // clusters.centers.size):
            nearest[some], distances[some] = self._nearest_centers(clusters, rows[some], groups)
        return nearest, distances

    def _nearest_centers(
        self, clusters: Clusters, rows: Indices, groups: Array
    ) -> tuple[Indices, HostArray]:
        xp, centers, m = self.xp, clusters.centers, len(clusters)
        assert centers is not None
        tiles, some = blocks_for(len(rows), TILE), self.asarray(rows)
        part = TILE * max(4, blocks_for(m, TILE) * tiles // _BLOCKS)
        shape = blocks_for(m, part), len(rows)
        nearest, distances = xp.empty(shape, dtype=xp.int64), xp.empty(shape, dtype=xp.float64)
        kernel("linkage", "nearest_center")(
            (tiles, shape[0]),
            SIDE * SIDE,
            *(xp.take(centers, some, axis=0), some, len(rows), centers, *centers.shape, part),
            *(self.asarray(clusters.shares), groups, nearest, distances),
        )
        best = xp.argmin(distances, axis=0)[None, :]
        nearest, distances = (xp.take_along_axis(x, best, axis=0) for x in (nearest, distances))
        return to_host(nearest)[0], to_host(distances)[0]

    def _merge_table(
        self, clusters: Clusters, kept: Indices, partners: Indices, sizes: HostArray
    ) -> Array:
        table, count = clusters.table, len(kept)
        assert table is not None
        out = self.xp.empty((count, count), dtype=table.dtype)
        kernel("linkage", "merge_table", table.dtype)(
            count,
            _threads(count, 256),
            *(table, len(clusters), self.asarray(clusters.sizes), METHODS.index(clusters.method)),
            *(self.asarray(kept), self.asarray(partners), count, out),
        )
        return out

    def merge_serially(
        self, clusters: Clusters, advance: Callable[[int], None]
    ) -> tuple[Indices, HostArray]:
        xp, m, method = self.xp, len(clusters), clusters.method
        everyone = np.arange(m)
        if clusters.centers is None:
            values, features = self.gather_distances(clusters.table, everyone, everyone), 0
            clusters = Clusters(method, clusters.sizes, table=values)
        else:
            values, features = clusters.centers.T.copy(order="C"), clusters.centers.shape[1]
        lists: list[HostArray]
        if method in UNREDUCIBLE:
            loop = kernel("serial_merges", "merge_closest", values.dtype)
            lists = [*self.nearest_clusters(clusters, everyone), *np.zeros((2, m), np.int32)]
        else:
            loop = kernel("serial_merges", "follow_chain", values.dtype)
            lists = [np.zeros(m, np.int64), np.where(everyone, -1, np.inf)]
        live = values, self.asarray(clusters.sizes), m, features, METHODS.index(method)
        pairs, heights = xp.empty((m - 1, 2), dtype=xp.int64), xp.empty(m - 1, dtype=xp.float64)
        counts, done = self.asarray(np.array([0, 1], np.int32)), 0
        scans = max(1, _CALL_VALUES // (m * (features + 1) + _SCAN_VALUES))
        arguments = *live, *map(self.asarray, lists), scans, counts, pairs, heights
        while done < m - 1:
            loop(1, _threads(m, 512), *arguments)
            before, done = done, int(to_host(counts)[0])
            advance(done - before)
        return to_host(pairs), to_host(heights)


def _threads(values: int, most: int) -> int:
    """Return the size of a block that gives each thread a few values."""
    return min(most, WARP * blocks_for(values, 4 * WARP))
