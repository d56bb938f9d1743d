"""The primitives of k-means on vectors on the CPU."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpcluster.backends.cpu import product_kernels, threads, vector_kernels
from warpcluster.backends.cpu.jit import frozen
from warpcluster.backends.cpu.panels import panel_size, panel_width
from warpcluster.backends.cpu.simd import aligned, lanes_of
from warpcluster.backends.cpu.tiles import sum_tiles
from warpcluster.backends.portable.workspace import ArrayWorkspace
from warpcluster.data.arrays import Array, HostArray, Indices

_NO_WEIGHTS = np.empty((0, 0))


@dataclass
class _Bounds:
    """What `nearest_by_products` knows of one run's samples, and for which centres."""

    centers: HostArray
    labels: HostArray
    floors: HostArray

    def approach(self, centers: HostArray) -> HostArray:
        """Return, for each centre, the farthest that any other has moved, rounded well up."""
        moves = np.subtract(centers, self.centers, dtype=np.float64)
        drift = np.sqrt(np.vecdot(moves, moves)) * (1 + 1e-9)
        approach, fastest = np.full(len(drift), drift.max()), drift.argmax()
        drift[fastest] = 0
        approach[fastest] = drift.max()
        return approach


class CpuVectors(ArrayWorkspace):
    def nearest_centers(
        self,
        X: Array,
        owners: Indices,
        centers: Array,
        memo: dict[str, Any] | None = None,
        slots: Indices | None = None,
    ) -> tuple[Array, Array]:
        (runs, k, d), n = centers.shape, X.shape[1]
        labels, costs = np.empty((runs, n), np.int32), np.empty((runs, n), X.dtype)
        # Products halve the work on each feature of each centre, but cost more for each sample.
        if (k - 4) * (d - 3) <= 24 * lanes_of(X.dtype) or min(k - 4, d - 3) <= 0:
            self._over_panels(vector_kernels.nearest_directly, X, owners, centers, labels, costs)
            return labels, costs
        for run in range(runs):
            known = {} if memo is None else memo
            key = f"bounds {run if slots is None else slots[run]}"
            # It is out of the memo while it changes, so that an interruption leaves nothing stale.
            bounds = known.pop(key, None) or _Bounds(
                centers[run], np.zeros(n, np.int32), np.zeros(n, X.dtype)
            )
            self._nearest_by_products(frozen(X[owners[run]]), centers[run], bounds, costs[run])
            labels[run], known[key] = bounds.labels, bounds
        return labels, costs

    def segment_sums(
        self,
        X: Array,
        owners: Indices,
        labels: Array,
        costs: Array,
        weights: Array | None,
        tile: int,
        total: Array,
    ) -> Array:
        (_, n, d), X = X.shape, frozen(X)
        weights = _NO_WEIGHTS if weights is None else weights
        work = n * (1.5 + d / 8)
        many_runs = len(owners) >= 4 * self.n_jobs

        def add(runs: slice) -> None:
            def fill(first: int, sums: HostArray) -> None:
                given = X, owners[runs], labels[runs], costs[runs], weights
                vector_kernels.segment_sums(*given, tile, first, sums)

            part = total[runs]
            sum_tiles(fill, -(-n // tile), part, work * len(part), 1 if many_runs else self.n_jobs)

        shares = threads.shares(len(owners), work, self.n_jobs) if many_runs else [slice(None)]
        threads.run(add, shares, self.n_jobs)
        return total

    def point_costs(self, X: Array, owners: Indices, points: Array) -> Array:
        costs = np.empty((*points.shape[:2], X.shape[1]), X.dtype)
        self._over_panels(vector_kernels.point_costs, X, owners, points, costs)
        return costs

    def capped_sums(
        self, costs: Array, caps: Array, owners: Indices, weights: Array | None, tile: int
    ) -> Array:
        runs, t, n = costs.shape
        sums = np.empty((runs, t, -(-n // tile)))
        given = costs, caps, owners, _NO_WEIGHTS if weights is None else weights, tile
        threads.run(
            lambda some: vector_kernels.capped_sums(*given, some.start, some.stop, sums),
            threads.shares(runs * sums.shape[2], 0.3 * t * tile, self.n_jobs),
            self.n_jobs,
        )
        return sums

    def _over_panels(
        self, work: Callable[..., None], X: Array, owners: Indices, points: Array, *out: Array
    ) -> None:
        (runs, t, d), dtype, width = points.shape, X.dtype, panel_width(X.dtype)
        given = frozen(X), owners, frozen(np.ascontiguousarray(points))

        def task(some: slice) -> None:
            scratch = aligned(panel_size(dtype, d), dtype), np.empty(width, np.int64)
            work(*given, some.start, some.stop, *scratch, *out)

        each = 1 + (t + 4) * (d + 2) * 0.3 / lanes_of(dtype)
        threads.run(task, threads.shares(runs * X.shape[1], each, self.n_jobs, width), self.n_jobs)

    def _nearest_by_products(
        self, X: HostArray, centers: HostArray, bounds: _Bounds, costs: HostArray
    ) -> None:
        (k, d), dtype, width = centers.shape, X.dtype, panel_width(X.dtype)
        padded, centers = k + -k % product_kernels.BLOCK, centers.copy()
        factors, constants = np.zeros(padded * d, dtype), np.full(padded, np.inf, dtype)
        mean = centers.mean(axis=0, dtype=np.float64)
        lengths = product_kernels.prepare(centers, mean, factors, constants)
        given = centers, factors, constants, lengths, bounds.approach(centers)
        eps = float(np.finfo(dtype).eps)

        def task(some: slice) -> None:
            scratch = aligned(panel_size(dtype, d), dtype), aligned(padded * width, dtype)
            product_kernels.nearest_by_products(
                *(X[some], *given, eps, *scratch, *np.empty((2, width), np.int64)),
                *(bounds.labels[some], bounds.floors[some], costs[some]),
            )

        each = 5 + k * (d + 4) * 0.15 / lanes_of(dtype)
        threads.run(task, threads.shares(len(X), each, self.n_jobs, width), self.n_jobs)
        bounds.centers = centers
