"""The primitives of hierarchical clustering on the CPU."""

from collections.abc import Callable
from functools import partial

import numpy as np

from warpcluster.backends.clusters import GEOMETRIC, METHODS, UNREDUCIBLE, Clusters
from warpcluster.backends.cpu import center_kernels, merge_loops, table_kernels, threads
from warpcluster.backends.cpu.distance_kernels import STRIPE
from warpcluster.backends.cpu.distances import CpuDistances, new_tile, packed, pair_nanoseconds
from warpcluster.backends.cpu.jit import frozen
from warpcluster.backends.cpu.kd_tree import tree_if_it_pays
from warpcluster.backends.cpu.panels import panel_width
from warpcluster.backends.cpu.simd import aligned
from warpcluster.backends.cpu.union_find import CompiledUnionFind
from warpcluster.backends.portable.linkage import PortableLinkage
from warpcluster.data.arrays import FLOAT64, HostArray, Indices

#: Centres of fewer values than this stay in the cache, where a chain is as quick as rounds.
_ROUND_VALUES = 1 << 15
#: The values that a loop reads before it returns to Python.
_CALL_VALUES = 1 << 25


class CpuLinkage(CompiledUnionFind, CpuDistances, PortableLinkage):
    table_copies = 1

    def prefers_rounds(self, clusters: Clusters) -> bool:
        # Rounds on a table move all of it each time, and memory is slower than one core's chain.
        return clusters.centers is not None and clusters.centers.size > _ROUND_VALUES

    def nearest_clusters(
        self, clusters: Clusters, rows: Indices, groups: Indices | None = None
    ) -> tuple[Indices, HostArray]:
        if (centers := clusters.centers) is None:
            return super().nearest_clusters(clusters, rows, groups)
        m = len(centers)
        if groups is not None and clusters.method == "single":
            if "tree" not in clusters.memo:
                clusters.memo["tree"] = tree_if_it_pays(centers)
            if clusters.memo["tree"]:
                nearest, squares = clusters.memo["tree"].nearest(rows, groups, self.n_jobs)
                return nearest, np.sqrt(squares)
        marks = _padded(np.arange(m) if groups is None else groups, np.nan)
        given = packed(centers), _padded(clusters.shares, 1), marks
        nearest, squares = np.zeros(len(rows), np.int64), np.full(len(rows), np.inf)

        def task(some: slice) -> None:
            own = centers.take(rows[some], axis=0), rows[some]
            center_kernels.nearest_of_many(
                *own, *given, new_tile(centers), nearest[some], squares[some]
            )

        tasks = threads.shares(len(rows), m * pair_nanoseconds(centers), self.n_jobs, STRIPE)
        threads.run(task, tasks, self.n_jobs)
        return nearest, np.sqrt(squares)

    def merge_serially(
        self, clusters: Clusters, advance: Callable[[int], None]
    ) -> tuple[Indices, HostArray]:
        m, tabled = len(clusters), clusters.centers is None
        state = _open_table(clusters) if tabled else _open_centers(clusters)
        if clusters.method in UNREDUCIBLE:
            if tabled:
                neighbours, bounds, scanned = np.arange(m), np.full(m, -1.0), np.full(m, -1)
            else:
                neighbours, bounds = self.nearest_clusters(clusters, np.arange(m))
                bounds, scanned = bounds**2, np.zeros(m, np.int64)
            lists = neighbours, bounds, scanned, np.zeros(m, np.int64), np.empty(2 * m, np.int64)
            loop = partial(merge_loops.merge_closest, state, *lists)
        else:
            links = np.full(m, -1.0)
            links[0] = np.inf
            loop = partial(merge_loops.follow_chain, state, np.zeros(m, np.int64), links)
        pairs, heights, counts = np.empty((m - 1, 2), np.int64), np.empty(m - 1), np.array([0, 1])
        scan_values = m if clusters.centers is None else clusters.centers.size // 8
        while (done := int(counts[0])) < m - 1:
            loop(max(1, _CALL_VALUES // max(scan_values, 1)), counts, pairs, heights)
            advance(int(counts[0]) - done)
        return pairs, np.sqrt(heights) if clusters.method in GEOMETRIC else heights


def _padded(values: HostArray, filler: float) -> HostArray:
    """Return `values` filled up to whole panels."""
    out = aligned(len(values) + -len(values) % panel_width(FLOAT64), FLOAT64)
    out[: len(values)], out[len(values) :] = values, filler
    return out


def _open_centers(clusters: Clusters) -> center_kernels.Centers:
    assert clusters.centers is not None
    (m, d), method = clusters.centers.shape, clusters.method
    spare = np.full((-m % panel_width(FLOAT64), d), np.inf)
    return center_kernels.Centers(
        panels=packed(np.concatenate([clusters.centers, spare])),
        shares=_padded(clusters.shares, 1),
        numbers=np.arange(m),
        places=np.arange(m),
        sizes=clusters.sizes.copy(),
        live=np.array([m]),
        point=np.empty(d),
        ward=method == "ward",
        median=method == "median",
    )


def _open_table(clusters: Clusters) -> table_kernels.Table:
    assert clusters.table is not None
    m, dtype, ring = len(clusters), clusters.table.dtype, table_kernels.RING
    # An odd count of cache lines in a row spreads the entries of a column over the cache.
    line, rows = 64 // dtype.itemsize, ring + m // 2
    stride = ((m + panel_width(dtype)) // line + 1 | 1) * line
    sizes, gone, merged = by_cluster = aligned(3 * stride, dtype).reshape(3, stride)
    by_cluster[:, :m], by_cluster[:, m:], sizes[:m] = 0, np.inf, clusters.sizes
    born, updated, young = np.zeros((3, m), np.int64)
    return table_kernels.Table(
        source=frozen(clusters.table.reshape(-1)),
        condensed=clusters.table.ndim == 1,
        method=METHODS.index(clusters.method),
        # This is room for the worst case; the system supplies only the pages that get used.
        pool=aligned(rows * stride, dtype).reshape(rows, stride),
        sizes=sizes,
        gone=gone,
        merged=merged,
        slots=np.full(m, -1),
        born=born,
        updated=updated,
        originals=np.arange(m),
        young=young,
        free=np.arange(rows - 1, ring - 1, -1),
        ring=np.zeros(ring, np.int64),
        counts=np.array([0, m, 0, m // 2, 0]),
    )
