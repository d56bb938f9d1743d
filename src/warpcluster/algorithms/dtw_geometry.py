"""k-means under DTW: a centre is the DBA average of its members."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from warpcluster.algorithms.dba import Averager
from warpcluster.algorithms.dtw_bounds import Bounds, bounded_costs
from warpcluster.algorithms.geometry import WEIGHT, Partition
from warpcluster.backends.pairs import Rectangle
from warpcluster.blocks.protocol import Block, Blocks
from warpcluster.data.arrays import Array, HostArray, Indices, to_host
from warpcluster.data.series import Series

_INDEX_BITS = 36
#: An assignment of fewer cells takes less time than its bounds would.
LEAST_BOUNDED = 1e7


def _marks(start: int, stop: int) -> HostArray:
    """Return a number that looks random for each sample; their sum tells sets of samples apart."""
    bits = np.arange(start + 1, stop + 1, dtype=np.uint64)
    for factor in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xD6E8FEB86659FD93):
        bits *= np.uint64(factor)
        bits ^= bits >> np.uint64(32)
    return 1 + bits * 2.0**-64


def _apart(indices: Indices, block: Block) -> tuple[HostArray, None]:
    """Label one sample of each run 0, and the others 1."""
    return (np.arange(block.start, block.stop) != indices[:, None]).astype(np.int32), None


@dataclass(frozen=True)
class DTWGeometry:
    """See `Geometry`. A tally holds each cluster's sum of marks, its weight and its cost.

    Labels are kept on the host, where the planner needs them, so an assignment waits for the
    device once, and the tally is made there.
    """

    averager: Averager
    #: Whether each update starts again from the cluster's longest member.
    restart: bool
    #: Whether to spare the work that cannot change a result. Tests and benchmarks turn it off.
    shortcuts: ClassVar[bool] = True

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.averager.dtype

    @property
    def can_cycle(self) -> bool:
        return self.restart or self.averager.options.root or self.averager.average == "series"

    @property
    def squared(self) -> bool:
        return not self.averager.options.root

    def as_centers(self, samples: HostArray) -> HostArray:
        return self.averager.as_centers(samples)

    def costs(self, block: Block, owners: Indices, points: HostArray, caps: Array = None) -> Array:
        backend, centers = block.backend, self.averager.encode(points)
        centers = centers.with_values(backend.asarray(centers.values))
        pairs = Rectangle(points.size, len(block), caps=caps if self.shortcuts else None)
        costs = backend.dtw_costs(centers, block.samples, pairs, self.averager.options)
        return backend.xp.reshape(costs, (*points.shape, len(block)))

    def streamed_sums(
        self, block: Block, owners: Indices, points: HostArray, caps: Array, tile: int
    ) -> Array | None:
        return None

    def assign(self, block: Block, partition: Partition) -> tuple[HostArray, HostArray]:
        if partition.labels is not None:
            labels = partition.labels[:, block.start : block.stop]
            return labels, np.zeros(labels.shape)
        if block.state.get("assigned to") != partition.key:
            centers = self.averager.encode(partition.centers)
            xp, known = block.backend.xp, block.state.pop("bounds", None)
            costs, floors = bounded_costs(block, partition, centers, self.averager.options, known)
            least = xp.min(costs, axis=1)
            # Quicker than argmin, across an axis that is not the last.
            labels = xp.argmax(xp.astype(costs == least[:, None, :], xp.int8), axis=1)
            both = to_host(xp.stack([xp.astype(part, xp.float64) for part in (labels, least)]))
            labels = both[0].astype(np.int32)
            found = labels, both[1].copy()
            block.state.update({"assignment": found, "assigned to": partition.key})
            if self._keeps_bounds(block, centers):
                block.state["bounds"] = Bounds(partition.runs, centers, *found, costs, floors)
        return block.state["assignment"]

    def tally(self, block: Block, total: HostArray | None, partition: Partition) -> HostArray:
        (runs, k), (labels, costs) = partition.centers.shape, self.assign(block, partition)
        total = np.zeros((runs, k, 3)) if total is None else total
        weights = np.ones(len(block)) if block.weights is None else block.weights[0]
        places = 3 * (labels + k * np.arange(runs)[:, None])
        marks = _marks(block.start, block.stop) * (weights > 0)
        # One sample after another, which gives the same sums wherever the blocks are cut.
        for column, gains in enumerate((marks, weights, weights * costs)):
            gains = np.broadcast_to(gains, places.shape).ravel()
            np.add.at(total.reshape(-1), places.ravel() + column, gains)
        return total

    def donors(self, tally: HostArray) -> HostArray | None:
        # A centre of a set length is at some distance even from its only member. Marks are from
        # 1 to 2, so they tell where there are more.
        return None if self.averager.length is None else tally[..., 0] >= 2

    def center_on(
        self, blocks: Blocks, owners: Indices, indices: Indices, own: HostArray
    ) -> HostArray:
        if self.averager.length is None:
            return blocks.take(owners, indices)
        # A resampled copy may be farther from the sample than its own centre is. That centre,
        # fitted to the sample alone, is nearer.
        moving = np.tile([True, False], (len(own), 1))
        fitter = replace(self.averager, average="points")
        return fitter.refine(blocks, partial(_apart, indices), np.c_[own, own], moving)[0][:, 0]

    def start(self, blocks: Blocks, partition: Partition) -> HostArray:
        """Return each cluster's longest member; an empty cluster gets the first sample."""
        keys = np.stack(blocks.map(self._longest, partition)).max(axis=0).ravel()
        indices = -keys % (1 << _INDEX_BITS)
        members = self.as_centers(blocks.take(np.zeros_like(indices), indices))
        return members.reshape(partition.centers.shape[:2])

    def update(
        self, blocks: Blocks, partition: Partition, tally: HostArray, going: HostArray, notes: Any
    ) -> HostArray:
        centers, marks = partition.centers, tally[..., 0]
        moving = going[:, None] & (tally[..., WEIGHT] > 0)
        for row, cluster in np.argwhere(moving) if self.shortcuts else ():
            mark, center = notes.get((partition.runs[row], cluster), (None, None))
            moving[row, cluster] = (
                mark != marks[row, cluster] or center is not centers[row, cluster]
            )
        if self.restart:
            centers = np.where(moving, self.start(blocks, partition), centers)
        members = partial(self._members, partition)
        centers, fixed = self.averager.refine(blocks, members, centers, moving)
        # With the same members, the next update would return these centres as they are.
        for row, cluster in np.argwhere(moving if self.restart else fixed):
            notes[partition.runs[row], cluster] = marks[row, cluster], centers[row, cluster]
        return centers[going]

    def _keeps_bounds(self, block: Block, centers: Series) -> bool:
        cells = self.averager.options.cells(centers.mean_length, block.samples.mean_length)
        pays = cells * centers.channels * len(centers) * len(block) >= LEAST_BOUNDED
        fits = 2 * len(centers) * centers.dtype.itemsize <= block.allowance
        return self.shortcuts and pays and fits

    def _members(self, partition: Partition, block: Block) -> tuple[HostArray, HostArray | None]:
        labels, costs = self.assign(block, partition)
        goes_on = not self.restart and partition.labels is None
        return labels, costs if goes_on and self.shortcuts else None

    def _longest(self, block: Block, partition: Partition) -> Indices:
        """Return, for each cluster, a key that is greatest for the first of its longest members."""
        labels = self.assign(block, partition)[0]
        best = np.zeros(partition.centers.shape[:2], np.int64)
        keys = (block.samples.lengths << _INDEX_BITS) - np.arange(block.start, block.stop)
        for row in range(len(best)):
            np.maximum.at(
                best[row],
                labels[row],
                keys if block.weights is None else keys * (block.weights[0] > 0),
            )
        return best
