"""DTW barycentre averaging (Petitjean, Ketterlin and Gançarski, 2011), of many centres at once.

Centres stay in the user's units, so that what a fit returns is exactly what it measured with.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from warpcluster.algorithms.geometry import COST, WEIGHT, converged
from warpcluster.backends.pairs import PairList
from warpcluster.blocks.protocol import Block, Blocks
from warpcluster.data import sphere
from warpcluster.data.arrays import Array, HostArray, Indices
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, object_array, offsets_of
from warpcluster.progress import Progress

AVERAGES = ("points", "series")
#: The rows of paths that are held at once, on a backend that is no faster than a CPU.
_PATH_ROWS = 1 << 21
#: About what a list of pairs and a backend's plan for it take, when kept for the next update.
_BYTES_A_PAIR = 96
#: Gives a block's labels, (runs, n), and if they are known, about what those samples will cost.
Members = Callable[[Block], tuple[HostArray, HostArray | None]]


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
        members: Members,
        centers: HostArray,
        moving: HostArray,
        bar: Progress | None = None,
    ) -> tuple[HostArray, HostArray]:
        """Update the (runs, k) centres where `moving` is True, each until its own cost settles.

        Returns the centres, and which of them an update has left exactly as they were, as every
        later one would.
        """
        centers, moving = centers.copy(), moving.copy()
        fixed, previous = np.zeros_like(moving), np.full(moving.shape, np.nan)
        old = None
        for step in range(self.max_iter if moving.any() else 0):
            if old is None:
                old = Series.join(list(centers[moving]))
                slots = np.where(moving, moving.cumsum().reshape(moving.shape) - 1, -1)
                starts, cost = old.offsets[:-1], previous[moving]
            sums = blocks.sum(self._add_aligned, members, old, slots)
            means = self._decode(sums[:, :WEIGHT] / sums[:, WEIGHT, None], old.values)
            still = np.logical_and.reduceat(means == old.values, starts).all(axis=1)
            before, cost, old = cost, sums[starts, COST], old.with_values(means)
            settled = converged(before, cost, self.tol) | still
            if bar is not None:
                bar.advance()
            if np.count_nonzero(settled) or step + 1 == self.max_iter:
                centers[moving], fixed[moving], previous[moving] = old.unpack(), still, cost
                moving[moving], old = ~settled, None
                if settled.all():
                    break
        return centers, fixed

    def _add_aligned(
        self, block: Block, total: Array | None, members: Members, centers: Series, slots: HostArray
    ) -> Array:
        """Align each sample to its centre in each run, which is `centers[slots[run, label]]`."""
        backend, X, per_series = block.backend, block.samples, self.average == "series"
        centers = self.options.encode(centers, self.dtype)
        centers = centers.with_values(backend.asarray(centers.values))
        if total is None:
            shape = (int(centers.offsets[-1]), centers.channels + 2)
            total = backend.xp.zeros(shape, dtype=backend.xp.float64, device=backend.device)

        labels, guesses = members(block)
        key = labels.tobytes(), slots.tobytes(), centers.offsets.tobytes()
        known, batches = block.state.pop("alignments", (None, None))
        if known != key:
            batches = list(_batches(block, labels, guesses, centers.lengths, slots))
        if _BYTES_A_PAIR * len(slots) <= block.allowance:
            block.state["alignments"] = key, batches
        for pairs, weights, tiles in batches:
            paths = backend.dtw_spans(centers, X, pairs, self.options)
            total = backend.span_sums(centers, X, pairs, *paths, weights, tiles, per_series, total)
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


def _batches(
    block: Block, labels: HostArray, guesses: HostArray | None, lengths: Indices, slots: HostArray
) -> Iterator[tuple[PairList, HostArray, Indices]]:
    """Yield the pairs to align, their weights and their tiles, in batches whose paths fit."""
    slot = slots.take(labels.T + np.arange(0, slots.size, slots.shape[1]))
    weights = np.ones(len(block)) if block.weights is None else block.weights[0]
    places = np.flatnonzero((slot >= 0) & (weights > 0)[:, None])
    rows, cols = slot.take(places), places // len(slots)
    guesses = None if guesses is None else guesses.T.take(places)
    tiles = np.unique(cols.searchsorted(np.arange(0, len(block) + block.tile, block.tile)))

    room = min(block.backend.budget // 32, max(_PATH_ROWS, block.backend.cells_per_call >> 12))
    batch = offsets_of(lengths[rows])[tiles[:-1]] // max(room, 1)
    for first, last in pairwise([*np.flatnonzero(np.diff(batch, prepend=-1)), len(batch)]):
        part = slice(tiles[first], tiles[last])
        pairs = PairList(rows[part], cols[part], None if guesses is None else guesses[part])
        yield pairs, weights[pairs.cols], tiles[first : last + 1] - part.start
