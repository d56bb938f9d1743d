"""The primitives of k-means on vectors on the CPU."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from warpcluster.backends.cpu import product_kernels, threads, vector_kernels
from warpcluster.backends.cpu.jit import frozen
from warpcluster.backends.cpu.panels import panel_size, panel_width
from warpcluster.backends.cpu.simd import aligned, lanes_of
from warpcluster.backends.cpu.tiles import sum_tiles
from warpcluster.backends.portable.workspace import ArrayWorkspace
from warpcluster.data.arrays import Array, HostArray, Indices
from warpcluster.data.slicing import slices

_NO_WEIGHTS = np.empty((0, 0))
#: More costs than the first leave the cache before they are summed; a piece of the second does not.
_HELD_BYTES, _STREAMED_BYTES = 1 << 25, 1 << 22


@dataclass
class _Bounds:
    """What `nearest_by_products` knows of one run's samples, and for which centres."""

    centers: HostArray
    labels: HostArray
    costs: HostArray
    floors: HostArray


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
            bounds = self._nearest_by_products(
                frozen(X[owners[run]]), centers[run].copy(), known.pop(key, None)
            )
            labels[run], costs[run], known[key] = bounds.labels, bounds.costs, bounds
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

    def streamed_sums(
        self, X: Array, owners: Indices, points: Array, caps: Array, weights: Array, tile: int
    ) -> Array | None:
        (runs, t, d), n, only = points.shape, X.shape[1], np.zeros(1, np.int64)
        if 2 * d >= t or t * n * X.itemsize < _HELD_BYTES:
            return None
        sums, serial = np.empty((runs, t, -(-n // tile))), copy(self)
        serial.n_jobs = 1

        def task(piece: tuple[int, slice]) -> None:
            run, tiles = piece
            rows, owner = slice(tiles.start * tile, tiles.stop * tile), owners[run]
            costs = serial.point_costs(X[None, owner, rows], only, points[None, run])
            some = None if weights is None else weights[None, owner, rows]
            sums[run, :, tiles] = serial.capped_sums(costs, caps[None, run, rows], only, some, tile)

        pieces = slices(sums.shape[2], _STREAMED_BYTES // (t * tile * X.itemsize))
        threads.run(task, list(product(range(runs), pieces)), self.n_jobs)
        return sums

    def _over_panels(
        self, work: Callable[..., None], X: Array, owners: Indices, points: Array, *out: Array
    ) -> None:
        (runs, t, d), dtype, width = points.shape, X.dtype, panel_width(X.dtype)
        given = frozen(X), owners, frozen(np.ascontiguousarray(points))

        def task(some: slice) -> None:
            panel = (aligned if some.stop > 1024 else np.empty)(panel_size(dtype, d), dtype)
            work(*given, some.start, some.stop, panel, np.empty(width, np.int64), *out)

        each = 1 + (t + 4) * (d + 2) * 0.3 / lanes_of(dtype)
        threads.run(task, threads.shares(runs * X.shape[1], each, self.n_jobs, width), self.n_jobs)

    def _nearest_by_products(
        self, X: HostArray, centers: HostArray, known: _Bounds | None
    ) -> _Bounds:
        (k, d), n, dtype, width = centers.shape, len(X), X.dtype, panel_width(X.dtype)
        padded, eps = k + -k % product_kernels.BLOCK, float(np.finfo(dtype).eps)
        factors, constants = np.zeros(padded * d, dtype), np.full(padded, np.inf, dtype)
        mean = centers.mean(axis=0, dtype=np.float64)
        lengths = product_kernels.prepare(centers, mean, factors, constants)
        given = centers, factors, constants, lengths, self._rivals(centers, known, n), eps
        bounds = known or _Bounds(centers, np.zeros(n, np.int32), *np.zeros((2, n), dtype))

        def task(some: slice) -> None:
            scratch = aligned(panel_size(dtype, d), dtype), aligned(padded * width, dtype)
            product_kernels.nearest_by_products(
                *(X[some], *given, *scratch, *np.empty((2, width), np.int64)),
                *(bounds.labels[some], bounds.costs[some], bounds.floors[some]),
            )

        each = 5 + k * (d + 4) * 0.15 / lanes_of(dtype)
        threads.run(task, threads.shares(n, each, self.n_jobs, width), self.n_jobs)
        bounds.centers = centers
        return bounds

    def _rivals(self, centers: HostArray, known: _Bounds | None, n: int) -> product_kernels.Rivals:
        (k, d), lanes = centers.shape, lanes_of(centers.dtype)
        # Measuring this many rivals one by one takes about half as long as scoring every centre.
        few = min(16, k - 2, k * (d + 4) // (4 * (d + 24 * lanes)))
        lists, gaps = np.zeros((k + 1, few + 1), np.int64), np.empty((0, 0), centers.dtype)
        if known is None:
            return product_kernels.Rivals(np.ones(k, np.uint8), lists, np.zeros(few + 1), gaps)
        moves = np.subtract(centers, known.centers, dtype=np.float64)
        drift = np.sqrt(np.vecdot(moves, moves)) * (1 + 1e-9)
        lists[k] = np.argsort(-drift)[: few + 1]
        if few and k * k <= 4 * n:
            gaps = np.sqrt(self.point_costs(centers[None], np.zeros(1, np.int64), centers[None])[0])
            gaps *= 1 - (d + 8) * np.finfo(centers.dtype).eps
            np.fill_diagonal(gaps, np.inf)
            nearest = np.argpartition(gaps, few, axis=1)[:, : few + 1]
            order = np.take_along_axis(gaps, nearest, axis=1).argsort(axis=1)
            lists[:k] = np.take_along_axis(nearest, order, axis=1)
        return product_kernels.Rivals(
            np.sign(np.abs(moves).max(axis=1)).astype(np.uint8), lists, drift[lists[k]], gaps
        )
