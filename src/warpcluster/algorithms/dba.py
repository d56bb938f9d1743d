"""DTW barycentre averaging (Petitjean, Ketterlin and Gançarski, 2011), of many centres at once.

Centres stay in the user's units, so that what a fit returns is exactly what it measured with.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from warpcluster.algorithms.geometry import COST, WEIGHT, converged
from warpcluster.backends.pairs import PairList
from warpcluster.blocks.protocol import Block, Blocks
from warpcluster.data import sphere
from warpcluster.data.arrays import Array, HostArray
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, object_array, offsets_of
from warpcluster.progress import Progress

AVERAGES = ("points", "series")
#: The rows of paths that are held at once, on a backend that is no faster than a CPU.
_PATH_ROWS = 1 << 21


@dataclass(frozen=True)
class Averager:
    options: DTWOptions
    dtype: np.dtype[Any]
    average: str
    max_iter: int
    tol: float
    #: The length that starting centres are resampled to, or None to keep theirs.
    length: int | None
    #: Under `latlon`, the least longitude of a centre.
    west: float

    def as_centers(self, samples: HostArray) -> HostArray:
        if self.length is None:
            return samples
        return object_array([self._resample(x, self.length) for x in samples])

    def encode(self, centers: HostArray) -> Series:
        """Pack an object array of centres as the primitives read them, still on the host."""
        return self.options.encode(Series.join(list(centers.flat)), self.dtype)

    def refine(
        self,
        blocks: Blocks,
        labels_of: Callable[[Block], HostArray],
        centers: HostArray,
        moving: HostArray,
        bar: Progress | None = None,
    ) -> tuple[HostArray, HostArray]:
        """Update the (runs, k) centres where `moving` is True, each until its own cost settles.

        `labels_of(block)` gives the members. Returns the centres, and which of them an update
        has left exactly as they were, as every later one would.
        """
        centers, moving = centers.copy(), moving.copy()
        fixed, previous = np.zeros_like(moving), np.full(moving.shape, np.nan)
        for _ in range(self.max_iter):
            if not moving.any():
                break
            old = Series.join(list(centers[moving]))
            slots = np.where(moving, moving.cumsum().reshape(moving.shape) - 1, -1)
            sums = blocks.sum(self._add_aligned, labels_of, old, slots)
            means = self._decode(sums[:, :WEIGHT] / sums[:, WEIGHT, None], old.values)
            centers[moving] = old.with_values(means).unpack()

            starts = old.offsets[:-1]
            fixed[moving] = np.logical_and.reduceat((means == old.values).all(axis=1), starts)
            settled = converged(previous[moving], sums[starts, COST], self.tol) | fixed[moving]
            previous[moving] = sums[starts, COST]
            moving[moving] = ~settled
            if bar is not None:
                bar.advance()
        return centers, fixed

    def _add_aligned(
        self,
        block: Block,
        total: Array | None,
        labels_of: Callable[[Block], HostArray],
        centers: Series,
        slots: HostArray,
    ) -> Array:
        """Align each sample to its centre in each run, which is `centers[slots[run, label]]`."""
        backend, X = block.backend, block.samples
        centers = self.options.encode(centers, self.dtype)
        centers = centers.with_values(backend.asarray(centers.values))
        if total is None:
            shape = (int(centers.offsets[-1]), centers.channels + 2)
            total = backend.xp.zeros(shape, dtype=backend.xp.float64, device=backend.device)

        slot = slots.take(labels_of(block).T + np.arange(0, slots.size, slots.shape[1]))
        weights = np.ones(len(block)) if block.weights is None else block.weights[0]
        places = np.flatnonzero(
            slot >= 0 if block.weights is None else (slot >= 0) & (weights > 0)[:, None]
        )
        rows, cols = slot.take(places), places // len(slots)
        tiles = np.unique(np.searchsorted(cols, np.arange(0, len(block) + block.tile, block.tile)))

        room = min(backend.budget // 32, max(_PATH_ROWS, backend.cells_per_call >> 12))
        batch = offsets_of(centers.lengths[rows])[tiles[:-1]] // max(room, 1)
        for first, last in pairwise([*np.unique(batch, return_index=True)[1], len(batch)]):
            part = slice(tiles[first], tiles[last])
            pairs = PairList(rows[part], cols[part])
            paths = backend.dtw_spans(centers, X, pairs, self.options)
            within, per_series = tiles[first : last + 1] - part.start, self.average == "series"
            total = backend.span_sums(
                centers, X, pairs, *paths, weights[pairs.cols], within, per_series, total
            )
        return total

    def _decode(self, points: HostArray, otherwise: Any) -> HostArray:
        """Return mean points in the user's units. A mean at the Earth's centre has none."""
        if self.options.latlon:
            located = np.abs(points).max(axis=1, keepdims=True) > 1e-9
            points = np.where(located, sphere.to_degrees(points, self.west), otherwise)
        return points.astype(self.dtype)

    def _resample(self, x: HostArray, length: int) -> HostArray:
        if len(x) == length:
            return x
        at = np.linspace(0, len(x) - 1, length)
        points = sphere.to_points(x) if self.options.latlon else x
        columns = [np.interp(at, np.arange(len(x)), column) for column in points.T]
        return self._decode(np.stack(columns, axis=1), x[at.astype(np.int64)])
