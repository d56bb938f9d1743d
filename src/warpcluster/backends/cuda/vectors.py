"""The primitives of k-means on vectors as kernels. None of them waits for the GPU."""

from typing import Any

import numpy as np

from warpcluster.backends.cuda.launch import WARP, blocks_for, kernel
from warpcluster.backends.cuda.workspace import CupyWorkspace
from warpcluster.data.arrays import Array, Indices

#: Up to this many features, a sample fits in a thread's registers.
FEW_FEATURES = 16
# The sizes that the .cu files are written for.
_THREADS = 128
_FEW_BLOCK_SAMPLES, _DIRECT_BLOCK_SAMPLES = 512, 16
_SLAB, _PANEL = 16, 64
_SPAN_CLUSTERS, _WARP_FEATURES = 32, 128
#: The tiles' sums are held this many bytes at a time.
_SUM_BYTES = 1 << 27


class CudaVectors(CupyWorkspace):
    _last_owners: tuple[Indices, Array] | None = None

    def nearest_centers(
        self,
        X: Array,
        owners: Indices,
        centers: Array,
        memo: dict[str, Any] | None = None,
        slots: Indices | None = None,
    ) -> tuple[Array, Array]:
        xp, shape = self.xp, (len(owners), X.shape[1])
        labels, costs = xp.empty(shape, dtype=xp.int32), xp.empty(shape, dtype=X.dtype)
        nearest = self._few_features if X.shape[2] <= FEW_FEATURES else self._screen_and_confirm
        nearest(X, self._owners(owners), self.asarray(centers), labels, costs)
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
        (_, n, d), (runs, k, _) = X.shape, total.shape
        inputs = X, self._owners(owners), self.asarray(labels), self.asarray(costs), weights
        room = min(self.budget // 8, _SUM_BYTES) // total.nbytes
        at_once = max(1, min(blocks_for(n, tile), room))
        sums = self.xp.empty(at_once * total.size, dtype=total.dtype)
        for first in range(0, n, at_once * tile):
            tiles = min(at_once, blocks_for(n - first, tile))
            arguments = *inputs, n, d, k, tile, first, tiles, sums
            if d <= FEW_FEATURES:
                span = min(k, _SPAN_CLUSTERS)
                grid, shared = runs * tiles * blocks_for(k, span), span * _THREADS * 8
                short_rows = kernel("segment_sums", "sum_short_rows", X.dtype)
                short_rows(grid, _THREADS, *arguments, span, shared=shared)
            else:
                warps = runs * tiles * k * blocks_for(d, _WARP_FEATURES)
                long_rows = kernel("segment_sums", "sum_long_rows", X.dtype)
                long_rows(blocks_for(warps * WARP, _THREADS), _THREADS, *arguments, warps)
            add_tiles, grid = kernel("segment_sums", "add_tiles"), blocks_for(total.size, _THREADS)
            add_tiles(grid, _THREADS, sums, tiles, total.size // runs, total.size, total)
        return total

    def point_costs(self, X: Array, owners: Indices, points: Array) -> Array:
        n, (runs, count, d) = X.shape[1], points.shape
        costs = self.xp.empty((runs, count, n), dtype=X.dtype)
        inputs = X, self._owners(owners), self.asarray(points)
        if d <= FEW_FEATURES:
            self._few_features(*inputs, None, costs)
        else:
            direct = kernel("many_features", "direct_costs", X.dtype)
            grid = runs * blocks_for(n, _DIRECT_BLOCK_SAMPLES)
            direct(grid, _THREADS, *inputs, n, d, count, costs)
        return costs

    def capped_sums(
        self, costs: Array, caps: Array, owners: Indices, weights: Array | None, tile: int
    ) -> Array:
        runs, count, n = costs.shape
        sums = self.xp.empty((runs, count, blocks_for(n, tile)), dtype=self.xp.float64)
        inputs = self.asarray(costs), self.asarray(caps), self._owners(owners), weights
        capped = kernel("segment_sums", "capped_sums", costs.dtype)
        grid = blocks_for(sums.size * WARP, _THREADS)
        capped(grid, _THREADS, *inputs, n, count, tile, sums.size, sums)
        return sums

    def _owners(self, owners: Indices) -> Array:
        """Upload the owners only when they change, which is when a run ends."""
        last = self._last_owners
        if last is None or not np.array_equal(last[0], owners):
            last = self._last_owners = owners.copy(), self.asarray(owners.astype(np.int64))
        return last[1]

    def _few_features(
        self, X: Array, owners: Array, centers: Array, labels: Array | None, costs: Array
    ) -> None:
        n, (runs, k, d) = X.shape[1], centers.shape
        padded = max(2, 1 << (d - 1).bit_length())
        few = kernel("few_features", "few_features", X.dtype, padded, labels is not None)
        grid = runs * blocks_for(n, _FEW_BLOCK_SAMPLES)
        few(grid, _THREADS, X, owners, centers, n, d, k, labels, costs)

    def _screen_and_confirm(
        self, X: Array, owners: Array, centers: Array, labels: Array, costs: Array
    ) -> None:
        xp, dtype, n, (runs, k, d) = self.xp, X.dtype, X.shape[1], centers.shape
        wide_d, wide_k = blocks_for(d, _SLAB) * _SLAB, blocks_for(k, _PANEL) * _PANEL
        origins, panels, norms, radii = (
            xp.empty((runs, size), dtype=dtype) for size in (d, wide_k * wide_d, wide_k, k)
        )
        shifted, errors = (wide_d, wide_k, origins, panels, norms), _screen_errors(dtype, d)
        shift = kernel("many_features", "shift_centers", dtype)
        shift(runs * wide_k * WARP // _THREADS, _THREADS, centers, d, k, *shifted, radii, errors[0])

        rows = 32 // dtype.itemsize
        screen = kernel("many_features", "screen", dtype, rows)
        screen(runs * blocks_for(n, 16 * rows), _THREADS, X, owners, n, d, *shifted, labels, costs)

        confirm = kernel("many_features", "confirm", dtype)
        grid = runs * blocks_for(n, _DIRECT_BLOCK_SAMPLES)
        confirm(grid, _THREADS, X, owners, centers, n, d, k, radii, *errors, labels, costs)


def _screen_errors(dtype: np.dtype[Any], d: int) -> tuple[float, float, float]:
    """Return the `center_error`, the `sample_error` and the `underflow` of many_features.cu.

    A score is rounded by at most `score` |c| (|c| + 2 |x|); the shift and a direct cost, by
    `direct` (|c| + |x|)^2. Then 2 |c| |x| <= 4 |c|^2 + |x|^2 / 4, which suits short centres.
    """
    roundoff = 1.125 * float(np.finfo(dtype).eps) / 2  # with room for the terms of second order
    score, direct = roundoff * (d + d / WARP + 10), roundoff * (d / 8 + 16)
    return 5 * (score + direct), (score + 5 * direct) / 4, 5 * d * float(np.finfo(dtype).tiny)
